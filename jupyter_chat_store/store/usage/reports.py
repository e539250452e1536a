"""Sums the ledger and the feedback into a usage report. `groupings.py` defines its rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from sqlalchemy import ColumnElement, Table, case, func, select, true

from ...errors import InvalidInputError
from ...queries import UsageQuery, UsageReport, UsageRow, moment
from ...records import Usage
from ..engine.schema import feedback, ledger
from ..engine.sql_runner import mine
from ..engine.transaction import Transaction
from .groupings import BY_OWNER, GROUPINGS

_TOKENS = ("input_tokens", "output_tokens", "cached_input_tokens", "reasoning_tokens")

Key = tuple[str | None, str | None]
"""The `key` and `subkey` of a report's row."""


def report(tx: Transaction, query: UsageQuery, *, by_owner: bool = False) -> UsageReport:
    """Make the report that `query` asks for.

    With `by_owner`, it is grouped by owner instead of `query.by`, and covers every owner that the
    database login can see.
    """
    zone, c = _zone(query.tz), ledger.c
    groupings = [BY_OWNER if by_owner else GROUPINGS[query.by]]
    if query.then_by:
        groupings.append(GROUPINGS[query.then_by])

    def grouped(table: Table, *sums: Any) -> Iterator[tuple[Key, Any]]:
        keys = [grouping.column(table) for grouping in groupings]
        wanted = true() if by_owner else mine(table), *_in_period(table, query, zone)
        found: Any = tx.execute(select(*keys, *sums).where(*wanted).group_by(*keys))
        for row in found:
            key, *subkey = (grouping.key(row[n], zone) for n, grouping in enumerate(groupings))
            yield (key, subkey[0] if subkey else None), row

    # Ignore absurd costs, so that what one user writes into their rows can't overflow a sum.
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


def _in_period(table: Table, query: UsageQuery, zone: tzinfo) -> Iterator[ColumnElement[bool]]:
    if query.since is not None:
        yield table.c.created_at >= moment(query.since, "since", zone)
    if query.until is not None:
        yield table.c.created_at < moment(query.until, "until", zone)


def _row(key: Key, usage: Usage, up: int, down: int) -> UsageRow:
    figures = msgspec.structs.asdict(usage)
    return UsageRow(key=key[0], subkey=key[1], thumbs_up=up, thumbs_down=down, **figures)


def _zone(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise InvalidInputError("Invalid `tz`: expected a zone such as Europe/Oslo.") from None
