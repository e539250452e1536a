"""The store's chores: done once before its first use, and then every few seconds."""

import asyncio
import contextvars
import logging
from contextlib import suppress

from ..errors import UnavailableError
from . import migrate, streams
from .database import Database
from .schema import store_info
from .sqlite import SQLite
from .streams import Writers
from .transaction import Transaction

INTERVAL = 15.0
_PROBE_WAIT = 0.5
# The first pass may need to write. If the database is locked, reads needn't wait that out.
_FIRST_PASS_WAIT = 2.0


class Housekeeper:
    def __init__(self, database: Database, log: logging.Logger) -> None:
        self._database = database
        self._log = log
        self._writers: Writers | None = None
        self._task: asyncio.Task[None] | None = None
        self._started = asyncio.Event()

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
            with suppress(UnavailableError):
                await self._interrupt([self._database.writer_id])
            self._writers.leave()

    async def check(self) -> None:
        await self._database.read(lambda tx: migrate.check_release(tx.connection))
        if error := self._database.write_error:
            try:
                await asyncio.wait_for(self._database.write(_probe), _PROBE_WAIT)
            except TimeoutError:
                raise error from None

    async def _run(self) -> None:
        while True:
            try:
                await self._interrupt(await self._database.with_backend(self._tidy))
                self._started.set()
                await self._database.scrub()
            except UnavailableError:
                pass  # It has been logged, and callers are told.
            except Exception:
                self._log.exception("The chat store's housekeeping failed.")
            self._started.set()
            await asyncio.sleep(INTERVAL)

    def _tidy(self, backend: SQLite) -> list[str]:
        """Look after the files beside the database, and give the writers that have died."""
        backend.drop_old_backups()
        self._writers = self._writers or Writers(
            backend.sibling("writers"), self._database.writer_id
        )
        self._writers.join()
        return self._writers.dead()

    async def _interrupt(self, dead: list[str]) -> None:
        database, writers = self._database, self._writers
        if await database.read(lambda tx: streams.abandoned(tx, dead)):
            await database.write(lambda tx: streams.interrupt_abandoned(tx, dead))
        if writers and dead:
            await asyncio.to_thread(writers.forget, dead)


def _probe(tx: Transaction) -> None:
    """A real write: one that changed nothing would succeed on a full disk."""
    tx.connection.execute(store_info.update().values(probes=store_info.c.probes + 1))
