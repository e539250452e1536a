"""The ways in which a usage report can group its rows.

To add a grouping, add it to `GROUPINGS`, and its name to `queries.GroupingName`. The route, the
client and the command line then accept it. A report sums two tables, `ledger` and `feedback`, so
the column that it groups by must be in both (see `engine/schema.py`). Test it in
`tests/api/test_forks_and_usage.py`, and describe it in `docs/usage.md`.
"""

from collections.abc import Callable
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Table, literal_column, type_coerce

from ...queries import GroupingName

# Every time zone's offset from UTC is a multiple of 15 minutes. So SQL sums 15-minute buckets, and
# needs to know nothing of time zones. Python then adds the buckets up into days.
_QUARTER_SECONDS = 900


class Grouping(NamedTuple):
    """How to find the `key` of the report's row that a model call or a rating counts toward."""

    column: Callable[[Table], ColumnElement[Any]]
    """What SQL groups the given table by."""
    key: Callable[[Any, tzinfo], str | None] = lambda value, zone: value
    """Turns a value of `column` into a key. Groups that get the same key are added together."""


def _quarter_of_an_hour(table: Table) -> ColumnElement[int]:
    microseconds = type_coerce(table.c.created_at, BigInteger)
    return microseconds // literal_column(str(_QUARTER_SECONDS * 10**6), BigInteger)


def _day(quarter: int, zone: tzinfo) -> str | None:
    try:
        return datetime.fromtimestamp(quarter * _QUARTER_SECONDS, zone).date().isoformat()
    except (OverflowError, ValueError, OSError):  # The time is at the very edge of the calendar.
        return None


GROUPINGS: dict[GroupingName, Grouping] = {
    "model": Grouping(lambda table: table.c.model),
    "provider": Grouping(lambda table: table.c.provider),
    "day": Grouping(_quarter_of_an_hour, _day),
    "conversation": Grouping(lambda table: table.c.conversation_id),
}

BY_OWNER = Grouping(lambda table: table.c.owner)
"""Only for an admin's command, so it has no name that a query could ask for."""
