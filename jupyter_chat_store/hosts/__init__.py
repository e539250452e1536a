"""An adapter for each chat host: the only code that knows a host's internals."""

from typing import Any

from ..capture import AdapterState, ChatCapture
from ..providers.listeners import LISTENERS
from .adapter import Adapter
from .jupyter_ai import JupyterAI
from .jupyterlab_chat import JupyterLabChat


class Hosts:
    """Every adapter of one server."""

    def __init__(self, settings: dict[str, Any], capture: ChatCapture) -> None:
        self.capture = capture
        chats = JupyterLabChat(settings, capture)
        self._personas = JupyterAI(settings, capture, chats)
        self._adapters: list[Adapter] = [chats, self._personas]

    def start(self) -> None:
        """Call once every extension has loaded."""
        for adapter in self._adapters:
            adapter.start()
        off = [f"{a.name} ({a.state.reason})" for a in self._adapters if a.state.state == "off"]
        if off:
            self.capture.log.info("Chat capture is off for %s.", " and ".join(off))

    def stop(self) -> None:
        for adapter in reversed(self._adapters):
            adapter.stop()

    def states(self) -> dict[str, AdapterState]:
        states = {adapter.name: adapter.state for adapter in self._adapters}
        for listener in LISTENERS:
            if self._personas.state.state != "on":
                state = AdapterState("off", f"{self._personas.name} is not being captured")
            elif listener.problem:
                state = AdapterState("off", listener.problem)
            elif listener.attached:
                state = AdapterState("on")
            else:
                state = AdapterState("waiting", "no persona has imported it")
            states[listener.name] = state
        return states
