"""Loads and saves one message, and keeps true all that is derived from it.

Every change to a message goes through `save`: it gives the message a version of its own, and
updates its conversation's count, title, model and usage, and the ledger.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
from sqlalchemy import bindparam, select

from ..ids import is_id
from ..records import Generation, Message, Revision, Usage
from . import attachments
from .conversations import Draft
from .prepared import Prepared
from .schema import attachments as attachments_table
from .schema import feedback, ledger, messages, revisions, search_entries
from .search import fts5
from .transaction import Transaction, encode, mine, within

TITLE_LENGTH = 80
IDS_PER_QUERY = 500
INLINE_DATA = re.compile(r"data:[\w.+/;=-]{0,200},[\w+/=%-]{64,}", re.ASCII)

decode = msgspec.json.Decoder(Message).decode

_m = messages.c
_SELECT = select(_m.record, _m.deltas, _m.request_hash, _m.host_hash, _m.writer).where(
    within(messages)
)
_FIND = Prepared(_SELECT.where(_m.id == bindparam("_id")))
_UPDATE = Prepared(messages.update().where(within(messages), _m.seq == bindparam("_seq")))
_THIS_CALL = mine(ledger) & (ledger.c.generation_id == bindparam("_id"))
_CALLS_PLACE = Prepared(select(ledger.c.conversation_id, ledger.c.message_id).where(_THIS_CALL))
_WITHDRAW_CALL = Prepared(ledger.delete().where(_THIS_CALL))
_NO_CALL, _NO_USAGE = Generation(), Usage()
_LEDGER_FIELDS = [name for name in Generation.__struct_fields__ if name in ledger.c]


@dataclass
class Row:
    """A message, with the store's own notes on it."""

    message: Message
    deltas: int = 0
    request_hash: str | None = None
    host_hash: str | None = None
    stored: str | None = None
    writer: str | None = None

    def but(self, **fields: Any) -> "Row":
        return replace(self, message=msgspec.structs.replace(self.message, **fields))


def find(tx: Transaction, conversation_id: str, message_id: str) -> Row | None:
    found = is_id(message_id) and tx.quick(_FIND, conversation_id, _id=message_id).fetchall()
    return _row(tx, *found[0]) if found else None


def among(tx: Transaction, ids: Sequence[str]) -> Iterator[Any]:
    """The `conversation_id`, `id` and `seq` of the messages that have these ids, anywhere."""
    places = select(_m.conversation_id, _m.id, _m.seq).where(mine(messages))
    for start in range(0, len(ids), IDS_PER_QUERY):
        yield from tx.run(places.where(_m.id.in_(ids[start : start + IDS_PER_QUERY])))


def up_to(tx: Transaction, conversation_id: str, seq: int) -> list[Row]:
    statement = _SELECT.where(_m.seq <= seq).order_by(_m.seq)
    return [_row(tx, *found) for found in tx.run(statement, conversation_id)]


def save(draft: Draft, row: Row, old: Row | None = None, *, keeps_stamps: bool = False) -> Message:
    """Append `row` to the conversation, or put it in the place of `old`."""
    tx = draft.tx
    message = tx.scope.masker.mask(row.message)
    if tx.scope.masker and old:
        # What is masked now may have been stored before, when too little of it had come to match.
        tx.erased = True
    message.attachments = [msgspec.structs.replace(a, url=None) for a in message.attachments]
    if old is None:
        draft.last_seq = message.seq = draft.last_seq + 1
    streaming = message.status == "streaming"
    message.conversation_id = draft.id
    if not keeps_stamps:
        message.version, message.updated_at = draft.next_version(), tx.now
    message.next_index = row.deltas if streaming else None
    message.usage = Usage.of(message.generations) if message.generations else _NO_USAGE
    model = model_of(message)
    columns = {
        "version": message.version,
        "role": message.role,
        "deleted": message.deleted,
        "has_files": bool(message.attachments),
        "updated_at": tx.now,
        "writer": tx.scope.writer if streaming else None,
        "deltas": row.deltas,
        "request_hash": row.request_hash,
        "host_hash": row.host_hash,
        "model": encode(model) if model else None,
        "usage": encode(message.usage) if message.generations else None,
        "record": encode(message, over=row.stored),
    }
    if old is None:
        tx.insert(messages, conversation_id=draft.id, seq=message.seq, id=message.id, **columns)
    else:
        if columns["writer"] == old.writer:
            del columns["writer"]  # To name it is to rewrite its index.
        tx.write(_UPDATE, draft.id, _seq=message.seq, **columns)
    before = old.message if old else None
    _update_totals(draft, message, before)
    names_it = draft.record.title is None and message.role == "user" and message.body.strip()
    if names_it or draft.title_seq == message.seq:
        retitle(draft)
    earlier = before.generations if before else []
    if not message.deleted and message.generations != earlier:
        enter_calls(draft, message.id, message.generations, replacing=earlier)
    if message.feedback or (before and before.feedback):
        _update_feedback(tx, message)
    return with_urls(tx, message)


def with_urls(tx: Transaction, message: Message) -> Message:
    """They are never stored, since the server's `base_url` can change."""
    message.attachments = [attachments.with_url(tx, record) for record in message.attachments]
    return message


def enter_calls(
    draft: Draft, message_id: str, calls: list[Generation], replacing: Sequence[Generation] = ()
) -> None:
    """Put each call in the ledger once, for the conversation that first had it and not a fork."""
    tx = draft.tx
    for call in replacing:
        if tx.quick(_CALLS_PLACE, _id=call.id).fetchall() == [(draft.id, message_id)]:
            tx.write(_WITHDRAW_CALL, _id=call.id)
    for call in calls:
        if places := tx.quick(_CALLS_PLACE, _id=call.id).fetchall():
            if places[0][0] != draft.id:
                continue
            tx.write(_WITHDRAW_CALL, _id=call.id)
        figures = {name: getattr(call, name) for name in _LEDGER_FIELDS}
        place = {"conversation_id": draft.id, "message_id": message_id}
        tx.insert(ledger, generation_id=call.id, **place, **figures)


def note_host_hashes(draft: Draft, by_id: dict[str, str]) -> None:
    statement = messages.update().where(within(messages), _m.id == bindparam("_id"))
    for message_id, host_hash in by_id.items():
        draft.tx.run(statement, draft.id, _id=message_id, host_hash=host_hash)


def keep_revision(draft: Draft, old: Message) -> None:
    revision = Revision(
        body=draft.tx.scope.masker.mask(old.body),
        version=old.version,
        created_at=old.updated_at,
        replaced_at=draft.tx.now,
    )
    draft.tx.insert(
        revisions,
        conversation_id=draft.id,
        seq=old.seq,
        version=old.version,
        record=encode(revision),
    )


def tombstone(message: Message, host_hash: str | None = None) -> Row:
    """What is left of a deleted message: its place, and nothing that was said."""
    kept = {name: getattr(message, name) for name in ("id", "seq", "role", "created_at")}
    return Row(Message(**kept, deleted=True), host_hash=host_hash)


def drop_revisions(draft: Draft, message: Message) -> None:
    draft.tx.run(
        revisions.delete().where(within(revisions), revisions.c.seq == message.seq), draft.id
    )


def erase(draft: Draft, old: Row, host_hash: str | None = None) -> None:
    tx, message, entries = draft.tx, old.message, search_entries
    drop_revisions(draft, message)
    tx.run(entries.delete().where(within(entries), entries.c.seq == message.seq), draft.id)
    attachments.remove(tx, draft.id, attachments_table.c.message_id == message.id)
    save(draft, tombstone(message, host_hash), old)
    fts5.note_erasure(tx)


def retitle(draft: Draft) -> None:
    """Make the title from the first user message that has any text."""
    prompts = select(_m.record).where(within(messages), _m.role == "user", ~_m.deleted)
    draft.record.title = draft.title_seq = None
    with draft.tx.run(prompts.order_by(_m.seq), draft.id) as found:
        for message in map(decode, found.scalars()):
            start = INLINE_DATA.sub("data:…", message.body.lstrip()[: TITLE_LENGTH * 10])
            if words := " ".join(start.split()):
                cut = len(words) > TITLE_LENGTH
                draft.record.title = words[: TITLE_LENGTH - 1].rstrip() + "…" if cut else words
                draft.title_seq = message.seq
                return


def _row(tx: Transaction, stored: str, *notes: Any) -> Row:
    deltas, request_hash, host_hash, writer = notes
    return Row(with_urls(tx, decode(stored)), deltas, request_hash, host_hash, stored, writer)


def last_call(message: Message) -> Generation:
    """The call that speaks for the message, or a blank one."""
    named = (call for call in reversed(message.generations) if call.model)
    return next(named, None) or (message.generations or [_NO_CALL])[-1]


def model_of(message: Message) -> str | None:
    return (last_call(message).model or None) if message.generations else None


def _update_feedback(tx: Transaction, message: Message) -> None:
    this = feedback.delete().where(within(feedback), feedback.c.seq == message.seq)
    tx.run(this, message.conversation_id)
    if message.feedback:
        tx.insert(
            feedback,
            conversation_id=message.conversation_id,
            seq=message.seq,
            rating=message.feedback.rating,
            created_at=message.created_at,
            provider=last_call(message).provider,
            model=model_of(message),
        )


def _update_totals(draft: Draft, new: Message, old: Message | None) -> None:
    record = draft.record
    record.message_count += (not new.deleted) - (old is not None and not old.deleted)
    if old is None:
        # A time in the future must not put off an admin's limit.
        sent = min(new.created_at, draft.tx.now)
        is_first = new.seq == 1 and not draft.imported
        draft.retained_from = sent if is_first else max(draft.retained_from, sent)
    record.last_message_at = max(record.last_message_at or new.created_at, new.created_at)
    if old is None or not old.generations:
        if new.generations:
            record.usage += new.usage
    elif old.usage != new.usage:
        # Subtracting couldn't tell a sum of 0 from one that has become unknown.
        each = select(_m.usage).where(within(messages), _m.usage.is_not(None))
        found = draft.tx.run(each, draft.id).scalars()
        record.usage = sum((msgspec.json.decode(usage, type=Usage) for usage in found), Usage())
    if old is None:
        record.last_model = model_of(new) or record.last_model
    elif model_of(old) != model_of(new):
        last = select(_m.model).where(within(messages), _m.model.is_not(None))
        model = draft.tx.run(last.order_by(_m.seq.desc()).limit(1), draft.id).scalar()
        record.last_model = model and msgspec.json.decode(model)
