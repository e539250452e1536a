"""What each piece of the store's work is given: a connection, and whose rows it may touch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import BindParameter, Connection, CursorResult, Executable, Table, bindparam
from sqlalchemy.sql import ColumnElement, TableClause

from ..providers.pricing import Price
from ..records import now
from .backends.base import driver_of
from .blobs import Blobs
from .masking import Masker
from .prepared import Prepared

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

    store_id: str
    owner: str
    writer: str
    """This process, as the author of the streams that it writes."""
    url: str
    """Where the routes are, with the server's `base_url`."""
    blobs: Blobs
    prices: Mapping[str, Price]
    masker: Masker


@dataclass(slots=True)
class Transaction:
    connection: Connection
    scope: Scope
    now: datetime = field(default_factory=now)
    changes: list[Change | Rating] = field(default_factory=list)
    erased: bool = False
    """Whether text was deleted, and so must leave the database's log too."""
    driver: Any = field(init=False)

    def __post_init__(self) -> None:
        self.driver = driver_of(self.connection)

    def run(
        self, statement: Executable, conversation: str | None = None, /, **values: Any
    ) -> CursorResult[Any]:
        """Run a statement that is confined by `mine` or `within`."""
        if conversation is not None:
            values["_conversation"] = conversation
        return self.connection.execute(statement, {"_owner": self.scope.owner, **values})

    def quick(self, statement: Prepared, conversation: str | None = None, /, **values: Any) -> Any:
        """Like `run`, but gives the driver's own cursor. Fetch all its rows, or it stays open."""
        values["_owner"], values["_conversation"] = self.scope.owner, conversation
        return self.driver.execute(*statement.bind(self.connection.dialect, values))

    def insert(self, table: Table, **values: Any) -> None:
        values["owner"] = self.scope.owner
        self.driver.execute(*_insertion(table).bind(self.connection.dialect, values))

    def insert_all(self, table: TableClause, rows: Iterable[Mapping[str, Any]]) -> None:
        """The rows all name the same columns, and their owner if the table has one."""
        dialect, insertion = self.connection.dialect, _insertion(table)
        if bound := [insertion.bind(dialect, row) for row in rows]:
            self.driver.cursor().executemany(bound[0][0], [values for _, values in bound])


@cache
def _insertion(table: TableClause) -> Prepared:
    return Prepared(table.insert())


def mine(table: Table) -> ColumnElement[bool]:
    return table.c.owner == OWNER


def within(table: Table) -> ColumnElement[bool]:
    return mine(table) & (table.c.conversation_id == CONVERSATION)


_decode_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def encode(record: Any, over: str | bytes | None = None) -> str:
    """`record` as JSON. Fields of `over` that only a newer release knows are carried along."""
    if over is not None:
        record = _decode_fields(over) | msgspec.structs.asdict(record)
    return msgspec.json.encode(record).decode()
