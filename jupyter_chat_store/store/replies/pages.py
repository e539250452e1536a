"""Makes a page of replies, each with its prompt and its conversation's title and tags."""

from collections.abc import Iterator
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Annotated, NamedTuple

import msgspec

from ...queries import Reply, ReplyPage, ReplyQuery
from ...records import Conversation, Time
from ..conversations import conversations, rows
from ..engine import cursors
from ..engine.stored_json.page_buffer import PageBuffer
from ..engine.transaction import Transaction
from .finding import Found, find
from .prompts import prompt_of

_Fingerprint = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


class _Cursor(NamedTuple):
    """The last reply of a page: its position, and which message it is."""

    created_at: Time
    fingerprint: _Fingerprint
    conversation_id: str
    seq: int


def page(tx: Transaction, query: ReplyQuery, root: str) -> ReplyPage:
    """The page that `query` asks for. Damaged messages are left out."""
    found = _replies(tx, query, root)
    shown = list(islice(found, query.limit))
    cursor = cursors.encode(shown[-1][0]) if next(found, None) else None
    return ReplyPage([reply for _, reply in shown], cursor)


def write(tx: Transaction, buffer: PageBuffer, query: ReplyQuery, root: str) -> None:
    """Write the JSON of the same page as `page` gives, a reply at a time."""
    found, last = _replies(tx, query, root), None

    def shown() -> Iterator[bytes]:
        nonlocal last
        for cursor, reply in islice(found, query.limit):
            last, encoded = cursor, msgspec.json.encode(reply)
            del reply  # It may be large, so free it before the next is loaded.
            yield encoded

    buffer.write_records("replies", shown())
    buffer.end(next_cursor=cursors.encode(last) if last and next(found, None) else None)


def _replies(tx: Transaction, query: ReplyQuery, root: str) -> Iterator[tuple[_Cursor, Reply]]:
    # A conversation's record may be large too, so only the latest is kept.
    conversation_of = lru_cache(1)(partial(conversations.get, tx))

    @cache
    def origin_of(conversation_id: str) -> tuple[object, ...]:
        record = conversation_of(conversation_id)
        return record.forked_from is not None, record.created_at, record.id

    def preference(copy: Found) -> tuple[object, ...]:
        """Of the copies that forks share, show one that was rated, or else the original."""
        return not copy.is_rated, *origin_of(copy.conversation_id)

    last = cursors.decode(query.cursor, _Cursor) if query.cursor else None
    for copies in find(tx, query, root, (last.created_at, last.fingerprint) if last else None):
        # If the last page's last reply has grown or been edited since, it has a new position.
        if last and (last.conversation_id, last.seq) in map(_place_of, copies):
            continue
        for copy in sorted(copies, key=preference):
            if reply := _load(tx, conversation_of(copy.conversation_id), copy.seq):
                yield _Cursor(*copy.position, *_place_of(copy)), reply
                del reply  # It may be large, so free it before the next is loaded.
                break


def _place_of(copy: Found) -> tuple[str, int]:
    return copy.conversation_id, copy.seq


def _load(tx: Transaction, conversation: Conversation, seq: int) -> Reply | None:
    """The reply at `seq`, or None if it is damaged or deleted."""
    message = rows.decode(tx, conversation.id, seq, rows.stored_at(tx, conversation.id, seq))
    if message is None or message.deleted:
        return None
    prompt = prompt_of(tx, message)
    return Reply(
        message=rows.with_urls(tx, message),
        prompt=prompt.body if prompt else None,
        conversation_id=conversation.id,
        title=conversation.title,
        tags=list(conversation.tags),
    )
