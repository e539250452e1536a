"""Reads answers, so that nothing can be fast by doing less than it was asked."""

from collections.abc import Callable

import msgspec


def holds(count: int, key: str = "messages", text: str = "") -> Callable[[bytes], bool]:
    """A check that a JSON answer lists `count` things under `key`, and has `text` in it."""
    return lambda answer: len(msgspec.json.decode(answer)[key]) == count and text.encode() in answer
