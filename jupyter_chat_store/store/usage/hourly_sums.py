"""Keeps the ledger's sums for each hour, provider and model, so that reports need not read calls.

`ledger_hours` has a row for every hour that has calls. Whenever a call is added, changed or
deleted, by any release, triggers mark its hour as unsummed and delete that hour's sums. So a sum is
never out of date, and a report reads the calls of any hour that has none.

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
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Table, bindparam, select, type_coerce

from ...ids import new_id
from ..engine.database import Database
from ..engine.schema import HOUR, ledger, ledger_hours, ledger_sums
from ..engine.sql_runner import insert_into, mine
from ..engine.transaction import Transaction
from . import figures

_HOURS_PER_STEP = 100
_c = ledger_hours.c

Sums = Mapping[int, Sequence[Mapping[str, Any]]]
"""For each hour, its rows for `ledger_sums`: one for each provider and model."""


def in_span(table: Table) -> ColumnElement[bool]:
    """A WHERE condition for a span of time. Its parameters are `first` and `last` of a `Span`."""
    return type_coerce(table.c.created_at, BigInteger).between(
        bindparam("first"), bindparam("last")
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
        after = hours[-1]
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
    claim = new_id()
    tx.execute(ledger_hours.update().where(_among(hours)).values(unsummed=claim))
    return claim


def _add_up(tx: Transaction, hours: Sequence[int]) -> Sums:
    by = ledger.c.provider, ledger.c.model
    statement = select(*by, *figures.of_calls()).where(mine(ledger), in_span(ledger)).group_by(*by)

    def sums_of(hour: int) -> list[dict[str, Any]]:
        rows = tx.execute(statement, first=hour * HOUR, last=(hour + 1) * HOUR - 1)
        return [{"provider": r.provider, "model": r.model, **figures.in_row(r)} for r in rows]

    return {hour: sums_of(hour) for hour in hours}


def _store(tx: Transaction, claim: str, sums: Sums) -> None:
    still_claimed = select(_c.hour).where(_among(list(sums)), _c.unsummed == claim)
    hours = tx.execute(still_claimed).scalars().all()
    for hour in hours:
        for number, row in enumerate(sums[hour]):
            tx.execute_later(insert_into(ledger_sums), hour=hour, number=number, **row)
    tx.execute(ledger_hours.update().where(_among(hours)).values(unsummed=None))
    if without_calls := [hour for hour in hours if not sums[hour]]:
        tx.execute(ledger_hours.delete().where(_among(without_calls)))


def _among(hours: Sequence[int]) -> ColumnElement[bool]:
    return mine(ledger_hours) & _c.hour.in_(hours)
