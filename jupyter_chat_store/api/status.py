"""The route that says which parts of the extension work, and why any other part doesn't."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from .._version import __version__
from ..errors import UnavailableError
from ..hosts import AdapterState
from .base import ApiHandler, Operation


class DatabaseState(Struct):
    state: Literal["ok", "unavailable"]
    reason: str | None = None


class CaptureState(Struct):
    """The state of capture.

    `pending` is how many changes are waiting for the database. `lost_generations` is how many model
    calls could not be stored since the server started.
    """

    adapters: dict[str, AdapterState]
    pending: int
    lost_generations: int
    warnings: Annotated[
        list[str], Meta(description="A sentence for each installed host that can't be recorded.")
    ]


class ServerStatus(Struct):
    version: str
    database: DatabaseState
    capture: CaptureState
    resume: dict[str, AdapterState]
    recall: AdapterState


class StatusHandler(ApiHandler):
    # A monitor that polls this must not keep an idle server from being culled.
    _track_activity = False

    @Operation({200: ServerStatus})
    async def get(self) -> None:
        """Get the version, and the state of the database and of capture."""
        try:
            await self.store.check()
            database = DatabaseState("ok")
        except UnavailableError as error:
            database = DatabaseState("unavailable", str(error))
        hosts = self.hosts
        capture = CaptureState(
            hosts.capture_states(),
            hosts.capture.pending,
            hosts.capture.lost_generations,
            hosts.warnings(),
        )
        resume, recall = hosts.resume_states(), hosts.recall.state
        self.answer(ServerStatus(__version__, database, capture, resume, recall))
