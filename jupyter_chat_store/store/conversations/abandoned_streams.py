"""Finds the streaming messages whose writer is gone, and marks them interrupted.

A *writer* is a process that uses the database. For as long as it lives, it holds a lock on a file
named after its id. So a file whose lock can be taken names a dead writer. A process id could not
show that, because process ids are reused.
"""

from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import ColumnElement, select

from ..blobs.base import make_folder
from ..engine.schema import messages
from ..engine.sql_runner import mine, within
from ..engine.transaction import Transaction
from . import conversations, rows

SILENCE = timedelta(minutes=10)
"""A stream that has not changed for this long counts as abandoned, whoever its writer is."""


class Writers:
    """The lock files of the processes on this machine that use one database."""

    def __init__(self, folder: Path, own_id: str) -> None:
        self._folder = folder
        self._own_id = own_id
        self._own = self._lock(own_id)

    def join(self) -> None:
        """Create and lock this process's own file."""
        make_folder(self._folder)
        if not self._own.is_locked:
            self._own.acquire()

    def leave(self) -> None:
        self._own.release()
        with suppress(OSError):  # This fails if other writers' files are still there.
            self._folder.rmdir()

    def dead(self) -> list[str]:
        """The ids of the writers that left a file behind and no longer hold its lock."""
        found = []
        for file in self._folder.iterdir():
            if file.name != self._own_id:
                try:
                    with self._lock(file.name).acquire(blocking=False):
                        found.append(file.name)
                except Timeout:
                    continue
        return found

    def forget(self, ids: Collection[str]) -> None:
        """Remove the files of dead writers whose streams have been dealt with."""
        for writer in ids:
            with suppress(OSError):
                (self._folder / writer).unlink()

    def _lock(self, writer: str) -> FileLock:
        return FileLock(self._folder / writer, mode=0o600, thread_local=False)


def abandoned(tx: Transaction, dead: Collection[str], or_silent: bool) -> list[tuple[str, str]]:
    """The conversation id and message id of each stream whose writer is one of `dead`.

    With `or_silent`, streams that have not changed for `SILENCE` are included.
    """
    m = messages.c
    is_abandoned: ColumnElement[bool] = m.writer.in_(dead)
    if or_silent:
        is_abandoned |= m.updated_at < tx.now - SILENCE
    statement = select(m.conversation_id, m.id).where(
        mine(messages), m.writer.is_not(None), is_abandoned
    )
    return [(row.conversation_id, row.id) for row in tx.execute(statement)]


def interrupt_abandoned(tx: Transaction, dead: Collection[str], or_silent: bool) -> None:
    """Give the streams that `abandoned` finds the status `interrupted`."""
    for conversation_id, message_id in abandoned(tx, dead, or_silent):
        with conversations.editing(tx, conversation_id) as edit:
            old = rows.find(tx, conversation_id, message_id)
            if old and old.damage:
                this = messages.update().where(within(messages), messages.c.id == message_id)
                tx.execute(this.values(writer=None), conversation_id)
            elif old:
                rows.save(edit, old.with_fields(status="interrupted"), old)
