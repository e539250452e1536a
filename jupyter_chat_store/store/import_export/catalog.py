"""What an import needs to know of the stored conversations.

A dry run stores nothing, yet each file must meet what the files before it would have stored. So the
catalog lays a `Rehearsal`, which is that in outline, over the database.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, select

from ...records import Conversation, Message
from ..conversations import conversations, rows
from ..engine.schema import conversations as table
from ..engine.schema import messages
from ..engine.sql_runner import mine
from ..engine.transaction import Transaction
from .growth import Progress, is_as_imported


class Outline(NamedTuple):
    """What matching needs to know of one stored message."""

    is_deleted: bool
    has_body: bool
    is_tool_output: bool
    progress: Progress | None
    """Set only for a reply that is as an import left it, which a later file may complete."""

    @classmethod
    def of(cls, message: Message, *, may_grow: bool) -> "Outline":
        progress = Progress.of(message) if may_grow else None
        return cls(message.deleted, bool(message.body), message.role == "tool", progress)


class Rehearsal:
    """The conversations that a dry run would have stored or changed so far."""

    def __init__(self) -> None:
        self.records: dict[str, Conversation] = {}
        self.outlines: defaultdict[str, dict[str, Outline]] = defaultdict(dict)
        self.by_host_id: defaultdict[str | None, list[str]] = defaultdict(list)
        self.by_message_id: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, record: Conversation, outlines: dict[str, Outline]) -> None:
        self.records[record.id] = record
        self.outlines[record.id] |= outlines
        self.by_host_id[record.host_id].append(record.id)
        for message_id in outlines:
            self.by_message_id[message_id].append(record.id)


class Catalog:
    """Looks conversations up in the database and, in a dry run, in its rehearsal."""

    def __init__(self, tx: Transaction, rehearsal: Rehearsal | None = None) -> None:
        self.tx, self._rehearsal = tx, rehearsal or Rehearsal()
        self._outlines: dict[str, dict[str, Outline]] = {}

    def find(self, conversation_id: str) -> Conversation | None:
        rehearsed = self._rehearsal.records.get(conversation_id)
        return rehearsed or conversations.find(self.tx, conversation_id)

    def known_as(self, host_id: str) -> list[Conversation]:
        """The conversations that have this id in their host, or else as their own.

        A conversation takes on the id of a chat file that is made from it, but keeps its own.
        """
        rehearsed = self._rehearsal.by_host_id.get(host_id, ())
        found = self._where(table.c.host_id == host_id, rehearsed)
        own = None if any(record.id == host_id for record in found) else self.find(host_id)
        return [*found, own] if own else found

    def with_message(self, message_id: str) -> list[Conversation]:
        m = messages.c
        having = select(m.conversation_id).where(mine(messages), m.id == message_id)
        rehearsed = self._rehearsal.by_message_id.get(message_id, ())
        return self._where(table.c.id.in_(having), rehearsed)

    def outlines(self, conversation_id: str) -> dict[str, Outline]:
        """The conversation's messages in order, by their ids."""
        if conversation_id not in self._outlines:
            stored = {
                row.message.id: Outline.of(row.message, may_grow=is_as_imported(row))
                for row in rows.each(self.tx, conversation_id)
            }
            rehearsed = self._rehearsal.outlines.get(conversation_id, {})
            self._outlines[conversation_id] = stored | rehearsed
        return self._outlines[conversation_id]

    def _where(self, rule: ColumnElement[bool], rehearsed: Iterable[str]) -> list[Conversation]:
        """In order of id, so that a dry run makes the same choices as a real one."""
        stored = {record.id: record for record in conversations.where(self.tx, rule)}
        ids = sorted({*stored, *rehearsed})
        return [self._rehearsal.records.get(id_) or stored[id_] for id_ in ids]
