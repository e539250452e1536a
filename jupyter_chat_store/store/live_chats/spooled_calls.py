"""Adds the calls that were taken from the spool to their conversations, each exactly once.

A call is known by its reply's id. The ledger keeps that id even after the conversation is deleted,
so a file that is taken in a second time adds nothing and brings nothing back.
"""

import os
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from msgspec.structs import replace
from sqlalchemy import select

from ...records import Cell, Conversation, Message
from ...spool.entries import Entry
from ...spool.resent import print_of, unseen
from ...tag_limit import with_tags_that_fit, within_limit
from ..conversations import activity, conversations, messages, rows
from ..conversations.conversations import ConversationEdit
from ..conversations.rows import Row
from ..engine import schema
from ..engine.prepared import Utf8
from ..engine.sql_runner import mine, within
from ..engine.transaction import Transaction
from . import chat_files

NOTEBOOK_SOURCE = "kernel"
# Goes before a reply's revision in `Row.request_hash`, which is there to recognise a repeat.
_REVISION = "spool "
_m = schema.messages.c


def notebook_at(tx: Transaction, file: str) -> Conversation | None:
    """The conversation of the notebook with this absolute path."""
    found = [c for c in chat_files.at(tx, file) if c.source == NOTEBOOK_SOURCE]
    return min(found, key=lambda conversation: conversation.created_at, default=None)


def open_notebook(tx: Transaction, file: str, root: str) -> tuple[Conversation, bool]:
    """The conversation of a notebook, and whether it had to be made."""
    if found := notebook_at(tx, file):
        return found, False
    root, path = _under(root, file)
    return conversations.insert(
        tx, Conversation(source=NOTEBOOK_SOURCE, root=root, path=path)
    ), True


def add_all(tx: Transaction, entries: Sequence[Entry], root: str) -> None:
    """Add the calls that are new, and update those that have come with a later revision."""
    latest: dict[str, Entry] = {}
    for entry in entries:
        earlier = latest.get(entry.reply.id, entry)
        latest[entry.reply.id] = replace(entry, relabels=entry.relabels or earlier.relabels)
    stored = _conversations_of(tx, list(latest.values()))
    targets: dict[str, _Target] = {}
    notebooks: dict[str, str] = {}
    for entry in latest.values():
        if entry.reply.id in stored:
            continue
        if entry.follows_file and (file := entry.origin.file):
            if file not in notebooks:
                notebooks[file] = open_notebook(tx, file, root)[0].id
            conversation_id = notebooks[file]
        else:
            conversation_id = entry.conversation.id
        if conversation_id not in targets:
            if not conversations.find(tx, conversation_id):
                new = replace(entry.conversation, created_at=_start_of(entry))
                conversations.insert(tx, within_limit(new, tx.context.max_tags))
            targets[conversation_id] = _Target(conversations.load(tx, conversation_id), root)
        targets[conversation_id].add(entry)
    for target in targets.values():
        conversations.save(target.edit)
    for reply_id, conversation_id in stored.items():
        _revise(tx, conversation_id, latest[reply_id])


class _Target:
    """A conversation that calls are being added to."""

    def __init__(self, edit: ConversationEdit, root: str) -> None:
        self.edit, self._root = edit, root
        self._system = _last_system_prompt(edit)
        self._hashes: set[int] | None = None

    def add(self, entry: Entry) -> None:
        """Append a call's messages, with nothing between them."""
        if entry.relabels:
            self._relabel(entry.conversation)
        path = entry.origin.file and _under(self._root, entry.origin.file)[1]
        for message in (*self._new_system(entry), *self._new_history(entry), *entry.question):
            self._append(Row(message), path)
        self._append(Row(entry.reply, request_hash=f"{_REVISION}{entry.revision}"), path)

    def _append(self, row: Row, path: str | None) -> None:
        cell = row.message.cell
        cell = Cell(path=path, id=cell.id if cell else None) if path or cell else None
        row = row.with_fields(cell=cell)
        messages.complete(self.edit.tx, row.message)
        saved = activity.note_calls(self.edit.tx, rows.save(self.edit, row), is_from_listener=True)
        if self._hashes is not None:
            self._hashes.add(print_of(saved).hash)

    def _new_system(self, entry: Entry) -> list[Message]:
        """The call's system messages, unless they are the ones that were stored last.

        So a reply always ran under the nearest system messages before it. An empty system message
        says that there were none.
        """
        if entry.system is None:
            return []
        mask = self.edit.tx.context.masker.mask
        texts = mask([message.body for message in entry.system if message.body])
        if texts == self._system:
            return []
        self._system = texts
        return entry.system or [Message(role="system", created_at=_start_of(entry))]

    def _new_history(self, entry: Entry) -> list[Message]:
        """The history that is not stored yet. An earlier run of the program may have stored it."""
        if not entry.history:
            return []
        edit = self.edit
        if self._hashes is None:
            every = rows.up_to(edit.tx, edit.id, edit.last_seq)
            self._hashes = {print_of(row.message).hash for row in every}
        prints = [print_of(message) for message in edit.tx.context.masker.mask(entry.history)]
        return [entry.history[n] for n in unseen(prints, self._hashes.__contains__)]

    def _relabel(self, labels: Conversation) -> None:
        old, labels = self.edit.record, self.edit.tx.context.masker.mask(labels)
        new = replace(old, title=labels.title or old.title, metadata=old.metadata | labels.metadata)
        new = with_tags_that_fit(new, labels.tags, self.edit.tx.context.max_tags)
        if new != old and not self.edit.damage:
            conversations.update(self.edit, new, self._root)


def _conversations_of(tx: Transaction, entries: Sequence[Entry]) -> dict[str, str]:
    """For each call that has been stored before, map its reply's id to its conversation's."""
    ledger, reply_ids = schema.ledger, [entry.reply.id for entry in entries]
    calls = [call.id for entry in entries for call in entry.reply.generations]
    places = select(ledger.c.message_id, ledger.c.conversation_id)
    counted: Any = tx.execute(places.where(mine(ledger), ledger.c.generation_id.in_(calls)))
    found = {row.id: row.conversation_id for row in rows.among(tx, reply_ids)}
    return found | {reply_id: place for reply_id, place in counted if reply_id in reply_ids}


def _revise(tx: Transaction, conversation_id: str, entry: Entry) -> None:
    """Update a stored reply, if the entry is a later revision and the reply is still there."""
    old = rows.find(tx, conversation_id, entry.reply.id) if entry.revision else None
    if old is None or old.message.deleted:
        return
    revision = (old.request_hash or "").removeprefix(_REVISION)
    if revision.isdigit() and int(revision) >= entry.revision:
        return
    reply = replace(entry.reply)
    messages.complete(tx, reply)
    new = old.with_fields(
        body=old.message.body if old.message.edited else reply.body,
        metadata=old.message.metadata | reply.metadata,
        **{n: getattr(reply, n) for n in ("status", "reasoning", "generations", "tool_calls")},
    )
    new.request_hash = f"{_REVISION}{entry.revision}"
    with conversations.editing(tx, conversation_id) as edit:
        saved = rows.save(edit, new, old)
    activity.note_calls(tx, saved, old.message.generations, is_from_listener=True)


def _last_system_prompt(edit: ConversationEdit) -> list[str]:
    """The texts of the conversation's last run of system messages."""
    system = select(_m.seq, Utf8(_m.record)).where(within(schema.messages), _m.role == "system")
    texts: list[str] = []
    expected = None
    with edit.tx.execute(system.where(~_m.deleted).order_by(_m.seq.desc()), edit.id) as found:
        for seq, record in cast(Any, found):
            if expected not in (None, seq):
                break
            expected = seq - 1
            if (message := rows.CODEC.decode(record)) and message.body:
                texts.insert(0, message.body)
    return texts


def _start_of(entry: Entry) -> datetime:
    return min(message.created_at for message in (*entry.question, entry.reply))


@lru_cache(256)
def _under(root: str, file: str) -> tuple[str, str]:
    """A file as a folder and a path in it. The folder is `root` if that holds the file."""
    if Path(file).is_relative_to(root):
        return root, Path(file).relative_to(root).as_posix()
    return os.path.split(file)
