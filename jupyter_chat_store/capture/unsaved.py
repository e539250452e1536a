"""Keeps the changes that a stopping server could not store, for the next server to store.

They wait in a private file in Jupyter's data directory, masked as the database would mask them.
The server that takes a file in holds a lock on it, and deletes it once all of it is stored.
"""

import hashlib
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
from filelock import BaseFileLock, FileLock, Timeout

from ..credentials.redaction import mask_passwords
from ..ids import new_id
from ..store import ChatChange, ChatFile, ChatStore, Lineage, local_folder
from ..store.blobs.base import make_folder
from ..store.live_chats.changes import fit_for_disk
from ..store.masking.masker import Masker
from .backlog import Backlog
from .pending_chat import PendingChat


class Unsaved(msgspec.Struct):
    """One chat's part of a file."""

    file: ChatFile
    lineage: Lineage | None
    changes: list[ChatChange]


class SavedChat(PendingChat):
    """A chat whose changes were read back from a file."""

    def __init__(
        self, store: ChatStore, backlog: Backlog, saved: Unsaved, is_in_use: Callable[[str], bool]
    ) -> None:
        super().__init__(store, backlog, saved.lineage, is_in_use)
        self._file = saved.file
        self._is_here = saved.file.root == store.root
        self.path = saved.file.path if self._is_here else None
        backlog.begin_with(saved.changes)

    def file(self) -> ChatFile:
        return replace(self._file, path=self.path) if self._is_here else self._file


class UnsavedFiles:
    """The files of one database and owner. Every method blocks."""

    def __init__(self, store: ChatStore, log: logging.Logger) -> None:
        key = hashlib.sha256(f"{mask_passwords(store.db_url)} {store.owner}".encode()).hexdigest()
        self.folder = local_folder() / f"unsaved-{key[:16]}"
        self._store, self._log = store, log
        self._taken: dict[Path, BaseFileLock] = {}

    @property
    def are_taken(self) -> bool:
        return bool(self._taken)

    def save(self, chats: Sequence[Unsaved]) -> None:
        masker = Masker(self._store.parsed_patterns())
        masked = [
            Unsaved(
                replace(chat.file, metadata=masker.mask(chat.file.metadata)),
                chat.lineage,
                [fit_for_disk(change, masker) for change in chat.changes],
            )
            for chat in chats
        ]
        make_folder(self.folder)
        partial = self.folder / f"{new_id()}.partial"
        try:
            partial.touch(0o600)
            with partial.open("wb") as stream:
                stream.write(msgspec.json.encode(masked))
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(partial.with_suffix(".json"))
        finally:
            partial.unlink(missing_ok=True)

    def take(self) -> list[Unsaved]:
        """Read the files that no other server has taken, oldest first."""
        chats = []
        for file in sorted(self.folder.glob("*.json")):
            lock = FileLock(file.with_suffix(".lock"), mode=0o600, thread_local=False)
            try:
                lock.acquire(blocking=False)
                chats += msgspec.json.decode(file.read_bytes(), type=list[Unsaved])
                self._taken[file] = lock
            except (Timeout, FileNotFoundError):
                lock.release()
            except (OSError, msgspec.DecodeError) as error:
                lock.release()
                self._log.warning("The unsaved chat changes in %s can't be read: %s", file, error)
        return chats

    def delete_taken(self) -> None:
        while self._taken:
            file, lock = self._taken.popitem()
            file.unlink(missing_ok=True)
            lock.release()
            Path(lock.lock_file).unlink(missing_ok=True)
