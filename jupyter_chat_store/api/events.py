"""Tells Jupyter's event system which conversations have changed. No event carries any text."""

import asyncio

from jupyter_events import EventLogger

from ..store import Change

CHANGE_EVENT = "https://events.jupyter.org/jupyter_chat_store/conversation/v1"
WINDOW = 0.1

_SCHEMA = {
    "$id": CHANGE_EVENT,
    "version": "1",
    "title": "A stored conversation changed",
    "description": "Sent after a commit. Changes in quick succession are sent as one.",
    "type": "object",
    "required": ["conversation_id", "version", "action"],
    "properties": {
        "conversation_id": {"type": "string", "description": "The conversation's id."},
        "version": {"type": "integer", "description": "Its version after the change."},
        "action": {"enum": ["created", "updated", "deleted"], "description": "What happened."},
    },
}


class ChangeEvents:
    def __init__(self, events: EventLogger) -> None:
        events.register_event_schema(_SCHEMA)
        self._events = events
        self._waiting: dict[str, Change] = {}

    def add(self, change: Change) -> None:
        if not self._waiting:
            asyncio.get_running_loop().call_later(WINDOW, self.flush)
        earlier = self._waiting.get(change.conversation_id)
        if earlier and earlier.action == "created" and change.action == "updated":
            change = change._replace(action="created")
        self._waiting[change.conversation_id] = change

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, {}
        for change in waiting.values():
            self._events.emit(schema_id=CHANGE_EVENT, data=change._asdict())
