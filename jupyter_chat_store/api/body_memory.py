"""Estimates the most memory that the server needs at once for a request's JSON.

The body's size says little about that. Once decoded, `{}` takes 64 bytes, and one emoji makes
Python keep a whole string at four bytes a character. The store also has several copies at once: as
decoded, as validated, as masked and as encoded, and the record that an edit replaces.

The figures here were measured on a real server, and cover all those copies.
`tests/faults/scripts/memory.py` checks them with the largest bodies that they let in.
"""

import sys
from itertools import chain
from typing import Any

from ..records import JsonObject

_PER_BYTE = 10
# What each of these characters adds, where it is not inside a string.
_PER_SIGN = {b"{": 576, b"[": 384, b":": 96, b",": 80}
_PER_STRING = 64
_COPIES_OF_TEXT = 5
# A message's `body` needs fewer copies than other text, and `_PER_BYTE` covers most of them.
_COPIES_OF_BODY = 0.8
_COPIES_TO_REPAIR_TEXT = 3
# What an item of each of a message's lists adds. The store fills in all the fields that it lacks.
_PER_ITEM = {"generations": 8192, "tool_calls": 1024, "steps": 1024, "attachments": 2048}


class Estimate:
    """The memory for one body, in `bytes`. It rises as the body arrives, and once it is decoded."""

    def __init__(self) -> None:
        self.bytes = 0
        self._is_in_string = False
        self._unfinished_escape = b""

    def add_chunk(self, chunk: bytes) -> None:
        """Count the next piece of the JSON, without decoding it."""
        # Take out escaped backslashes and quotes, so that each quote begins or ends a string.
        text = (self._unfinished_escape + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._unfinished_escape = b"\\" if text.endswith(b"\\") else b""
        parts = text.split(b'"')
        outside_strings = b"".join(parts[self._is_in_string :: 2])
        quotes = len(parts) - 1
        self._is_in_string ^= quotes % 2 == 1
        self.bytes += _PER_BYTE * len(chunk) + _PER_STRING // 2 * quotes
        self.bytes += sum(cost * outside_strings.count(sign) for sign, cost in _PER_SIGN.items())

    def add_decoded(self, body: JsonObject) -> None:
        """Count what shows only once the body is decoded: wide text, and a message's records."""
        batch = body.get("messages")
        if isinstance(batch, list):
            self.bytes += _for_wide_text(body | {"messages": None})
        self.bytes += sum(map(_for_message, batch if isinstance(batch, list) else [body]))


def _for_message(message: Any) -> int:
    if not isinstance(message, dict):
        return _for_wide_text(message)
    lists = {name: items for name in _PER_ITEM if isinstance(items := message.get(name), list)}
    return (
        _for_wide_text(message.get("body"), _COPIES_OF_BODY)
        + _for_wide_text(message | {"body": None})
        + sum(_PER_ITEM[name] * len(items) for name, items in lists.items())
    )


def _for_wide_text(value: Any, copies: float = _COPIES_OF_TEXT) -> int:
    """What a JSON value's strings add, by taking more bytes in Python than they did in UTF-8."""
    if isinstance(value, dict):
        return sum(map(_for_wide_text, chain(value, value.values())))
    if isinstance(value, list):
        return sum(map(_for_wide_text, value))
    if not isinstance(value, str) or value.isascii():
        return 0
    in_python = sys.getsizeof(value)
    try:
        return int(copies * max(0, in_python - len(value.encode())))
    except UnicodeEncodeError:  # It has a lone surrogate, which `safe_text` will replace.
        return _COPIES_OF_TEXT * (in_python - len(value)) + _COPIES_TO_REPAIR_TEXT * in_python
