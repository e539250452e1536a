"""The OpenAI Agents SDK's `SQLiteSession`, and its `SQLAlchemySession` on PostgreSQL."""

from pathlib import Path

from agents import SQLiteSession
from agents.extensions.memory import SQLAlchemySession
from sqlalchemy import make_url
from sqlalchemy.ext.asyncio import create_async_engine

from ..corpus import Json
from .base import Contender, as_json, new_database


class OpenAIAgents(Contender):
    name = "OpenAI Agents"

    def __init__(self, folder: Path) -> None:
        self._path = new_database(folder)
        self._sessions: dict[str, SQLiteSession] = {}

    async def create(self, conversation: str, messages: list[Json]) -> None:
        self._sessions[conversation] = SQLiteSession(conversation, self._path)
        await self._sessions[conversation].add_items([_item(message) for message in messages])

    async def append(self, conversation: str, message: Json) -> None:
        await self._sessions[conversation].add_items([_item(message)])

    async def newest(self, conversation: str, count: int) -> bytes:
        return as_json(await self._sessions[conversation].get_items(limit=count))

    async def close(self) -> None:
        for session in self._sessions.values():
            session.close()


class OpenAIAgentsOnPostgres(Contender):
    name = "OpenAI Agents on PostgreSQL"

    def __init__(self, url: str) -> None:
        self._engine = create_async_engine(make_url(url).set(drivername="postgresql+asyncpg"))
        self._sessions: dict[str, SQLAlchemySession] = {}

    async def create(self, conversation: str, messages: list[Json]) -> None:
        session = SQLAlchemySession(conversation, engine=self._engine, create_tables=True)
        self._sessions[conversation] = session
        await session.add_items([_item(message) for message in messages])

    async def append(self, conversation: str, message: Json) -> None:
        await self._sessions[conversation].add_items([_item(message)])

    async def newest(self, conversation: str, count: int) -> bytes:
        return as_json(await self._sessions[conversation].get_items(limit=count))

    async def close(self) -> None:
        await self._engine.dispose()


def _item(message: Json) -> Json:
    return {"role": message["role"], "content": message["body"], "metadata": message["metadata"]}
