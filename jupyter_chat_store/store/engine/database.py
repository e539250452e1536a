"""Runs the store's work off the event loop: reads on a small pool, writes on one thread.

The writer thread commits together whatever queued up during its last commit, and answers only after
the commit is synced to disk. Callers may be on any event loop, and each is answered on the loop
that it called from.

Long reads take turns, so that they never have more than one of the pool's threads and connections.
"""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from ...errors import UnavailableError
from ..blobs import Blobs
from . import migrate
from .activity import Commit
from .commits import commit
from .connector import Connector, OpenDatabase
from .transaction import Change, Rating, Transaction

T = TypeVar("T")

MAX_QUEUED_WRITES = 10_000
MAX_WRITES_PER_COMMIT = 256

_Answer = tuple[asyncio.Future[Any], Any]


class _Write(NamedTuple):
    work: Callable[[Transaction], Any]
    future: asyncio.Future[Any]


class CommitWatch:
    """`ChatStore.commits`: the part of the store that telemetry uses. It is not public."""

    def __init__(self, queue: Sized) -> None:
        self.observers: list[Callable[[Commit], None]] = []
        """Called after each commit, on the same event loop as the `on_change` callbacks."""
        self._queue = queue

    @property
    def queued_writes(self) -> int:
        """How many writes are waiting for the commit in progress to end."""
        return len(self._queue)


class Database:
    """The async way to the database. Its methods return futures of the caller's event loop."""

    def __init__(
        self, connector: Connector, on_commit: Callable[[list[Change | Rating]], None]
    ) -> None:
        """Call `on_commit` with the changes of each commit.

        It is called on `main_loop` while that loop runs, and otherwise on the loop of one of the
        callers whose writes were committed.
        """
        self.connector = connector
        self.main_loop: asyncio.AbstractEventLoop | None = None
        self.has_erased = False
        """Whether any write has deleted text."""
        self.needs_scrub = False
        """Whether the database's log may hold deleted text."""
        self.write_error: UnavailableError | None = None
        """Why the last commit failed, if it did."""
        self.uses = 0
        """Rises with each read and write, to tell whether the store is idle."""
        self._on_commit = on_commit
        self._queue: deque[_Write] = deque()
        self.commits = CommitWatch(self._queue)
        self._loop_about_to_wake_writer: asyncio.AbstractEventLoop | None = None
        self._is_closed = False
        self._readers = ThreadPoolExecutor(3, "chat-store-reader")
        self._long_read_queue = ThreadPoolExecutor(1, "chat-store-long-reads")
        self._writer = ThreadPoolExecutor(1, "chat-store-writer")

    def read(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        """Run `work` in a read transaction, which sees one state of the database throughout."""
        self.uses += 1
        return self.use(lambda opened: opened.read(work))

    def read_long(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        """Like `read`, for work that may take seconds. It first waits for earlier long reads."""
        self.uses += 1
        # The queue's one thread only waits for a reader, so it needs no connection of its own.
        return self._run_on(
            self._long_read_queue, lambda: self.use_blocking(lambda opened: opened.read(work))
        )

    def write(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        """Run `work` in a write transaction, and answer once that is committed.

        If `work` raises, it changes nothing, and the writes that share its commit still take
        effect.
        """
        if len(self._queue) >= MAX_QUEUED_WRITES:
            raise UnavailableError("Too many writes are waiting. Try again shortly.", "store_busy")
        loop = asyncio.get_running_loop()
        future: asyncio.Future[T] = loop.create_future()
        self._queue.append(_Write(work, future))
        self.uses += 1
        # Check this after queueing, or a `close` on another thread could miss this write.
        if self._is_closed:
            future.cancel()
            raise closed()
        if self._loop_about_to_wake_writer is not loop:
            # Wake the writer a little later, so that other tasks in this iteration of the event
            # loop can add their writes to the same commit.
            self._loop_about_to_wake_writer = loop
            loop.call_soon(self._wake_writer)
        return future

    def check_release(self) -> asyncio.Future[None]:
        """Read the database, and fail if it has since been upgraded beyond this release."""
        return self.read(lambda tx: migrate.check_release(tx.connection))

    def use(
        self, work: Callable[[OpenDatabase], T], *, on_writer: bool = False
    ) -> asyncio.Future[T]:
        """Call `work` with the open database, outside any transaction.

        With `on_writer` it runs on the writer thread, and so between this store's commits.
        """
        threads = self._writer if on_writer else self._readers
        return self._run_on(threads, lambda: self.connector.use(work))

    def use_blocking(self, work: Callable[[OpenDatabase], T]) -> T:
        """Like `use`, for a thread that has no event loop."""
        return _submit(self._readers, lambda: self.connector.use(work)).result()

    def blobs(self) -> asyncio.Future[Blobs]:
        """The storage for attachments' bytes.

        Its path depends on the store's id and the owner, so this opens the database.
        """
        return self.use(lambda opened: opened.context.blobs)

    async def scrub(self) -> None:
        """Remove deleted text from the database's log, if there may be any."""
        if self.needs_scrub:
            await self.use(self._scrub, on_writer=True)

    def close(self) -> None:
        """Finish the queued work and close the connections. This blocks."""
        self._is_closed = True
        self._long_read_queue.shutdown()
        self._readers.shutdown()
        self._writer.shutdown()
        self._commit_queued()
        if self.needs_scrub and self.connector.backend:
            with suppress(UnavailableError):
                self.connector.use(self._scrub)
        self.connector.close()

    def _run_on(self, threads: ThreadPoolExecutor, work: Callable[[], T]) -> asyncio.Future[T]:
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        def run() -> None:
            if not future.cancelled():
                try:
                    answer: Any = work()
                except Exception as error:
                    answer = error
                self._answer([future], [answer], [])

        _submit(threads, run)
        return future

    def _scrub(self, opened: OpenDatabase) -> None:
        self.needs_scrub = not opened.backend.scrub()

    def _wake_writer(self) -> None:
        self._loop_about_to_wake_writer = None
        with suppress(RuntimeError):  # `close` has begun, and commits what is left.
            self._writer.submit(self._commit_queued)

    def _commit_queued(self) -> None:
        queue = self._queue
        while taken := [queue.popleft() for _ in range(min(len(queue), MAX_WRITES_PER_COMMIT))]:
            if writes := [write for write in taken if not write.future.cancelled()]:
                self._commit(writes)

    def _commit(self, writes: list[_Write]) -> None:
        done: list[Transaction] = []
        started = time.perf_counter()
        try:
            answers, done = self.connector.use(
                lambda opened: commit(opened, [w.work for w in writes])
            )
        except Exception as error:
            if isinstance(error, UnavailableError) and error.reason != "attachments_unavailable":
                self.write_error = error
            answers = [error] * len(writes)
        else:
            self.write_error = self.connector.logged = None
            if any(tx.erased for tx in done):
                self.needs_scrub = self.has_erased = True
        changes = [change for tx in done for change in tx.changes]
        report = None
        if done and self.commits.observers:
            report = Commit(
                time.perf_counter() - started,
                f"{done[0].context.store_id} {done[0].context.owner}",
                [stored for tx in done for stored in tx.activity],
            )
        self._answer([write.future for write in writes], answers, changes, report)

    def _answer(
        self,
        futures: Sequence[asyncio.Future[Any]],
        answers: Sequence[Any],
        changes: list[Change | Rating],
        report: Commit | None = None,
    ) -> None:
        """Hand the answers to their futures, and the changes and the report to their observers.

        Each event loop is woken once for all its futures, which is what makes many writers cheap.
        """
        by_loop: defaultdict[asyncio.AbstractEventLoop, list[_Answer]] = defaultdict(list)
        for future, answer in zip(futures, answers, strict=True):
            by_loop[future.get_loop()].append((future, answer))
        main = self.main_loop
        observing = main if main and main.is_running() else futures[0].get_loop()
        if changes or report:
            by_loop.setdefault(observing, [])
        for loop, its_answers in by_loop.items():
            news = (changes, report) if loop is observing else ([], None)
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._settle, its_answers, *news)

    def _settle(
        self, answers: list[_Answer], changes: list[Change | Rating], report: Commit | None
    ) -> None:
        for future, answer in answers:
            if future.cancelled():
                continue
            if isinstance(answer, Exception):
                future.set_exception(answer)
            else:
                future.set_result(answer)
        self._on_commit(changes)
        if report:
            for observer in self.commits.observers:
                observer(report)


def closed() -> UnavailableError:
    """The error for a call on a store that has been closed."""
    return UnavailableError("The store has been closed.")


def _submit(threads: ThreadPoolExecutor, work: Callable[[], T]) -> Future[T]:
    try:
        return threads.submit(work)
    except RuntimeError:
        raise closed() from None
