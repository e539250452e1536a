"""The floor: one table through `sqlite3`, on the caller's thread, with no checks or totals."""

import asyncio
import json
import sqlite3
from pathlib import Path

from ..corpus import Json
from ..result import FLOOR
from .base import Contender, new_database

_SCHEMA = """
CREATE TABLE messages (seq INTEGER PRIMARY KEY, conversation TEXT, record TEXT);
CREATE INDEX by_conversation ON messages (conversation);
"""
_INSERT = "INSERT INTO messages (conversation, record) VALUES (?, ?)"
_NEWEST = "SELECT record FROM messages WHERE conversation = ? ORDER BY seq DESC LIMIT ?"


class Bare(Contender):
    name = FLOOR

    def __init__(self, folder: Path) -> None:
        self._db = sqlite3.connect(new_database(folder, _SCHEMA))

    async def create(self, conversation: str, messages: list[Json]) -> None:
        with self._db:
            self._db.executemany(_INSERT, [(conversation, json.dumps(m)) for m in messages])

    async def append(self, conversation: str, message: Json) -> None:
        self._db.execute(_INSERT, (conversation, json.dumps(message)))
        # Pausing on both sides keeps concurrent writers in step, so that they share one commit.
        await asyncio.sleep(0)
        self._db.commit()
        await asyncio.sleep(0)

    async def newest(self, conversation: str, count: int) -> bytes:
        records = [record for (record,) in self._db.execute(_NEWEST, (conversation, count))]
        return f'{{"messages":[{",".join(reversed(records))}]}}'.encode()

    async def close(self) -> None:
        self._db.close()
