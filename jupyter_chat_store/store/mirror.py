"""Applies what capture saw in a live chat.

Each field is taken from the host only if it differs from when capture last saw it. So seeing a
message again does nothing, and undoes no edit or deletion that was made over REST.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from ..ids import is_distinctive
from ..jsonsafe import json_safe
from ..providers.pricing import priced
from ..providers.redaction import mask_secrets, redact
from ..records import Generation, JsonObject, Message, Status, ToolCall
from . import chat_files, conversations, ledger, markers, rows
from .chat_files import ChatFile
from .conversations import Draft
from .messages import derive_generation, shared_call_id
from .rows import Row
from .transaction import Transaction

# A stored hash has one part for each, in this order: add only to the end.
_HOST_FIELDS = ("body", "metadata", "mentions", "mime_model", "references", "edited", "tool_calls")
_PART = 12
_DELETED_IN_HOST = "deleted"
# Ends the hash of a fork's message until the copied file has had its say.
_INHERITED = "*"


@dataclass(frozen=True)
class Seen:
    """A message as its host holds it."""

    message: Message
    secrets: Sequence[str] = ()
    """Keys that its chat has used, which a provider's error message may repeat."""


@dataclass(frozen=True)
class Outcome:
    """What the host doesn't know of a reply: how it ended, and the model calls behind it."""

    message_id: str
    status: Status
    generations: list[Generation] | None
    """Null leaves the stored ones alone."""
    tool_calls: list[ToolCall]
    generation_info: JsonObject | None
    reply_to: str | None
    unseen: Message | None = None
    """The message to add, for a turn that showed nothing."""


@dataclass(frozen=True)
class Lineage:
    """The conversation that a chat continues or, if `is_copy`, was copied from."""

    conversation_id: str | None = None
    is_copy: bool = False


def apply(
    tx: Transaction, file: ChatFile, lineage: Lineage, changes: Sequence[Seen | Outcome]
) -> Lineage:
    """Store `changes`, and give the lineage to pass next time."""
    changes = [_made_safe(change) for change in changes]
    conversation_id = lineage.conversation_id
    if conversation_id is None or conversations.find(tx, conversation_id) is None:
        first = next((c for c in changes if isinstance(c, Seen) and _is_new(tx, file, c)), None)
        if first is None:
            return Lineage()
        conversation_id = chat_files.begin(tx, file, first.message.created_at)
    elif lineage.is_copy:
        conversation_id = chat_files.fork(tx, file, conversation_id, _inherited)
    with conversations.editing(tx, conversation_id) as draft:
        chat_files.link(draft, file)
        for change in changes:
            if isinstance(change, Outcome):
                _conclude(draft, change)
            elif old := rows.find(tx, draft.id, change.message.id):
                _update(draft, old, change)
            elif _is_new(tx, file, change):
                _add(draft, change)
    return Lineage(conversation_id)


def written(
    tx: Transaction, conversation_id: str, file: ChatFile, messages: Sequence[Message]
) -> None:
    """Note that `file` was made from the conversation, and shows `messages`."""
    with conversations.editing(tx, conversation_id) as draft:
        chat_files.link(draft, file)
        rows.note_host_hashes(draft, {m.id: "".join(_hashes(m)) for m in messages})


def _inherited(row: Row) -> Row:
    """What was done in the original's panel after the file was copied is not the copy's."""
    if row.host_hash == _DELETED_IN_HOST:
        return replace(row.but(deleted=False), host_hash=_INHERITED)
    return replace(row, host_hash=row.host_hash and row.host_hash.rstrip(_INHERITED) + _INHERITED)


def _is_new(tx: Transaction, file: ChatFile, seen: Seen) -> bool:
    """False for a message of a deleted conversation, even in a file that has lost its id."""
    hosts = markers.hosts_of(tx, seen.message.id)
    return not (hosts and (is_distinctive(seen.message.id) or file.host_id in hosts))


def _add(draft: Draft, seen: Seen) -> None:
    if seen.message.deleted:
        rows.save(draft, rows.tombstone(seen.message, _DELETED_IN_HOST))
        return
    row = Row(_redacted(seen), host_hash="".join(_hashes(seen.message)))
    _derive(draft.tx, row.message)
    rows.save(draft, row)


def _update(draft: Draft, old: Row, seen: Seen) -> None:
    stored, hashes = old.message, _hashes(seen.message)
    if stored.deleted:
        return
    if seen.message.deleted:
        rows.erase(draft, old, _DELETED_IN_HOST)
        return
    is_inherited = (old.host_hash or "").endswith(_INHERITED)
    if "".join(hashes) == (old.host_hash or "").rstrip(_INHERITED):
        if is_inherited:
            rows.note_host_hashes(draft, {stored.id: "".join(hashes)})
        return
    live = draft.tx.scope.masker.mask(_redacted(seen))
    changed = {
        name: getattr(live, name)
        for n, name in enumerate(_HOST_FIELDS)
        # Of a message that came by another way, keep what a host has no place for.
        if (
            not old.host_hash.startswith(hashes[n], n * _PART)
            if old.host_hash
            else getattr(live, name)
        )
    }
    row = replace(old.but(**changed), host_hash="".join(hashes))
    new = row.message
    new.edited |= stored.edited
    if "generation_info" in stored.metadata:
        # Also when it is equal: a shared document doesn't keep the order of keys.
        info = stored.metadata["generation_info"]
        if new.metadata.get("generation_info", info) == info:
            new.metadata = new.metadata | {"generation_info": info}
    else:
        _derive(draft.tx, new)
    if is_inherited and "body" in changed:
        rows.drop_revisions(draft, stored)
        new.edited, new.author = live.edited, live.author
    elif live.status == "streaming":
        new.status = "streaming"
    elif new.body != stored.body and (live.edited or not new.body.startswith(stored.body)):
        rows.keep_revision(draft, stored)
        new.edited = True
    rows.save(draft, row, old)


def _conclude(draft: Draft, outcome: Outcome) -> None:
    old = rows.find(draft.tx, draft.id, outcome.message_id)
    calls = [priced(call, draft.tx.scope.prices) for call in outcome.generations or ()]
    if old is None and outcome.unseen:
        row = Row(outcome.unseen)
    elif old and not old.message.deleted:
        row = old.but()
    else:
        # The reply was deleted before it ended. Its tokens were spent all the same.
        ledger.enter(draft, outcome.message_id, calls)
        return
    new = row.message
    new.status, new.reply_to = outcome.status, new.reply_to or outcome.reply_to
    new.tool_calls = outcome.tool_calls or new.tool_calls
    if outcome.generations is not None:
        new.generations = calls
    if outcome.generation_info is not None:
        new.metadata = new.metadata | {"generation_info": outcome.generation_info}
    if old is None or new != old.message:
        rows.save(draft, row, old)


def _made_safe(change: Seen | Outcome) -> Seen | Outcome:
    """A copy that holds only JSON. Capture refuses nothing, so nothing else is checked."""
    if isinstance(change, Outcome):
        return msgspec.convert(json_safe(change), Outcome)
    return replace(change, message=msgspec.convert(json_safe(change.message), Message))


def _redacted(seen: Seen) -> Message:
    message = seen.message
    return msgspec.structs.replace(
        message,
        body=message.body if message.role == "user" else mask_secrets(message.body, seen.secrets),
        metadata=redact(message.metadata, seen.secrets),
        tool_calls=msgspec.convert(redact(json_safe(message.tool_calls)), list[ToolCall]),
    )


def _derive(tx: Transaction, message: Message) -> None:
    derive_generation(tx, message, id=shared_call_id(message))


def _hashes(message: Message) -> list[str]:
    fields = (json_safe(getattr(message, name)) for name in _HOST_FIELDS)
    values = (msgspec.json.encode(field, order="sorted") for field in fields)
    return [hashlib.sha256(value).hexdigest()[:_PART] for value in values]
