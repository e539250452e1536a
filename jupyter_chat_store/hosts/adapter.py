"""The base of all adapters. An adapter that fails switches itself off, and its host carries on."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Literal, ParamSpec

from msgspec import Struct

from ..capture import ChatCapture
from ..resume import ChatResume

P = ParamSpec("P")
Event = dict[str, Any]


class AdapterState(Struct):
    """Whether one hook into a chat program or a model library works."""

    state: Literal["on", "waiting", "off"]
    """`on` if it works, `waiting` if nothing has used it yet, and otherwise `off`."""
    reason: str | None = None
    """Why it is off or waiting."""


@dataclass(frozen=True)
class Server:
    """The parts of the server that adapters work with."""

    app: Any
    """The server's Tornado application."""
    capture: ChatCapture
    resume: ChatResume


class _OffError(Exception):
    """Something that the adapter needs is not there."""


class Adapter(ABC):
    """Hooks into one part of a chat host, and keeps track of whether that works."""

    name: str

    def __init__(self, server: Server) -> None:
        self.server = server
        self.settings: dict[str, Any] = server.app.settings
        self.capture = server.capture
        self.log = server.capture.log
        self.state = AdapterState("waiting", "the server is starting")
        self.undo = ExitStack()

    @property
    def is_on(self) -> bool:
        return self.state.state == "on"

    @abstractmethod
    def attach(self) -> None:
        """Hook into the host, and register on `self.undo` whatever removes the hooks again."""

    def start(self) -> None:
        """Attach, unless that has been tried already. Call this once every extension has loaded."""
        if self.state.state != "waiting":
            return
        try:
            self.require(self.capture.enabled, "`ChatCapture.enabled` is false")
            self.state = AdapterState("on")
            self.attach()
        except _OffError as error:
            self.state = AdapterState("off", str(error))
        except Exception as error:
            self.state = AdapterState("off", f"its hooks have changed: {error!r}")

    def stop(self) -> None:
        self.undo.close()
        self.state = AdapterState("waiting", "the server is stopping")

    def require(self, condition: object, otherwise: str) -> None:
        """In `attach`, switch off for the reason `otherwise` unless `condition` holds."""
        if not condition:
            raise _OffError(otherwise)

    def require_adapter(self, other: "Adapter") -> None:
        other.start()
        self.require(other.is_on, f"{other.name} is not being captured")

    def fail(self, error: Exception) -> None:
        """Switch the adapter off because one of its hooks raised `error`."""
        self.state = AdapterState("off", f"its hooks have changed: {error!r}")
        self.log.warning("The chat store has switched off %s (%s).", self.name, self.state.reason)
        self.log.debug("The cause:", exc_info=error)

    def guarded(self, hook: Callable[P, None]) -> Callable[P, None]:
        """Wrap `hook` so that an exception switches the adapter off, and spares the host."""

        def run(*args: P.args, **kwargs: P.kwargs) -> None:
            if self.is_on:
                try:
                    hook(*args, **kwargs)
                except Exception as error:
                    self.fail(error)

        return run

    def on_event(self, schema_id: str, hook: Callable[[Event], None]) -> None:
        """Run `hook` whenever a Jupyter event is emitted, at once and in the emitter's own task.

        This uses an event modifier, because an event listener would run later, in another task.
        """
        events, run = self.settings["event_logger"], self.guarded(hook)
        self.require(schema_id in events.schemas, f"its hooks have changed: no event {schema_id}")

        def modifier(schema_id: str, data: Event) -> Event:
            run(data)
            return data

        async def listener(logger: Any, schema_id: str, data: Event) -> None:
            """Does nothing. Jupyter runs modifiers only for events that have a listener."""

        events.add_modifier(schema_id=schema_id, modifier=modifier)
        events.add_listener(schema_id=schema_id, listener=listener)
        self.undo.callback(events.remove_modifier, schema_id=schema_id, modifier=modifier)
        self.undo.callback(events.remove_listener, schema_id=schema_id, listener=listener)
