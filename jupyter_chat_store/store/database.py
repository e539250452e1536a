"""Runs the store's work off the event loop: reads on a small pool, writes on one thread.

The writer commits together whatever queued up during its last commit, and answers only after the
commit is synced. Nothing is opened until it is needed, and after a failure the next call tries
again, so the store recovers by itself.
"""

import asyncio
import logging
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection, exc

from ..errors import UnavailableError
from . import migrate
from .sqlite import SQLite
from .transaction import Change, Rating, Scope, Transaction

T = TypeVar("T")

MAX_QUEUED_WRITES = 10_000
MAX_WRITES_PER_COMMIT = 256
# Calls that were waiting on a failed attempt to open share its error instead of each repeating it.
_REOPEN_PAUSE = 0.25


class _Write(NamedTuple):
    work: Callable[[Transaction], Any]
    future: Future[Any]


class Database:
    def __init__(
        self,
        url: str,
        scope: Scope,
        timeout: float,
        log: logging.Logger,
        on_commit: Callable[[list[Change | Rating]], None],
    ) -> None:
        self.writer_id = scope.writer
        self.write_error: UnavailableError | None = None
        """Why the last commit failed, if it did."""
        self._url, self._scope, self._timeout = url, scope, timeout
        self._log = log
        self._on_commit = on_commit
        self._backend: SQLite | None = None
        self._was_open = False
        self._opening = threading.Lock()
        self._open_failure: tuple[float, UnavailableError] | None = None
        self._logged: str | None = None
        self._queue: deque[_Write] = deque()
        # An earlier process may have died between a deletion and its scrub.
        self._needs_scrub = True
        self._readers = ThreadPoolExecutor(3, "chat-store-reader")
        self._writer = ThreadPoolExecutor(1, "chat-store-writer")

    async def read(self, work: Callable[[Transaction], T]) -> T:
        return await asyncio.wrap_future(self._readers.submit(self._read, work))

    async def write(self, work: Callable[[Transaction], T]) -> T:
        """If `work` raises, it changes nothing and its neighbours still commit."""
        if len(self._queue) >= MAX_QUEUED_WRITES:
            raise UnavailableError("Too many writes are waiting. Try again shortly.", "store_busy")
        future: Future[T] = Future()
        self._queue.append(_Write(work, future))
        self._writer.submit(self._commit_queued)
        return await asyncio.wrap_future(future)

    async def with_backend(self, work: Callable[[SQLite], T]) -> T:
        """For work on the files beside the database."""

        def run() -> T:
            with self._using() as backend:
                return work(backend)

        return await asyncio.wrap_future(self._readers.submit(run))

    async def scrub(self) -> None:
        """Remove the last traces of deleted text, if there may be any."""
        await asyncio.wrap_future(self._writer.submit(self._scrub))

    def close(self) -> None:
        """Finish the queued work and let go of the database. This blocks."""
        self._readers.shutdown()
        if self._backend:
            self._writer.submit(self._scrub)
        self._writer.shutdown()
        if self._backend:
            self._backend.disconnect()

    def _read(self, work: Callable[[Transaction], T]) -> T:
        with self._using() as backend, backend.reading() as connection:
            return work(Transaction(connection, self._scope))

    def _scrub(self) -> None:
        if self._needs_scrub:
            with self._using() as backend:
                self._needs_scrub = not backend.scrub()

    def _commit_queued(self) -> None:
        taken = [self._queue.popleft() for _ in range(min(len(self._queue), MAX_WRITES_PER_COMMIT))]
        writes = [write for write in taken if write.future.set_running_or_notify_cancel()]
        if not writes:
            return
        done: list[Transaction] = []
        try:
            with self._using() as backend, backend.writing() as connection:
                migrate.check_release(connection)
                answers = [self._attempt(connection, write.work, done) for write in writes]
        except Exception as error:
            if isinstance(error, UnavailableError):
                self.write_error = error
            for write in writes:
                write.future.set_exception(error)
            return
        self.write_error = self._logged = None
        self._needs_scrub |= any(tx.erased for tx in done)
        for write, answer in zip(writes, answers, strict=True):
            if isinstance(answer, Exception):
                write.future.set_exception(answer)
            else:
                write.future.set_result(answer)
        self._on_commit([change for tx in done for change in tx.changes])

    def _attempt(
        self, connection: Connection, work: Callable[[Transaction], Any], done: list[Transaction]
    ) -> Any:
        """The result of `work`, or the error that was its own fault."""
        tx = Transaction(connection, self._scope)
        connection.exec_driver_sql("SAVEPOINT work")
        try:
            answer = work(tx)
            done.append(tx)
        except Exception as error:
            if _outage_in(error):
                raise
            connection.exec_driver_sql("ROLLBACK TO SAVEPOINT work")
            answer = error
        connection.exec_driver_sql("RELEASE SAVEPOINT work")
        return answer

    @contextmanager
    def _using(self) -> Iterator[SQLite]:
        backend = self._backend
        if backend is None or backend.was_replaced():
            backend = self._open()
        try:
            with self._translating(backend):
                yield backend
        except UnavailableError:
            # A connection can outlive its fault: one opened on a read-only file stays read-only.
            backend.disconnect()
            raise

    def _open(self) -> SQLite:
        with self._opening:
            if self._backend:
                if not self._backend.was_replaced():
                    return self._backend
                self._backend.disconnect()
                self._backend = None
            if self._open_failure and time.monotonic() < self._open_failure[0]:
                raise self._open_failure[1].with_traceback(None)
            backend = None
            try:
                backend = SQLite(self._url, self._timeout)
                with self._translating(backend):
                    backend.prepare(may_create=not self._was_open)
                    migrate.upgrade(backend)
            except Exception as error:
                if backend:
                    backend.disconnect()
                if not isinstance(error, UnavailableError):
                    error = UnavailableError(f"The database could not be opened: {error}")
                self._open_failure = (time.monotonic() + _REOPEN_PAUSE, error)
                self._log_once(error)
                raise error from None
            self._backend, self._was_open = backend, True
            return backend

    @contextmanager
    def _translating(self, backend: SQLite) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = _outage_in(error)
            if cause is None:
                raise
            outage = UnavailableError(f"The database at {backend.path} is unavailable: {cause}.")
            self._log_once(outage)
            raise outage from None

    def _log_once(self, error: UnavailableError) -> None:
        if str(error) != self._logged:
            self._logged = str(error)
            self._log.warning("%s", error)


def _outage_in(error: BaseException) -> BaseException | None:
    """The cause, if `error` is the database's or the disk's fault rather than the caller's."""
    if isinstance(error, exc.DBAPIError) and error.orig:
        error = error.orig
    damaged = type(error) is sqlite3.DatabaseError
    return error if damaged or isinstance(error, sqlite3.OperationalError | OSError) else None
