"""What a caller can do with stored messages: read, edit, extend and delete them."""

from sqlalchemy import select

from ...errors import ConflictError, GoneError, NotFoundError
from ...ids import fit_id, is_distinctive, new_id
from ...providers.generations import from_generation_info, has_callers_cost, summarized
from ...providers.pricing import priced
from ...records import Delta, Feedback, Generation, Message, Revision, last_call
from ...validation import patched
from ..attachments import attachments
from ..engine.prepared import Utf8
from ..engine.schema import revisions
from ..engine.sql_runner import within
from ..engine.transaction import Rating, Transaction
from ..usage import ledger
from . import activity, conversations, rows
from .conversations import ConversationEdit
from .rows import Row


def complete(tx: Transaction, message: Message, **derived: object) -> None:
    """Fill in the summaries and costs of a new message's generations.

    `derived` gives fields for the generation that `derive_generation` may add.
    """
    message.generations = [_completed(tx, call) for call in message.generations]
    derive_generation(tx, message, **derived)


def shared_call_id(message: Message) -> str:
    """An id for the generation that `derive_generation` makes for a message.

    Every copy of a chat file gives the same id, so the ledger counts the call once. A message id
    that unrelated chats could share, such as `m1`, gets a random id instead.
    """
    return fit_id(f"{message.id}:generation") if is_distinctive(message.id) else new_id()


def derive_generation(tx: Transaction, message: Message, **fields: object) -> None:
    """If a message has `metadata.generation_info` but no generations, make a generation from it."""
    info = message.metadata.get("generation_info")
    if info and isinstance(info, dict) and not message.generations:
        call = from_generation_info(info, created_at=message.created_at, **fields)
        message.generations = [priced(call, tx.context.prices)]


def get(tx: Transaction, conversation_id: str, message_id: str, include_deleted: bool) -> Message:
    conversations.require(tx, conversation_id)
    message = _require_undamaged(tx, conversation_id, message_id).message
    if message.deleted and not include_deleted:
        raise NotFoundError(f"The message {message_id!r} was deleted.", "message_deleted")
    return message


def live(tx: Transaction, conversation_id: str, message_id: str) -> Row:
    """Load a message in order to change it. Raises if it is missing, damaged or deleted."""
    row = _require_undamaged(tx, conversation_id, message_id)
    if row.message.deleted:
        raise GoneError(f"The message with the `id` {message_id!r} was deleted.")
    return row


def update(edit: ConversationEdit, message_id: str, changes: object) -> Message:
    """Replace the fields that `changes` names, keeping the old body as a revision if need be."""
    old = live(edit.tx, edit.id, message_id)
    new = patched(old.message, changes)
    if new.generations is not old.message.generations:
        before = {call.id: call for call in old.message.generations}
        new.generations = [
            c if c == before.get(c.id) else _completed(edit.tx, c) for c in new.generations
        ]
    elif new.metadata.get("generation_info") != old.message.metadata.get("generation_info"):
        derive_generation(edit.tx, new)
    if new.attachments is not old.message.attachments:
        had = old.message.attachments
        new.attachments = attachments.assign(edit.tx, edit.id, new.id, new.attachments, had)
    mask = edit.tx.context.masker.mask
    is_edit = mask(new.body) != mask(old.message.body) and old.message.status != "streaming"
    revision = rows.encode_revision(edit, old.message) if is_edit else None
    if not edit.tx.context.masker:
        old.message.body = ""  # Only masking looks at it again, and it may be huge.
    if revision:
        rows.add_revision(edit, new.seq, old.message.version, revision)
        new.edited, revision = True, None
    row = Row(new, old.deltas, old.request_hash, old.host_hash, old.stored)
    saved = rows.save(edit, row, old, account=ledger.amend)
    return activity.note_calls(edit.tx, saved, old.message.generations)


def extend(edit: ConversationEdit, message_id: str, delta: Delta) -> Message:
    """Append a delta to a streaming message. A delta that was appended before is ignored."""
    old = live(edit.tx, edit.id, message_id)
    if delta.index < old.deltas:
        return old.message
    if old.message.status not in ("streaming", "interrupted"):
        raise ConflictError(
            f"The message's `status` is {old.message.status!r}, so it takes no more deltas.",
            "not_streaming",
        )
    if delta.index > old.deltas:
        raise ConflictError(
            f"The `index` {delta.index} leaves a gap: the next one is {old.deltas}.", "delta_gap"
        )
    body = edit.tx.context.masker.extend((edit.id, message_id), old.message.body, delta.text)
    new = old.with_fields(body=body, status="streaming")
    new.deltas += 1
    return rows.save(edit, new, old)


def delete(edit: ConversationEdit, message_id: str) -> None:
    old = _require(edit.tx, edit.id, message_id)
    if old.damage or not old.message.deleted:
        rows.erase(edit, old)


def rate(edit: ConversationEdit, message_id: str, feedback: Feedback | None) -> Feedback | None:
    """Set the message's feedback, or remove it if `feedback` is None."""
    old = live(edit.tx, edit.id, message_id)
    if edit.tx.context.masker.mask(feedback) == old.message.feedback:
        return old.message.feedback
    call, rating = last_call(old.message), feedback.rating if feedback else None
    edit.tx.changes.append(
        Rating(edit.id, message_id, rating, call.provider, call.model, call.response_id)
    )
    saved = rows.save(edit, old.with_fields(feedback=feedback), old)
    return activity.note_rating(edit.tx, saved, old.message).feedback


def revisions_of(tx: Transaction, conversation_id: str, message_id: str) -> list[Revision]:
    seq = get(tx, conversation_id, message_id, include_deleted=False).seq
    statement = select(Utf8(revisions.c.record)).where(within(revisions), revisions.c.seq == seq)
    found = tx.execute(statement.order_by(revisions.c.version), conversation_id).scalars()
    decoded = (rows.decode_revision(tx, conversation_id, message_id, stored) for stored in found)
    return list(filter(None, decoded))


def _completed(tx: Transaction, call: Generation) -> Generation:
    """The call with its summary and cost filled in.

    The cost is not worked out again when prices change. A cost that the caller gave is kept.
    """
    filled = summarized(call)
    return filled if has_callers_cost(call) else priced(filled, tx.context.prices)


def _require_undamaged(tx: Transaction, conversation_id: str, message_id: str) -> Row:
    row = _require(tx, conversation_id, message_id)
    if row.damage:
        raise row.damage
    return row


def _require(tx: Transaction, conversation_id: str, message_id: str) -> Row:
    row = rows.find(tx, conversation_id, message_id)
    if row is None:
        raise NotFoundError(
            f"There is no message with the id {message_id[:200]!r}.", "message_not_found"
        )
    return row
