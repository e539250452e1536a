"""Writes the messages that a plan found to be new, or further along, into their conversation."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from msgspec.structs import replace

from ...records import Attachment, Message
from ..attachments import attachments
from ..blobs import Upload
from ..conversations import host_hashes, rows
from ..conversations.conversations import ConversationEdit
from ..conversations.host_hashes import DELETED_IN_HOST
from ..conversations.rows import Row
from ..live_chats import chat_files
from . import growth
from .bundles import Bundle
from .journal import Rewind
from .matching import KNOWN_BY_MESSAGES, Plan


def merge(
    edit: ConversationEdit, bundle: Bundle, plan: Plan, files: Mapping[str, Upload]
) -> list[Rewind]:
    """Carry out a plan, and return the way back for each reply that was completed."""
    merger = _Merger(edit, bundle, files)
    rewinds = [merger.complete(message) for message in plan.grown]
    origin = None if plan.is_stored else plan.conversation.forked_from
    for message in plan.new:
        shared = rows.find(edit.tx, origin.conversation_id, message.id) if origin else None
        merger.append(message, None if shared and shared.damage else shared)
    if not plan.is_stored:
        merger.attach(None)
    if plan.takes_file:
        _take_file(edit, bundle, plan)
    return rewinds


class _Merger:
    """Saves a bundle's messages, each together with its attachments."""

    def __init__(self, edit: ConversationEdit, bundle: Bundle, files: Mapping[str, Upload]) -> None:
        self._edit, self._bundle, self._files = edit, bundle, files
        self._attached = defaultdict[str | None, list[Attachment]](list)
        for record in bundle.attachments:
            if record.id in files:
                self._attached[record.message_id].append(record)

    def append(self, message: Message, shared: Row | None) -> None:
        """Add a message. In a fork, keep what the user did to it in the original's row `shared`.

        What was done in a chat, after this file was copied from it, is no concern of the copy.
        """
        is_deleted = shared and shared.message.deleted and shared.host_hash != DELETED_IN_HOST
        is_chat = self._bundle.conversation.source in KNOWN_BY_MESSAGES
        if message.deleted or is_deleted:
            row = rows.tombstone(message)
        elif shared and not (is_chat or growth.is_as_imported(shared)):
            stored = shared.message
            fields = {name: getattr(stored, name) for name in (*growth.FIELDS, "edited")}
            kept = self.attach(message.id, only={record.id for record in stored.attachments})
            row = Row(replace(message, attachments=kept, **fields))
        else:
            row = Row(replace(message, attachments=self.attach(message.id)))
            if message.role == "assistant":
                row.request_hash = growth.fingerprint(row.message)
        rows.save(self._edit, row)

    def complete(self, message: Message) -> Rewind:
        """Replace an unfinished reply with `message`."""
        old = rows.find(self._edit.tx, self._edit.id, message.id)
        assert old
        gained = self.attach(message.id)
        row = old.with_fields(
            attachments=[*old.message.attachments, *gained],
            **{name: getattr(message, name) for name in growth.FIELDS},
        )
        row.request_hash = growth.fingerprint(row.message)
        saved = rows.save(self._edit, row, old)
        way_back = growth.way_back(growth.fields_of(old.message), growth.fields_of(saved))
        return Rewind(message.id, way_back, [record.id for record in gained])

    def attach(
        self, message_id: str | None, only: Collection[str] | None = None
    ) -> list[Attachment]:
        """Store and return a message's attachments that are new, or `only` those of these ids."""
        tx, gained = self._edit.tx, []
        for record in self._attached[message_id]:
            is_wanted = only is None or record.id in only
            if is_wanted and not attachments.find(tx, self._edit.id, record.id):
                upload = self._files[record.id]
                sized = replace(record, size=upload.size, sha256=upload.sha256)
                gained.append(attachments.put(tx, self._edit.id, sized))
                tx.context.blobs.keep(upload)
        return gained


def _take_file(edit: ConversationEdit, bundle: Bundle, plan: Plan) -> None:
    """Make the bundle's `.chat` file the conversation's own, as if capture had seen it open."""
    given, mask = bundle.conversation, edit.tx.context.masker.mask
    assert given.root
    had_file = (edit.record.root, edit.record.path) == (given.root, given.path)
    file = chat_files.ChatFile(given.source, given.host_id or edit.id, given.root, given.path)
    chat_files.link(edit, file)
    written = {message.id for message in (*plan.new, *plan.grown)}
    # Without these hashes, opening the file would undo any edit that is made over REST meanwhile.
    hashes = {
        message.id: DELETED_IN_HOST if message.deleted else host_hashes.of(mask(message))
        for message in bundle.messages
        if message.id in written or not (had_file or message.deleted)
    }
    rows.note_host_hashes(edit, hashes)
