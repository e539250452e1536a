"""Adding an attachment to a conversation and taking one away, with its message kept in step."""

from msgspec.structs import replace

from ...errors import ConflictError
from ...records import Attachment
from ..attachments import attachments
from ..blobs import Upload
from ..engine.schema import attachments as table
from ..search import fts5
from . import messages, rows
from .conversations import Draft


def add(draft: Draft, record: Attachment, upload: Upload) -> tuple[Attachment, bool]:
    """The stored record, and whether this call made it."""
    tx = draft.tx
    if stored := attachments.find(tx, draft.id, record.id):
        if stored.sha256 != upload.sha256:
            raise ConflictError(f"The `id` {record.id!r} belongs to other bytes.", "id_taken")
        return stored, False
    owner = messages.live(tx, draft.id, record.message_id) if record.message_id else None
    record = attachments.put(tx, draft.id, replace(record, size=upload.size, sha256=upload.sha256))
    if owner:
        rows.save(draft, owner.but(attachments=[*owner.message.attachments, record]), owner)
    else:
        draft.next_version()
    tx.scope.blobs.keep(upload)
    return record, True


def delete(draft: Draft, attachment_id: str) -> None:
    tx = draft.tx
    message_id = attachments.message_of(tx, draft.id, attachment_id)
    attachments.remove(tx, draft.id, table.c.id == attachment_id)
    fts5.note_erasure(tx)
    owner = rows.find(tx, draft.id, message_id or "")
    if owner and not owner.damage:
        rest = [other for other in owner.message.attachments if other.id != attachment_id]
        rows.save(draft, owner.but(attachments=rest), owner)
    else:
        draft.next_version()
