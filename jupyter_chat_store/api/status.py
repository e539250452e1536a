"""The route that says which parts of the extension work, and why any other part doesn't."""

from typing import Literal

from msgspec import Struct

from .._version import __version__
from ..errors import UnavailableError
from ..hosts import AdapterState
from .base import ApiHandler, Operation


class DatabaseState(Struct):
    """Whether the database can be used."""

    state: Literal["ok", "unavailable"]
    """While this is `unavailable`, routes that need the database answer 503."""
    reason: str | None = None
    """Why the database is unavailable. Null if it is ok."""


class CaptureState(Struct):
    """Whether open chats are being recorded."""

    adapters: dict[str, AdapterState]
    """The state of the hook into each chat program and model library, by its name."""
    pending: int
    """How many changes are waiting for the database."""
    lost_generations: int
    """How many model calls could not be stored since the server started."""
    warnings: list[str]
    """A sentence for each installed chat program that can't be recorded."""


class ServerStatus(Struct):
    """Which parts of the extension work, and why any other part doesn't."""

    version: str
    """The installed release of jupyter-chat-store."""
    database: DatabaseState
    """Whether the database can be used."""
    capture: CaptureState
    """Whether open chats are being recorded."""
    resume: dict[str, AdapterState]
    """The state of each hook that restores memory, or saves or repairs a chat file, by its name."""
    recall: AdapterState
    """Whether Jupyter AI's personas can be given the recall tools."""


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
