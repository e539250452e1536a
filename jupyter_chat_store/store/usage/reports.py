"""Sums the ledger and the feedback into a usage report. `groupings.py` defines its rows."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, tzinfo
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Table, case, func, literal_column, select

from ...errors import InvalidInputError
from ...queries import UsageQuery, UsageReport, UsageRow, moment, sum_of_rows
from ...records import Usage
from ..engine.schema import conversations, feedback, ledger, tags
from ..engine.sql_runner import mine
from ..engine.transaction import Transaction
from .groupings import BY_OWNER, GROUPINGS
from .labels import conversations_among

_TOKENS = ("input_tokens", "output_tokens", "cached_input_tokens", "reasoning_tokens")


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

    def summed(table: Table, *sums: Any) -> Any:
        subkey: Any = table.c[query.then_by] if query.then_by else None
        value = grouping.column(table).label("value")
        wanted = [*([] if by_owner else [mine(table)]), *_filters(table, query, zone)]
        statement = select(value, subkey, *sums).select_from(table).where(*wanted)
        by: list[Any] = [literal_column("value"), *([] if subkey is None else [subkey])]
        return tx.execute(statement.group_by(*by))

    groups = [_calls_group(row) for row in summed(ledger, *_sums_of_calls())]
    ratings = summed(feedback, func.count(), func.sum(feedback.c.rating))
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
        titles = {record.id: record.title for record in conversations_among(tx, values)}
    rows = [
        replace(sum_of_rows(by_key[key, subkey]), key=key, subkey=subkey, title=titles.get(key))
        for key, subkey in sorted(by_key, key=lambda both: [(part is None, part) for part in both])
    ]
    # The total is not the sum of the rows, where a conversation is under each of its tags.
    return UsageReport(rows, sum_of_rows([group.figures for group in groups]))


def _sums_of_calls() -> list[Any]:
    """A column for each field of `Usage`."""
    c = ledger.c
    # Ignore absurd costs, so that what one user writes into their rows can't overflow a sum.
    cost = case((c.cost_usd.between(0, 1e30), c.cost_usd))
    has_usage = case((c.input_tokens.is_not(None), c.output_tokens))
    return [
        *(func.sum(c[name]).label(name) for name in _TOKENS),
        func.sum(cost).label("cost_usd"),
        func.count().label("calls"),
        (func.count() - func.count(has_usage)).label("calls_without_usage"),
        (func.count() - func.count(cost)).label("calls_without_cost"),
    ]


def _calls_group(row: Any) -> _Group:
    figures = {name: getattr(row, name) for name in Usage.__struct_fields__}
    figures |= {name: int(figures[name]) for name in _TOKENS if figures[name] is not None}
    figures["cost_usd"] = row.cost_usd and round(row.cost_usd, 12)
    return _Group(row[0], row[1], UsageRow(**figures))


def _filters(table: Table, query: UsageQuery, zone: tzinfo) -> Iterator[ColumnElement[bool]]:
    c = table.c
    if query.since is not None:
        yield c.created_at >= moment(query.since, "since", zone)
    if query.until is not None:
        yield c.created_at < moment(query.until, "until", zone)
    if query.model is not None:
        yield c.model == query.model
    if query.provider is not None:
        yield c.provider == query.provider
    if query.tag is not None:
        its_tags = tags.c.owner == c.owner, tags.c.conversation_id == c.conversation_id
        yield select(tags.c.tag).where(*its_tags, tags.c.tag == query.tag).exists()
    if query.source is not None:
        its = conversations.c.owner == c.owner, conversations.c.id == c.conversation_id
        yield (
            select(conversations.c.id).where(*its, conversations.c.source == query.source).exists()
        )


def _zone(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise InvalidInputError("Invalid `tz`: expected a zone such as Europe/Oslo.") from None
