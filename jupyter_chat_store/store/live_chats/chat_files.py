"""Finds which conversation a chat file belongs to, through renames, copies and lost ids.

A location (a file's absolute path) has at most one conversation. If a conversation turns up at a
new location, it has moved there, unless its old file still holds it. In that case the new file is a
copy, and gets a fork. An outdated copy of a file also gets a fork, wherever it is, so that the
conversation that went further loses nothing.
"""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import select

from ...ids import fit_id, is_distinctive, new_id
from ...records import MAX_COUNT, Conversation, ForkedFrom, JsonObject
from ..conversations import conversations, deleted_ids, forks, rows
from ..conversations.conversations import (
    CHAT_METADATA,
    LAST_PATH,
    ConversationEdit,
    editing,
    location,
    location_of,
)
from ..conversations.host_hashes import DELETED_IN_HOST
from ..conversations.rows import Row
from ..engine.schema import conversations as table
from ..engine.schema import former_locations as former
from ..engine.schema import messages
from ..engine.sql_runner import insert_into, mine, within
from ..engine.transaction import Transaction

COPIED_FROM = "copied_from"
"""The key in a copied file's metadata that holds the id which the file had before."""
EXCLUDED = "excluded"
"""The key in a conversation's metadata that says its file was excluded when last seen."""


@dataclass(frozen=True)
class ChatFile:
    """A chat that a host has opened. `path` is None if its file has since been deleted."""

    source: str
    host_id: str
    root: str
    path: str | None
    first_ids: Sequence[str] = ()
    """The ids of its messages, from the first on."""
    metadata: JsonObject = field(default_factory=dict)
    """What its host keeps about it, such as the ids of agents' sessions."""
    slot: str | None = None
    """For a chat without a file: its place in its host, by which it is found again."""
    deleted_ids: Sequence[str] = ()
    """Which of `first_ids` the chat showed as deleted when it was opened."""

    @property
    def location(self) -> str | None:
        return None if self.path is None else location(self.root, self.path)


def candidates(tx: Transaction, file: ChatFile) -> list[Conversation]:
    """The conversations that have the file's id, or else its messages. The likeliest is first."""
    if file.slot:
        return in_slot(tx, file.slot)
    same_id = conversations.where(tx, table.c.host_id == file.host_id)
    if not same_id and isinstance(former_id := file.metadata.get(COPIED_FROM), str):
        same_id = conversations.where(tx, table.c.host_id == former_id)
        # The export of a conversation that has never had a host names the conversation's own id.
        exported = None if same_id else conversations.find(tx, fit_id(former_id))
        is_free = exported and exported.host_id is None and exported.path is None
        if exported and is_free and rows.taken(tx, exported.id, file.first_ids):
            return [exported]
    shared = Counter(row.conversation_id for row in rows.among(tx, file.first_ids))
    found = same_id or [conversations.get(tx, id_) for id_ in shared]
    found = [record for record in found if record.host_id is not None]
    if not same_id and not all(map(is_distinctive, file.first_ids[:1])):
        # Unrelated files can share ids such as `m1`.
        found = [record for record in found if location_of(record) == file.location]
    if deleted_ids.was_deleted_at(tx, file.location, file.first_ids[: rows.IDS_PER_QUERY]):
        # The file's own conversation was deleted. A fork or an original of that conversation must
        # not take its place.
        found = [record for record in found if location_of(record) == file.location]
    found.sort(key=lambda c: (-shared[c.id], location_of(c) != file.location, c.created_at))
    # Only a conversation that has no file can displace the one that was last seen here.
    here_or_nowhere = [c for c in found if location_of(c) in (file.location, None)]
    is_known_here = any(location_of(c) == file.location for c in found)
    return here_or_nowhere if is_known_here and file.location else found


def has_moved_on(tx: Transaction, file: ChatFile, conversation_id: str) -> bool:
    """Whether `file` is an outdated copy, because the conversation went further in its chat.

    That is so if the file lacks a message that the chat once showed, or shows a message that was
    deleted in the chat. Messages that were added or deleted over REST don't count, as the file
    never had those changes.
    """
    in_file, deleted = set(file.first_ids), set(file.deleted_ids)
    m = messages.c
    seen = select(m.id, m.host_hash).where(within(messages), m.host_hash.is_not(None))
    found: Any = tx.execute(seen, conversation_id).all()
    for message_id, host_hash in found:
        if host_hash == DELETED_IN_HOST:
            if message_id in in_file and message_id not in deleted:
                return True
        elif message_id not in in_file and _shows(rows.find(tx, conversation_id, message_id)):
            return True
    return False


def _shows(row: Row | None) -> bool:
    """Whether a panel has anything to show for the message.

    If not, a repaired file leaves it out.
    """
    return bool(row and (row.message.body or row.message.mime_model or row.message.references))


def begin(
    tx: Transaction, file: ChatFile, created_at: datetime, forked_from: ForkedFrom | None = None
) -> str:
    """Create a conversation for the file, and return its id.

    The id is the file's own, unless that is taken.
    """
    wanted = fit_id(file.host_id)
    new = Conversation(
        id=new_id() if conversations.find(tx, wanted) else wanted,
        source=file.source,
        host_id=file.host_id,
        created_at=created_at,
        forked_from=forked_from,
    )
    conversations.insert(tx, new, imported=True)
    if file.slot:
        vacate(tx, file.slot)
        tx.execute(table.update().where(mine(table), table.c.id == new.id), slot=file.slot)
    return new.id


def in_slot(tx: Transaction, slot: str) -> list[Conversation]:
    """The conversation, if any, that is in the slot."""
    return conversations.where(tx, table.c.slot == slot)


def vacate(tx: Transaction, slot: str) -> None:
    """Take any conversation out of the slot, so that the next chat there begins a new one."""
    tx.execute(table.update().where(mine(table), table.c.slot == slot).values(slot=None))


def fork(tx: Transaction, file: ChatFile, original_id: str, adapt: Callable[[Row], Row]) -> str:
    """Make a conversation for a copied file, and return its id.

    It gets the messages that the file shares with its original, with all that the store knows of
    them. Each passes through `adapt` first.
    """
    in_file = set(file.first_ids)
    earlier = rows.up_to(tx, original_id, MAX_COUNT)
    last = next((row.message for row in reversed(earlier) if row.message.id in in_file), None)

    def is_shared(row: Row) -> bool:
        message = row.message
        if message.id in in_file or (
            message.reply_to in in_file and not row.host_hash and not _shows(row)
        ):
            return True  # The second case is a reply that showed nothing, and so is in no file.
        return bool(last and message.seq < last.seq and not (row.host_hash and _shows(row)))

    origin = ForkedFrom(conversation_id=original_id, message_id=last.id if last else None)
    with editing(tx, begin(tx, file, tx.now, origin)) as edit:
        original = conversations.get(tx, original_id)
        forks.copy_messages(edit, original, map(adapt, filter(is_shared, earlier)))
    return edit.id


def link(edit: ConversationEdit, file: ChatFile) -> None:
    """Record that the conversation is now in this file."""
    if file.path is not None and edit.record.host_id != file.host_id:
        edit.record.host_id = file.host_id
        edit.next_version()
    metadata = edit.tx.context.masker.mask(file.metadata)
    if metadata and edit.record.metadata.get(CHAT_METADATA) != metadata:
        edit.record.metadata[CHAT_METADATA] = metadata
        edit.next_version()
    if file.path is not None:
        _place(edit, file.root, file.path)


def at(tx: Transaction, place: str) -> list[Conversation]:
    """The conversations whose file is `place`, or is in the folder `place`."""
    column = table.c.location
    inside = (column > place + os.sep) & (column < place + chr(ord(os.sep) + 1))
    return conversations.where(tx, (column == place) | inside)


def unlink(
    tx: Transaction,
    place: str,
    sparing: str | None = None,
    excludes: Callable[[str], bool] | None = None,
) -> None:
    """Detach the conversations `at` a place from their files, except for the id `sparing`.

    `excludes` is given when the files are gone. A conversation whose path it names is marked, since
    its path will no longer tell. Any other chat keeps its path in its metadata.
    """
    for record in at(tx, place):
        if record.id != sparing:
            with editing(tx, record.id) as edit:
                if excludes and record.path and excludes(record.path):
                    edit.record.metadata[EXCLUDED] = True
                elif excludes and record.host_id is not None:
                    edit.record.metadata[LAST_PATH] = record.path
                edit.record.root = edit.record.path = None
                edit.next_version()


def move(
    tx: Transaction, root: str, old_path: str, new_path: str, excludes: Callable[[str], bool]
) -> None:
    """Follow the renaming of a file or a folder. A path that `excludes` names is not stored."""
    old = location(root, old_path)
    for record in at(tx, old):
        path = Path(new_path, Path(location_of(record) or old).relative_to(old)).as_posix()
        with editing(tx, record.id) as edit:
            if excludes(path):
                edit.record.metadata[EXCLUDED] = True
                edit.record.root = edit.record.path = None
                edit.next_version()
            else:
                _place(edit, root, path)


def note_former_path(edit: ConversationEdit, root: str, path: str) -> None:
    """Remember that tabs may still ask for the conversation's chat at `path`."""
    hashed = deleted_ids.location_hash(location(root, path))
    edit.tx.execute(former.delete().where(mine(former), former.c.location_hash == hashed))
    edit.tx.execute_prepared(insert_into(former), conversation_id=edit.id, location_hash=hashed)


def formerly_at(tx: Transaction, place: str) -> list[Conversation]:
    """The conversation, if any, whose chat was open when its file was renamed from `place`."""
    is_there = former.c.location_hash == deleted_ids.location_hash(place)
    ids = select(former.c.conversation_id).where(mine(former), is_there)
    return conversations.where(tx, table.c.id.in_(ids))


def _place(edit: ConversationEdit, root: str, path: str) -> None:
    """Set the conversation's file, and detach any other conversation from that file."""
    if (edit.record.root, edit.record.path) != (root, path):
        unlink(edit.tx, location(root, path), sparing=edit.id)
        edit.record.root, edit.record.path = root, path
        edit.record.metadata.pop(EXCLUDED, None)
        edit.record.metadata.pop(LAST_PATH, None)
        edit.next_version()
