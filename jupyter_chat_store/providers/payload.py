"""Reads JSON that may have any shape. A value that is missing or has the wrong type is `None`."""

from typing import Any

from ..records import MAX_AMOUNT, MAX_TOKENS


class Payload:
    """A JSON value that is read by dotted paths, such as "choices.0.message".

    A method that takes several paths returns the first value of the right type.
    """

    def __init__(self, value: Any) -> None:
        self.value = value

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def get(self, path: str) -> Any:
        """The value at `path`, of any type. The only list index that a path can have is 0."""
        value = self.value
        for key in path.split("."):
            if isinstance(value, dict) and key in value:
                value = value[key]
            elif key == "0" and isinstance(value, list) and value:
                value = value[0]
            else:
                return None
        return value

    def object(self, *paths: str) -> dict[str, Any]:
        """The first dictionary that is not empty, or else an empty one."""
        return next((v for v in map(self.get, paths) if isinstance(v, dict) and v), {})

    def items(self, path: str) -> list["Payload"]:
        """The items of the list at `path`. If there is no list, there are no items."""
        value = self.get(path)
        return [Payload(item) for item in value] if isinstance(value, list) else []

    def text(self, *paths: str) -> str | None:
        """The first string that is not empty."""
        return next((v for v in map(self.get, paths) if isinstance(v, str) and v), None)

    def count(self, *paths: str) -> int | None:
        """The first whole number that could be a count of tokens."""
        for value in map(self.get, paths):
            # Jupyter's shared documents, which hold live chats, turn integers into floats.
            if type(value) in (int, float) and 0 <= value <= MAX_TOKENS and value == int(value):
                return int(value)
        return None

    def cost(self, *paths: str) -> float | None:
        """The first amount over 0. Libraries report 0 for a model that they can't price."""
        values = map(self.get, paths)
        return next((v for v in values if type(v) in (int, float) and 0 < v <= MAX_AMOUNT), None)


def total(first: int | None, *others: int | None) -> int | None:
    """Add to a count the parts that its provider reports separately. Unknown if `first` is."""
    if first is None:
        return None
    return min(first + sum(other or 0 for other in others), MAX_TOKENS)
