"""Forks: copies of a conversation up to one of its messages, which don't depend on the original."""

from collections.abc import Iterable

from sqlalchemy import select

from ...errors import ConflictError, InvalidInputError, NotFoundError
from ...records import MAX_COUNT, Conversation, Fork, ForkedFrom
from ..attachments import attachments
from ..engine.schema import messages
from ..engine.sql_runner import within
from ..engine.transaction import Transaction
from . import conversations, pages, rows
from .conversations import ABOUT_THE_FILE, ConversationEdit
from .rows import Row


def fork(tx: Transaction, source_id: str, request: Fork) -> tuple[Conversation, bool]:
    """Make the fork, unless it exists. Returns the fork, and whether this call made it."""
    if request.through and request.before:
        raise InvalidInputError("Give either `through` or `before`, not both.")
    original = conversations.load(tx, source_id)
    source = original.record
    if stored := conversations.find(tx, request.id):
        origin = stored.forked_from
        if (
            origin
            and origin.conversation_id == source_id
            and request.through in (None, origin.message_id)
            and not (request.before and rows.find(tx, stored.id, request.before))
        ):
            return stored, False
        raise ConflictError(f"The `id` {request.id!r} belongs to another conversation.", "id_taken")
    last = MAX_COUNT
    if request.through:
        last = _seq_of(tx, source_id, "through", request.through)
    elif request.before:
        last = _seq_of(tx, source_id, "before", request.before) - 1
    last_shared = _last_shared(tx, source_id, last)
    own_title = source.title if original.title_seq is None else None
    new = Conversation(
        id=request.id,
        title=request.title or own_title,
        tags=source.tags,
        # Leave out the host's metadata. It names agents' sessions, and those remember messages from
        # after the point of the fork.
        metadata={k: value for k, value in source.metadata.items() if k not in ABOUT_THE_FILE},
        source=source.source,
        expires_at=source.expires_at,
        forked_from=ForkedFrom(conversation_id=source_id, message_id=last_shared),
    )
    with conversations.editing(tx, conversations.insert(tx, new, imported=True).id) as edit:
        if last_shared:
            shared = filter(_is_live, rows.each(tx, source_id, through=last))
            copy_messages(edit, source, shared)
        for loose in attachments.all_in(tx, source_id):
            if loose.message_id is None:
                attachments.copy(tx, edit.id, loose)
    return edit.record, True


def _is_live(row: Row | None) -> bool:
    """False for a message that is deleted or damaged."""
    return row is not None and not row.message.deleted


def _last_shared(tx: Transaction, conversation_id: str, last: int) -> str | None:
    """The id of the last message to copy, of those up to the position `last`."""
    m = messages.c
    earlier = select(m.id).where(within(messages), m.seq <= last).order_by(m.seq.desc())
    ids = tx.execute(earlier, conversation_id).scalars().all()
    return next((id_ for id_ in ids if _is_live(rows.find(tx, conversation_id, id_))), None)


def _seq_of(tx: Transaction, conversation_id: str, field: str, message_id: str) -> int:
    """The position of the message that a field of the request names."""
    row = rows.find(tx, conversation_id, message_id)
    if row and row.damage:
        raise row.damage
    if row is None or row.message.deleted:
        raise NotFoundError(
            f"`{field}` names no message of this conversation: {message_id!r}.", "message_not_found"
        )
    return row.message.seq


def copy_messages(edit: ConversationEdit, source: Conversation, shared: Iterable[Row]) -> None:
    """Copy messages with their generations, attachments and revisions.

    Feedback is not copied and the ledger is left alone, or both would count twice.
    """
    # Revisions are ordered by version, so the copy's versions must continue from the source's.
    edit.record.version = max(edit.record.version, source.version)
    revised = pages.revised_seqs(edit.tx, source.id)
    for row in shared:
        if row.damage:
            continue
        source_seq, seq = row.message.seq, _copy_message(edit, row)
        del row  # Free a large message before the next thing is loaded.
        if source_seq in revised:
            for version, stored in pages.stored_revisions(edit.tx, source.id, source_seq):
                _copy_revision(edit, seq, version, stored)


def _copy_message(edit: ConversationEdit, row: Row) -> int:
    """Append a copy of the message, and return its position."""
    tx, copy = edit.tx, row.with_fields(feedback=None)
    if tx.context.masker and tx.context.masker.mask(row.message) != row.message:
        copy = copy.without_hashes()  # A pattern was added after the message was stored.
    copy.message.attachments = [attachments.copy(tx, edit.id, a) for a in row.message.attachments]
    if copy.message.status == "streaming":  # Only the source is still being written.
        copy.message.status = "interrupted"
    return rows.save(edit, copy, account=None).seq


def _copy_revision(edit: ConversationEdit, seq: int, version: int, stored: bytes) -> None:
    if revision := rows.REVISION_CODEC.decode(stored):
        revision.body = edit.tx.context.masker.mask(revision.body)
        rows.add_revision(edit, seq, version, rows.REVISION_CODEC.in_utf8(revision, over=stored))
