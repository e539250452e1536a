"""What each piece of the store's work is given: a connection, and whose rows it may touch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import BindParameter, Connection, CursorResult, Executable, Table, bindparam
from sqlalchemy.sql import ColumnElement

from ..providers.pricing import Price
from ..records import now
from .masking import Masker
from .schema import store_info

OWNER: BindParameter[str] = bindparam("_owner")
CONVERSATION: BindParameter[str] = bindparam("_conversation")


class Change(NamedTuple):
    """What a committed write did to a conversation."""

    conversation_id: str
    version: int
    action: Literal["created", "updated", "deleted"]


class Rating(NamedTuple):
    """Feedback that was given or, with no `rating`, taken back."""

    conversation_id: str
    message_id: str
    rating: int | None
    provider: str | None
    model: str | None
    response_id: str | None


@dataclass(frozen=True)
class Scope:
    """What is the same for all of one store's work."""

    owner: str
    writer: str
    """This process, as the author of the streams that it writes."""
    url: str
    """Where the routes are, with the server's `base_url`."""
    attachments_url: str
    prices: Mapping[str, Price]
    masker: Masker


@dataclass
class Transaction:
    connection: Connection
    scope: Scope
    now: datetime = field(default_factory=now)
    changes: list[Change | Rating] = field(default_factory=list)
    erased: bool = False
    """Whether text was deleted, and so must leave the database's log too."""

    def run(
        self, statement: Executable, conversation: str | None = None, /, **values: Any
    ) -> CursorResult[Any]:
        """Run a statement that is confined by `mine` or `within`."""
        if conversation is not None:
            values["_conversation"] = conversation
        return self.connection.execute(statement, {"_owner": self.scope.owner, **values})

    def note_erasure(self) -> None:
        """Have housekeeping clear deleted words out of the word index too, even after a crash."""
        self.erased = True
        self.connection.execute(store_info.update().values(erasures=store_info.c.erasures + 1))

    def insert(self, table: Table, **values: Any) -> None:
        self.connection.execute(table.insert(), {"owner": self.scope.owner, **values})


def mine(table: Table) -> ColumnElement[bool]:
    return table.c.owner == OWNER


def within(table: Table) -> ColumnElement[bool]:
    return mine(table) & (table.c.conversation_id == CONVERSATION)


_decode_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def encode(record: Any, over: str | None = None) -> str:
    """`record` as JSON. Fields of `over` that only a newer release knows are carried along."""
    if over is not None:
        record = _decode_fields(over) | msgspec.structs.asdict(record)
    return msgspec.json.encode(record).decode()
