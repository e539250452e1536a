"""Reads pages of messages by joining their stored JSON. Damaged records are left out."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import cache
from itertools import islice
from typing import Any

from sqlalchemy import bindparam, select

from ...errors import InvalidInputError
from ...queries import MessageQuery
from ...records import Revision
from ..engine.backends.large_texts import Utf8UnlessLarge
from ..engine.prepared import Prepared, Utf8
from ..engine.schema import messages, revisions
from ..engine.sql_runner import within
from ..engine.stored_json.page_buffer import PageBuffer
from ..engine.transaction import Transaction
from . import conversations, rows
from .messages import get as get_message

_LONG_PAGE = 1000
_BOUNDS = {
    "before": messages.c.seq < bindparam("before"),
    "after": messages.c.seq > bindparam("after"),
    "changed_since": messages.c.version > bindparam("changed_since"),
}
_r = revisions.c
_OF_MESSAGE = within(revisions), _r.seq == bindparam("seq")
_REVISED = Prepared(select(_r.seq).where(within(revisions)).distinct())
_VERSIONS = Prepared(select(_r.version).where(*_OF_MESSAGE).order_by(_r.version))
_REVISION = Prepared(
    select(Utf8(_r.record)).where(*_OF_MESSAGE, _r.version == bindparam("version"))
)


def as_json(
    tx: Transaction, conversation_id: str, query: MessageQuery, checks_all: bool = False
) -> bytes:
    """The JSON that `write` writes, all in memory."""
    page = PageBuffer(is_bounded=False)
    write(tx, page, conversation_id, query, checks_all)
    return page.as_bytes()


def write(
    tx: Transaction,
    page: PageBuffer,
    conversation_id: str,
    query: MessageQuery,
    checks_all: bool = False,
) -> None:
    """Write the JSON of the `MessagePage` that `query` asks for.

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
    count = query.limit + 1
    parameters = {**bounds, "largest": page.share_of_memory(count)}
    found = _records(tx, statement, conversation_id, count, parameters, checks_all)
    with closing(found):  # Otherwise a failed write would leave the query open.
        if not page.write_records("messages", islice(found, query.limit), backwards):
            conversations.require(tx, conversation_id)
        page.end(has_more=bool(list(found)))


def write_revisions(
    tx: Transaction, page: PageBuffer, conversation_id: str, message_id: str
) -> None:
    """Write the JSON of a message's revisions, oldest first. They are read one at a time."""
    seq = get_message(tx, conversation_id, message_id, include_deleted=False).seq
    found = revisions_at(tx, conversation_id, seq, message_id)
    page.write_records("revisions", map(rows.REVISION_CODEC.as_json, found))
    page.end()


def revised_seqs(tx: Transaction, conversation_id: str) -> set[int]:
    """The positions of the conversation's messages that have revisions."""
    return {seq for (seq,) in tx.execute_prepared(_REVISED, conversation_id).fetchall()}


def stored_revisions(
    tx: Transaction, conversation_id: str, seq: int
) -> Iterator[tuple[int, bytes]]:
    """Yield the version and the stored JSON of each of a message's revisions, oldest first."""
    for (version,) in tx.execute_prepared(_VERSIONS, conversation_id, seq=seq).fetchall():
        found = tx.execute_prepared(_REVISION, conversation_id, seq=seq, version=version)
        yield version, found.fetchall()[0][0]


def revisions_at(
    tx: Transaction, conversation_id: str, seq: int, message_id: str
) -> Iterator[Revision]:
    """Yield the message's revisions that are not damaged, oldest first."""
    for _, stored in stored_revisions(tx, conversation_id, seq):
        if revision := rows.decode_revision(tx, conversation_id, message_id, stored):
            yield revision
        del revision, stored  # Free them before the next is loaded.


def _records(
    tx: Transaction,
    statement: Prepared,
    conversation_id: str,
    count: int,
    parameters: dict[str, int],
    checks_all: bool,
) -> Generator[bytes, None, None]:
    """The JSON of up to `count` messages. For each damaged row, one more row is read."""
    offset, is_current = 0, rows.CODEC.is_current
    while count:
        found = tx.execute_prepared(
            statement, conversation_id, limit=count, offset=offset, **parameters
        )
        offset, count = offset + count, 0
        for stored, has_files, seq in found:
            if stored is None:
                stored = rows.stored_at(tx, conversation_id, seq)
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
    statement = select(Utf8UnlessLarge(m.record), m.has_files, m.seq)
    in_order = statement.where(within(messages), *rules).order_by(order)
    return Prepared(in_order.limit(bindparam("limit")).offset(bindparam("offset"))), backwards
