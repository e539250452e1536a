"""Pages of messages, spliced together from their stored JSON."""

from collections.abc import Iterable
from functools import cache
from io import BytesIO
from itertools import islice
from typing import Any

from sqlalchemy import bindparam, select

from ..errors import InvalidInputError
from ..queries import MessageQuery
from . import conversations, rows
from .prepared import Prepared, Utf8
from .schema import messages
from .transaction import Transaction, encode, within

_LONG_PAGE = 1000
_BOUNDS = {
    "before": messages.c.seq < bindparam("before"),
    "after": messages.c.seq > bindparam("after"),
    "changed_since": messages.c.version > bindparam("changed_since"),
}


def as_json(tx: Transaction, conversation_id: str, query: MessageQuery) -> bytes:
    bounds = {name: bound for name in _BOUNDS if (bound := getattr(query, name)) is not None}
    if "changed_since" in bounds and len(bounds) > 1:
        raise InvalidInputError("`changed_since` can't be combined with `before` or `after`.")
    is_long = not bounds and query.limit > _LONG_PAGE
    if is_long and conversations.load(tx, conversation_id).last_seq <= query.limit:
        # The same messages, but read forwards they needn't be held twice.
        bounds["after"] = 0
    statement, backwards = _statement(query.include_deleted, *bounds)
    found = tx.quick(
        statement, conversations.checked(conversation_id), limit=query.limit + 1, **bounds
    )
    shown: Iterable[tuple[bytes, bool]] = islice(found, query.limit)
    page, separator = BytesIO(), b""
    write = page.write
    write(b'{"messages":[')
    for record, has_files in reversed(list(shown)) if backwards else shown:
        write(separator)
        write(_with_urls(tx, record) if has_files else record)
        separator = b","
    if not separator:
        conversations.require(tx, conversation_id)
    write(b'],"has_more":true}' if found.fetchall() else b'],"has_more":false}')
    return page.getvalue()


@cache
def _statement(include_deleted: bool, *bounds: str) -> tuple[Prepared, bool]:
    """The statement, and whether it reads backwards."""
    m, backwards = messages.c, not {"changed_since", "after"} & set(bounds)
    rules = [_BOUNDS[name] for name in bounds]
    if "changed_since" in bounds:
        order: Any = m.version
    else:
        order = m.seq.desc() if backwards else m.seq
        rules += [] if include_deleted else [~m.deleted]
    statement = select(Utf8(m.record), m.has_files).where(within(messages), *rules)
    return Prepared(statement.order_by(order).limit(bindparam("limit"))), backwards


def _with_urls(tx: Transaction, stored: bytes) -> bytes:
    return encode(rows.with_urls(tx, rows.decode(stored)), over=stored).encode()
