"""Chainlit's `SQLAlchemyDataLayer`, on aiosqlite."""

import json
import logging
import uuid
from datetime import UTC, datetime
from pathlib import Path

from chainlit.context import init_http_context
from chainlit.data.sql_alchemy import SQLAlchemyDataLayer
from chainlit.types import Pagination, ThreadFilter

from ..corpus import Json
from .base import CHAINLIT, Contender, as_json, new_database

# Chainlit makes no tables. These have the columns that it reads, and two indexes to help it.
_SCHEMA = """
CREATE TABLE users (id TEXT PRIMARY KEY, identifier, metadata, createdAt);
CREATE TABLE threads (id TEXT PRIMARY KEY, createdAt, name, userId, userIdentifier, tags, metadata);
CREATE TABLE steps (
    id TEXT PRIMARY KEY, name, type, threadId TEXT, parentId, streaming, waitForAnswer, isError,
    metadata, tags, input, output, createdAt, start, "end", generation, showInput, language
);
CREATE TABLE elements (
    id TEXT PRIMARY KEY, threadId, type, chainlitKey, url, objectKey, name, display, size,
    language, page, forId, mime, props
);
CREATE TABLE feedbacks (id TEXT PRIMARY KEY, forId TEXT, value, comment);
CREATE INDEX steps_by_thread ON steps (threadId, createdAt);
CREATE INDEX feedbacks_by_step ON feedbacks (forId);
INSERT INTO users (id, identifier) VALUES ('user', 'user');
"""
_INSERT = """
INSERT INTO steps (id, name, type, threadId, streaming, metadata, output, createdAt)
VALUES (:id, :name, :type, :threadId, :streaming, :metadata, :output, :createdAt)
"""

logging.getLogger("chainlit").addFilter(lambda record: "storage client" not in record.getMessage())


class Chainlit(Contender):
    name = CHAINLIT

    def __init__(self, folder: Path) -> None:
        init_http_context()
        url = f"sqlite+aiosqlite:///{new_database(folder, _SCHEMA)}"
        # It drops a write that times out, as some of 32 writers' would.
        self._layer = SQLAlchemyDataLayer(url, connect_args={"timeout": 60})
        self._default_limit = self._layer.user_thread_limit

    async def create(self, conversation: str, messages: list[Json]) -> None:
        await self._layer.update_thread(conversation, name=conversation, user_id="user")
        steps = [_step(conversation, m) | {"metadata": json.dumps(m["metadata"])} for m in messages]
        if steps:
            await self._layer.execute_sql(_INSERT, steps)

    async def append(self, conversation: str, message: Json) -> None:
        await self._layer.create_step(_step(conversation, message))

    async def newest(self, conversation: str, count: int) -> bytes:
        return as_json((await self._layer.get_thread(conversation))["steps"][-count:])

    async def conversations(self, count: int, *, capped: bool = False) -> bytes:
        """`capped` is much faster, but puts every later page out of reach."""
        self._layer.user_thread_limit = count if capped else self._default_limit
        page = await self._layer.list_threads(Pagination(first=count), ThreadFilter(userId="user"))
        return as_json([thread | {"steps": []} for thread in page.data], "conversations")

    async def close(self) -> None:
        await self._layer.close()


def _step(conversation: str, message: Json) -> Json:
    return {
        "id": str(uuid.uuid4()),
        "name": message["role"],
        "type": f"{message['role']}_message",
        "threadId": conversation,
        "streaming": False,
        "metadata": message["metadata"],
        "output": message["body"],
        "createdAt": datetime.now(UTC).isoformat(),
    }
