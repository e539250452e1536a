"""Takes back one entry of an import's journal.

What is removed leaves no tombstone and no marker, so the same file can be imported again.
"""

from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import select

from ...records import MAX_COUNT, Conversation, Message
from ..attachments import attachments
from ..conversations import conversations, deleted_ids, rows, totals
from ..conversations.conversations import ConversationEdit
from ..engine import erasures, schema
from ..engine.sql_runner import mine, within
from ..engine.transaction import Transaction
from . import growth, journal
from .journal import ConversationEntry, Rewind

_m = schema.messages.c


class Undone(NamedTuple):
    """What became of a conversation."""

    action: Literal["removed", "reverted", "kept"]
    conversation: Conversation


def undo(tx: Transaction, import_id: str, number: int, in_use: Collection[str]) -> Undone | None:
    """Undo an entry, unless its conversation has gone on since or its id is `in_use`.

    Returns None if the entry is about no conversation, or about one that has been deleted.
    """
    entry, undone = journal.find(tx, import_id, number), None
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
    _withdraw_calls(tx, entry.call_ids)
    journal.remove(tx, import_id, number)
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
    times = (row.message.created_at for row in rows.up_to(tx, edit.id, MAX_COUNT))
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


def _withdraw_calls(tx: Transaction, call_ids: Sequence[str]) -> None:
    """Take calls out of the ledger. One that a fork still has counts for that fork instead."""
    ledger = schema.ledger
    for call_id in call_ids:
        this = mine(ledger), ledger.c.generation_id == call_id
        place: Any = tx.execute(select(ledger).where(*this)).first()
        if place is None:
            continue
        is_own = _m.conversation_id == place.conversation_id
        has_call = is_own | _m.record.contains(f'"{call_id}"', autoescape=True)
        holders = select(_m.conversation_id).where(
            mine(schema.messages), _m.id == place.message_id, has_call
        )
        holder = tx.execute(holders.order_by(is_own.desc()).limit(1)).scalar()
        if holder is None:
            tx.execute(ledger.delete().where(*this))
        else:
            tx.execute(ledger.update().where(*this).values(conversation_id=holder))
