"""Sums the ledger and the feedback into a usage report. `groupings.py` defines its rows."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, tzinfo
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from msgspec.structs import replace
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Executable,
    Table,
    bindparam,
    func,
    literal_column,
    select,
)

from ...errors import InvalidInputError
from ...queries import UsageQuery, UsageReport, UsageRow, moment, sum_of_rows
from ..engine.schema import HOUR, conversation_sums, feedback, ledger, microseconds, tags
from ..engine.sql_runner import mine, same_conversation
from ..engine.transaction import Transaction
from . import figures, spans
from .groupings import BY_OWNER, GROUPINGS
from .hourly_sums import in_span
from .labels import labels_of, source_of
from .spans import ALL_TIME, Span


class _Group(NamedTuple):
    """What SQL has summed for one value of the grouping's column, and one `subkey`."""

    value: Any
    subkey: str | None
    figures: UsageRow


def report(tx: Transaction, query: UsageQuery, *, by_owner: bool = False) -> UsageReport:
    """Make the report that `query` asks for.

    With `by_owner`, it is grouped by owner instead of `query.by`, and covers every owner that the
    database login can see.
    """
    zone = _zone(query.tz)
    grouping = BY_OWNER if by_owner else GROUPINGS[query.by]
    period = _period(query, zone)

    def summing(table: Table, *sums: Any) -> Executable:
        """A query of the table's rows in one span."""
        subkey: Any = table.c[query.then_by] if query.then_by else None
        value = grouping.column(table).label("value")
        wanted = [*([] if by_owner else [mine(table)]), *_filters(table, query)]
        statement = select(value, subkey, *sums).select_from(table).where(*wanted)
        by: list[Any] = [literal_column("value"), *([] if subkey is None else [subkey])]
        return statement.group_by(*by)

    def run(statement: Executable, span: Span) -> Any:
        return tx.execute(statement, first=span.first, last=span.last).all()

    of_calls = summing(ledger, *figures.of_calls())
    if grouping.sums is not None:
        picks_conversations = query.tag is not None or query.source is not None
        sums = conversation_sums if picks_conversations else grouping.sums
        of_hours = summing(sums, *figures.of_hours(sums))
        parts = spans.split(tx, period, lambda hour: grouping.hour_label(hour, zone))
        results = (run(of_hours if part.is_summed else of_calls, part) for part in parts)
        groups = [_calls_group(row) for result in results for row in result]
    else:
        groups = [_calls_group(row) for row in run(of_calls, period)]
    ratings = run(summing(feedback, func.count(), func.sum(feedback.c.rating)), period)
    for value, subkey, count, balance in ratings:
        thumbs = UsageRow(thumbs_up=(count + balance) // 2, thumbs_down=(count - balance) // 2)
        groups.append(_Group(value, subkey, thumbs))
    values = {group.value for group in groups}
    keys = grouping.keys(tx, values, zone)
    by_key: defaultdict[tuple[str | None, str | None], list[UsageRow]] = defaultdict(list)
    for group in groups:
        for key in keys.get(group.value) or [None]:
            by_key[key, group.subkey].append(group.figures)
    titles: dict[str | None, str | None] = {}
    if grouping is GROUPINGS["conversation"]:
        titles = {record.id: record.title for record in labels_of(tx, values)}
    rows = [
        replace(_sum(by_key[key, subkey]), key=key, subkey=subkey, title=titles.get(key))
        for key, subkey in sorted(by_key, key=_nulls_last)
    ]
    # The total is not the sum of the rows, where a conversation is under each of its tags.
    return UsageReport(rows, sum_of_rows([group.figures for group in groups]))


def _sum(rows: list[UsageRow]) -> UsageRow:
    return rows[0] if len(rows) == 1 else sum_of_rows(rows)


def _nulls_last(keys: tuple[str | None, str | None]) -> tuple[Any, ...]:
    key, subkey = keys
    return key is None, key, subkey is None, subkey


def _period(query: UsageQuery, zone: tzinfo) -> Span:
    first, last = ALL_TIME.first, ALL_TIME.last
    if query.since is not None:
        first = microseconds(moment(query.since, "since", zone))
    if query.until is not None:
        last = microseconds(moment(query.until, "until", zone)) - 1
    return Span(first, last)


def _calls_group(row: Any) -> _Group:
    sums = figures.in_row(row)
    sums["cost_usd"] = sums["cost_usd"] and round(sums["cost_usd"], 12)
    return _Group(row[0], row[1], UsageRow(**sums))


def _filters(table: Table, query: UsageQuery) -> Iterator[ColumnElement[bool]]:
    c = table.c
    if "hour" in c:
        first, last = (bindparam(name, type_=BigInteger) // HOUR for name in ("first", "last"))
        yield c.hour.between(first, last)
    else:
        yield in_span(table)
    if query.model is not None:
        yield c.model == query.model
    if query.provider is not None:
        yield c.provider == query.provider
    # PostgreSQL would make a join of an EXISTS. Without statistics, it could then read all of a
    # tag's conversations for each row.
    if query.tag is not None:
        tag = select(tags.c.tag).where(same_conversation(tags, table), tags.c.tag == query.tag)
        yield tag.scalar_subquery().is_not(None)
    if query.source is not None:
        yield source_of(table) == query.source


def _zone(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise InvalidInputError("Invalid `tz`: expected a zone such as Europe/Oslo.") from None
