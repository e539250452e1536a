"""Jupyter AI 3: when a persona begins and ends its work on a prompt."""

from typing import Any

from ..capture import ChatCapture, Turn
from ..ids import fit_id
from ..providers.calls import current_recorder
from ..providers.listeners import LISTENERS
from ..records import Author
from .adapter import Adapter, Event, HostMissingError
from .jupyterlab_chat import JupyterLabChat

STATE_EVENT = "https://schema.jupyter.org/jupyter_ai_persona_manager/persona_state/v1"


class JupyterAI(Adapter):
    name = "jupyter-ai"

    def __init__(
        self, settings: dict[str, Any], capture: ChatCapture, chats: JupyterLabChat
    ) -> None:
        super().__init__(settings, capture)
        self._chats = chats

    def attach(self) -> None:
        if "jupyter-ai" not in self.settings:
            raise HostMissingError("Jupyter AI 3 is not installed or not enabled")
        if self._chats.state.state != "on":
            raise HostMissingError(f"{self._chats.name} is not being captured")
        self._managers = self.settings["jupyter-ai"]["persona-managers"]
        self.on_event(STATE_EVENT, self._on_state)
        for listener in LISTENERS:
            listener.watch(self.capture.log)

    def _on_state(self, event: Event) -> None:
        # A reconnect republishes the whole state, from another task. That starts no turn.
        if event.keys() != {"chat_id", "persona_id", "processing"}:
            return
        if not event["processing"]:
            # By the task's own turn: the persona may have been reloaded since it began.
            turn = current_recorder.get()
            if isinstance(turn, Turn) and turn.author.id == event["persona_id"]:
                turn.end()
            return
        manager = self._managers.get(event["chat_id"])
        persona = manager and manager.personas.get(event["persona_id"])
        if persona and (chat := self._chats.chat_of(persona.chat)):
            for listener in LISTENERS:
                listener.refresh()
            prompt = persona.processing_message
            chat.begin_turn(Author(id=persona.id, name=persona.name), prompt and fit_id(prompt.id))
