"""Tells a server when a large message is loaded, since it then changes how memory is freed."""

from collections.abc import Callable

SIZE = 64 * 1024
"""A record above this size is read and written by itself, so that few are in memory at once."""

observers: set[Callable[[int], None]] = set()
"""Each is called with the size in bytes, on any thread, for every store in the process."""


def note(size: int) -> None:
    if size > SIZE:
        for observer in observers:
            observer(size)
