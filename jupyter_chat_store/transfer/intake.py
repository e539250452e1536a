"""Takes the calls in the spool into a store, for a server or for a command.

A file is deleted only after its call is committed, and the store knows a call that it has had
before. So any number of processes may do this at once, and any of them may be killed.
"""

import asyncio
import hashlib
import logging
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from msgspec.structs import replace

from ..credentials.redaction import mask_passwords
from ..errors import UnavailableError
from ..spool import files
from ..spool.entries import Entry, Origin
from ..store import ChatStore
from ..store.masking.masker import Masker

BATCH = 200
_BATCH_BYTES = 4 * 2**20
# Seconds after which a partly written file is taken to be a killed process's.
_ABANDONED = 3600
_CLAIMING = "claiming.lock"

Place = Callable[[Origin], Awaitable[Origin | None]]
"""Says where a call's notebook or script is now, or None if it is excluded."""


def folder_of(store: ChatStore) -> Path:
    """The spool's folder for a store's database and owner."""
    key = hashlib.sha256(f"{mask_passwords(store.db_url)} {store.owner}".encode()).hexdigest()
    return files.spool_folder() / key[:16]


class Intake:
    """Empties one store's folder of the spool, and the `unclaimed` folder."""

    def __init__(self, store: ChatStore, place: Place, log: logging.Logger) -> None:
        self._store, self._place, self._log = store, place, log
        self._folder, self._unclaimed = folder_of(store), files.unclaimed_folder()
        self._claiming = FileLock(self._folder / _CLAIMING, mode=0o600, thread_local=False)
        self._taking = asyncio.Lock()
        self._masker = cache(lambda *patterns: Masker([re.compile(p) for p in patterns]))
        self._is_closed = False
        self.waiting = 0
        """How many files were in the folder when it was last read, and are not stored yet."""

    async def take_in(self) -> None:
        """Store every call that is in the spool now.

        Raises:
            UnavailableError: The database can't be used. The calls stay in the spool.
            OSError: The spool can't be read or emptied.
        """
        async with self._taking:
            batches = await asyncio.to_thread(self._batches)
            self.waiting = sum(map(len, batches))
            for batch in batches:
                if self._is_closed:
                    return
                await self._take(await asyncio.to_thread(self._read, batch))
                self.waiting -= len(batch)

    async def close(self) -> None:
        """Finish the batch in hand, and leave the rest of the spool to others."""
        self._is_closed = True
        async with self._taking:
            self._claiming.release(force=True)

    async def _take(self, entries: dict[Path, Entry]) -> None:
        places: dict[bytes, Origin | None] = {}
        allowed = []
        for entry in entries.values():
            key = msgspec.json.encode(entry.origin)
            if key not in places:
                places[key] = await self._place(entry.origin)
            if origin := places[key]:
                allowed.append(replace(entry, origin=origin))
        try:
            if allowed:
                await self._store.live_chats.add_spooled(allowed)
        except UnavailableError:
            raise
        except Exception as error:
            # One call that the store refuses must not hold up the others.
            for file, entry in entries.items():
                if len(entries) > 1:
                    await self._take({file: entry})
                else:
                    await asyncio.to_thread(self._set_aside, file, error)
        else:
            await asyncio.to_thread(_delete, list(entries))

    def _batches(self) -> list[list[Path]]:
        """The waiting files, oldest first, in groups that each make one short commit."""
        self._claim()
        for folder in (self._folder, self._unclaimed):
            _delete_abandoned(folder)
        batches: list[list[Path]] = []
        size = 0
        for name in sorted(files.names_in(self._folder, files.WAITING)):
            size += files.size_of(name)
            if not batches or len(batches[-1]) == BATCH or size > _BATCH_BYTES:
                batches.append([])
                size = files.size_of(name)
            batches[-1].append(self._folder / name)
        return batches

    def _claim(self) -> None:
        """Move the unclaimed calls to this store's folder, unless another store is taking them.

        A store that has claimed calls holds a lock until it closes. Otherwise two servers with
        different stores would each get a part of one script's calls.
        """
        names = sorted(files.names_in(self._unclaimed, files.WAITING))
        if names and not self._claiming.is_locked:
            others = (f for f in files.folders(self._folder.parent) if f != self._folder)
            if any(_is_held(folder / _CLAIMING) for folder in others):
                return
            files.make_private_folder(self._folder)
            with suppress(Timeout):  # Another process holds it for this same store.
                self._claiming.acquire(blocking=False)
        for name in names:
            with suppress(FileNotFoundError):
                (self._unclaimed / name).replace(self._folder / name)

    def _read(self, batch: Sequence[Path]) -> dict[Path, Entry]:
        entries = {}
        for file in batch:
            try:
                entries[file] = self._masked(msgspec.json.decode(file.read_bytes(), type=Entry))
            except FileNotFoundError:
                pass  # Another process has stored it.
            except (ValueError, RecursionError, re.error, PermissionError) as error:
                self._set_aside(file, error)
        return entries

    def _masked(self, entry: Entry) -> Entry:
        """Apply any patterns of the call's own server that this store would not apply."""
        missing = [p for p in entry.origin.patterns if p not in self._store.redact_patterns]
        if not missing:
            return entry
        parts = ("conversation", "system", "history", "question", "reply")
        masked = self._masker(*missing).mask([getattr(entry, part) for part in parts])
        return replace(entry, **dict(zip(parts, masked, strict=True)))

    def _set_aside(self, file: Path, error: Exception) -> None:
        with suppress(FileNotFoundError):
            kept = file.replace(file.with_suffix(files.REFUSED))
            self._log.warning("The call in %s can't be stored (%s).", kept, type(error).__name__)


def _delete(paths: Sequence[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)


def _delete_abandoned(folder: Path) -> None:
    for name in files.names_in(folder, files.PARTIAL):
        with suppress(FileNotFoundError):
            if time.time() - (folder / name).stat().st_mtime > _ABANDONED:
                (folder / name).unlink()


def _is_held(lock_file: Path) -> bool:
    try:
        if lock_file.exists():
            with FileLock(lock_file, mode=0o600, blocking=False):
                pass
    except Timeout:
        return True
    return False
