"""Applies the admin's `redact_patterns` to text on its way into the store.

Ids, paths and model names are left alone: rows are found by them.
"""

import re
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from ..providers.redaction import MASK
from ..records import Attachment, Author, Conversation, Feedback, Generation, Message, ToolCall

T = TypeVar("T")

_TEXT_FIELDS: dict[type, tuple[str, ...]] = {
    Message: (
        *("body", "reasoning", "metadata", "mime_model", "references"),
        *("author", "generations", "tool_calls", "feedback"),
    ),
    Conversation: ("title", "tags", "metadata"),
    Attachment: ("name", "metadata"),
    Author: ("name",),
    Feedback: ("comment",),
    Generation: ("raw",),
    ToolCall: ("name", "arguments", "result"),
}
_REMEMBERED_STREAMS = 256


class Masker:
    def __init__(self, patterns: Sequence[re.Pattern[str]]) -> None:
        self._patterns = patterns
        self._streams: OrderedDict[tuple[str, str], tuple[str, str]] = OrderedDict()

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def mask(self, value: T) -> T:
        """A masked copy of a JSON value or a record. Masking it again changes nothing."""
        return cast(T, self._mask(value)) if self._patterns else value

    def _mask(self, value: Any) -> Any:
        if isinstance(value, str):
            for pattern in self._patterns:
                parts = (pattern.sub(_mask_unless_empty, part) for part in value.split(MASK))
                value = MASK.join(parts)
            return value
        if isinstance(value, list):
            return [self.mask(item) for item in value]
        if isinstance(value, dict):
            masked: dict[str, Any] = {}
            for key, item in value.items():
                name = self.mask(key)
                while name in masked:  # Two keys have become the same.
                    name += "_"
                masked[name] = self.mask(item)
            return masked
        if names := _TEXT_FIELDS.get(type(value)):
            return replace(value, **{name: self.mask(getattr(value, name)) for name in names})
        return value

    def extend(self, stream: tuple[str, str], stored: str, more: str) -> str:
        """Mask a stream's body with `more` added.

        A match can go on in the next delta, so the unmasked text is kept, in memory only.
        """
        if not self._patterns:
            return stored + more
        text, masked = self._streams.pop(stream, (stored, stored))
        text = (text if masked == stored else stored) + more
        self._streams[stream] = (text, self.mask(text))
        if len(self._streams) > _REMEMBERED_STREAMS:
            self._streams.popitem(last=False)
        return self._streams[stream][1]


def _mask_unless_empty(match: re.Match[str]) -> str:
    return MASK if match[0] else ""
