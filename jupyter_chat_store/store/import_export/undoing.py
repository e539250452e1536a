"""Takes back one entry of an import's journal.

What is removed leaves no tombstone and no marker, so the same file can be imported again.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import select

from ...records import Conversation, Message
from ..attachments import attachments
from ..conversations import conversations, deleted_ids, rows, totals
from ..conversations.conversations import ConversationEdit
from ..engine import erasures, schema
from ..engine.sql_runner import mine, within
from ..engine.transaction import Transaction
from . import growth, journal
from .journal import ConversationEntry, Entry, Key, Rewind

_m = schema.messages.c


class Undone(NamedTuple):
    """What became of a conversation."""

    action: Literal["removed", "reverted", "kept"]
    conversation: Conversation


def undo(
    tx: Transaction, key: Key, in_use: Collection[str], sharers: Mapping[str, list[Key]]
) -> Undone | None:
    """Undo an entry, unless its conversation has gone on since or its id is `in_use`.

    `sharers` comes from `journal.sharers`. Returns None if the entry is about no conversation, or
    about one that has been deleted.
    """
    entry, undone = journal.find(tx, key), None
    if entry is None:
        return None
    change = entry.conversation
    stored = conversations.find(tx, change.id) if change else None
    if change and stored and stored.created_at == change.created_at:
        edit = conversations.load(tx, change.id)
        if change.id in in_use or _has_gone_on(edit, change):
            return Undone("kept", stored)
        if change.is_new:
            conversations.delete(tx, change.id, leaves_markers=False)
            deleted_ids.add_missing(tx, entry.cleared_markers)
        else:
            _revert(edit, change)
        undone = Undone("removed" if change.is_new else "reverted", stored)
    deleted_ids.remove(tx, entry.added_markers)
    journal.remove(tx, key)
    _withdraw_calls(tx, entry.call_ids, sharers)
    return undone


def _has_gone_on(edit: ConversationEdit, change: ConversationEntry) -> bool:
    """Opening or moving a conversation's file doesn't count."""
    if edit.damage or journal.latest_change(edit) > change.version_after:
        return True
    return change.is_new and journal.labels_of(edit) != change.labels


def _revert(edit: ConversationEdit, change: ConversationEntry) -> None:
    """Remove the messages that were appended, and cut completed replies back."""
    tx, record, last = edit.tx, edit.record, change.last_seq_before
    appended = select(_m.id).where(within(schema.messages), _m.seq > last)
    attachments.remove(tx, edit.id, schema.attachments.c.message_id.in_(appended))
    for table in (schema.search_entries, schema.messages):
        tx.execute(table.delete().where(within(table), table.c.seq > last), edit.id)
    edit.last_seq = last
    for rewind in change.rewinds:
        _rewind(edit, rewind)
    totals.recount(edit)
    times = (row.message.created_at for row in rows.each(tx, edit.id))
    record.last_message_at = max(times, default=None)
    if (edit.title_seq or 0) > last:
        totals.retitle(edit)
    journal.note_undone(tx, change, edit.next_version())
    conversations.save(edit)
    erasures.note(tx)


def _rewind(edit: ConversationEdit, rewind: Rewind) -> None:
    old = rows.find(edit.tx, edit.id, rewind.message_id)
    if old is None or old.message.deleted:
        return
    gained = rewind.attachment_ids
    attachments.remove(edit.tx, edit.id, schema.attachments.c.id.in_(gained))
    fields = growth.rewound(growth.fields_of(old.message), rewind.way_back)
    earlier = msgspec.convert({"role": old.message.role, **fields}, Message)
    row = old.with_fields(
        attachments=[record for record in old.message.attachments if record.id not in gained],
        **{name: getattr(earlier, name) for name in growth.FIELDS},
    )
    row.request_hash = growth.fingerprint(row.message)
    rows.save(edit, row, old)


def _withdraw_calls(
    tx: Transaction, call_ids: Sequence[str], sharers: Mapping[str, list[Key]]
) -> None:
    """Take calls out of the ledger, except those that another import or a fork still has.

    A call that another import has passes to that import, and so leaves when that one is undone.
    """
    entry_of, heirs = cache(partial(journal.find, tx)), dict[Key, Entry]()
    for call_id in call_ids:
        heir = None
        for key in sharers.get(call_id, ()):
            if heir := entry_of(key):
                heir.call_ids.append(call_id)
                heirs[key] = heir
                break
        _move_or_remove_call(tx, call_id, heir)
    for key, entry in heirs.items():
        journal.update(tx, key, entry)


def _move_or_remove_call(tx: Transaction, call_id: str, heir: Entry | None) -> None:
    """If a call's own message is gone, count the call for its `heir`, a fork, or not at all."""
    ledger = schema.ledger
    this = mine(ledger), ledger.c.generation_id == call_id
    place: Any = tx.execute(select(ledger).where(*this)).first()
    if place is None:
        return
    is_own = _m.conversation_id == place.conversation_id
    has_call = is_own | _m.record.contains(f'"{call_id}"', autoescape=True)
    holders = select(_m.conversation_id).where(
        mine(schema.messages), _m.id == place.message_id, has_call
    )
    holder = tx.execute(holders.order_by(is_own.desc()).limit(1)).scalar()
    if holder == place.conversation_id:
        return
    move = ledger.update().where(*this)
    if heir and heir.conversation:
        message_id = heir.shared_calls[call_id]
        tx.execute(move.values(conversation_id=heir.conversation.id, message_id=message_id))
    elif holder:
        tx.execute(move.values(conversation_id=holder))
    elif not heir:
        tx.execute(ledger.delete().where(*this))
