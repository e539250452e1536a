"""Runs the store's work off the event loop: reads on a small pool, writes on one thread.

The writer commits together whatever queued up during its last commit, and answers only after the
commit is synced. Callers may be on any event loop, and each is answered on its own.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from ...errors import UnavailableError
from ..blobs import Blobs
from . import migrate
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


class Database:
    def __init__(
        self, connector: Connector, on_commit: Callable[[list[Change | Rating]], None]
    ) -> None:
        """`on_commit` is called on `main_loop` while that runs, and else on a writer's loop."""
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
        self._loop_about_to_wake_writer: asyncio.AbstractEventLoop | None = None
        self._is_closed = False
        self._readers = ThreadPoolExecutor(3, "chat-store-reader")
        self._writer = ThreadPoolExecutor(1, "chat-store-writer")

    def read(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        self.uses += 1
        return self.use(lambda opened: opened.read(work))

    def write(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        """If `work` raises, it changes nothing and its neighbours still commit."""
        if len(self._queue) >= MAX_QUEUED_WRITES:
            raise UnavailableError("Too many writes are waiting. Try again shortly.", "store_busy")
        loop = asyncio.get_running_loop()
        future: asyncio.Future[T] = loop.create_future()
        self._queue.append(_Write(work, future))
        self.uses += 1
        if self._is_closed:  # Asked last, or `close` on another thread could miss this write.
            future.cancel()
            raise closed()
        if self._loop_about_to_wake_writer is not loop:
            # Not at once: the other tasks that this turn of the loop runs may write too.
            self._loop_about_to_wake_writer = loop
            loop.call_soon(self._wake_writer)
        return future

    def check_release(self) -> asyncio.Future[None]:
        """Read the database, and fail if it has since been upgraded beyond this release."""
        return self.read(lambda tx: migrate.check_release(tx.connection))

    def use(
        self, work: Callable[[OpenDatabase], T], *, on_writer: bool = False
    ) -> asyncio.Future[T]:
        """Do `work` with the open database, outside any transaction."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        def run() -> None:
            if not future.cancelled():
                try:
                    answer: Any = self.connector.use(work)
                except Exception as error:
                    answer = error
                self._answer([future], [answer], [])

        _submit(self._writer if on_writer else self._readers, run)
        return future

    def use_blocking(self, work: Callable[[OpenDatabase], T]) -> T:
        """Like `use`, for a thread that has no event loop."""
        return _submit(self._readers, lambda: self.connector.use(work)).result()

    def blobs(self) -> asyncio.Future[Blobs]:
        """Their place depends on the store's id and the owner, so the database must be open."""
        return self.use(lambda opened: opened.context.blobs)

    async def scrub(self) -> None:
        """Remove deleted text from the database's log, if there may be any."""
        if self.needs_scrub:
            await self.use(self._scrub, on_writer=True)

    def close(self) -> None:
        """Finish the queued work and let go of the database. This blocks."""
        self._is_closed = True
        self._readers.shutdown()
        self._writer.shutdown()
        self._commit_queued()
        if self.needs_scrub and self.connector.backend:
            with suppress(UnavailableError):
                self.connector.use(self._scrub)
        self.connector.close()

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
        self._answer([write.future for write in writes], answers, changes)

    def _answer(
        self,
        futures: Sequence[asyncio.Future[Any]],
        answers: Sequence[Any],
        changes: list[Change | Rating],
    ) -> None:
        """Wakes each loop once for all its futures, which is what makes many writers cheap."""
        by_loop: defaultdict[asyncio.AbstractEventLoop, list[_Answer]] = defaultdict(list)
        for future, answer in zip(futures, answers, strict=True):
            by_loop[future.get_loop()].append((future, answer))
        main = self.main_loop
        observing = main if main and main.is_running() else futures[0].get_loop()
        if changes:
            by_loop.setdefault(observing, [])
        for loop, its_answers in by_loop.items():
            its_changes = changes if loop is observing else []
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._settle, its_answers, its_changes)

    def _settle(self, answers: list[_Answer], changes: list[Change | Rating]) -> None:
        for future, answer in answers:
            if future.cancelled():
                continue
            if isinstance(answer, Exception):
                future.set_exception(answer)
            else:
                future.set_result(answer)
        self._on_commit(changes)


def closed() -> UnavailableError:
    return UnavailableError("The store has been closed.")


def _submit(threads: ThreadPoolExecutor, work: Callable[[], T]) -> Future[T]:
    try:
        return threads.submit(work)
    except RuntimeError:
        raise closed() from None
