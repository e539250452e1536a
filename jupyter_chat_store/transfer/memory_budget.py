"""Estimates the memory that importing one conversation needs, so that a server can refuse it.

A conversation is weighed twice: as its JSON is parsed, and once it has been read into records. The
figures here were measured on a real server, and `tests/faults/scripts/memory.py` checks them.
"""

from collections.abc import Iterable
from sys import getsizeof
from typing import Any, NamedTuple

from msgspec import Struct, structs

from ..formats.transcript import Transcript

# A format's reader may join or rewrite each text, while the parsed JSON is still there.
_COPIES_OF_TEXT = 2
# Lists, objects and records are copied as they are checked and masked. The copies share their text.
_COPIES_OF_CONTAINERS = 4
# While one record is written, the store and the database have this many copies of it in UTF-8.
_COPIES_TO_WRITE = 5
_PER_NUMBER = 32
# While a reader copies JSON, it also keeps track of each list and object.
_PER_CONTAINER_READ = 224


class MemoryLimit(NamedTuple):
    """The most memory that one conversation may need."""

    size: int
    description: str
    """The words for the limit in a message."""


class Budget:
    """Counts the memory for the conversation that is being read. With no limit, it does nothing."""

    def __init__(self, limit: MemoryLimit | None = None) -> None:
        self._limit = limit
        self.used = 0
        """The estimate in bytes. Whoever lets go of a value sets this back."""
        self.is_log = False
        """Whether each value is dropped once it has been read, so that one copy is left at most."""

    @property
    def is_over(self) -> bool:
        return self._limit is not None and self.used > self._limit.size

    @property
    def refusal(self) -> str:
        """The reason to give for a conversation that doesn't fit."""
        assert self._limit
        return (
            f"The memory that it needs is over {self._limit.description}. Import it with "
            "`jupyter chat-store import`, which runs outside the server and has no such limit."
        )

    def add(self, value: Any) -> None:
        """Count a piece of parsed JSON."""
        if not self._limit:
            return
        weight = _weigh([value])
        if self.is_log:
            self.used += weight.text + weight.containers
        else:
            self.used += _COPIES_OF_TEXT * weight.text + _COPIES_OF_CONTAINERS * weight.containers
            self.used += _PER_CONTAINER_READ * weight.container_count

    def add_text(self, size: int) -> None:
        """Count text that takes `size` bytes."""
        self.used += _COPIES_OF_TEXT * size

    def use_up(self) -> None:
        assert self._limit
        self.used = self._limit.size + 1

    def can_store(self, transcript: Transcript) -> bool:
        """Whether there is the memory to store a transcript whose JSON this budget has counted."""
        if not self._limit:
            return True
        notes = (transcript.exact and transcript.exact.notes) or {}
        records = [transcript.conversation, *transcript.messages, *transcript.hidden_replies]
        # Hidden branches keep the JSON alive, and attached files may have been decoded from it.
        held = self.used // _COPIES_OF_TEXT if transcript.branches or transcript.files else 0
        largest = 0
        for record in (*records, *(r for note in notes.values() for r in note.revisions)):
            weight = _weigh([record])
            held += weight.text + _COPIES_OF_CONTAINERS * weight.containers
            largest = max(largest, weight.in_utf8)
        return held + _COPIES_TO_WRITE * largest <= self._limit.size


class _Weight(NamedTuple):
    """Sizes in bytes, and a count."""

    text: int
    """Of the strings and numbers, as Python keeps them."""
    containers: int
    container_count: int
    in_utf8: int
    """Of the strings, once they are encoded."""


def _weigh(values: Iterable[Any]) -> _Weight:
    text = containers = count = in_utf8 = 0
    waiting = [values]
    while waiting:
        for value in waiting.pop():
            if isinstance(value, str):
                size = len(value) if value.isascii() else len(value.encode(errors="replace"))
                # Once a string that is not ASCII has been encoded, Python keeps that form with it.
                text += getsizeof(value) + (0 if value.isascii() else size)
                in_utf8 += size
            elif isinstance(value, list | dict | Struct):
                containers, count = containers + getsizeof(value), count + 1
                if isinstance(value, Struct):
                    waiting.append(structs.astuple(value))
                elif value:
                    waiting += [value, value.values()] if isinstance(value, dict) else [value]
            elif value is not None:
                text += _PER_NUMBER
    return _Weight(text, containers, count, in_utf8)
