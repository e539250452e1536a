"""Keeps the search entries in step with the messages, in commits separate from theirs.

A conversation whose `indexed_version` is behind its version has changes to index. A deletion
doesn't wait for this module: it removes its own entries at once.
"""

from contextlib import closing
from typing import Any

from sqlalchemy import bindparam, select

from ...records import Conversation, Message, model_of
from ..conversations import conversations, rows
from ..engine.prepared import Prepared, Size, Utf8
from ..engine.schema import conversations as table
from ..engine.schema import messages, search_entries
from ..engine.sql_runner import CONVERSATION, insert_into, mine, within
from ..engine.transaction import Transaction, encode
from .texts import text_of
from .words import to_index

BATCH = 200
"""The most messages that are indexed in one commit."""
BATCH_BYTES = 4 * 2**20
"""A batch ends early, with the message that takes it past this size."""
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
_SIZES = Prepared(_CHANGED.add_columns(_m.version, Size(_m.record)).limit(bindparam("limit")))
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


def is_behind(tx: Transaction) -> bool:
    """Whether any conversation has changes that are not indexed."""
    return bool(tx.execute_prepared(_BEHIND, limit=1).fetchall())


def catch_up(tx: Transaction) -> bool:
    """Index one batch of changes. Returns True if there are no more."""
    room: float = BATCH
    entries: list[Entry] = []
    for conversation_id, indexed, title_seq in tx.execute_prepared(_BEHIND, limit=BATCH).fetchall():
        upto, room = fit_into_batch(tx, conversation_id, indexed, room)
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
    return room > 0


def fit_into_batch(
    tx: Transaction, conversation_id: str, since: int, room: float
) -> tuple[int, float]:
    """Find how many of a conversation's changes fit into the batch.

    `room` counts messages, and a large message counts as several. Returns the version of the last
    change that fits, and the room that is left.
    """
    upto = since
    # SQLite reads a whole record to measure it, so fetch sizes only until the batch is full.
    with closing(tx.execute_prepared(_SIZES, conversation_id, since=since, limit=BATCH)) as sizes:
        while room > 0 and (row := sizes.fetchone()):
            upto, room = row[0], room - max(1, row[1] * BATCH / BATCH_BYTES)
    return upto, room


def _replace_entries(tx: Transaction, conversation_id: str, since: int, upto: int) -> list[Entry]:
    """Delete the entries of the messages that changed between two versions, and return new ones."""
    changed = tx.execute_prepared(_RECORDS, conversation_id, since=since, upto=upto).fetchall()
    if changed and since:
        tx.execute(_FORGET, conversation_id, _seqs=[seq for seq, _ in changed])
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
    return {
        "conversation_id": message.conversation_id,
        "seq": message.seq,
        "created_at": message.created_at,
        "words": to_index(text),
        "message_id": message.id,
        "role": message.role,
        "model": model_of(message),
        "text": encode(text) if record_size > _LARGE_RECORD else None,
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
    tx.execute(_FORGET, conversation_id, _seqs=[TITLE])
    return [heading_entry(record, TITLE, title)] if title else []


def add(tx: Transaction, entries: list[Entry]) -> None:
    """Number the entries, insert them, and hand them to the search engine."""
    engine = tx.context.search_engine
    for doc, entry in enumerate(entries, engine.last_doc(tx) + 1):
        entry["doc"] = doc
        tx.execute_later(insert_into(search_entries), **entry)
    engine.add(tx, entries)
