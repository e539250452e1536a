"""Reads a whole conversation out of the store as a `Bundle`, and stores a bundle."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace
from sqlalchemy import select

from ...credentials.redaction import MASK
from ...errors import InvalidInputError
from ...ids import new_id
from ...jsonsafe import as_text
from ...records import MAX_COUNT, Attachment, Conversation, Count, Message, Revision
from ..attachments import attachments
from ..blobs import Upload
from ..conversations import conversations, deleted_ids, messages, rows, uploads
from ..conversations.conversations import ConversationEdit
from ..conversations.rows import Row
from ..engine.prepared import Utf8
from ..engine.schema import conversations as table
from ..engine.schema import revisions
from ..engine.sql_runner import insert_into, mine, within
from ..engine.transaction import Transaction
from . import matching

_Hash = Annotated[str, Meta(pattern=r"^[0-9a-z*]*$")]
LoadResult = Literal["imported", "updated", "unchanged"]

_GIVEN = (
    *("title", "tags", "pinned", "archived", "metadata", "source", "host_id", "path", "root"),
    *("forked_from", "created_at", "expires_at"),
)


class Notes(Struct, omit_defaults=True):
    """What the store knows of a message beyond its record."""

    revisions: list[Revision] = []
    deltas: Count = 0
    request_hash: _Hash | None = None
    host_hash: _Hash | None = None


class Bundle(Struct, kw_only=True):
    """A conversation with all its messages and its attachments' records."""

    conversation: Conversation
    messages: list[Message]
    attachments: list[Attachment] = []
    notes: dict[str, Notes] | None = None
    """By message id. Only the store's own exports have notes. Their records are copied exactly."""
    title_seq: Count | None = None


def all_ids(tx: Transaction) -> Sequence[str]:
    return tx.execute(select(table.c.id).where(mine(table)).order_by(table.c.id)).scalars().all()


def dump(tx: Transaction, conversation_id: str) -> Bundle:
    """The whole conversation, less any damaged rows. The messages are numbered without gaps."""
    edit = conversations.load(tx, conversation_id)
    everything = rows.up_to(tx, conversation_id, edit.last_seq)
    found = {row.message.seq: row for row in everything if not row.damage}
    notes = {
        row.message.id: Notes([], row.deltas, row.request_hash, row.host_hash)
        for row in found.values()
    }
    earlier = select(revisions.c.seq, Utf8(revisions.c.record)).where(within(revisions))
    in_order: Any = tx.execute(earlier.order_by(revisions.c.version), conversation_id)
    for seq, stored in in_order:
        if row := found.get(seq):
            revision = rows.decode_revision(tx, conversation_id, row.message.id, stored)
            notes[row.message.id].revisions += [revision] if revision else []
    new_seq = {seq: number for number, seq in enumerate(found, 1)}
    return Bundle(
        conversation=edit.record,
        messages=[replace(row.message, seq=new_seq[seq]) for seq, row in found.items()],
        attachments=[
            record if record.message_id in notes else replace(record, message_id=None)
            for record in attachments.all_in(tx, conversation_id)
        ],
        notes=notes,
        title_seq=new_seq.get(edit.title_seq or 0),
    )


def missing_files(tx: Transaction, bundle: Bundle) -> set[str]:
    """The ids of the attachments whose bytes `load` needs: those of new conversations or messages.

    So an attachment that was deleted from a stored message is not brought back.
    """
    record, is_stored = _place(tx, bundle)
    return {
        attachment.id
        for attachment in bundle.attachments
        if not is_stored
        or (attachment.message_id and not rows.find(tx, record.id, attachment.message_id))
    }


def load(tx: Transaction, bundle: Bundle, files: Mapping[str, Upload]) -> LoadResult:
    """Add what the store lacks of the bundle. `files` has its attachments' bytes, by their ids."""
    record, is_stored = _place(tx, bundle)
    deleted_ids.clear(tx, conversation_id := record.id)
    if not is_stored:
        new = Conversation(**{name: getattr(record, name) for name in _GIVEN})
        new.id = new_id() if conversations.find(tx, record.id) else record.id
        conversation_id = conversations.insert(tx, new, imported=True).id
    with conversations.editing(tx, conversation_id) as edit:
        version = edit.record.version
        if not is_stored and bundle.notes is not None:
            _copy(edit, bundle, bundle.notes, files)
        else:
            _merge(edit, bundle, files)
    changed: LoadResult = "unchanged" if edit.record.version == version else "updated"
    return changed if is_stored else "imported"


def _place(tx: Transaction, bundle: Bundle) -> tuple[Conversation, bool]:
    """The conversation that the bundle belongs in, and whether that is stored already."""
    if bundle.notes is not None:
        return matching.place_exact(tx, bundle.conversation)
    return matching.place(tx, bundle.conversation, bundle.messages)


def _merge(edit: ConversationEdit, bundle: Bundle, files: Mapping[str, Upload]) -> None:
    """Append the bundle's messages that the conversation lacks, and add their attachments."""
    tx = edit.tx
    for message in bundle.messages:
        if rows.find(tx, edit.id, message.id) is None:
            message = replace(message, attachments=[])
            if bundle.notes is None:
                messages.complete(tx, message, id=messages.shared_call_id(message))
            rows.save(edit, rows.tombstone(message) if message.deleted else Row(message))
    for record in bundle.attachments:
        owner = rows.find(tx, edit.id, record.message_id or "")
        is_wanted = record.message_id is None or (owner and not owner.message.deleted)
        if record.id in files and is_wanted:
            uploads.add(edit, record, files[record.id])


def _copy(
    edit: ConversationEdit, bundle: Bundle, notes: dict[str, Notes], files: Mapping[str, Upload]
) -> None:
    """Fill a new conversation from the store's own export, keeping its versions and revisions."""
    tx, given = edit.tx, bundle.conversation
    versions = [message.version for message in bundle.messages]
    in_order = [message.seq for message in bundle.messages] == list(range(1, len(versions) + 1))
    is_unique = len({m.id for m in bundle.messages}) == len(set(versions)) == len(versions)
    in_range = all(0 <= version <= given.version < MAX_COUNT for version in (0, *versions))
    if not (in_order and is_unique and in_range):
        raise InvalidInputError("Its messages' `id`, `seq` and `version` don't fit together.")
    records = {}
    for record in bundle.attachments:
        upload = files.get(record.id)
        if upload is None or (upload.sha256, upload.size) != (record.sha256, record.size):
            raise InvalidInputError(
                f"The bytes of its attachment {record.id} are missing or wrong."
            )
        records[record.id] = attachments.put(tx, edit.id, record)
    for message in bundle.messages:
        note = notes.get(message.id, Notes())
        message = replace(
            message, attachments=[records[a.id] for a in message.attachments if a.id in records]
        )
        row = Row(message, note.deltas, note.request_hash, note.host_hash)
        if MASK in as_text(tx.context.masker.mask([message, *(r.body for r in note.revisions)])):
            row = row.without_hashes()  # Release 0.1.0 exported hashes of unmasked text.
        rows.save(edit, row, keeps_version=True)
        by_version = {r.version: r for r in note.revisions if 0 <= r.version <= given.version}
        for revision in by_version.values():
            masked = replace(revision, body=tx.context.masker.mask(revision.body))
            record_json = rows.REVISION_CODEC.encode(masked)
            columns = {"seq": message.seq, "version": revision.version, "record": record_json}
            tx.execute_later(insert_into(revisions), conversation_id=edit.id, **columns)
    for attachment_id in records:
        tx.context.blobs.keep(files[attachment_id])
    edit.title_seq, edit.is_changed = bundle.title_seq, True
    stamps = {
        name: getattr(given, name) for name in ("title", "version", "updated_at", "last_message_at")
    }
    edit.record = replace(edit.record, **stamps)
