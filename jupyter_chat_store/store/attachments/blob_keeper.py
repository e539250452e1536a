"""Adds attachments' bytes to their folder or bucket, and removes them if this database owns it."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from ...errors import UnavailableError
from ..blobs import Blobs, Upload
from ..engine.database import Database
from ..engine.sql_runner import SqlRunner
from . import attachments, claims
from .ownership import REMEDY, Ownership

T = TypeVar("T")

_STORAGE_WAIT = 5.0
_FILES_PER_COMMIT = 20
_CLAIM_POLL = 0.05


class BlobKeeper:
    """Adds and removes attachments' bytes without blocking the event loop."""

    def __init__(self, database: Database, log: logging.Logger) -> None:
        self._database = database
        self._log = log
        self._marked: Blobs | None = None
        self._logged: str | None = None
        self._storage_thread = ThreadPoolExecutor(1, "chat-store-storage")
        self._check: Future[bool] | None = None

    async def stage(self, upload: Upload) -> None:
        """Do the slow part of storing an upload's bytes, before the write that adds its record."""
        blobs = await self._database.blobs()
        if blobs is not self._marked:
            await asyncio.to_thread(lambda: self._ownership().before_upload())
            self._marked = blobs
        if blobs.is_remote:
            await self._wait_for_removal(upload.sha256)
        await asyncio.to_thread(blobs.stage, upload)

    async def remove_deleted(self) -> None:
        """Remove the bytes of deleted attachments."""
        await self.remove(await self._database.read(attachments.garbage_hashes))

    async def remove_strays(self) -> None:
        """Remove old files that no record refers to.

        A crash between storing an upload's bytes and committing its record leaves such a file.
        """
        blobs = await self._database.blobs()

        def find() -> list[str]:
            blobs.drop_old_uploads()
            ownership = self._ownership()
            ownership.take_if_free()
            unknown = ownership.unknown_files() if ownership.may_sweep() else ()
            return list(filter(blobs.is_old, unknown))

        await self.remove(await asyncio.to_thread(find))

    async def remove(self, hashes: Sequence[str]) -> None:
        """Remove the bytes with these hashes that no record refers to, if that is possible now."""
        if not (hashes and await self._may_remove()):
            return
        blobs = await self._database.blobs()
        for start in range(0, len(hashes), _FILES_PER_COMMIT):
            some = hashes[start : start + _FILES_PER_COMMIT]
            if blobs.is_remote:
                is_working = await self._remove_remote(blobs, some)
            else:
                is_working = await self._database.write(partial(attachments.collect, hashes=some))
            if not is_working:
                break

    def close(self) -> None:
        self._storage_thread.shutdown(wait=False)

    async def _remove_remote(self, blobs: Blobs, hashes: Sequence[str]) -> bool:
        """Remove bytes between two commits. Returns False if the storage fails or is silent."""
        # By the wall clock, as claims are: the machine may be suspended in between.
        last_start = time.time() + claims.LIFETIME.total_seconds() / 2
        left = await self._database.write(partial(claims.take, hashes=hashes))
        removed: list[str] = []
        try:
            while left and time.time() < last_start:
                removal = self._storage_thread.submit(blobs.remove, left[-1])
                try:
                    await asyncio.wait_for(asyncio.wrap_future(removal), _STORAGE_WAIT)
                except (TimeoutError, asyncio.CancelledError):
                    if not removal.cancel():
                        left.pop()  # The request may still take effect, so its claim must stay.
                    raise
                removed.append(left.pop())
        except (TimeoutError, UnavailableError):
            return False
        finally:
            # Also if this is cancelled, as at a shutdown, which then removes what is left.
            await self._database.write(partial(claims.end, removed=removed, left=left))
        return True

    async def _wait_for_removal(self, sha256: str) -> None:
        """If these bytes are being removed, give that a moment to end."""
        for _ in range(round(_STORAGE_WAIT / _CLAIM_POLL)):
            if not await self._database.read(partial(claims.is_claimed, sha256=sha256)):
                return
            await asyncio.sleep(_CLAIM_POLL)

    async def _may_remove(self) -> bool:
        """Whether the storage answers in time, and belongs to this database."""
        blobs = await self._database.blobs()
        if self._check is None or self._check.done():
            self._check = self._storage_thread.submit(self._answers_and_is_ours, blobs)
        answer = asyncio.wrap_future(self._check)
        await asyncio.wait([answer], timeout=_STORAGE_WAIT)
        return answer.done() and answer.result()

    def _answers_and_is_ours(self, blobs: Blobs) -> bool:
        with suppress(UnavailableError):
            blobs.check()
            objection = self._ownership().objection()
            if objection and objection != self._logged:
                self._log.warning("Deleted attachments are not erased. %s %s", objection, REMEDY)
            self._logged = objection
            return objection is None
        return False

    def _ownership(self) -> Ownership:
        """This database's `Ownership` of the storage.

        This blocks, and so do the result's methods.
        """
        backend, context = self._database.use_blocking(lambda opened: opened)
        return Ownership(backend, self._read, context.store_id, context.owner, context.blobs)

    def _read(self, work: Callable[[SqlRunner], T]) -> T:
        return self._database.use_blocking(lambda opened: opened.backend.read(work))
