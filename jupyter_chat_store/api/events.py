"""Tells Jupyter's event system which conversations have changed. No event carries any text."""

import asyncio

from jupyter_events import EventLogger

from ..event_schemas import CHANGE_EVENT, FEEDBACK_EVENT, FILES
from ..store import Change, Rating

WINDOW = 0.1


class ChangeEvents:
    def __init__(self, events: EventLogger) -> None:
        for schema in FILES:
            events.register_event_schema(schema)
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
