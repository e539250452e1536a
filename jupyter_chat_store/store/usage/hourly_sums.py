"""Keeps the ledger's sums for each hour, so that reports need not read calls.

`ledger_sums` splits an hour by provider and model, and `conversation_sums` also by conversation and
asker. Titles, tags, sources and paths are looked up by each report, so they can change freely.

`ledger_hours` has a row for every hour that has calls. Whenever a call is added, changed or
deleted, by any release, triggers mark its hour as unsummed and delete that hour's sums. They do the
same when a reply's asker changes. So a sum is never out of date, a deleted author's name is not
kept, and a report reads the calls of any hour that has no sums.

Housekeeping sums such hours again. An hour can have too many calls to add up while writes wait, so
that takes three transactions:

1. A write *claims* some hours, by putting a new id in their `unsummed` column.
2. A read adds up their calls.
3. A write stores the sums of the hours that still have that id. If an hour has changed meanwhile,
   a trigger has replaced the id, and the hour waits for the next pass.
"""

import math
import time
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Table, bindparam, func, select, type_coerce

from ...ids import new_id
from ..engine.database import Database
from ..engine.schema import HOUR, conversation_sums, ledger, ledger_hours, ledger_sums
from ..engine.sql_runner import insert_into, mine
from ..engine.transaction import Transaction
from . import figures
from .askers import asker_of, seq_of

_HOURS_PER_STEP = 100
_ROWS_PER_STEP = 1000
_HIGHEST_SEQ = 2**63 - 1
_c = ledger_hours.c

Sums = Mapping[int, Mapping[Table, Sequence[Mapping[str, Any]]]]
"""For each hour, its rows for the two tables of sums."""


def in_span(table: Table) -> ColumnElement[bool]:
    """A WHERE condition for a span of time. Its parameters are `first` and `last` of a `Span`."""
    return type_coerce(table.c.created_at, BigInteger).between(
        bindparam("first"), bindparam("last")
    )


_MODEL = ledger.c.provider, ledger.c.model
_PLACE = ledger.c.conversation_id, asker_of(ledger).label("asker")
_LAST_SEQ = func.max(seq_of(ledger)).label("last_seq")
_IN_HOUR = mine(ledger), in_span(ledger)
_BY_MODEL = select(*_MODEL, *figures.of_calls()).where(*_IN_HOUR).group_by(*_MODEL)
_BY_CONVERSATION = (
    select(*_MODEL, *_PLACE, _LAST_SEQ, *figures.of_calls())
    .where(*_IN_HOUR)
    .group_by(*_MODEL, *_PLACE)
)


async def catch_up(database: Database, seconds: float = math.inf) -> bool:
    """Go once through the unsummed hours. Returns False if the time ran out first."""
    deadline, after = time.monotonic() + seconds, -1
    while hours := await database.read(partial(_unsummed, after=after)):
        if time.monotonic() > deadline:
            return False
        claim = await database.write(partial(_claim, hours=hours))
        sums = await database.read(partial(_add_up, hours=hours))
        await database.write(partial(_store, claim=claim, sums=sums))
        after = max(sums)
    return True


def hours_between(tx: Transaction, first: int, last: int) -> list[tuple[int, bool]]:
    """The hours with calls from `first` through `last` in order, each with whether it is summed."""
    hours = select(_c.hour, _c.unsummed).where(mine(ledger_hours), _c.hour.between(first, last))
    found: Any = tx.execute(hours.order_by(_c.hour))
    return [(hour, unsummed is None) for hour, unsummed in found.all()]


def _unsummed(tx: Transaction, after: int) -> Sequence[int]:
    hours = select(_c.hour).where(mine(ledger_hours), _c.unsummed.is_not(None), _c.hour > after)
    return tx.execute(hours.order_by(_c.hour).limit(_HOURS_PER_STEP)).scalars().all()


def _claim(tx: Transaction, hours: Sequence[int]) -> str:
    claim = f"claimed {new_id()}"  # The triggers need it to sort after "changed".
    tx.execute(ledger_hours.update().where(_among(hours)).values(unsummed=claim))
    return claim


def _add_up(tx: Transaction, hours: Sequence[int]) -> Sums:
    """The sums of the first of these hours, and of as many more as make a small write."""
    sums, room = {}, _ROWS_PER_STEP
    for hour in hours:
        span = {"first": hour * HOUR, "last": (hour + 1) * HOUR - 1}
        by_model = [_values(row) for row in tx.execute(_BY_MODEL, None, **span)]
        by_conversation = [_values(row) for row in tx.execute(_BY_CONVERSATION, None, **span)]
        for row in by_conversation:
            if row["asker"] is None:  # Its calls' replies may yet be added, at any position.
                row["last_seq"] = _HIGHEST_SEQ
        sums[hour] = {ledger_sums: by_model, conversation_sums: by_conversation}
        if (room := room - len(by_model) - len(by_conversation)) <= 0:
            break
    return sums


def _values(row: Any) -> dict[str, Any]:
    return {**row._asdict(), **figures.in_row(row)}


def _store(tx: Transaction, claim: str, sums: Sums) -> None:
    still_claimed = select(_c.hour).where(_among(list(sums)), _c.unsummed == claim)
    hours = tx.execute(still_claimed).scalars().all()
    for table, hour in product((ledger_sums, conversation_sums), hours):
        for number, row in enumerate(sums[hour][table]):
            tx.execute_later(insert_into(table), hour=hour, number=number, **row)
    tx.execute(ledger_hours.update().where(_among(hours)).values(unsummed=None))
    if without_calls := [hour for hour in hours if not sums[hour][ledger_sums]]:
        tx.execute(ledger_hours.delete().where(_among(without_calls)))


def _among(hours: Sequence[int]) -> ColumnElement[bool]:
    return mine(ledger_hours) & _c.hour.in_(hours)
