"""Tells Jupyter's event system which conversations have changed. No event carries any text."""

import asyncio

from jupyter_events import EventLogger

from ..store import Change, Rating

CHANGE_EVENT = "https://events.jupyter.org/jupyter_chat_store/conversation/v1"
FEEDBACK_EVENT = "https://events.jupyter.org/jupyter_chat_store/feedback/v1"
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
_FEEDBACK_SCHEMA = {
    "$id": FEEDBACK_EVENT,
    "version": "1",
    "title": "A message was rated",
    "description": "Sent after feedback is given, changed or taken back, without its comment.",
    "type": "object",
    "required": list(Rating._fields),
    "properties": {
        "conversation_id": {"type": "string", "description": "The conversation's id."},
        "message_id": {"type": "string", "description": "The message's id."},
        "rating": {"enum": [1, -1, None], "description": "Null if it was taken back."},
        "provider": {"type": ["string", "null"], "description": "Of the message's last call."},
        "model": {"type": ["string", "null"], "description": "Of the message's last call."},
        "response_id": {"type": ["string", "null"], "description": "The provider's id for it."},
    },
}


class ChangeEvents:
    def __init__(self, events: EventLogger) -> None:
        events.register_event_schema(_SCHEMA)
        events.register_event_schema(_FEEDBACK_SCHEMA)
        self._events = events
        self._waiting: dict[str, Change] = {}

    def add(self, change: Change | Rating) -> None:
        if isinstance(change, Rating):
            self._events.emit(schema_id=FEEDBACK_EVENT, data=change._asdict())
            return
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
