"""Looks through the whole database for records that can't be decoded, for `doctor`."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Table, select, tuple_

from ...captions import counted
from ..attachments import attachments
from ..conversations import conversations, rows
from ..engine import schema
from ..engine.findings import Finding
from ..engine.prepared import Utf8
from ..engine.sql_runner import SqlRunner

_MOST_NAMED = 20
_ROWS_PER_QUERY = 200
_REMEDY = (
    "Put a backup in the database's place, or delete what is damaged. A revision goes with its "
    "message. To keep the messages of a damaged conversation, fork or export it first."
)


def examine(sql: SqlRunner) -> Iterator[Finding]:
    damaged = list(_damaged(sql))
    if not damaged:
        yield Finding("records", "All can be read.")
        return
    named = "; ".join(damaged[:_MOST_NAMED]) + ("; and more" * (len(damaged) > _MOST_NAMED))
    yield Finding("records", f"{counted(len(damaged), 'damaged record')}: {named}.", _REMEDY)


def _damaged(sql: SqlRunner) -> Iterator[str]:
    for row in _all_of(sql, schema.conversations):
        if not conversations.CODEC.decode(row.stored, id=row.id):
            yield f"{row.owner}'s conversation {row.id!r}"
    for row in _all_of(sql, schema.messages, schema.messages.c.id):
        if not rows.CODEC.decode(row.stored, conversation_id=row.conversation_id, seq=row.seq):
            yield _within(row, f"message {row.id!r}")
    for row in _all_of(sql, schema.revisions):
        if not rows.REVISION_CODEC.decode(row.stored):
            yield _within(row, f"a revision of message number {row.seq}")
    for row in _all_of(sql, schema.attachments):
        if not attachments.CODEC.decode(row.stored, id=row.id):
            yield _within(row, f"attachment {row.id!r}")


def _within(row: Any, part: str) -> str:
    return f"{part} in {row.owner}'s conversation {row.conversation_id!r}"


def _all_of(sql: SqlRunner, table: Table, *columns: Any) -> Iterator[Any]:
    """Every row's key, `columns` and `stored` record, fetched a few at a time to save memory."""
    key = list(table.primary_key)
    stored = Utf8(table.c.record).label("stored")
    first = select(*key, *columns, stored).order_by(*key).limit(_ROWS_PER_QUERY)
    found = sql.execute(first).all()
    while found:
        yield from found
        last = found[-1][: len(key)]
        found = sql.execute(first.where(tuple_(*key) > last)).all()
