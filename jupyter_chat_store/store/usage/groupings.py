"""The ways in which a usage report can group its rows.

To add a grouping, add it to `GROUPINGS`, and its name to `queries.GroupingName`. The route, the
client and the command line then accept it. A report sums two tables, `ledger` and `feedback`, so
the column that it groups by must be in both (see `engine/schema.py`). Give it `sums`, or it will
read every call. Test it in `tests/api/test_usage.py`, and describe it in `docs/usage.md`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Table, bindparam, literal_column, type_coerce

from ...queries import GroupingName
from ..engine.schema import conversation_sums, ledger_sums
from ..engine.transaction import Transaction
from .askers import asker_of
from .labels import Labels, labels_of, source_of, split_tags, tags_of

# Every time zone's offset from UTC is a multiple of 15 minutes. So SQL sums 15-minute buckets, and
# needs to know nothing of time zones. Python then adds the buckets up into days or months.
_QUARTER_SECONDS = 900
_QUARTERS_PER_HOUR = 4

Keys = Mapping[Any, Sequence[str | None]]
"""For each value of a column, the keys of the report's rows that it counts toward.

A value that has no keys counts toward the row whose key is null.
"""


def _as_they_are(tx: Transaction, values: Collection[Any], zone: tzinfo) -> Keys:
    return {value: [value] for value in values}


def _same_for_every_hour(hour: int, zone: tzinfo) -> str:
    return "any"


class Grouping(NamedTuple):
    """How to find the rows of the report that a model call or a rating counts toward."""

    column: Callable[[Table], ColumnElement[Any]]
    """What SQL groups the given table by."""
    keys: Callable[[Transaction, Collection[Any], tzinfo], Keys] = _as_they_are
    """Turns values of `column` into keys. Groups that get the same key are added together."""
    sums: Table | None = None
    """The table of hourly sums that a report can read instead of the calls, if there is one.

    `column` must then work for that table too, and for `conversation_sums`.
    """
    hour_label: Callable[[int, tzinfo], str | None] = _same_for_every_hour
    """SQL adds up the sums of consecutive hours that have the same label.

    An hour without a label is read from the ledger instead.
    """


def _quarter_of_an_hour(table: Table) -> ColumnElement[int]:
    microseconds: ColumnElement[int]
    if "hour" in table.c:  # All the hours of a summed span have the date of its first moment.
        microseconds = bindparam("first", type_=BigInteger)
    else:
        microseconds = type_coerce(table.c.created_at, BigInteger)
    return microseconds // literal_column(str(_QUARTER_SECONDS * 10**6), BigInteger)


def _by_date(length: int) -> Grouping:
    """Groups by the first `length` characters of the date."""

    def date_of(quarter: int, zone: tzinfo) -> str | None:
        try:
            time = datetime.fromtimestamp(quarter * _QUARTER_SECONDS, zone)
        except (OverflowError, ValueError, OSError):  # It is at the very edge of the calendar.
            return None
        return time.date().isoformat()[:length]

    def keys(tx: Transaction, quarters: Collection[int], zone: tzinfo) -> Keys:
        return {quarter: [date_of(quarter, zone)] for quarter in quarters}

    def hour_label(hour: int, zone: tzinfo) -> str | None:
        """The hour's date. It has none if the date changes within it, as at midnight in India."""
        first = hour * _QUARTERS_PER_HOUR
        dates = {date_of(quarter, zone) for quarter in range(first, first + _QUARTERS_PER_HOUR)}
        return dates.pop() if len(dates) == 1 else None

    return Grouping(_quarter_of_an_hour, keys, ledger_sums, hour_label)


def _conversation(table: Table) -> ColumnElement[str]:
    return table.c.conversation_id


def _each_tag(tx: Transaction, values: Collection[str | None], zone: tzinfo) -> Keys:
    return {joined: split_tags(joined) for joined in values if joined}


def _paths(tx: Transaction, ids: Collection[str], zone: tzinfo) -> Keys:
    """Each conversation's path. Files under different roots that share a path get their roots."""
    records = [record for record in labels_of(tx, ids) if record.path is not None]
    roots: dict[str | None, set[str | None]] = {}
    for record in records:
        roots.setdefault(record.path, set()).add(record.root)

    def name_of(record: Labels) -> str | None:
        is_clear = len(roots[record.path]) == 1
        return record.path if is_clear else f"{(record.root or '').rstrip('/')}/{record.path}"

    return {record.id: [name_of(record)] for record in records}


GROUPINGS: dict[GroupingName, Grouping] = {
    "model": Grouping(lambda table: table.c.model, sums=ledger_sums),
    "provider": Grouping(lambda table: table.c.provider, sums=ledger_sums),
    "day": _by_date(len("2026-01-31")),
    "month": _by_date(len("2026-01")),
    "conversation": Grouping(_conversation, sums=conversation_sums),
    "tag": Grouping(tags_of, _each_tag, sums=conversation_sums),
    "path": Grouping(_conversation, _paths, sums=conversation_sums),
    "source": Grouping(source_of, sums=conversation_sums),
    "author": Grouping(asker_of, sums=conversation_sums),
}

BY_OWNER = Grouping(lambda table: table.c.owner)
"""Only for `Archive.usage_by_owner`, so it has no name that a query could ask for."""
