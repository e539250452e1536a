"""The store's chores: begun before its first use, and then done every few seconds.

Each is a series of small commits, so that other writes get in between.
"""

import asyncio
import contextvars
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from ..errors import UnavailableError
from . import attachments, migrate, streams
from .database import Database
from .link import Opened
from .retention import Retention
from .schema import owners
from .search import fts5, indexing
from .streams import Writers
from .transaction import Transaction, mine

INTERVAL = 15.0
STRAY_INTERVAL = 6 * 3600.0
_PROBE_WAIT = 0.5
# The first pass may need to write. If the database is locked, reads needn't wait that out.
_FIRST_PASS_WAIT = 2.0
_STORAGE_WAIT = 5.0
_FILES_PER_COMMIT = 20


class Housekeeper:
    def __init__(
        self, database: Database, retention: Retention | None, log: logging.Logger
    ) -> None:
        self._database = database
        self._retention = retention
        self._log = log
        self._writers: Writers | None = None
        self._task: asyncio.Task[None] | None = None
        self._started = asyncio.Event()
        self._next_stray_hunt = 0.0
        self._is_behind = False
        self._storage_check: asyncio.Future[bool] | None = None

    async def start(self) -> None:
        if self._task is None:
            self._task = asyncio.create_task(self._run(), context=contextvars.Context())
            asyncio.get_running_loop().call_later(_FIRST_PASS_WAIT, self._started.set)
        await self._started.wait()

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            self._started.set()
        if self._writers:
            own = [self._database.link.writer_id]
            await self._do(partial(self._interrupt, own), *self._erasing)
            self._writers.leave()

    async def check(self) -> None:
        await self._database.read(lambda tx: migrate.check_release(tx.connection))
        if error := self._database.write_error:
            try:
                await asyncio.wait_for(self._database.write(_probe), _PROBE_WAIT)
            except TimeoutError:
                raise error from None

    async def index(self) -> None:
        """Index all that was written before this call."""
        while not await self._database.write(indexing.catch_up):
            pass

    async def collect(self, also: Sequence[str] = ()) -> None:
        """Remove the bytes of deleted attachments, and any of `also` that have no record.

        What can't be done now is done later.
        """
        await self._do(self._collect_noted, partial(self._collect, also))

    @property
    def _erasing(self) -> Sequence[Callable[[], Awaitable[None]]]:
        return self._collect_noted, self._merge_index, self._database.scrub

    async def _run(self) -> None:
        while True:
            self._is_behind = False
            await self._do(self._interrupt_dead)
            self._started.set()
            await self._do(
                self._expire, *self._erasing, self._index_if_behind, self._collect_strays
            )
            await self._rest()

    async def _rest(self) -> None:
        """Until the next pass. Thousands of idle servers must not weigh on a shared database."""
        database, began = self._database, time.monotonic()
        uses, backend = database.uses, database.link.backend
        longest = (backend and not self._is_behind and backend.idle_interval) or 0
        await asyncio.sleep(INTERVAL)
        while database.uses == uses and time.monotonic() - began < longest:
            database.link.close()
            await asyncio.sleep(INTERVAL)

    async def _do(self, *chores: Callable[[], Awaitable[None]]) -> None:
        for chore in chores:
            try:
                await chore()
            except UnavailableError as error:
                # It has been logged, and callers are told. The next pass tries again.
                if error.reason != "attachments_unavailable":
                    return
            except Exception:
                self._log.exception("One of the chat store's chores failed.")

    async def _interrupt_dead(self) -> None:
        await self._interrupt(await self._database.use(self._tidy))

    def _tidy(self, opened: Opened) -> list[str]:
        """Look after the files beside the database, and give the writers that have died."""
        backend, scope = opened
        backend.tidy()
        if self._writers is None:
            self._writers = Writers(backend.writers_folder(scope.store_id), scope.writer)
        # Without these files, a dead writer's streams only wait until they are silent.
        with suppress(OSError):
            self._writers.join()
            return self._writers.dead()
        return []

    async def _interrupt(self, dead: list[str]) -> None:
        database, writers = self._database, self._writers
        if await database.read(lambda tx: streams.abandoned(tx, dead)):
            await database.write(lambda tx: streams.interrupt_abandoned(tx, dead))
        if writers and dead:
            await asyncio.to_thread(writers.forget, dead)

    async def _expire(self) -> None:
        if self._retention is None:
            return
        # A long backlog of these must not keep what is deleted meanwhile in the files.
        deadline = time.monotonic() + max(INTERVAL, 1)
        while await self._database.read(self._retention.next_expired):
            await self._database.write(self._retention.delete_next)
            if time.monotonic() > deadline:
                self._is_behind = True
                break

    async def _index_if_behind(self) -> None:
        if await self._database.read(indexing.is_behind):
            await self.index()

    async def _merge_index(self) -> None:
        if erased := await self._database.read(fts5.erasures):
            is_first = True
            while not await self._database.write(
                partial(fts5.merge_step, is_first=is_first, erased=erased)
            ):
                is_first = False

    async def _collect_noted(self) -> None:
        await self._collect(await self._database.read(attachments.noted))

    async def _collect_strays(self) -> None:
        """A crash between keeping an upload's bytes and committing its record leaves these."""
        if time.monotonic() >= self._next_stray_hunt:
            self._next_stray_hunt = time.monotonic() + STRAY_INTERVAL
            blobs = await self._database.blobs()
            await asyncio.to_thread(blobs.drop_old_uploads)
            held = await asyncio.to_thread(blobs.sizes)
            strays = held.keys() - await self._database.read(attachments.hashes)
            await self._collect(await asyncio.to_thread(list, filter(blobs.is_old, strays)))

    async def _collect(self, hashes: Sequence[str]) -> None:
        if not (hashes and await self._storage_answers()):
            return
        for start in range(0, len(hashes), _FILES_PER_COMMIT):
            some = hashes[start : start + _FILES_PER_COMMIT]
            if not await self._database.write(partial(attachments.collect, hashes=some)):
                break

    async def _storage_answers(self) -> bool:
        """Bytes are removed under the write lock, so a silent bucket would hold up every write."""
        blobs = await self._database.blobs()

        def check() -> bool:
            with suppress(UnavailableError):
                blobs.check()
                return True
            return False

        if self._storage_check is None or self._storage_check.done():
            self._storage_check = asyncio.get_running_loop().run_in_executor(None, check)
        answer = self._storage_check
        await asyncio.wait([answer], timeout=_STORAGE_WAIT)
        return answer.done() and answer.result()


def _probe(tx: Transaction) -> None:
    """A real write: one that changed nothing would succeed on a full disk."""
    count = owners.update().where(mine(owners)).values(probes=owners.c.probes + 1)
    if not tx.run(count).rowcount:
        tx.insert(owners, probes=1)
