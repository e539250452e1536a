"""Finds the streaming messages whose writer is gone, and marks them interrupted.

Each process holds a lock on a file named after it for as long as it lives. A file whose lock can
be taken therefore names a dead writer, which a process id can't tell once it has been reused.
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


class Writers:
    """The processes that use one database, this one among them."""

    def __init__(self, folder: Path, own_id: str) -> None:
        self._folder = folder
        self._own_id = own_id
        self._own = self._lock(own_id)

    def join(self) -> None:
        make_folder(self._folder)
        if not self._own.is_locked:
            self._own.acquire()

    def leave(self) -> None:
        self._own.release()
        with suppress(OSError):  # Unless others are still there.
            self._folder.rmdir()

    def dead(self) -> list[str]:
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
        for writer in ids:
            with suppress(OSError):
                (self._folder / writer).unlink()

    def _lock(self, writer: str) -> FileLock:
        return FileLock(self._folder / writer, mode=0o600, thread_local=False)


def abandoned(tx: Transaction, dead: Collection[str], or_silent: bool) -> list[tuple[str, str]]:
    m = messages.c
    is_abandoned: ColumnElement[bool] = m.writer.in_(dead)
    if or_silent:
        is_abandoned |= m.updated_at < tx.now - SILENCE
    statement = select(m.conversation_id, m.id).where(
        mine(messages), m.writer.is_not(None), is_abandoned
    )
    return [(row.conversation_id, row.id) for row in tx.execute(statement)]


def interrupt_abandoned(tx: Transaction, dead: Collection[str], or_silent: bool) -> None:
    for conversation_id, message_id in abandoned(tx, dead, or_silent):
        with conversations.editing(tx, conversation_id) as edit:
            old = rows.find(tx, conversation_id, message_id)
            if old and old.damage:
                this = messages.update().where(within(messages), messages.c.id == message_id)
                tx.execute(this.values(writer=None), conversation_id)
            elif old:
                rows.save(edit, old.with_fields(status="interrupted"), old)
