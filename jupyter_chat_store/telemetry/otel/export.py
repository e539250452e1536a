"""Queues calls and ratings, and hands them to the SDK from one task. No write waits for this."""

import asyncio
import contextvars
import logging
import threading
import time
from contextlib import suppress

from ...records import Generation
from ...store import ChatStore, StoredCall, StoredRating
from . import attributes, text
from .sdk import Sdk, SpanIds

MAX_QUEUED = 10_000
# Seconds that a stopping server gives the collector to take what is left.
LAST_CHANCE = 1.0


class Export:
    """One server's export. Making it raises if the `OTEL_*` variables can't be followed."""

    def __init__(self, store: ChatStore, log: logging.Logger, *, with_text: bool) -> None:
        self._store, self._log, self._with_text = store, log, with_text
        self._sdk = Sdk()
        self._queue: asyncio.Queue[tuple[StoredCall | StoredRating, str]] = asyncio.Queue()
        self._task: asyncio.Task[None] | None = None
        self._has_overflowed = False

    def start(self) -> None:
        self._task = asyncio.create_task(self._run(), context=contextvars.Context())

    def add(self, stored: StoredCall | StoredRating, history_id: str) -> None:
        if self._queue.qsize() < MAX_QUEUED:
            self._queue.put_nowait((stored, history_id))
        elif not self._has_overflowed:
            self._has_overflowed = True
            self._log.warning("Model calls are stored faster than they can all be exported.")

    async def stop(self) -> None:
        """Send what is left, and give up after `LAST_CHANCE` seconds."""
        deadline = time.monotonic() + LAST_CHANCE
        if self._task:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._queue.join(), LAST_CHANCE)
            self._task.cancel()
        # These are daemons, because Python waits for any other thread before it exits.
        threads = [threading.Thread(target=p.shutdown, daemon=True) for p in self._sdk.providers]
        for thread in threads:
            thread.start()
        for thread in threads:
            await asyncio.to_thread(thread.join, deadline - time.monotonic())

    async def _run(self) -> None:
        while True:
            stored, history_id = await self._queue.get()
            try:
                if isinstance(stored, StoredCall):
                    await self._send_call(stored, history_id)
                else:
                    self._send_rating(stored, history_id)
            except Exception:
                self._log.exception("Could not export the message %r.", stored.message_id)
            self._queue.task_done()
            await asyncio.sleep(0)  # While the queue has items, `get` lets nothing else run.

    async def _send_call(self, stored: StoredCall, history_id: str) -> None:
        call, found = stored.call, attributes.of_call(stored)
        start, end = _times_of(call)
        if self._with_text:
            found |= await text.of_call(self._store, stored)
        ids = SpanIds.of(history_id, call.id)
        self._sdk.span(attributes.span_name(call), ids, start, end, found)

    def _send_rating(self, stored: StoredRating, history_id: str) -> None:
        found = attributes.of_rating(stored) | (text.of_rating(stored) if self._with_text else {})
        parent = SpanIds.of(history_id, stored.call.id) if stored.call else None
        self._sdk.event(attributes.RATING_EVENT, parent, found)


def _times_of(call: Generation) -> tuple[int, int]:
    """When a call began and ended, in nanoseconds. Both are between 1970 and now.

    A call that was posted without `created_at` has the time of the post, when it had already ended.
    """
    duration = round((call.duration_ms or 0) * 1e6)
    end = min(round(call.created_at.timestamp() * 1e6) * 1000 + duration, time.time_ns())
    return max(end - duration, 0), max(end, 0)
