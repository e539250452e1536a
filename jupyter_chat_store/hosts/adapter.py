"""What all adapters share: one that fails switches itself off, and its host goes on working."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, ParamSpec

from ..capture import AdapterState, ChatCapture

P = ParamSpec("P")
Event = dict[str, Any]


class HostMissingError(Exception):
    """The host, or a hook that the adapter needs, is not there."""


class Adapter(ABC):
    name: str

    def __init__(self, settings: dict[str, Any], capture: ChatCapture) -> None:
        self.settings = settings
        self.capture = capture
        self.state = AdapterState("waiting", "the server is starting")
        self.undo = ExitStack()

    @abstractmethod
    def attach(self) -> None:
        """Hook into the host, and put what unhooks it on `undo`."""

    def start(self) -> None:
        try:
            if not self.capture.enabled:
                raise HostMissingError("`ChatCapture.enabled` is false")
            self.state = AdapterState("on")
            self.attach()
        except HostMissingError as error:
            self.state = AdapterState("off", str(error))
        except Exception as error:
            self.state = AdapterState("off", f"its hooks have changed: {error!r}")

    def stop(self) -> None:
        self.undo.close()

    def guarded(self, hook: Callable[P, None]) -> Callable[P, None]:
        """`hook`, made safe to run inside the host."""

        def run(*args: P.args, **kwargs: P.kwargs) -> None:
            if self.state.state == "on":
                try:
                    hook(*args, **kwargs)
                except Exception as error:
                    self.state = AdapterState("off", f"its hooks have changed: {error!r}")
                    self.capture.log.warning(
                        "Chat capture is off for %s (%s).", self.name, self.state.reason
                    )
                    self.capture.log.debug("The cause:", exc_info=True)

        return run

    def on_event(self, schema_id: str, hook: Callable[[Event], None]) -> None:
        """Run `hook` as the event is emitted, in the emitter's own task. A listener runs later."""
        events, run = self.settings["event_logger"], self.guarded(hook)
        if schema_id not in events.schemas:
            raise HostMissingError(f"its hooks have changed: there is no event {schema_id}")

        def modifier(schema_id: str, data: Event) -> Event:
            run(data)
            return data

        async def listener(logger: Any, schema_id: str, data: Event) -> None:
            """Modifiers run only for events that have a listener."""

        events.add_modifier(schema_id=schema_id, modifier=modifier)
        events.add_listener(schema_id=schema_id, listener=listener)
        self.undo.callback(events.remove_modifier, schema_id=schema_id, modifier=modifier)
        self.undo.callback(events.remove_listener, schema_id=schema_id, listener=listener)
