"""Runs the steps of indexing as a series of small commits, so that other writes get between."""

import asyncio
import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from ...errors import UnavailableError
from ..attachments.text import read_text
from ..engine.database import Database
from ..engine.transaction import Transaction
from ..replies import cataloguing
from ..search import indexing, large_messages, stemming
from ..search.indexing import LargeMessage
from ..search.large_messages import Split

_STORAGE_WAIT = 5.0


def is_behind(tx: Transaction, with_stems: bool = True) -> bool:
    """Whether there are changes that a search must wait for. Only best matches need stems."""
    return indexing.is_behind(tx) or (with_stems and stemming.is_waiting(tx, "recent"))


class Indexer:
    """Brings search and the table of replies up to date.

    The *backlog* is the work that no search waits for.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._splitter = ThreadPoolExecutor(1, "chat-store-splitter")
        self._large_in_progress: dict[asyncio.AbstractEventLoop, asyncio.Event] = {}
        """For each event loop that is indexing a large message, an event that is set at the end."""

    @property
    def _is_visiting(self) -> bool:
        """Whether this is an admin's search of another owner's history.

        Such a search leaves the backlog and attachments' text to the owner's own server, since the
        admin may have neither that server's files nor its patterns to mask them with.
        """
        return self._database.connector.visited_owner is not None

    async def catch_up(self, with_stems: bool) -> None:
        """Index all that was written before this call, apart from the backlog."""
        while not await self._index_batch():
            pass
        if with_stems:
            await self._stem("recent", math.inf)

    async def catalogue_replies(self, seconds: float = math.inf) -> bool:
        """Bring the table of replies up to date. Returns False if the time ran out first."""
        if not await self._database.read(cataloguing.is_behind):
            return True
        deadline = time.monotonic() + seconds
        catalogue_batch = partial(self._database.write, cataloguing.catch_up)
        for step in (self._index_batch, catalogue_batch):
            while not await step():
                if time.monotonic() > deadline:
                    return False
        return True

    async def work_on_backlog(self, seconds: float) -> bool:
        """Reindex for about this long. Returns True if there is more that can be done now."""
        if self._is_visiting:
            return False
        if not await self._database.read(partial(stemming.is_waiting, queue="backlog")):
            return False
        return not await self._stem("backlog", time.monotonic() + seconds)

    async def _index_batch(self) -> bool:
        """Index one batch, and any large message that ends it. True if there is no more."""
        progress = await self._database.write(indexing.catch_up)
        if progress.large:
            await self._index_large(progress.large)
        return progress.is_done

    async def _index_large(self, large: LargeMessage) -> None:
        """Index the message, or wait for the one in progress. The caller then looks again.

        If each waiting search wrote the slices too, other writes would wait for all of them.
        """
        loop = asyncio.get_running_loop()
        if in_progress := self._large_in_progress.get(loop):
            await in_progress.wait()
            return
        self._large_in_progress[loop] = asyncio.Event()
        try:
            split = await loop.run_in_executor(self._splitter, self._split, large)
            begin = partial(large_messages.begin, large=large, wanted=split)
            for write in await self._database.write(begin):
                if not await self._database.write(write):
                    break
        finally:
            self._large_in_progress.pop(loop).set()

    def _split(self, large: LargeMessage) -> Split | None:
        load = partial(large_messages.load, large=large)
        return large_messages.split(large, self._database.use_blocking(lambda db: db.read(load)))

    async def _stem(self, queue: stemming.Queue, deadline: float) -> bool:
        """Go through a queue. Returns False if the deadline came first."""
        progress, has_storage = stemming.Progress(after=""), True
        texts: dict[str, str] | None = {}
        # Files are read and used in the same round, so that slow storage can't stop all progress.
        while not progress.is_done and time.monotonic() < deadline:
            after = progress.after
            if progress.blocked and progress.wanted and self._is_visiting:
                after = progress.blocked
            elif progress.blocked and progress.wanted:
                texts = await self._read_texts(progress.wanted) if has_storage else None
                if texts is None:
                    after, has_storage = progress.blocked, False
                    await self._database.write(partial(stemming.postpone, conversation_id=after))
            step = partial(stemming.catch_up, queue=queue, after=after, texts=texts or {})
            progress = await self._database.write(step)
            if progress.large:
                await self._index_large(progress.large)
        return progress.is_done

    async def _read_texts(self, hashes: Sequence[str]) -> dict[str, str] | None:
        """The attachments' masked text by their hashes, or None if their storage is failing."""
        context = await self._database.use(lambda opened: opened.context)
        with suppress(UnavailableError, TimeoutError):
            async with asyncio.timeout(_STORAGE_WAIT):
                texts = [await asyncio.to_thread(read_text, context.blobs, h) for h in hashes]
            return dict(
                zip(hashes, await asyncio.to_thread(context.masker.mask, texts), strict=True)
            )
        return None
