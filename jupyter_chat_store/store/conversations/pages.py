"""Reads pages of messages by joining their stored JSON. Damaged messages are left out."""

from collections.abc import Iterable, Iterator
from functools import cache
from io import BytesIO
from itertools import islice
from typing import Any

from sqlalchemy import bindparam, select

from ...errors import InvalidInputError
from ...queries import MessageQuery
from ..engine.prepared import Prepared, Utf8
from ..engine.schema import messages
from ..engine.sql_runner import within
from ..engine.transaction import Transaction
from . import conversations, rows

_LONG_PAGE = 1000
_BOUNDS = {
    "before": messages.c.seq < bindparam("before"),
    "after": messages.c.seq > bindparam("after"),
    "changed_since": messages.c.version > bindparam("changed_since"),
}


def as_json(
    tx: Transaction, conversation_id: str, query: MessageQuery, checks_all: bool = False
) -> bytes:
    """The JSON of the `MessagePage` that `query` asks for.

    A row with a current stamp (see `stored_json`) is normally copied without being decoded. With
    `checks_all`, or once damage has been found in this conversation, every row is decoded.
    """
    checks_all |= conversation_id in tx.context.damage.conversations
    bounds = {name: bound for name in _BOUNDS if (bound := getattr(query, name)) is not None}
    if "changed_since" in bounds and len(bounds) > 1:
        raise InvalidInputError("`changed_since` can't be combined with `before` or `after`.")
    is_long = not bounds and query.limit > _LONG_PAGE
    if is_long and conversations.load(tx, conversation_id).last_seq <= query.limit:
        # The page is the whole conversation. Reading it forwards avoids holding it twice in memory
        # to reverse it.
        bounds["after"] = 0
    statement, backwards = _statement(query.include_deleted, *bounds)
    conversations.checked(conversation_id)
    found = _records(tx, statement, conversation_id, query.limit + 1, bounds, checks_all)
    shown: Iterable[bytes] = islice(found, query.limit)
    page, separator = BytesIO(), b""
    write = page.write
    write(b'{"messages":[')
    for record in reversed(list(shown)) if backwards else shown:
        write(separator)
        write(record)
        separator = b","
    if not separator:
        conversations.require(tx, conversation_id)
    write(b'],"has_more":true}' if list(found) else b'],"has_more":false}')
    return page.getvalue()


def _records(
    tx: Transaction,
    statement: Prepared,
    conversation_id: str,
    count: int,
    bounds: dict[str, int],
    checks_all: bool,
) -> Iterator[bytes]:
    """The JSON of up to `count` messages. For each damaged row, one more row is read."""
    offset, is_current = 0, rows.CODEC.is_current
    while count:
        found = tx.execute_prepared(
            statement, conversation_id, limit=count, offset=offset, **bounds
        )
        offset, count = offset + count, 0
        for stored, has_files, seq in found:
            if not (has_files or checks_all) and is_current(stored):
                yield stored
            elif record := _brought_up_to_date(tx, conversation_id, seq, stored):
                yield record
            else:
                count += 1


def _brought_up_to_date(
    tx: Transaction, conversation_id: str, seq: int, stored: bytes
) -> bytes | None:
    """The message's JSON with all of this release's fields and its attachments' URLs.

    Returns None if the message is damaged.
    """
    message = rows.decode(tx, conversation_id, seq, stored)
    return rows.CODEC.as_json(rows.with_urls(tx, message), over=stored) if message else None


@cache
def _statement(include_deleted: bool, *bounds: str) -> tuple[Prepared, bool]:
    """The query for a page with these bounds, and whether it reads the newest message first."""
    m, backwards = messages.c, not {"changed_since", "after"} & set(bounds)
    rules = [_BOUNDS[name] for name in bounds]
    if "changed_since" in bounds:
        order: Any = m.version
    else:
        order = m.seq.desc() if backwards else m.seq
        rules += [] if include_deleted else [~m.deleted]
    statement = select(Utf8(m.record), m.has_files, m.seq).where(within(messages), *rules)
    page = statement.order_by(order).limit(bindparam("limit")).offset(bindparam("offset"))
    return Prepared(page), backwards
