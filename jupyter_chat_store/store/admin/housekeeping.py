"""The store's background chores, which begin at its first use and repeat every few seconds.

One *pass* does each chore once: it interrupts abandoned streams, deletes expired conversations,
clears deleted text and attachments out of the files, indexes messages for search, and sums the
ledger's hours. Each chore is a series of small commits, so that other writes get in between.
"""

import asyncio
import contextvars
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial

from ...errors import UnavailableError
from ..attachments.blob_keeper import BlobKeeper
from ..conversations import abandoned_streams
from ..conversations.abandoned_streams import Writers
from ..conversations.retention import Retention
from ..engine import erasures
from ..engine.connector import OpenDatabase
from ..engine.database import Database
from ..engine.schema import owners
from ..engine.sql_runner import insert_into, mine
from ..engine.transaction import Transaction
from ..usage import hourly_sums
from . import full_disk, indexer

INTERVAL = 15.0
STRAY_INTERVAL = 6 * 3600.0
# A rebuild holds up writes, so the next waits this many times as long as it took, up to a limit.
_REBUILD_PAUSE_FACTOR = 10
_LONGEST_REBUILD_PAUSE = 25.0
_PROBE_WAIT = 0.5
_BRIEF_REINDEX = 0.25
# Calls wait this long at most for the first pass, which may need to write. So reads don't have to
# wait for a locked database.
_FIRST_PASS_WAIT = 2.0


class Housekeeper:
    def __init__(
        self,
        database: Database,
        blob_keeper: BlobKeeper,
        retention: Retention | None,
        log: logging.Logger,
        *,
        in_background: bool,
    ) -> None:
        """Set up the chores. Without a `retention`, no conversation is expired.

        If `in_background` is false there are no passes. Then `stop` only interrupts this store's
        own streams, and clears out what this store deleted.
        """
        self._database = database
        self._blob_keeper = blob_keeper
        self._indexer = indexer.Indexer(database)
        self._retention = retention
        self._log = log
        self._in_background = in_background
        self._writers: Writers | None = None
        self._task: asyncio.Task[None] | None = None
        self._task_lock = threading.Lock()
        self._is_stopped = False
        # Not an asyncio.Event, which only one event loop can wait for.
        self._first_pass: Future[None] = Future()
        self._next_stray_hunt = 0.0
        self._next_rebuild = 0.0
        self._lacks_room = False
        self._is_behind = False
        self._is_reindexing = False
        # An earlier process may have died between a deletion and its scrub.
        database.needs_scrub = in_background

    async def start(self) -> None:
        """Start the passes on this event loop, unless they are running on another loop."""
        if not self._in_background:
            return
        if not self._is_running():
            with self._task_lock:
                if not (self._is_running() or self._is_stopped):
                    self._cancel_task()
                    self._task = asyncio.create_task(self._run(), context=contextvars.Context())
                    loop = self._database.main_loop = self._task.get_loop()
                    loop.call_later(_FIRST_PASS_WAIT, self._end_first_pass)
        if not self._first_pass.done():
            await asyncio.wait([asyncio.wrap_future(self._first_pass)], timeout=_FIRST_PASS_WAIT)

    async def stop(self) -> None:
        """End the passes, interrupt this store's streams, and clear out deleted text."""
        with self._task_lock:
            self._is_stopped = True
            self._cancel_task()
        self._end_first_pass()
        if self._database.connector.backend:
            await self._do(partial(self._interrupt, [self._database.connector.writer_id]))
        if self._writers or self._database.has_erased:
            self._next_rebuild = 0.0
            await self._do(*self._erasing)
        if self._writers:
            self._writers.leave()

    def _is_running(self) -> bool:
        task = self._task
        return task is not None and not task.done() and task.get_loop().is_running()

    def _cancel_task(self) -> None:
        if self._task:
            with suppress(RuntimeError):  # Its loop has closed.
                self._task.get_loop().call_soon_threadsafe(self._task.cancel)

    def _end_first_pass(self) -> None:
        with suppress(InvalidStateError):
            self._first_pass.set_result(None)

    async def check(self) -> None:
        """Raise `UnavailableError` if the database can't be read, or still can't be written."""
        await self._database.check_release()
        if error := self._database.write_error:
            try:
                await asyncio.wait_for(self._database.write(_probe), _PROBE_WAIT)
            except TimeoutError:
                raise error from None

    async def index(self, with_stems: bool = True) -> None:
        """Index all that was written before this call, apart from an upgrade's backlog."""
        await self._indexer.catch_up(with_stems)

    async def catalogue_replies(self) -> None:
        """Bring the table of replies up to date with all that was written before this call."""
        await self._indexer.catalogue_replies()

    async def reindex_briefly(self) -> None:
        """Work for a moment on any backlog, which is enough to finish that of a small store."""
        with suppress(UnavailableError):
            await self._indexer.work_on_backlog(_BRIEF_REINDEX)

    async def collect(self, also: Sequence[str] = ()) -> None:
        """Remove the bytes of deleted attachments, and any of `also` that have no record.

        What can't be done now is done later.
        """
        await self._do(self._blob_keeper.remove_deleted, partial(self._blob_keeper.remove, also))

    @property
    def _erasing(self) -> Sequence[Callable[[], Awaitable[None]]]:
        """The chores that remove deleted text and bytes from the files."""
        return self._blob_keeper.remove_deleted, self._erase_words, self._database.scrub

    async def _run(self) -> None:
        while True:
            self._is_behind = self._is_reindexing = False
            await self._do(self._interrupt_dead)
            self._end_first_pass()
            await self._do(
                self._expire, *self._erasing, self._index_if_behind, self._collect_strays
            )
            await self._do(self._reindex, self._sum_usage)
            if not self._is_reindexing:
                await self._rest()

    async def _rest(self) -> None:
        """Sleep until the next pass.

        If the backend has an `idle_interval`, an unused store sleeps that long and closes its
        connections, because thousands of idle servers must not burden a shared database.
        """
        database, began = self._database, time.monotonic()
        uses, backend = database.uses, database.connector.backend
        longest = (backend and not self._is_behind and backend.idle_interval) or 0
        await asyncio.sleep(INTERVAL)
        while database.uses == uses and time.monotonic() - began < longest:
            database.connector.close()
            await asyncio.sleep(INTERVAL)

    async def _do(self, *chores: Callable[[], Awaitable[None]]) -> None:
        """Do chores in order, and raise nothing. An outage of the database skips the rest."""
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

    def _tidy(self, opened: OpenDatabase) -> list[str]:
        """Tidy the files beside the database, and return the ids of the writers that have died."""
        backend, context = opened
        backend.tidy()
        if self._writers is None:
            self._writers = Writers(backend.writers_folder(context.store_id), context.writer)
        # If the lock files can't be used, a dead writer's streams are still interrupted once they
        # have been silent for long enough.
        with suppress(OSError):
            self._writers.join()
            return self._writers.dead()
        return []

    async def _interrupt(self, dead: list[str]) -> None:
        database, writers, or_silent = self._database, self._writers, self._in_background
        if await database.read(lambda tx: abandoned_streams.abandoned(tx, dead, or_silent)):
            await database.write(
                lambda tx: abandoned_streams.interrupt_abandoned(tx, dead, or_silent)
            )
        if writers and dead:
            await asyncio.to_thread(writers.forget, dead)

    async def _expire(self) -> None:
        if self._retention is None:
            return
        # Stop after a while. Otherwise a long backlog of expired conversations would keep the other
        # chores from clearing deleted text out of the files.
        deadline = time.monotonic() + max(INTERVAL, 1)
        while expired := await self._database.read(self._retention.next_expired):
            deletion = partial(self._retention.delete, conversation_id=expired)
            is_expired = partial(self._retention.is_expired, conversation_id=expired)
            await full_disk.delete_conversation(self._database, expired, deletion, is_expired)
            if time.monotonic() > deadline:
                self._is_behind = True
                break

    async def _index_if_behind(self) -> None:
        if await self._database.read(indexer.is_behind):
            await self.index()

    async def _reindex(self) -> None:
        # Stop after a while, so that the other chores keep their pace.
        seconds = max(INTERVAL, 1)
        has_backlog = await self._indexer.work_on_backlog(seconds)
        is_catalogued = await self._indexer.catalogue_replies(seconds)
        self._is_reindexing = has_backlog or not is_catalogued

    async def _sum_usage(self) -> None:
        if not await hourly_sums.catch_up(self._database, max(INTERVAL, 1)):
            self._is_reindexing = True

    async def _erase_words(self) -> None:
        """Clear deleted words out of SQLite's word index, and then out of its pages' free space."""
        database = self._database
        if time.monotonic() < self._next_rebuild:
            return
        if not (pending := await database.read(erasures.pending)):
            return
        is_first = True
        while not await database.write(partial(erasures.purge_step, is_first=is_first)):
            is_first = False
        began = time.monotonic()
        is_rebuilt = await database.use(lambda opened: opened.backend.rebuild(), on_writer=True)
        pause = min((time.monotonic() - began) * _REBUILD_PAUSE_FACTOR, _LONGEST_REBUILD_PAUSE)
        self._next_rebuild = time.monotonic() + pause
        if is_rebuilt:
            await database.write(partial(erasures.mark_done, count=pending))
        elif not self._lacks_room:
            self._log.warning(
                "Traces of deleted text may stay in the chat database until its disk has free "
                "space of twice the size of its contents."
            )
        self._lacks_room = not is_rebuilt

    async def _collect_strays(self) -> None:
        if time.monotonic() >= self._next_stray_hunt:
            self._next_stray_hunt = time.monotonic() + STRAY_INTERVAL
            await self._blob_keeper.remove_strays()


def _probe(tx: Transaction) -> None:
    """Test that writing works. It must change a row, or it would succeed even on a full disk."""
    count = owners.update().where(mine(owners)).values(probes=owners.c.probes + 1)
    if not tx.execute(count).rowcount:
        tx.execute_prepared(insert_into(owners), probes=1)
