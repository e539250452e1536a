"""A server's background work for the spool: keeping its kernels' notes, and taking calls in."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from typing import Any

from jupyter_server import JUPYTER_SERVER_EVENTS_URI

from ..errors import UnavailableError
from ..hosts import Hosts
from ..kernel.origin import Process, Route
from ..spool.entries import Origin
from .intake import Intake, folder_of

INTERVAL = 1.0
_EVENTS = ("kernel_actions/v1", "contents_service/v1")


class SpoolWatch:
    """Does each job once a second. It makes no request, so the server can still go idle."""

    def __init__(self, hosts: Hosts, events: Any) -> None:
        self._capture, self._notebooks, self._events = hosts.capture, hosts.notebooks, events
        self._intake = Intake(self._capture.store, self._notebooks.place, self._capture.log)
        self._folder = folder_of(self._capture.store)
        self._tasks: list[asyncio.Task[None]] = []

    @property
    def waiting(self) -> int:
        """How many calls are waiting in the spool."""
        return self._intake.waiting

    def start(self) -> None:
        refusal = self._notebooks.refusal(None)
        Process.server_route = Route(self._folder, Origin(), refusal, self._capture.listen_on_wire)
        # Separate tasks, so that a slow database never delays a kernel's note.
        jobs = (
            self._repeat(self._write_notes),
            self._repeat(self.take_in),
            asyncio.to_thread(self._notebooks.delete_dead_notes),
        )
        self._tasks = [asyncio.create_task(job, context=contextvars.Context()) for job in jobs]
        for event in _EVENTS:
            schema_id = f"{JUPYTER_SERVER_EVENTS_URI}/{event}"
            self._events.add_listener(schema_id=schema_id, listener=self._on_event)

    async def stop(self) -> None:
        """Stop. Calls that are still in the spool wait there for the next server or command."""
        Process.server_route = None
        await self._intake.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def take_in(self) -> None:
        """Store the calls that are in the spool now. Raises `UnavailableError` in an outage."""
        try:
            if self._capture.enabled:
                await self._intake.take_in()
        except OSError as error:
            raise UnavailableError(
                f"The spool can't be read: {error}", "spool_unavailable"
            ) from None

    async def _write_notes(self) -> None:
        await self._notebooks.write_notes(self._folder)

    async def _on_event(self, logger: Any, schema_id: str, data: dict[str, Any]) -> None:
        if data["action"] == "start":
            await asyncio.sleep(0.05)  # The kernel's session is saved a moment after this event.
        if data["action"] in ("start", "rename"):
            await self._write_notes()

    async def _repeat(self, job: Callable[[], Awaitable[None]]) -> None:
        """Run a job at each interval. A failure is logged once, however long it lasts."""
        logged = None
        while True:
            try:
                await job()
                logged = None
            except Exception as error:
                if str(error) != logged:
                    self._capture.log.warning("Notebooks' calls are held up: %s", error)
                logged = str(error)
            await asyncio.sleep(INTERVAL)
