"""Decides which database may remove files from an attachments' folder or bucket.

A copy of a database has the same store id as the original, and so finds the same folder. The copy
must remove nothing there, because the original may still need the files. So the folder holds a
*mark*: a small file that says where its database is. Everything in this module blocks.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol, TypeVar

import msgspec
from sqlalchemy import select, union

from ...captions import counted
from ..blobs import Blobs, Folder
from ..engine.backends import Backend
from ..engine.backends.base import Address
from ..engine.schema import attachments, garbage
from ..engine.sql_runner import SqlRunner
from ..settings import local_folder

T = TypeVar("T")

REMEDY = (
    "If this database is the one in use, and not a copy, run `jupyter chat-store db "
    "claim-attachments`."
)
_OWNER_MARK = "database.json"
# Present if the folder may hold files that only another database has records of.
_SHARED_MARK = "shared"


class Reader(Protocol):
    """Runs a function in a read transaction, as `Backend.read` does."""

    def __call__(self, work: Callable[[SqlRunner], T], /) -> T: ...


class _Mark(msgspec.Struct):
    database: Address
    folder: str | None
    """Where a local folder was when it was marked. A copy of the folder has the mark too."""


class Ownership:
    """Whether one database owns the folder that holds one owner's attachments."""

    def __init__(
        self, backend: Backend, read: Reader, store_id: str, owner: str, blobs: Blobs
    ) -> None:
        self._backend, self._read, self._blobs = backend, read, blobs
        self._store_id, self._owner = store_id, owner
        folder = str(blobs.path.resolve()) if isinstance(blobs, Folder) else None
        self._mine = _Mark(read(backend.address), folder)

    def objection(self) -> str | None:
        """Why this database may not remove files, or None if it may."""
        mark, here = self._read_mark(), self._mine.database
        if mark == self._mine:
            return None
        if mark is None or mark.folder != self._mine.folder:
            for place in self._usual_places(is_marked=mark is not None):
                if place == here.place:
                    return None
                if self._may_have_store(place):
                    return f"The attachments belong to the database at {place}."
        if mark:
            there = mark.database
            # A container has a new name at each start, but the same files.
            is_same_machine = (
                there.machine == here.machine
                or (there.inode is not None and there.inode == here.inode)
                or (there.place == here.place and here.place in self._usual_places(is_marked=True))
            )
            if not is_same_machine:
                return f"The attachments belong to the database at {there}."
            if there.place == here.place:
                return None
            if self._may_have_store(there.place):
                return f"The attachments belong to the database at {there.place}."
        if unknown := self.unknown_files():
            return (
                f"The attachments include {counted(len(unknown), 'file')} that this database has "
                "no record of, so it may be an old copy."
            )
        return None

    def take_if_free(self) -> None:
        """Mark the folder as this database's, unless it is empty or there is an objection."""
        if self._read_mark() != self._mine and self._blobs.sizes() and not self.objection():
            self._take()

    def before_upload(self) -> None:
        """Mark the folder as this database's or, if another database owns it, as shared.

        The other database then keeps the files that it has no record of.
        """
        if self.objection():
            self._blobs.write_mark(_SHARED_MARK, b"")
        elif self._read_mark() != self._mine:
            self._take()

    def claim(self) -> None:
        """Make this database the only one that owns the folder, because an admin says so."""
        self._blobs.write_mark(_OWNER_MARK, msgspec.json.encode(self._mine))
        self._blobs.remove_mark(_SHARED_MARK)

    def may_sweep(self) -> bool:
        """Whether the files that this database has no record of are strays that it may remove."""
        return self._read_mark() == self._mine and not self.is_shared()

    def is_shared(self) -> bool:
        """Whether the folder may hold files that only another database has records of."""
        return self._blobs.read_mark(_SHARED_MARK) is not None

    def unknown_files(self) -> set[str]:
        """The hashes of the files that this database neither refers to nor has deleted."""
        held = self._blobs.sizes().keys()
        tables = (attachments, garbage)
        known = union(*(select(t.c.sha256).where(t.c.owner == self._owner) for t in tables))
        return held - self._read(lambda sql: set(sql.execute(known).scalars()))

    def _take(self) -> None:
        if self._read_mark() is None and self.unknown_files():
            self._blobs.write_mark(_SHARED_MARK, b"")
        self._blobs.write_mark(_OWNER_MARK, msgspec.json.encode(self._mine))

    def _read_mark(self) -> _Mark | None:
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            return msgspec.json.decode(self._blobs.read_mark(_OWNER_MARK) or b"", type=_Mark)
        return None

    def _usual_places(self, *, is_marked: bool) -> list[str]:
        """Where an SQLite database usually is: beside its folder, or else at the default path."""
        folders: list[Path] = []
        if isinstance(self._blobs, Folder):
            # Above attachments/<store id>/<owner>.
            folders.append(self._blobs.path.parent.parent.parent)
        if not is_marked:
            folders.append(local_folder())
        return self._backend.usual_places(folders)

    def _may_have_store(self, place: str) -> bool:
        return self._read(lambda sql: self._backend.may_have_store(sql, place, self._store_id))
