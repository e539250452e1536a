"""The adapter for Jupyter AI 3, which notices when a persona begins and ends a turn."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from ..capture import Turn
from ..ids import fit_id
from ..listeners.calls import current_recorder
from ..listeners.registry import refresh_listeners, start_listening
from ..records import Author
from . import acp
from .adapter import Adapter, Event, Server
from .jupyterlab_chat import JupyterLabChat

STATE_EVENT = "https://schema.jupyter.org/jupyter_ai_persona_manager/persona_state/v1"


class JupyterAI(Adapter):
    name = "jupyter-ai"

    def __init__(self, server: Server, chats: JupyterLabChat) -> None:
        super().__init__(server)
        self.on_turn: list[Callable[[Any], None]] = []
        """Called with the persona, in its own task, as a turn begins."""
        self.after_turn: list[Callable[[], None]] = []
        self._chats = chats
        self._meters: WeakKeyDictionary[Any, acp.Meter] = WeakKeyDictionary()

    def attach(self) -> None:
        self.require("jupyter-ai" in self.settings, "Jupyter AI 3 is not installed or not enabled")
        self.require_adapter(self._chats)
        self._managers = self.settings["jupyter-ai"]["persona-managers"]
        self.on_event(STATE_EVENT, self._on_state)
        start_listening(self.log, on_wire=self.capture.listen_on_wire)

    def _on_state(self, event: Event) -> None:
        manager = self._managers.get(event["chat_id"])
        persona = manager and manager.personas.get(event["persona_id"])
        # A reconnect republishes the whole state, from another task. That starts no turn.
        changed = event.keys() - {"chat_id", "persona_id"}
        if changed == {"processing"} and event["processing"]:
            self._begin(persona)
        elif changed == {"processing"}:
            self._end(persona, event["persona_id"])
        elif changed == {"usage"} and persona and persona in self._meters:
            self._meters[persona].read(persona)

    def _begin(self, persona: Any) -> None:
        if persona and (chat := self._chats.chat_of(persona.chat)):
            refresh_listeners()
            prompt = persona.processing_message
            author = Author(id=persona.id, name=persona.name)
            turn = chat.begin_turn(author, prompt and fit_id(prompt.id))
            self._meters[persona] = acp.Meter(persona, turn)
            for callback in self.on_turn:
                callback(persona)

    def _end(self, persona: Any, persona_id: str) -> None:
        # Find the turn through the task, not the persona, which may have been reloaded since the
        # turn began.
        turn = current_recorder.get()
        if isinstance(turn, Turn) and turn.author.id == persona_id:
            turn.end(stopped=acp.was_stopped(persona))
            if persona and persona in self._meters:
                self._meters[persona].read(persona)
        for callback in self.after_turn:
            callback()
