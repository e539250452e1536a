"""What all the methods of a `Chat` share: its record, its route and its connection."""

from typing import Any, TypeVar

from ..records import Conversation
from .connection import Connection

T = TypeVar("T")


class ChatBase:
    def __init__(self, connection: Connection, info: Conversation) -> None:
        self._connection = connection
        self._route = f"/conversations/{info.id}"
        self.id = info.id
        """The conversation's id."""
        self.info = info
        """The conversation's record as it was last read. `refresh()` reads it again."""

    def _call(
        self, kind: type[T], method: str, route: str = "", body: object = None, **query: Any
    ) -> T:
        """Call a route under this conversation, and decode the answer as a `kind`."""
        return self._connection.call(kind, method, self._route + route, body, **query)
