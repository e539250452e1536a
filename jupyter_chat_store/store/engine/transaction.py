"""What each piece of the store's work is given: a connection, and whose rows it may touch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import msgspec
from sqlalchemy import BindParameter, Connection, CursorResult, Executable, Table, bindparam
from sqlalchemy.sql import ColumnElement

from ...providers.pricing import Price
from ...records import now
from ..blobs import Blobs
from ..masking.masker import Masker
from .backends.base import driver_of
from .damage import DamageLog
from .prepared import Prepared

T = TypeVar("T")

_MOST_UNSENT = 256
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
class StoreContext:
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
    damage: DamageLog


@dataclass
class Transaction:
    connection: Connection
    context: StoreContext
    changes: list[Change | Rating] = field(default_factory=list)
    erased: bool = False
    """Whether text was deleted, and so must leave the database's log too."""
    driver: Any = field(init=False)
    _unsent: list[tuple[str, list[Any]]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.driver = driver_of(self.connection)

    @cached_property
    def now(self) -> datetime:
        """Taken at its first use, so that it follows the default times of what was parsed."""
        return now()

    def do(self, work: Callable[["Transaction"], T]) -> T:
        answer = work(self)
        self._send()
        return answer

    def run(
        self, statement: Executable, conversation: str | None = None, /, **values: Any
    ) -> CursorResult[Any]:
        """Run a statement that is confined by `mine` or `within`."""
        self._send()
        if conversation is not None:
            values["_conversation"] = conversation
        return self.connection.execute(statement, {"_owner": self.context.owner, **values})

    def quick(self, statement: Prepared, conversation: str | None = None, /, **values: Any) -> Any:
        """Like `run`, but gives the driver's own cursor. Fetch all its rows, or it stays open."""
        if self._unsent:
            self._send()
        values["_owner"], values["_conversation"] = self.context.owner, conversation
        return self.driver.execute(*statement.bind(self.connection.dialect, values))

    def write(self, statement: Prepared, conversation: str | None = None, /, **values: Any) -> None:
        """Like `quick`, for no rows. It is held back until the next query or the end of `do`."""
        values["_owner"], values["_conversation"] = self.context.owner, conversation
        self._unsent.append(statement.bind(self.connection.dialect, values))
        if len(self._unsent) >= _MOST_UNSENT:
            self._send()

    def insert(self, table: Table, /, **values: Any) -> None:
        self.write(_insertion(table), **values)

    def _send(self) -> None:
        """Repeats of one statement go together, which on PostgreSQL is one round trip."""
        unsent, self._unsent = self._unsent, []
        for sql, run in groupby(unsent, itemgetter(0)):
            if len(rows := [parameters for _, parameters in run]) == 1:
                self.driver.execute(sql, rows[0])
            else:
                self.driver.cursor().executemany(sql, rows)


class Runner(Protocol):
    """Runs a function in a transaction, off the event loop, and gives its result."""

    async def __call__(self, work: Callable[[Transaction], T]) -> T: ...


@cache
def _insertion(table: Table) -> Prepared:
    return Prepared(table.insert().values(owner=OWNER))


def mine(table: Table) -> ColumnElement[bool]:
    return table.c.owner == OWNER


def within(table: Table) -> ColumnElement[bool]:
    return mine(table) & (table.c.conversation_id == CONVERSATION)


def encode(value: Any) -> str:
    """A plain value as JSON. A record goes through its `stored_json.Codec` instead."""
    return msgspec.json.encode(value).decode()
