"""What a caller can do with messages: add, read, edit, extend and delete them."""

import hashlib

import msgspec
from sqlalchemy import select

from ..errors import ConflictError, GoneError, InvalidInputError, NotFoundError
from ..providers.generations import from_generation_info, summarized
from ..records import Delta, Message, MessageQuery, Revision
from ..validation import patched
from . import conversations, rows
from .conversations import Draft
from .rows import Row
from .schema import messages, revisions
from .transaction import Transaction, within


def add(draft: Draft, message: Message) -> tuple[Message, bool]:
    """The stored message, and whether this call made it."""
    request_hash = _request_hash(message)
    stored = rows.find(draft.tx, draft.id, message.id)
    if stored is None:
        message.generations = [summarized(call) for call in message.generations]
        derive_generation(message)
        return rows.save(draft, Row(message, request_hash=request_hash)), True
    _refuse_tombstone(stored)
    if request_hash not in (stored.request_hash, _request_hash(stored.message)):
        raise ConflictError(
            f"The `id` {message.id!r} belongs to a message with other content.", "id_taken"
        )
    return stored.message, False


def derive_generation(message: Message, **fields: object) -> None:
    """Give a message that has only `metadata.generation_info` the generation behind it."""
    info = message.metadata.get("generation_info")
    if info and isinstance(info, dict) and not message.generations:
        message.generations = [from_generation_info(info, created_at=message.created_at, **fields)]


def get(tx: Transaction, conversation_id: str, message_id: str, include_deleted: bool) -> Message:
    conversations.require(tx, conversation_id)
    message = _require(tx, conversation_id, message_id).message
    if message.deleted and not include_deleted:
        raise NotFoundError(f"The message {message_id!r} was deleted.", "message_deleted")
    return message


def update(draft: Draft, message_id: str, changes: object) -> Message:
    old = _refuse_tombstone(_require(draft.tx, draft.id, message_id))
    new = patched(old.message, changes)
    if new.generations is not old.message.generations:
        new.generations = [summarized(call) for call in new.generations]
    elif new.metadata.get("generation_info") != old.message.metadata.get("generation_info"):
        derive_generation(new)
    if new.body != old.message.body and old.message.status != "streaming":
        rows.keep_revision(draft, old.message)
        new.edited = True
    return rows.save(draft, Row(new, old.deltas, old.request_hash, old.host_hash, old.stored), old)


def extend(draft: Draft, message_id: str, delta: Delta) -> Message:
    old = _refuse_tombstone(_require(draft.tx, draft.id, message_id))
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
    new = old.but(body=old.message.body + delta.text, status="streaming")
    new.deltas += 1
    return rows.save(draft, new, old)


def delete(draft: Draft, message_id: str) -> None:
    old = _require(draft.tx, draft.id, message_id)
    if not old.message.deleted:
        rows.erase(draft, old)


def revisions_of(tx: Transaction, conversation_id: str, message_id: str) -> list[Revision]:
    seq = get(tx, conversation_id, message_id, include_deleted=False).seq
    statement = select(revisions.c.record).where(within(revisions), revisions.c.seq == seq)
    found = tx.run(statement.order_by(revisions.c.version), conversation_id).scalars()
    return [msgspec.json.decode(record, type=Revision) for record in found]


def page_json(tx: Transaction, conversation_id: str, query: MessageQuery) -> bytes:
    m = messages.c
    statement = select(m.record).where(within(messages)).limit(query.limit + 1)
    backwards = query.changed_since is None and query.after is None
    if query.changed_since is None:
        statement = statement.order_by(m.seq.desc() if backwards else m.seq)
        if query.before is not None:
            statement = statement.where(m.seq < query.before)
        if query.after is not None:
            statement = statement.where(m.seq > query.after)
        if not query.include_deleted:
            statement = statement.where(~m.deleted)
    elif query.before is None and query.after is None:
        statement = statement.where(m.version > query.changed_since).order_by(m.version)
    else:
        raise InvalidInputError("`changed_since` can't be combined with `before` or `after`.")
    found = tx.run(statement, conversations.checked(conversation_id)).scalars().all()
    if not found:
        conversations.require(tx, conversation_id)
    shown = found[: query.limit]
    records = ",".join(reversed(shown) if backwards else shown)
    has_more = "true" if len(found) > query.limit else "false"
    return f'{{"messages":[{records}],"has_more":{has_more}}}'.encode()


def _require(tx: Transaction, conversation_id: str, message_id: str) -> Row:
    row = rows.find(tx, conversation_id, message_id)
    if row is None:
        raise NotFoundError(
            f"There is no message with the id {message_id[:200]!r}.", "message_not_found"
        )
    return row


def _refuse_tombstone(row: Row) -> Row:
    if row.message.deleted:
        raise GoneError(f"The message with the `id` {row.message.id!r} was deleted.")
    return row


_CONTENT = ("role", "body", "author", "status", "reply_to", "metadata", "tool_call_id", "cell")
_HOST_CONTENT = ("reasoning", "notice", "mentions", "mime_model", "references")


def _request_hash(message: Message) -> str:
    """Leaves out times and inner ids, whose defaults differ between a request and its retry."""
    content = [getattr(message, name) for name in (*_CONTENT, *_HOST_CONTENT)]
    for inner in (*message.generations, *message.tool_calls):
        content.append(msgspec.structs.asdict(inner) | {"id": None, "created_at": None})
    return hashlib.sha256(msgspec.json.encode(content, order="deterministic")).hexdigest()[:32]
