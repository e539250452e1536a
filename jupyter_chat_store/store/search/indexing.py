"""Keeps the search index in step with the messages, outside their write path.

A conversation whose `indexed_version` is behind its version has changes to index. Deletions don't
wait for this: they take their entries with them.
"""

from datetime import datetime

import msgspec
from sqlalchemy import bindparam, select

from ...records import Message
from .. import conversations, rows
from ..schema import conversations as table
from ..schema import messages, search_entries
from ..transaction import CONVERSATION, Transaction, mine, within
from . import fts5
from .words import to_index

BATCH = 200
TITLE = 0
"""The `seq` of a title's entry."""
# Past this size, a message's text is kept beside it, so that a snippet needn't read it whole.
_LARGE_RECORD = 32 * 1024

_BEHIND = select(table.c.id, table.c.indexed_version, table.c.title_seq).where(
    mine(table), table.c.unindexed.is_not(None)
)
_FORGET = search_entries.delete().where(
    within(search_entries), search_entries.c.seq == bindparam("_seq")
)


def text_of(message: Message) -> str:
    parts = [message.body]
    for call in message.tool_calls:
        parts += [call.name, *_strings(call.arguments), *_strings(call.result)]
    return rows.INLINE_DATA.sub("data:…", "\n".join(filter(None, parts)))


def is_behind(tx: Transaction) -> bool:
    return tx.run(_BEHIND.limit(1)).first() is not None


def catch_up(tx: Transaction) -> bool:
    """Index a batch of changes. True if that was all of them."""
    room, m = BATCH, messages.c
    for behind in tx.run(_BEHIND.limit(BATCH)).all():
        conversation_id, indexed = behind.id, behind.indexed_version
        since = select(m.record, m.version).where(within(messages), m.version > indexed)
        changed = tx.run(since.order_by(m.version).limit(room), conversation_id).all()
        for row in changed:
            _index(tx, rows.decode(row.record), len(row.record) > _LARGE_RECORD)
        columns = {"indexed_version": changed[-1].version if changed else indexed}
        if len(changed) < room:
            _index_title(tx, conversation_id, is_own=behind.title_seq is None)
            columns["unindexed"] = None
        tx.run(
            table.update().where(mine(table), table.c.id == CONVERSATION),
            conversation_id,
            **columns,
        )
        room -= len(changed) + 1
        if room <= 0:
            return False
    return True


def _index(tx: Transaction, message: Message, is_large: bool) -> None:
    tx.run(_FORGET, message.conversation_id, _seq=message.seq)
    if message.status != "streaming" and (text := text_of(message)):
        columns = {"role": message.role, "model": rows.model_of(message)}
        columns["text"] = msgspec.json.encode(text).decode() if is_large else None
        columns["message_id"] = message.id
        _add(tx, message.conversation_id, message.seq, text, message.created_at, columns)


def _index_title(tx: Transaction, conversation_id: str, is_own: bool) -> None:
    """A title that was made from a message would only find that message twice."""
    record = conversations.get(tx, conversation_id)
    title = record.title if is_own else None
    wanted = title and msgspec.json.encode(title).decode()
    e = search_entries.c
    held = select(e.text).where(within(search_entries), e.seq == TITLE)
    if tx.run(held, conversation_id).scalar() != wanted:
        tx.run(_FORGET, conversation_id, _seq=TITLE)
        if title:
            _add(tx, conversation_id, TITLE, title, record.created_at, {"text": wanted})


def _add(
    tx: Transaction,
    conversation_id: str,
    seq: int,
    text: str,
    created_at: datetime,
    columns: dict[str, str | None],
) -> None:
    doc = fts5.add(tx, *to_index(text))
    tx.insert(
        search_entries,
        conversation_id=conversation_id,
        seq=seq,
        doc=doc,
        created_at=created_at,
        **columns,
    )


def _strings(value: object) -> list[str]:
    """The text in a JSON value, without its escapes."""
    if isinstance(value, dict):
        value = [part for item in value.items() for part in item]
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [] if value is None else [str(value)]
