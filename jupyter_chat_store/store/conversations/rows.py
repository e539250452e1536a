"""Loads and saves one message.

Every change to a message goes through `save`, which gives the message a new version and brings its
conversation's totals and the ledger up to date.

A damaged message is loaded as a tombstone with `Row.damage` set. So code that skips deleted
messages skips damaged messages too, and only `erase` can overwrite them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
from sqlalchemy import BigInteger, bindparam, case, select, text

from ...credentials.redaction import MASK
from ...errors import DamagedError
from ...ids import is_id
from ...jsonsafe import as_text
from ...records import MAX_COUNT, Message, Revision, Usage, last_call, model_of
from ..attachments import attachments
from ..engine import erasures
from ..engine.backends.large_texts import FromUtf8, release
from ..engine.prepared import Prepared, Size, Utf8
from ..engine.schema import (
    IS_SYSTEM,
    feedback,
    instant,
    messages,
    replies,
    revisions,
    search_entries,
)
from ..engine.schema import attachments as attachments_table
from ..engine.sql_runner import OWNER, insert_into, mine, within
from ..engine.stored_json import Codec
from ..engine.transaction import Transaction, encode
from ..masking import history_digests
from ..usage import ledger
from . import host_hashes, large_records, totals
from .conversations import ConversationEdit

IDS_PER_QUERY = 500
_FEW_IDS = 8
_WIDEST_USAGE = 256
_ROWS_PER_QUERY = 200

CODEC = Codec(Message)
REVISION_CODEC = Codec(Revision)

_m = messages.c
_NOTES = (_m.deltas, _m.request_hash, _m.host_hash, _m.writer)
_SELECT = select(_m.seq, Utf8(_m.record), *_NOTES).where(within(messages))
_AT_SEQ = within(messages) & (_m.seq == bindparam("_seq"))
_SUMMARY = Prepared(select(_m.id, _m.role, _m.version, _m.updated_at).where(_AT_SEQ))
_FIND = Prepared(_SELECT.where(_m.id == bindparam("_id")))
_RECORD = Prepared(select(Utf8(_m.record)).where(_AT_SEQ))
_IS_SMALL = Size(_m.record) <= bindparam("largest", type_=BigInteger)
_IN_RANGE = (
    select(_m.seq, case((_IS_SMALL, Utf8(_m.record))), *_NOTES)
    .where(within(messages), _m.seq > bindparam("after"), _m.seq <= bindparam("through"))
    .order_by(_m.seq)
    .limit(bindparam("limit"))
)
_ALL, _SYSTEM = Prepared(_IN_RANGE), Prepared(_IN_RANGE.where(text(IS_SYSTEM)))
_GIVEN_RECORD = FromUtf8(bindparam("_record"))
_INSERT = Prepared(messages.insert().values(owner=OWNER, record=_GIVEN_RECORD))
_INSERT_REVISION = Prepared(revisions.insert().values(owner=OWNER, record=_GIVEN_RECORD))
_UPDATE = Prepared(messages.update().where(_AT_SEQ).values(record=_GIVEN_RECORD))
_UPDATE_BY_ID = Prepared(messages.update().where(within(messages), _m.id == bindparam("_id")))
_NO_USAGE = Usage()


@dataclass
class Row:
    """A message, with the bookkeeping columns of its row (see `schema.messages`)."""

    message: Message
    deltas: int = 0
    request_hash: str | None = None
    host_hash: str | None = None
    stored: bytes | None = None
    """The JSON as it was loaded, so that `save` can keep fields that only a later release knows."""
    writer: str | None = None
    damage: DamagedError | None = None
    """Set if `message` is only a stand-in for a damaged record."""

    def with_fields(self, **fields: Any) -> "Row":
        """A copy in which these fields of the message are replaced."""
        return replace(self, message=msgspec.structs.replace(self.message, **fields))

    def without_hashes(self) -> "Row":
        """A copy without its hashes, which may have been made from text that is now masked.

        Such a hash could give the masked text away.
        """
        host_hash = host_hashes.forgotten(self.host_hash)
        return replace(self, request_hash=None, host_hash=host_hash)


def decode(tx: Transaction, conversation_id: str, seq: int, stored: bytes) -> Message | None:
    """The stored message, or None if it is damaged, which is then logged."""
    large_records.note(len(stored))
    message = CODEC.decode(stored, conversation_id=conversation_id, seq=seq)
    if message is None:
        _stand_in(tx, conversation_id, seq)
    return message


def decode_revision(
    tx: Transaction, conversation_id: str, message_id: str, stored: bytes
) -> Revision | None:
    """The stored revision, or None if it is damaged, which is then logged."""
    revision = REVISION_CODEC.decode(stored)
    if revision is None:
        tx.context.damage.report(conversation_id, f"revision of the message {message_id!r}")
    return revision


def find(tx: Transaction, conversation_id: str, message_id: str) -> Row | None:
    """Load a message, even a deleted or damaged one. None if there is no such message."""
    found = (
        is_id(message_id) and tx.execute_prepared(_FIND, conversation_id, _id=message_id).fetchall()
    )
    return _row(tx, conversation_id, *found[0]) if found else None


def among(tx: Transaction, ids: Sequence[str], conversation_id: str | None = None) -> Iterator[Any]:
    """The `conversation_id`, `id` and `seq` of the messages with these ids.

    Without a `conversation_id`, all of the owner's conversations are searched.
    """
    scope = mine(messages) if conversation_id is None else within(messages)
    places = select(_m.conversation_id, _m.id, _m.seq).where(scope)
    for start in range(0, len(ids), IDS_PER_QUERY):
        some = places.where(_m.id.in_(ids[start : start + IDS_PER_QUERY]))
        yield from tx.execute(some, conversation_id)


def taken(tx: Transaction, conversation_id: str, ids: Sequence[str]) -> set[str]:
    """Which of `ids` the conversation's messages already have."""
    if len(ids) <= _FEW_IDS:  # A few prepared lookups are quicker than building one query.
        return {id_ for id_ in ids if find(tx, conversation_id, id_)}
    return {row.id for row in among(tx, ids, conversation_id)}


def up_to(tx: Transaction, conversation_id: str, seq: int) -> list[Row]:
    """Load the messages from the first through `seq`, including tombstones."""
    return list(each(tx, conversation_id, through=seq))


def each(
    tx: Transaction,
    conversation_id: str,
    after: int = 0,
    through: int = MAX_COUNT,
    *,
    only_system: bool = False,
) -> Iterator[Row]:
    """Yield the messages in a range of positions, including tombstones, loading a few at a time."""
    statement = _SYSTEM if only_system else _ALL
    bounds = {"through": through, "limit": _ROWS_PER_QUERY, "largest": large_records.SIZE}
    while after < through:
        found = tx.execute_prepared(statement, conversation_id, after=after, **bounds).fetchall()
        for seq, small, *notes in found:
            yield _row(
                tx, conversation_id, seq, small or stored_at(tx, conversation_id, seq), *notes
            )
        after = through if len(found) < _ROWS_PER_QUERY else seq


def stored_at(tx: Transaction, conversation_id: str, seq: int) -> bytes:
    """The stored JSON of the message at `seq`, which must exist."""
    stored: bytes = tx.execute_prepared(_RECORD, conversation_id, _seq=seq).fetchall()[0][0]
    return stored


def save(
    edit: ConversationEdit,
    row: Row,
    old: Row | None = None,
    *,
    keeps_version: bool = False,
    account: ledger.Accounting | None = ledger.enter,
) -> Message:
    """Mask and store a message, and return it as stored.

    Args:
        edit: The message's conversation.
        row: The message to store.
        old: The row that it replaces. Without this, it is appended.
        keeps_version: Keep the message's own `version` and `updated_at`, as an exact import must.
        account: Brings the ledger up to date if the message's generations have changed. None leaves
            the ledger alone.
    """
    if damage := row.damage or (old and old.damage):
        raise damage
    tx = edit.tx
    message = tx.context.masker.mask(row.message)
    if tx.context.masker and old:
        # Text that is masked now may have been stored unmasked before, when too little of it had
        # streamed in to match a pattern. So the database's log must be scrubbed.
        tx.erased = True
        if message != row.message and tx.context.masker.mask(old.message) != old.message:
            row = row.without_hashes()  # A pattern was added after the message was stored.
    may_hash_masked_text = tx.context.masker and history_digests.are_in(message.steps)
    if may_hash_masked_text and (MASK in as_text(message) or _has_masks(edit)):
        message.steps = history_digests.removed(message.steps)
    message.attachments = [msgspec.structs.replace(a, url=None) for a in message.attachments]
    if old is None:
        edit.last_seq = message.seq = edit.last_seq + 1
    streaming = message.status == "streaming"
    message.conversation_id = edit.id
    if not keeps_version:
        message.version, message.updated_at = edit.next_version(), tx.now
    message.next_index = row.deltas if streaming else None
    message.usage = Usage.of(message.generations) if message.generations else _NO_USAGE
    model = model_of(message)
    # A sum's digits come and go, and a row that changes size is written whole.
    usage_width = _WIDEST_USAGE if streaming else 0
    columns: dict[str, Any] = {
        "version": message.version,
        "role": message.role,
        "deleted": message.deleted,
        "has_files": bool(message.attachments),
        "updated_at": tx.now,
        "writer": tx.context.writer if streaming else None,
        "deltas": row.deltas,
        "request_hash": row.request_hash,
        "host_hash": row.host_hash,
        "model": encode(model) if model else None,
        "usage": encode(message.usage).ljust(usage_width) if message.generations else None,
        "_record": CODEC.in_utf8(message, over=row.stored, grows=streaming),
    }
    if old is None:
        tx.execute_later(
            _INSERT,
            conversation_id=edit.id,
            seq=message.seq,
            id=message.id,
            **columns,
        )
    else:
        if columns["writer"] == old.writer:
            del columns["writer"]  # Setting it, even to the same value, rewrites its index.
        tx.execute_prepared(_UPDATE, edit.id, _seq=message.seq, **columns)
    if (size := len(columns.pop("_record"))) > large_records.SIZE:
        release(tx, size)
    before = old.message if old else None
    totals.update(edit, message, before)
    earlier = before.generations if before else []
    if account and not message.deleted and message.generations != earlier:
        account(tx, edit.id, message.id, message.generations, earlier)
    if message.feedback or (before and before.feedback):
        _update_feedback(tx, message)
    return with_urls(tx, message)


def with_urls(tx: Transaction, message: Message) -> Message:
    """Fill in the attachments' URLs.

    They are never stored, as the server's `base_url` can change.
    """
    message.attachments = [attachments.with_url(tx, record) for record in message.attachments]
    return message


def note_host_hashes(edit: ConversationEdit, by_id: dict[str, str]) -> None:
    """Store the host hashes of messages, by message id, without making a new version."""
    for message_id, host_hash in by_id.items():
        edit.tx.execute_prepared(_UPDATE_BY_ID, edit.id, _id=message_id, host_hash=host_hash)


def keep_revision(edit: ConversationEdit, old: Message) -> None:
    """Store the body of `old` as a revision, before an edit replaces it."""
    add_revision(edit, old.seq, old.version, encode_revision(edit, old))


def encode_revision(edit: ConversationEdit, old: Message) -> bytes:
    """The revision that keeps the body of `old`, ready for `add_revision`."""
    revision = Revision(
        body=edit.tx.context.masker.mask(old.body),
        version=old.version,
        created_at=old.updated_at,
        replaced_at=edit.tx.now,
    )
    return REVISION_CODEC.in_utf8(revision)


def add_revision(edit: ConversationEdit, seq: int, version: int, record: bytes) -> None:
    """Store an encoded revision of the message at `seq`."""
    edit.tx.execute_prepared(
        _INSERT_REVISION, conversation_id=edit.id, seq=seq, version=version, _record=record
    )
    release(edit.tx, len(record))


def tombstone(message: Message, host_hash: str | None = None) -> Row:
    """The row for a deleted message: its id, position, role and time, and no content."""
    kept = {name: getattr(message, name) for name in ("id", "seq", "role", "created_at")}
    return Row(Message(**kept, deleted=True), host_hash=host_hash)


def drop_revisions(edit: ConversationEdit, message: Message) -> None:
    edit.tx.execute(
        revisions.delete().where(within(revisions), revisions.c.seq == message.seq), edit.id
    )


def erase(edit: ConversationEdit, old: Row, host_hash: str | None = None) -> None:
    """Replace a message with a tombstone. Its revisions, attachments and index entries go too."""
    tx, message = edit.tx, old.message
    drop_revisions(edit, message)
    for entries in (search_entries, replies):
        tx.execute(entries.delete().where(within(entries), entries.c.seq == message.seq), edit.id)
    if message.role == "user":  # The rows of its replies have a copy of its author's name.
        answers = replies.c.prompt_seq == message.seq, replies.c.asker.is_not(None)
        tx.execute(replies.update().where(within(replies), *answers).values(asker=None), edit.id)
    attachments.remove(tx, edit.id, attachments_table.c.message_id == message.id)
    erased = save(edit, tombstone(message, host_hash), replace(old, damage=None))
    # What the damaged message added to the totals and the feedback is unknown, so redo both.
    if old.damage:
        totals.recount(edit)
        _update_feedback(tx, erased)
    erasures.note(tx)


def _row(tx: Transaction, conversation_id: str, seq: int, stored: bytes, *notes: Any) -> Row:
    deltas, request_hash, host_hash, writer = notes
    if message := decode(tx, conversation_id, seq, stored):
        return Row(with_urls(tx, message), deltas, request_hash, host_hash, stored, writer)
    return replace(_stand_in(tx, conversation_id, seq), writer=writer)


def _stand_in(tx: Transaction, conversation_id: str, seq: int) -> Row:
    """Report a damaged message, and make a tombstone for it from the other columns of its row."""
    (found,) = tx.execute_prepared(_SUMMARY, conversation_id, _seq=seq).fetchall()
    message_id, role, version, updated_at = found
    stand_in = Message(
        id=message_id,
        conversation_id=conversation_id,
        seq=seq,
        role=role,
        version=version,
        created_at=instant(updated_at),
        deleted=True,
    )
    return Row(
        stand_in, damage=tx.context.damage.report(conversation_id, f"message {message_id!r}")
    )


def _has_masks(edit: ConversationEdit) -> bool:
    masked = select(_m.seq).where(within(messages), _m.record.contains(MASK)).limit(1)
    return edit.tx.execute(masked, edit.id).first() is not None


def _update_feedback(tx: Transaction, message: Message) -> None:
    """Make the message's row in the `feedback` table, which reports sum, match the message."""
    this = feedback.delete().where(within(feedback), feedback.c.seq == message.seq)
    tx.execute(this, message.conversation_id)
    if message.feedback:
        tx.execute_prepared(
            insert_into(feedback),
            conversation_id=message.conversation_id,
            seq=message.seq,
            rating=message.feedback.rating,
            created_at=message.created_at,
            provider=last_call(message).provider,
            model=model_of(message),
        )
