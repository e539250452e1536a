"""Keeps the search entries in step with the messages, in commits separate from theirs.

A conversation whose `indexed_version` is behind its version has changes to index. A deletion
doesn't wait for this module: it removes its own entries at once.
"""

import math
from contextlib import closing
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select

from ...records import Conversation, Message, model_of
from ..conversations import conversations, rows
from ..engine.prepared import Prepared, Size, Utf8
from ..engine.schema import conversations as table
from ..engine.schema import instant, messages, search_entries
from ..engine.sql_runner import CONVERSATION, insert_into, mine, within
from ..engine.transaction import Transaction, encode
from .texts import text_of
from .words import to_index

BATCH = 200
"""The most messages that are indexed in one commit."""
BATCH_BYTES = 2**20
"""A batch ends early, with the message that takes it past this size."""
LARGE_MESSAGE = 2**18
"""A record above this size is in no batch. `large_messages.py` indexes it."""
TITLE = 0
"""The `seq` of a title's entry."""
# The entry of a record larger than this has a copy of its text, so that making a snippet needn't
# read the whole record.
_LARGE_RECORD = 32 * 1024

_BEHIND = Prepared(
    select(table.c.id, table.c.indexed_version, table.c.title_seq)
    .where(mine(table), table.c.unindexed.is_not(None))
    .order_by(table.c.active_at, table.c.id)
    .limit(bindparam("limit"))
)
_e, _m = search_entries.c, messages.c
_CHANGED = select().where(within(messages), _m.version > bindparam("since")).order_by(_m.version)
_SIZES = Prepared(
    _CHANGED.add_columns(_m.seq, _m.version, _m.updated_at, _m.writer, Size(_m.record)).limit(
        bindparam("limit")
    )
)
_RECORDS = Prepared(
    _CHANGED.add_columns(_m.seq, Utf8(_m.record)).where(_m.version <= bindparam("upto"))
)
_FORGET = search_entries.delete().where(
    within(search_entries), _e.seq.in_(bindparam("_seqs", expanding=True))
)
_TITLE_HELD = Prepared(select(Utf8(_e.text)).where(within(search_entries), _e.seq == TITLE))
_NOTE = Prepared(table.update().where(mine(table), table.c.id == CONVERSATION))
_BLANK = dict.fromkeys(("message_id", "role", "model", "text"))

Entry = dict[str, Any]


class LargeMessage(NamedTuple):
    """A message at which indexing or stemming has stopped."""

    conversation_id: str
    seq: int
    version: int
    updated_at: datetime
    after: int
    """The version up to which the step is done."""
    file_text: str | None = None
    """Set if, and only if, the step is stemming."""


class Progress(NamedTuple):
    """How far `catch_up` has come."""

    is_done: bool
    large: LargeMessage | None = None


def is_behind(tx: Transaction) -> bool:
    """Whether any conversation has changes that are not indexed."""
    return bool(tx.execute_prepared(_BEHIND, limit=1).fetchall())


def catch_up(tx: Transaction) -> Progress:
    """Index one batch of changes. The batch ends before any large message."""
    room: float = BATCH
    large = None
    entries: list[Entry] = []
    for conversation_id, indexed, title_seq in tx.execute_prepared(_BEHIND, limit=BATCH).fetchall():
        upto, room, large = fit_until_large(tx, conversation_id, indexed, room, LARGE_MESSAGE)
        if large:
            room = 0
        entries += _replace_entries(tx, conversation_id, indexed, upto)
        columns: dict[str, int | None] = {"indexed_version": upto}
        if room > 0:
            entries += _replace_title_entry(tx, conversation_id, is_own=title_seq is None)
            columns["unindexed"] = None
        tx.execute_prepared(_NOTE, conversation_id, **columns)
        if (room := room - 1) <= 0:
            break
    if entries:
        # Add after all the deletions, because each deletion makes FTS5 write out what it holds in
        # memory.
        add(tx, entries)
    return Progress(room > 0, large)


def fit_into_batch(
    tx: Transaction, conversation_id: str, since: int, room: float
) -> tuple[int, float]:
    """Find how many of a conversation's changes fit into the batch.

    `room` counts messages, and a large message counts as several. Returns the version of the last
    change that fits, and the room that is left.
    """
    upto, room, _ = fit_until_large(tx, conversation_id, since, room, math.inf)
    return upto, room


def fit_until_large(
    tx: Transaction, conversation_id: str, since: int, room: float, largest: float
) -> tuple[int, float, LargeMessage | None]:
    """Like `fit_into_batch`, but stop at any finished message above a size, and return it too."""
    upto = since
    # SQLite reads a whole record to measure it, so fetch sizes only until the batch is full.
    with closing(tx.execute_prepared(_SIZES, conversation_id, since=since, limit=BATCH)) as sizes:
        while room > 0 and (row := sizes.fetchone()):
            seq, version, updated_at, writer, size = row
            # `large_messages.begin` needs a version between 0 and the message's own.
            if size > largest and writer is None and version > 1:
                return (
                    upto,
                    room,
                    LargeMessage(conversation_id, seq, version, instant(updated_at), upto),
                )
            upto, room = version, room - max(1, size * BATCH / BATCH_BYTES)
    return upto, room, None


def forget(tx: Transaction, conversation_id: str, seqs: list[int]) -> None:
    """Delete the entries with these `seq`s."""
    tx.execute(_FORGET, conversation_id, _seqs=seqs)


def _replace_entries(tx: Transaction, conversation_id: str, since: int, upto: int) -> list[Entry]:
    """Delete the entries of the messages that changed between two versions, and return new ones."""
    changed = tx.execute_prepared(_RECORDS, conversation_id, since=since, upto=upto).fetchall()
    if changed and since:
        forget(tx, conversation_id, [seq for seq, _ in changed])
    entries = []
    for seq, stored in changed:
        message = rows.decode(tx, conversation_id, seq, stored)
        if message and message.status != "streaming":
            entry = message_entry(tx, message, len(stored))
            if entry["words"].strip():
                entries.append(entry)
    return entries


def message_entry(tx: Transaction, message: Message, record_size: int) -> Entry:
    """The entry for a message, without its `doc`."""
    text = text_of(tx, message)
    copy = encode(text) if record_size > _LARGE_RECORD else None
    return columns_of(message) | {"words": to_index(text), "text": copy}


def columns_of(message: Message) -> Entry:
    """The columns of a message's entry that don't come from its text."""
    return {
        "conversation_id": message.conversation_id,
        "seq": message.seq,
        "created_at": message.created_at,
        "message_id": message.id,
        "role": message.role,
        "model": model_of(message),
    }


def heading_entry(record: Conversation, seq: int, text: str) -> Entry:
    """An entry for the conversation as a whole, without its `doc`."""
    place = {"conversation_id": record.id, "seq": seq, "created_at": record.created_at}
    return _BLANK | place | {"words": to_index(text), "text": encode(text)}


def _replace_title_entry(tx: Transaction, conversation_id: str, is_own: bool) -> list[Entry]:
    """If the title has changed, delete its entry and return any new one.

    `is_own` is false for a title that was made from a message. Such a title is not indexed, as it
    would only make a search find that message twice.
    """
    record = conversations.get(tx, conversation_id)
    title = record.title if is_own else None
    wanted = [(encode(title).encode(),)] if title else []
    if tx.execute_prepared(_TITLE_HELD, conversation_id).fetchall() == wanted:
        return []
    forget(tx, conversation_id, [TITLE])
    return [heading_entry(record, TITLE, title)] if title else []


def add(tx: Transaction, entries: list[Entry]) -> None:
    """Number the entries, insert them, and hand them to the search engine."""
    engine = tx.context.search_engine
    for doc, entry in enumerate(entries, engine.last_doc(tx) + 1):
        entry["doc"] = doc
        tx.execute_later(insert_into(search_entries), **entry)
    engine.add(tx, entries)
