"""Applies the admin's `redact_patterns` to text on its way into the store.

Ids, paths and model names are left alone: rows are found by them.
"""

import re
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from ...credentials.redaction import MASK
from ...jsonsafe import as_text
from ...records import (
    Attachment,
    Author,
    Conversation,
    Feedback,
    Generation,
    Message,
    Step,
    ToolCall,
)
from .masked_text import Reading
from .patterns import Finder

T = TypeVar("T")

_TEXT_FIELDS: dict[type, tuple[str, ...]] = {
    Message: (
        *("body", "reasoning", "metadata", "mime_model", "references", "mentions"),
        *("author", "generations", "tool_calls", "feedback", "steps"),
    ),
    Conversation: ("title", "tags", "metadata"),
    Attachment: ("name", "metadata"),
    Author: ("name",),
    Feedback: ("comment",),
    Generation: ("raw", "cost_source", "parameters", "tags", "metadata"),
    Step: ("text", "reasoning", "original"),
    ToolCall: ("name", "arguments", "result"),
}
# A step's `original` goes back to the provider, which refuses it if these have been changed.
_OPAQUE_KEY = re.compile(r"(?i)signatures?_*$|^(encrypted_content|id|call_id|type|index)$")
_OPAQUE_BLOCKS = ("redacted_thinking", "reasoning.encrypted")
# Under these keys are a tool's arguments, where a `signature` or an `id` is text like any other.
_ARGUMENT_KEYS = ("args", "arguments", "input")
_LONGEST_TAG = 200
_REMEMBERED_STREAMS = 256


class Masker:
    """Masks records and JSON values. It is false if there are no patterns.

    Its methods block, and raise `UnavailableError` if the patterns can't be run at all.
    """

    def __init__(self, patterns: Sequence[re.Pattern[str]]) -> None:
        self._finder = Finder([_source(pattern) for pattern in patterns]) if patterns else None
        self._streams: OrderedDict[tuple[str, str], tuple[str, str]] = OrderedDict()

    def __bool__(self) -> bool:
        return self._finder is not None

    def mask(self, value: T) -> T:
        """A masked copy of a JSON value or a record. Masks that it already has stay as they are."""
        if self._finder is None:
            return value
        # Gather all the text first, so that one request to the finder serves the whole value.
        strings: dict[str, str] = {}
        copy = _rewritten(value, lambda text: strings.setdefault(text, text))
        readings = [Reading(text) for text in strings]
        texts = dict.fromkeys(text for reading in readings for text in reading.texts() if text)
        found = self._finder.find(list(texts))
        if any(reading.needs_masks(found) for reading in readings):
            masked = {reading.text: reading.masked(found) for reading in readings}
            copy = _rewritten(value, masked.__getitem__)
        return cast(T, copy)

    def extend(self, stream: tuple[str, str], stored: str, more: str) -> str:
        """Append `more` to a stream's `stored` body, and return the result masked.

        A match can continue in the next delta, so the unmasked text is kept, in memory only.
        `stream` is the conversation's id and the message's id.
        """
        if not self:
            return stored + more
        text, masked = self._streams.get(stream, (stored, stored))
        text = (text if masked == stored else stored) + more
        self._streams[stream] = (text, self.mask(text))
        self._streams.move_to_end(stream)
        if len(self._streams) > _REMEMBERED_STREAMS:
            self._streams.popitem(last=False)
        return self._streams[stream][1]


def _source(pattern: re.Pattern[str]) -> str:
    """The pattern's text, with any flags that it was compiled with written into it."""
    flags = {"a": re.ASCII, "i": re.I, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}
    letters = "".join(letter for letter, flag in flags.items() if pattern.flags & flag)
    return f"(?{letters}){pattern.pattern}" if letters else pattern.pattern


def _rewritten(value: Any, rewrite: Callable[[str], str], in_original: bool = False) -> Any:
    """A copy of a JSON value or a record, with `rewrite` applied to its strings, keys and numbers.

    `in_original` says that the value is part of a step's `original`.
    """
    if isinstance(value, str):
        return rewrite(value)
    if type(value) in (int, float):
        digits = as_text(value)
        return value if rewrite(digits) == digits else rewrite(digits)
    if isinstance(value, list):
        return [_rewritten(item, rewrite, in_original) for item in value]
    if isinstance(value, dict):
        copy: dict[str, Any] = {}
        clashes = 0
        for key, item in value.items():
            name = masked_key = _rewritten(key, rewrite)
            while name in copy:  # Two keys have become the same.
                clashes += 1
                name = masked_key + _suffix(clashes)
            if in_original and _is_opaque(key, value):
                copy[name] = item
            else:
                copy[name] = _rewritten(item, rewrite, in_original and key not in _ARGUMENT_KEYS)
        return copy
    if names := _TEXT_FIELDS.get(type(value)):
        fields = {n: _rewritten(getattr(value, n), rewrite, n == "original") for n in names}
        if fields.get("tags"):
            fields["tags"] = [_shortened(tag) for tag in fields["tags"]]
        return replace(value, **fields)
    return value


def _suffix(number: int) -> str:
    """The number in binary, spelled without digits or letters, which a pattern might mask."""
    return f"{number:b}".replace("1", "_").replace("0", "~")


def _is_opaque(key: str, parent: dict[str, Any]) -> bool:
    """Whether this key of a step's `original` holds a value that must not be changed."""
    return bool(_OPAQUE_KEY.search(key)) or (key == "data" and parent.get("type") in _OPAQUE_BLOCKS)


def _shortened(tag: str) -> str:
    """If masks have made a tag too long, replace its end with a single mask."""
    if len(tag) <= _LONGEST_TAG:
        return tag
    room = _LONGEST_TAG - len(MASK)
    mask_at_the_cut = tag.find(MASK, room - len(MASK))
    return tag[: mask_at_the_cut if 0 <= mask_at_the_cut < room else room] + MASK
