"""What every contender can do."""

import json
import sqlite3
from abc import ABC, abstractmethod
from contextlib import closing
from pathlib import Path
from typing import Any

from ..corpus import Json

CHAT_FILE = ".chat file"
CHAINLIT = "Chainlit"
_SYNC_EVERY_COMMIT = 2


class Contender(ABC):
    name: str
    syncs = True

    @abstractmethod
    async def create(self, conversation: str, messages: list[Json]) -> None:
        """Make a conversation, off the clock."""

    @abstractmethod
    async def append(self, conversation: str, message: Json) -> None: ...

    @abstractmethod
    async def newest(self, conversation: str, count: int) -> bytes:
        """The last `count` messages, read from storage, as JSON: `{"messages": [...]}`."""

    @abstractmethod
    async def close(self) -> None: ...


def as_json(items: list[Any], key: str = "messages") -> bytes:
    """The peers give objects. This is the encoder that each of them uses itself."""
    return json.dumps({key: items}).encode()


def new_database(folder: Path, schema: str = "") -> Path:
    """A file in WAL mode, which is SQLite's fastest way to sync every commit."""
    path = folder / "peer.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"PRAGMA journal_mode=WAL; {schema}")
        # No peer sets this, and some builds of SQLite have a weaker default.
        assert connection.execute("PRAGMA synchronous").fetchone()[0] >= _SYNC_EVERY_COMMIT
    return path
