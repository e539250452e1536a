"""What the readers of all streams share."""

from abc import ABC, abstractmethod
from typing import Any

from ...records import JsonObject


class Pieces(list[str]):
    """A text that is still arriving. Joining it at each new piece would take quadratic time."""


class StreamReader(ABC):
    """Collects the events of one stream.

    `add` runs for each chunk while the caller waits, so it reads plain dictionaries and checks no
    types. A malformed event can make it raise any exception.
    """

    def __init__(self) -> None:
        self.has_output = False
        """Whether any text, reasoning or tool call has arrived."""
        self.is_whole = False
        """Whether the whole reply has arrived. The token counts may still follow."""
        self.is_over = False
        """Whether the stream's very last event has arrived."""
        self._response: JsonObject = {}

    @staticmethod
    @abstractmethod
    def knows(event: JsonObject) -> bool:
        """Whether the event is from this reader's API."""

    @abstractmethod
    def add(self, event: JsonObject) -> str:
        """Take in the next event, and return the text that it adds to the reply."""

    def response(self) -> JsonObject:
        """The response so far. Another thread may ask for it while events are still arriving."""
        response: JsonObject = _joined(self._response)
        return response

    def _extend(self, holder: JsonObject, key: str, piece: str | None) -> str:
        """Add a piece to the text in `holder[key]`, and return the piece."""
        if not piece:
            return ""
        if not isinstance(piece, str):
            raise TypeError(f"`{key}` is not text.")
        text = holder.get(key)
        if type(text) is not Pieces:
            text = holder[key] = Pieces([text] if text else [])
        text.append(piece)
        self.has_output = True
        return piece


def update(holder: JsonObject, fields: JsonObject, skip: tuple[str, ...] = ()) -> None:
    """Copy `fields` into `holder`. A field that is null or "" doesn't replace an earlier value."""
    for key, value in fields.items():
        if value is not None and value != "" and key not in skip:
            holder[key] = value


def at_index(items: list[JsonObject], index: int) -> JsonObject:
    """The item with this `index`, which is added if it is new. The list stays in their order."""
    for item in items:
        if item["index"] == index:
            return item
    item = {"index": index}
    items.insert(sum(other["index"] < index for other in items), item)
    return item


def _joined(value: Any) -> Any:
    """A deep copy of `value` in which each text is in one piece."""
    if type(value) is Pieces:
        return "".join(value)
    if isinstance(value, dict):
        return {key: _joined(item) for key, item in list(value.items())}
    return [_joined(item) for item in value] if isinstance(value, list) else value
