"""Reports from the ledger, where each model call stands once."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from sqlalchemy import (
    BigInteger,
    Select,
    Table,
    case,
    func,
    literal_column,
    select,
    true,
    type_coerce,
)

from ...errors import InvalidInputError
from ...queries import UsageQuery, UsageReport, UsageRow, moment
from ...records import Usage
from ..engine.schema import feedback, ledger
from ..engine.sql_runner import mine
from ..engine.transaction import Transaction

_TOKENS = ("input_tokens", "output_tokens", "cached_input_tokens", "reasoning_tokens")
# Every time zone's days begin on a quarter of an hour, so SQL needs to know of none.
_SLOT = 900


Key = tuple[str | None, str | None]


def report(tx: Transaction, query: UsageQuery, *, by_owner: bool = False) -> UsageReport:
    """`by_owner` takes the place of `query.by`, and covers every owner that the login can see."""
    zone, c = _zone(query.tz), ledger.c

    def grouped(table: Table, *columns: Any) -> Iterator[tuple[Key, Any]]:
        found: Any = tx.execute(_grouping(table, query, zone, by_owner).add_columns(*columns))
        for row in found:
            key = _day(row[0], zone) if query.by == "day" and not by_owner else row[0]
            yield (key, row[1] if query.then_by else None), row

    # No sum may overflow, whatever one user has written into their rows.
    cost = case((c.cost_usd.between(0, 1e30), c.cost_usd))
    has_usage = case((c.input_tokens.is_not(None), c.output_tokens))
    used: defaultdict[Key, Usage] = defaultdict(Usage)
    for key, row in grouped(
        ledger,
        *(func.sum(c[name]).label(name) for name in _TOKENS),
        func.sum(cost).label("cost_usd"),
        func.count().label("calls"),
        (func.count() - func.count(has_usage)).label("calls_without_usage"),
        (func.count() - func.count(cost)).label("calls_without_cost"),
    ):
        figures = {name: getattr(row, name) for name in Usage.__struct_fields__}
        figures |= {name: int(figures[name]) for name in _TOKENS if figures[name] is not None}
        used[key] += Usage(**figures | {"cost_usd": row.cost_usd and round(row.cost_usd, 12)})
    up: Counter[Key] = Counter()
    down: Counter[Key] = Counter()
    for key, (*_, count, balance) in grouped(feedback, func.count(), func.sum(feedback.c.rating)):
        up[key] += (count + balance) // 2
        down[key] += (count - balance) // 2
    keys = sorted({*used, *up}, key=lambda key: [(part is None, part) for part in key])
    return UsageReport(
        [_row(key, used[key], up[key], down[key]) for key in keys],
        _row((None, None), sum(used.values(), Usage()), up.total(), down.total()),
    )


def _grouping(table: Table, query: UsageQuery, zone: tzinfo, by_owner: bool) -> Select[Any]:
    time = table.c.created_at
    if by_owner:
        key: Any = table.c.owner
    elif query.by == "day":
        key = type_coerce(time, BigInteger) // literal_column(str(_SLOT * 10**6), BigInteger)
    else:
        key = table.c["conversation_id" if query.by == "conversation" else query.by]
    keys = [key, table.c[query.then_by]] if query.then_by else [key]
    statement = select(*keys).where(true() if by_owner else mine(table)).group_by(*keys)
    if query.since is not None:
        statement = statement.where(time >= moment(query.since, "since", zone))
    if query.until is not None:
        statement = statement.where(time < moment(query.until, "until", zone))
    return statement


def _day(slot: int, zone: tzinfo) -> str | None:
    try:
        return datetime.fromtimestamp(slot * _SLOT, zone).date().isoformat()
    except (OverflowError, ValueError, OSError):  # At the very edge of the calendar.
        return None


def _row(key: Key, usage: Usage, up: int, down: int) -> UsageRow:
    figures = msgspec.structs.asdict(usage)
    return UsageRow(key=key[0], subkey=key[1], thumbs_up=up, thumbs_down=down, **figures)


def _zone(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise InvalidInputError("Invalid `tz`: expected a zone such as Europe/Oslo.") from None
