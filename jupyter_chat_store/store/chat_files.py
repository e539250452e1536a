"""Which conversation a chat file belongs to, through renames, copies and lost ids.

A location has at most one conversation. A conversation found at a new location has moved there,
unless its old file still holds it: then the new file is a copy, and gets a fork.
"""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from ..ids import fit_id, is_distinctive, new_id
from ..records import Conversation, ForkedFrom, JsonObject
from . import conversations, forks, markers, rows
from .conversations import CHAT_METADATA, Draft, editing, location, location_of
from .rows import Row
from .schema import conversations as table
from .transaction import Transaction, mine


@dataclass(frozen=True)
class ChatFile:
    """A chat that a host has opened. `path` is null if its file has since been deleted."""

    source: str
    host_id: str
    root: str
    path: str | None
    first_ids: Sequence[str] = ()
    """The ids of the messages that it had when it was opened."""
    metadata: JsonObject = field(default_factory=dict)
    """What its host keeps about it, such as the ids of agents' sessions."""
    slot: str | None = None
    """For a chat without a file: the place that it has in its host, in which it is found again."""

    @property
    def location(self) -> str | None:
        return None if self.path is None else location(self.root, self.path)


def candidates(tx: Transaction, file: ChatFile) -> list[Conversation]:
    """The conversations that have the file's id, or else its messages. The likeliest is first."""
    if file.slot:
        return in_slot(tx, file.slot)
    same_id = conversations.where(tx, table.c.host_id == file.host_id)
    shared = Counter(row.conversation_id for row in rows.among(tx, file.first_ids))
    found = same_id or [conversations.get(tx, id_) for id_ in shared]
    found = [record for record in found if record.host_id is not None]
    if not same_id and not all(map(is_distinctive, file.first_ids[:1])):
        # Unrelated files can share ids such as `m1`.
        found = [record for record in found if location_of(record) == file.location]
    if markers.was_deleted_at(tx, file.location, file.first_ids[: rows.IDS_PER_QUERY]):
        # Its own conversation was deleted. A relative's history must not stand in for it.
        found = [record for record in found if location_of(record) == file.location]
    return sorted(
        found, key=lambda c: (location_of(c) != file.location, -shared[c.id], c.created_at)
    )


def begin(
    tx: Transaction, file: ChatFile, created_at: datetime, forked_from: ForkedFrom | None = None
) -> str:
    """Make a conversation for the file, under the file's own id unless that is taken."""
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
        tx.run(table.update().where(mine(table), table.c.id == new.id), slot=file.slot)
    return new.id


def in_slot(tx: Transaction, slot: str) -> list[Conversation]:
    return conversations.where(tx, table.c.slot == slot)


def vacate(tx: Transaction, slot: str) -> None:
    tx.run(table.update().where(mine(table), table.c.slot == slot).values(slot=None))


def fork(tx: Transaction, file: ChatFile, original_id: str, adapt: Callable[[Row], Row]) -> str:
    """Give a copied file the history that it shares with its original, metadata and all."""
    shared = rows.among(tx, file.first_ids, original_id)
    last = max(shared, key=lambda row: row.seq, default=None)
    origin = ForkedFrom(conversation_id=original_id, message_id=last.id if last else None)
    with editing(tx, begin(tx, file, tx.now, origin)) as draft:
        original = conversations.get(tx, original_id)
        forks.copy_messages(
            draft, original, map(adapt, rows.up_to(tx, original_id, last.seq if last else 0))
        )
    return draft.id


def link(draft: Draft, file: ChatFile) -> None:
    """Record that the conversation is now in this file."""
    if file.path is not None and draft.record.host_id != file.host_id:
        draft.record.host_id = file.host_id
        draft.next_version()
    metadata = draft.tx.scope.masker.mask(file.metadata)
    if metadata and draft.record.metadata.get(CHAT_METADATA) != metadata:
        draft.record.metadata[CHAT_METADATA] = metadata
        draft.next_version()
    if file.path is not None:
        _place(draft, file.root, file.path)


def at(tx: Transaction, place: str) -> list[Conversation]:
    """The conversations whose file is `place`, or is in the folder `place`."""
    column = table.c.location
    inside = (column > place + os.sep) & (column < place + chr(ord(os.sep) + 1))
    return conversations.where(tx, (column == place) | inside)


def unlink(tx: Transaction, place: str, sparing: str | None = None) -> None:
    for record in at(tx, place):
        if record.id != sparing:
            with editing(tx, record.id) as draft:
                draft.record.root = draft.record.path = None
                draft.next_version()


def move(tx: Transaction, root: str, old_path: str, new_path: str) -> None:
    """Follow the renaming of a file or a folder."""
    old = location(root, old_path)
    for record in at(tx, old):
        rest = Path(location_of(record) or old).relative_to(old)
        with editing(tx, record.id) as draft:
            _place(draft, root, Path(new_path, rest).as_posix())


def _place(draft: Draft, root: str, path: str) -> None:
    if (draft.record.root, draft.record.path) != (root, path):
        unlink(draft.tx, location(root, path), sparing=draft.id)
        draft.record.root, draft.record.path = root, path
        draft.next_version()
