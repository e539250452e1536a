"""Runs the store's work off the event loop: reads on a small pool, writes on one thread.

The writer commits together whatever queued up during its last commit, and answers only after the
commit is synced.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from ..errors import UnavailableError
from .blobs import Blobs
from .commits import commit
from .link import Link, Opened
from .transaction import Change, Rating, Transaction

T = TypeVar("T")

MAX_QUEUED_WRITES = 10_000
MAX_WRITES_PER_COMMIT = 256


class _Write(NamedTuple):
    work: Callable[[Transaction], Any]
    future: asyncio.Future[Any]


class Database:
    def __init__(self, link: Link, on_commit: Callable[[list[Change | Rating]], None]) -> None:
        """`on_commit` is called on the event loop."""
        self.link = link
        self.write_error: UnavailableError | None = None
        """Why the last commit failed, if it did."""
        self.uses = 0
        """Rises with each read and write, to tell whether the store is idle."""
        self._on_commit = on_commit
        self._queue: deque[_Write] = deque()
        self._is_waking_writer = False
        # An earlier process may have died between a deletion and its scrub.
        self._needs_scrub = True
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
        if not self._is_waking_writer:
            # Not at once: the other tasks that this turn of the loop runs may write too.
            self._is_waking_writer = True
            loop.call_soon(self._wake_writer)
        return future

    def use(self, work: Callable[[Opened], T], *, on_writer: bool = False) -> asyncio.Future[T]:
        """Do `work` with the open database, outside any transaction."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        def run() -> None:
            if not future.cancelled():
                try:
                    answer: Any = self.link.use(work)
                except Exception as error:
                    answer = error
                self._answer([future], [answer], [])

        (self._writer if on_writer else self._readers).submit(run)
        return future

    def blobs(self) -> asyncio.Future[Blobs]:
        """Their place depends on the store's id and the owner, so the database must be open."""
        return self.use(lambda opened: opened.scope.blobs)

    async def scrub(self) -> None:
        """Remove the last traces of deleted text, if there may be any."""
        if self._needs_scrub:
            await self.use(self._scrub, on_writer=True)

    def close(self) -> None:
        """Finish the queued work and let go of the database. This blocks."""
        self._readers.shutdown()
        self._writer.shutdown()
        self._commit_queued()
        if self._needs_scrub and self.link.backend:
            with suppress(UnavailableError):
                self.link.use(self._scrub)
        self.link.close()

    def _scrub(self, opened: Opened) -> None:
        self._needs_scrub = not opened.backend.scrub()

    def _wake_writer(self) -> None:
        self._is_waking_writer = False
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
            answers, done = self.link.use(lambda opened: commit(opened, [w.work for w in writes]))
        except Exception as error:
            if isinstance(error, UnavailableError) and error.reason != "attachments_unavailable":
                self.write_error = error
            answers = [error] * len(writes)
        else:
            self.write_error = self.link.logged = None
            self._needs_scrub |= any(tx.erased for tx in done)
        changes = [change for tx in done for change in tx.changes]
        self._answer([write.future for write in writes], answers, changes)

    def _answer(
        self,
        futures: Sequence[asyncio.Future[Any]],
        answers: Sequence[Any],
        changes: list[Change | Rating],
    ) -> None:
        """Wakes the loop once for them all, which is what makes many writers cheap."""

        def settle() -> None:
            for future, answer in zip(futures, answers, strict=True):
                if future.cancelled():
                    continue
                if isinstance(answer, Exception):
                    future.set_exception(answer)
                else:
                    future.set_result(answer)
            self._on_commit(changes)

        with suppress(RuntimeError):  # The loop has closed.
            futures[0].get_loop().call_soon_threadsafe(settle)
