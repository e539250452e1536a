"""Applies what capture saw in a live chat.

Each field is taken from the host only if it differs from when capture last saw it. So seeing a
message again does nothing, and undoes no edit or deletion that was made over REST.
"""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from ...ids import is_distinctive
from ...providers.pricing import priced
from ...records import Message
from ..conversations import activity, conversations, deleted_ids, host_hashes, rows
from ..conversations.conversations import ConversationEdit
from ..conversations.host_hashes import DELETED_IN_HOST, INHERITED, UNSAVED
from ..conversations.messages import derive_generation, shared_call_id
from ..conversations.rows import Row
from ..engine.transaction import Transaction
from ..usage import ledger
from . import chat_files
from .changes import (
    ChatChange,
    Lineage,
    Outcome,
    Renamed,
    Seen,
    made_json_safe,
    without_credentials,
)
from .chat_files import ChatFile


def apply(
    tx: Transaction, file: ChatFile, lineage: Lineage, changes: Sequence[ChatChange]
) -> Lineage:
    """Store `changes`, and give the lineage to pass next time."""
    return apply_unless_gone(tx, file, lineage, changes) or apply(tx, file, Lineage(), changes)


def apply_unless_gone(
    tx: Transaction, file: ChatFile, lineage: Lineage, changes: Sequence[ChatChange]
) -> Lineage | None:
    """Like `apply`, but stores nothing and gives None if the conversation has been erased."""
    conversation_id = lineage.conversation_id
    if conversation_id and conversations.find(tx, conversation_id) is None:
        return None
    changes = [made_json_safe(change) for change in changes]
    if conversation_id is None:
        first = next((c for c in changes if isinstance(c, Seen) and _is_new(tx, file, c)), None)
        if first is None:
            return Lineage()
        conversation_id = chat_files.begin(tx, file, first.message.created_at)
    elif lineage.is_copy:
        conversation_id = chat_files.fork(tx, file, conversation_id, _inherited)
    with conversations.editing(tx, conversation_id) as edit:
        chat_files.link(edit, file)
        for change in changes:
            if isinstance(change, Renamed):
                chat_files.note_former_path(edit, file.root, change.old_path)
            elif isinstance(change, Outcome):
                _conclude(edit, change)
            elif old := rows.find(tx, edit.id, change.message.id):
                _update(edit, old, change)
            elif _is_new(tx, file, change):
                _add(edit, change)
    return Lineage(conversation_id)


def written(
    tx: Transaction, conversation_id: str, file: ChatFile, messages: Sequence[Message]
) -> None:
    """Note that `file` was made from the conversation, and shows `messages`."""
    with conversations.editing(tx, conversation_id) as edit:
        chat_files.link(edit, file)
        rows.note_host_hashes(edit, {m.id: _host_hash(tx, Seen(m)) for m in messages})


def _inherited(row: Row) -> Row:
    """Adapt a message of the original conversation for the fork of a copied file.

    Changes that were made in the original's chat after the file was copied don't belong to the
    copy. So a deletion there is undone, and the hash is marked for `_update` to compare with the
    file.
    """
    if row.host_hash == DELETED_IN_HOST:
        return replace(row.with_fields(deleted=False), host_hash=INHERITED)
    return replace(row, host_hash=row.host_hash and row.host_hash.rstrip(INHERITED) + INHERITED)


def _is_new(tx: Transaction, file: ChatFile, seen: Seen) -> bool:
    """Whether to store a message that its conversation lacks.

    False for a message of a deleted conversation, even in a file that has lost its id.
    """
    hosts = deleted_ids.hosts_of(tx, seen.message.id)
    return not (hosts and (is_distinctive(seen.message.id) or file.host_id in hosts))


def _add(edit: ConversationEdit, seen: Seen) -> None:
    if seen.message.deleted:
        rows.save(edit, rows.tombstone(seen.message, DELETED_IN_HOST))
        return
    row = Row(without_credentials(seen), host_hash=_host_hash(edit.tx, seen))
    _derive(edit.tx, row.message)
    rows.save(edit, row)


def _update(edit: ConversationEdit, old: Row, seen: Seen) -> None:
    """Take over the fields of a stored message that have changed in its chat."""
    stored = old.message
    if stored.deleted and not (old.damage and seen.message.deleted):
        return
    if seen.message.deleted:
        rows.erase(edit, old, DELETED_IN_HOST)
        return
    host_hash = _host_hash(edit.tx, seen)
    # The hash leaves reasoning out, since it is only ever written while a reply streams.
    is_thinking = seen.message.status == "streaming" and seen.message.reasoning is not None
    if host_hash == old.host_hash and not is_thinking:
        return
    live = edit.tx.context.masker.mask(without_credentials(seen))
    has_grown = stored.body != live.body and stored.body.startswith(live.body)
    if seen.saved_hash and has_grown and not live.edited:
        return  # While this change waited on disk, another server stored the rest of the text.
    hashes = [host_hashes.of(seen.message), host_hash]
    changed = host_hashes.changed_fields(old.host_hash, hashes, live, stored)
    if not seen.may_be_unsaved and _is_outdated(old, live, changed):
        changed = []
    if is_thinking and live.reasoning != stored.reasoning:
        changed.append("reasoning")
    if not changed and old.host_hash:
        rows.note_host_hashes(edit, {stored.id: host_hash})
        return
    row = replace(
        old.with_fields(**{name: getattr(live, name) for name in changed}), host_hash=host_hash
    )
    new = row.message
    new.edited |= stored.edited
    if "generation_info" in stored.metadata:
        # Keep the stored value even if the host's is equal, because a shared document doesn't keep
        # the order of keys.
        info = stored.metadata["generation_info"]
        if new.metadata.get("generation_info", info) == info:
            new.metadata = new.metadata | {"generation_info": info}
    else:
        _derive(edit.tx, new)
    if (old.host_hash or "").endswith(INHERITED) and "body" in changed:
        rows.drop_revisions(edit, stored)
        new.edited, new.author = live.edited, live.author
        if not (stored.edited and not live.edited):
            # The original's reply went on after the copy was made, so its steps hold text that the
            # copy never had.
            new.steps, new.reasoning = [], None
    elif live.status == "streaming":
        new.status = "streaming"
    elif new.body != stored.body and (live.edited or not new.body.startswith(stored.body)):
        rows.keep_revision(edit, stored)
        new.edited = True
    rows.save(edit, row, old)


def _is_outdated(old: Row, live: Message, changed: list[str]) -> bool:
    """Whether a crash or a failed save left the file with an older form of this reply."""
    if live.status == "streaming" or live.edited or (old.host_hash or "").endswith(INHERITED):
        return False
    stored = old.message
    is_unsaved = (old.host_hash or "").endswith(UNSAVED)
    if is_unsaved and stored.edited:
        return True  # It was edited over REST, after whatever the file has.
    was_cut_off = stored.status in ("streaming", "interrupted")
    # A file that was saved after the reply's end has its write-back, even if it was cut by hand.
    lacks_write_back = "metadata" in changed and "generation_info" not in live.metadata
    missed_the_end = lacks_write_back and "generation_info" in stored.metadata
    has_less_text = "body" in changed and len(live.body) < len(stored.body)
    has_less_work = "tool_calls" in changed and _tool_progress(live) < _tool_progress(stored)
    is_behind = stored.body.startswith(live.body) and (has_less_text or has_less_work)
    return is_behind and (is_unsaved or was_cut_off or missed_the_end)


def _tool_progress(reply: Message) -> tuple[int, int]:
    """How many tool calls a reply has begun, and how many of those have their results."""
    return len(reply.tool_calls), sum(call.result is not None for call in reply.tool_calls)


def _conclude(edit: ConversationEdit, outcome: Outcome) -> None:
    """Store how a reply ended, and the model calls behind it."""
    old = rows.find(edit.tx, edit.id, outcome.message_id)
    calls = [priced(call, edit.tx.context.prices) for call in outcome.generations or ()]
    if old is None and outcome.unseen:
        row = Row(outcome.unseen)
    elif old and not old.message.deleted:
        row = old
    else:
        # The reply was deleted before it ended. Its tokens were spent all the same.
        ledger.enter(edit.tx, edit.id, outcome.message_id, calls)
        activity.note_calls_of_deleted(edit.tx, edit.id, outcome.message_id, calls)
        return
    if outcome.generations is not None:
        outcome = msgspec.structs.replace(outcome, generations=calls)
    if outcome.is_in_file and row.host_hash:
        row = replace(row, host_hash=row.host_hash.removesuffix(UNSAVED))
    new = outcome.applied_to(row.message)
    if old is None or new != old.message:
        saved = rows.save(edit, replace(row, message=new), old)
        if outcome.generations is None:
            activity.note_unheard_calls(edit.tx, saved)
        else:
            activity.note_calls(edit.tx, saved, row.message.generations, is_from_listener=True)
    elif row.host_hash and row.host_hash != old.host_hash:
        rows.note_host_hashes(edit, {new.id: row.host_hash})


def _host_hash(tx: Transaction, seen: Seen) -> str:
    host_hash = seen.saved_hash or host_hashes.of(tx.context.masker.mask(seen.message))
    return host_hash + UNSAVED if seen.may_be_unsaved else host_hash


def _derive(tx: Transaction, message: Message) -> None:
    derive_generation(tx, message, id=shared_call_id(message))
