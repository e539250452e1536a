"""The `Transaction` that each piece of the store's work is given, and what a commit reports."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import msgspec
from sqlalchemy import Connection

from ...providers.pricing import Price
from ...records import now
from ..blobs import Blobs
from ..masking.masker import Masker
from .activity import Activity
from .backends.search_engine import SearchEngine
from .damage import DamageLog
from .sql_runner import SqlRunner

T = TypeVar("T")


class Change(NamedTuple):
    """What a committed write did to a conversation."""

    conversation_id: str
    version: int
    action: Literal["created", "updated", "deleted"]


class Rating(NamedTuple):
    """Feedback that was given or, if `rating` is None, removed."""

    conversation_id: str
    message_id: str
    rating: int | None
    provider: str | None
    model: str | None
    response_id: str | None


@dataclass(frozen=True)
class StoreContext:
    """The settings and helpers that all of one store's transactions share."""

    store_id: str
    owner: str
    writer: str
    """An id for this store, with which it marks the messages that it is streaming."""
    url: str
    """Where the routes are, with the server's `base_url`."""
    blobs: Blobs
    prices: Mapping[str, Price]
    max_tags: int
    masker: Masker
    damage: DamageLog
    search_engine: SearchEngine


class Transaction(SqlRunner):
    """What the store's functions are given as `tx`: the ways to run SQL, and the store's context.

    It also collects what must happen once the work has been committed.
    """

    def __init__(self, connection: Connection, context: StoreContext) -> None:
        super().__init__(connection, context.owner)
        self.context = context
        self.changes: list[Change | Rating] = []
        """What to tell the `ChatStore.on_change` callbacks after the commit."""
        self.activity: list[Activity] = []
        """What to tell telemetry after the commit."""
        self.entered_calls: dict[str, str | None] = {}
        """The ids of the calls written to the ledger, each with the id it had there, if any."""
        self.erased = False
        """Whether text was deleted, and so must be removed from the database's log too."""

    @cached_property
    def now(self) -> datetime:
        """The time of this work.

        It is taken at first use, so that it is no earlier than the default `created_at` of a
        record that was parsed in this transaction.
        """
        return now()


class Runner(Protocol):
    """Runs a function in a transaction, off the event loop, and gives its result."""

    async def __call__(self, work: Callable[[Transaction], T]) -> T: ...


def encode(value: Any) -> str:
    """Encode a plain value as JSON. For a `record` column, use a `stored_json.Codec` instead."""
    return msgspec.json.encode(value).decode()
