"""Reads a conversation of any size out of the store, into a `Spill`. Damaged rows are left out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from ...records import Attachment, Conversation, Message, Revision
from ..attachments import attachments
from ..conversations import conversations, pages, rows
from ..conversations.rows import Row
from ..engine.transaction import Transaction
from .bundles import Bundle, Notes
from .spill import LazyList, Spill


@dataclass
class Snapshot:
    """What a `Bundle` holds, but with the messages and their revisions in a spill."""

    conversation: Conversation
    messages: LazyList[Message]
    attachments: list[Attachment]
    notes: dict[str, Notes]
    """By message id. Their `revisions` are left empty."""
    revisions: dict[str, LazyList[Revision]]
    """By message id, for the messages that have any."""
    title_seq: int | None

    def as_bundle(self) -> Bundle:
        """Load all of it into memory."""
        return Bundle(
            conversation=self.conversation,
            messages=list(self.messages),
            attachments=self.attachments,
            notes={
                id_: replace(notes, revisions=list(self.revisions.get(id_, ())))
                for id_, notes in self.notes.items()
            },
            title_seq=self.title_seq,
        )


class Excerpt(NamedTuple):
    """A conversation with its latest messages, less any that are deleted."""

    conversation: Conversation
    messages: LazyList[Message]
    is_whole: bool
    """Whether the messages go back to the conversation's first."""


def whole(tx: Transaction, conversation_id: str, spill: Spill) -> Snapshot:
    """All of the conversation. The messages are numbered without gaps."""
    edit = conversations.load(tx, conversation_id)
    revised = pages.revised_seqs(tx, conversation_id)
    found = Snapshot(edit.record, LazyList(), [], {}, {}, None)
    for row in rows.each(tx, conversation_id):
        if row.damage:
            continue
        id_, seq = row.message.id, row.message.seq
        row.message.seq = len(found.messages) + 1
        if seq == edit.title_seq:
            found.title_seq = row.message.seq
        found.messages.loaders.append(_kept(row, spill))
        found.notes[id_] = Notes([], row.deltas, row.request_hash, row.host_hash)
        del row  # Free a large message before the next thing is loaded.
        if seq in revised:
            revisions = spill.keep_all(pages.revisions_at(tx, conversation_id, seq, id_))
            found.revisions |= {id_: revisions} if revisions else {}
    found.attachments = [
        record if record.message_id in found.notes else replace(record, message_id=None)
        for record in attachments.all_in(tx, conversation_id)
    ]
    return found


def excerpt(tx: Transaction, conversation_id: str, spill: Spill, last: int) -> Excerpt:
    """The messages at the `last` positions, and the system messages before them."""
    edit = conversations.load(tx, conversation_id)
    cut = max(edit.last_seq - last, 0)

    def kept(found: Iterable[Row]) -> list[Callable[[], Message]]:
        # Unlike a loop, these let go of each message before they load the next.
        live = filter(lambda row: not row.message.deleted, found)
        return list(map(partial(_kept, spill=spill), live))

    earlier = kept(rows.each(tx, conversation_id, through=cut, only_system=True)) if cut else []
    later = kept(rows.each(tx, conversation_id, after=cut))
    return Excerpt(edit.record, LazyList(earlier + later), is_whole=not cut)


def _kept(row: Row, spill: Spill) -> Callable[[], Message]:
    return spill.keep(row.message, len(row.stored or b""))
