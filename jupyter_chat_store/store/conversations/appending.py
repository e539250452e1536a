"""Adds new messages, for all the callers that share a commit at once.

Each step is done for every request before the next step begins. So the new rows go to the database
together, and a conversation's own row is written once however many messages it gains.
"""

import hashlib
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ...credentials.redaction import redact
from ...errors import ConflictError
from ...records import Message, MessageBatch
from ...validation import parse
from ..attachments import attachments
from ..engine.transaction import Transaction
from . import activity, conversations, messages, rows
from .conversations import ConversationEdit
from .rows import Row

Added = tuple[Message, bool]
"""The stored message, and whether this request added it."""

_content_of = attrgetter(
    *("role", "body", "author", "status", "reply_to", "metadata", "tool_call_id", "cell"),
    *("reasoning", "notice", "mentions", "mime_model", "references"),
)
# Release 0.1.0 lacked these fields. While they are null, a request must hash as it did then.
_NEWER_FIELDS = ("parameters", "tags", "metadata")


class Request(NamedTuple):
    """One caller's messages, not yet validated. `is_batch` is true for `add_messages`."""

    conversation_id: str
    given: Sequence[object]
    is_batch: bool


def add_all(tx: Transaction, requests: Sequence[Request]) -> list[list[Added]]:
    """Add the messages of every request, and return a list of results for each request."""
    ids = dict.fromkeys(request.conversation_id for request in requests)
    edits = {id_: conversations.load(tx, id_) for id_ in ids}
    batches = [_checked(request) for request in requests]
    named: dict[str, list[str]] = {id_: [] for id_ in ids}
    for conversation_id, batch in batches:
        named[conversation_id] += [message.id for message, is_named in batch if is_named]
    taken = {id_: rows.taken(tx, id_, named[id_]) for id_ in ids}
    answers = []
    for conversation_id, batch in batches:
        edit, added = edits[conversation_id], []
        for message, is_named in batch:
            if message.id in taken[conversation_id]:
                added.append((_repeated(edit, message), False))
            else:
                added.append((_append(edit, message, is_named), True))
                taken[conversation_id].add(message.id)
        answers.append(added)
    for edit in edits.values():
        conversations.save(edit)
    return answers


def _checked(request: Request) -> tuple[str, list[tuple[Message, bool]]]:
    """Validate a request. Returns its conversation's id and its messages.

    Each message comes with whether the caller chose its id. Only such a message can be a retry.
    """
    conversation_id, given, is_batch = request
    if is_batch:
        parsed = parse({"messages": given}, MessageBatch).messages
    else:
        parsed = [parse(given[0], Message)]
    are_named = [not isinstance(each, dict) or "id" in each for each in given]
    return conversation_id, list(zip(parsed, are_named, strict=True))


def _append(edit: ConversationEdit, message: Message, is_named: bool) -> Message:
    request_hash = _request_hash(edit.tx, message) if is_named else None
    messages.complete(edit.tx, message)
    if message.attachments:
        message.attachments = attachments.assign(edit.tx, edit.id, message.id, message.attachments)
    return activity.note_calls(edit.tx, rows.save(edit, Row(message, request_hash=request_hash)))


def _repeated(edit: ConversationEdit, message: Message) -> Message:
    """The stored message that `message` is a retry of.

    Raises if its id is used by other content.
    """
    stored = messages.live(edit.tx, edit.id, message.id)
    if not _is_repeat(edit.tx, message, stored):
        raise ConflictError(
            f"The `id` {message.id!r} belongs to a message with other content.", "id_taken"
        )
    return stored.message


def _is_repeat(tx: Transaction, message: Message, stored: Row) -> bool:
    """Whether `message` is the request that added the row, or equals what the row holds now."""
    request_hash = _request_hash(tx, message)
    # Release 0.1.0 hashed the request before it was masked.
    if stored.request_hash in (request_hash, _content_hash(message)):
        return True
    completed = replace(message)
    messages.complete(tx, completed)
    forms = [stored.message]
    if stored.request_hash is None:  # The upgrade from 0.1.0 cleared the hashes of masked messages.
        forms.append(_as_first_stored(tx, stored.message, message))
    hashes = request_hash, _request_hash(tx, completed)
    return any(_request_hash(tx, form) in hashes for form in forms)


def _as_first_stored(tx: Transaction, stored: Message, request: Message) -> Message:
    """The message with its first body, and without attachments that `request` doesn't name."""
    revisions = messages.revisions_of(tx, stored.conversation_id, stored.id)
    named = {attachment.id for attachment in request.attachments}
    return replace(
        stored,
        body=revisions[0].body if revisions else stored.body,
        attachments=[attachment for attachment in stored.attachments if attachment.id in named],
    )


def _request_hash(tx: Transaction, message: Message) -> str:
    """Hash a message as masked. A hash of the unmasked text would confirm a guess at that text."""
    calls = [replace(call, raw=redact(call.raw)) for call in message.generations]
    return _content_hash(tx.context.masker.mask(replace(message, generations=calls)))


def _content_hash(message: Message) -> str:
    """Hash a message without times and inner ids, whose defaults differ in a retry."""
    content = list(_content_of(message))
    content.append([attachment.id for attachment in message.attachments])
    for inner in (*message.generations, *message.tool_calls):
        fields = msgspec.structs.asdict(inner) | {"id": None, "created_at": None}
        content.append({k: v for k, v in fields.items() if v is not None or k not in _NEWER_FIELDS})
    content += message.steps
    return hashlib.sha256(msgspec.json.encode(content, order="deterministic")).hexdigest()[:32]
