"""Forgiving access to a provider's payload: a missing or ill-typed value is `None`."""

from typing import Any

from ..records import MAX_AMOUNT, MAX_TOKENS


class Payload:
    """A JSON value read by dotted paths. Of several paths, the first usable one wins."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def get(self, path: str) -> Any:
        value = self.value
        for key in path.split("."):
            if isinstance(value, list) and key == "0":
                value = value[0] if value else None
            else:
                value = value.get(key) if isinstance(value, dict) else None
        return value

    def object(self, *paths: str) -> dict[str, Any]:
        return next((v for v in map(self.get, paths) if isinstance(v, dict) and v), {})

    def items(self, path: str) -> list["Payload"]:
        value = self.get(path)
        return [Payload(item) for item in value] if isinstance(value, list) else []

    def text(self, *paths: str) -> str | None:
        return next((v for v in map(self.get, paths) if isinstance(v, str) and v), None)

    def count(self, *paths: str) -> int | None:
        for value in map(self.get, paths):
            # Shared documents turn integers into floats.
            if type(value) in (int, float) and 0 <= value <= MAX_TOKENS and value == int(value):
                return int(value)
        return None

    def cost(self, *paths: str) -> float | None:
        """Libraries report 0 for a model that they can't price, so 0 counts as unknown."""
        values = map(self.get, paths)
        return next((v for v in values if type(v) in (int, float) and 0 < v <= MAX_AMOUNT), None)


def total(first: int | None, *others: int | None) -> int | None:
    """A count plus the parts that its provider reports apart from it."""
    if first is None:
        return None
    return min(first + sum(other or 0 for other in others), MAX_TOKENS)
