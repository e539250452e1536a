"""Adds and deletes a conversation's attachments, and updates the messages that list them."""

from msgspec.structs import replace

from ...errors import ConflictError
from ...records import Attachment
from ..attachments import attachments
from ..blobs import Upload
from ..engine import erasures
from ..engine.schema import attachments as table
from . import messages, rows
from .conversations import ConversationEdit


def add(edit: ConversationEdit, record: Attachment, upload: Upload) -> tuple[Attachment, bool]:
    """Store an uploaded attachment. Returns its record, and whether this call added it."""
    tx = edit.tx
    if stored := attachments.find(tx, edit.id, record.id):
        if stored.sha256 != upload.sha256:
            raise ConflictError(f"The `id` {record.id!r} belongs to other bytes.", "id_taken")
        return stored, False
    owner = messages.live(tx, edit.id, record.message_id) if record.message_id else None
    record = attachments.put(tx, edit.id, replace(record, size=upload.size, sha256=upload.sha256))
    if owner:
        rows.save(edit, owner.with_fields(attachments=[*owner.message.attachments, record]), owner)
    else:
        edit.next_version()
    tx.context.blobs.keep(upload)
    return record, True


def delete(edit: ConversationEdit, attachment_id: str) -> None:
    tx = edit.tx
    message_id = attachments.message_of(tx, edit.id, attachment_id)
    attachments.remove(tx, edit.id, table.c.id == attachment_id)
    erasures.note(tx)
    owner = rows.find(tx, edit.id, message_id or "")
    if owner and not owner.damage:
        rest = [other for other in owner.message.attachments if other.id != attachment_id]
        rows.save(edit, owner.with_fields(attachments=rest), owner)
    else:
        edit.next_version()
