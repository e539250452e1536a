"""What each piece of the store's work is given: a connection, and whose rows it may touch."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import BindParameter, Connection, CursorResult, Executable, Table, bindparam
from sqlalchemy.sql import ColumnElement

from ..records import now

OWNER: BindParameter[str] = bindparam("_owner")
CONVERSATION: BindParameter[str] = bindparam("_conversation")


class Change(NamedTuple):
    """What a committed write did to a conversation."""

    conversation_id: str
    version: int
    action: Literal["created", "updated", "deleted"]


@dataclass
class Transaction:
    connection: Connection
    owner: str
    writer: str
    """This process, as the author of the streams that it writes."""
    now: datetime = field(default_factory=now)
    changes: list[Change] = field(default_factory=list)
    erased: bool = False
    """Whether text was deleted, and so must leave the database's log too."""

    def run(
        self, statement: Executable, conversation: str | None = None, /, **values: Any
    ) -> CursorResult[Any]:
        """Run a statement that is confined by `mine` or `within`."""
        if conversation is not None:
            values["_conversation"] = conversation
        return self.connection.execute(statement, {"_owner": self.owner, **values})

    def insert(self, table: Table, **values: Any) -> None:
        self.connection.execute(table.insert(), {"owner": self.owner, **values})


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
