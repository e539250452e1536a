"""Encodes JSON a piece at a time, so that a file can be far larger than the memory.

In the value to encode, an iterator stands for an array, and its items are asked for one by one. An
object that has such a value in it must be a `Fields`. The pieces add up to exactly what the encoder
would give for the whole.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

_CHARACTERS_PER_PIECE = 2**20


class Fields(dict[str, Any]):
    """A JSON object whose values are encoded one after another, in the order of its keys."""


def compact(value: Any) -> Iterator[bytes]:
    """The pieces of `msgspec.json.encode(value)`."""
    return _pieces(value, lambda plain, line_break: [msgspec.json.encode(plain)], b"", b"")


def indented(value: Any, indent: int, **options: Any) -> Iterator[bytes]:
    """The pieces of `json.dumps(value, indent=indent, **options)`, in UTF-8."""
    encoder = json.JSONEncoder(indent=indent, **options)

    def encode(plain: Any, line_break: bytes) -> Iterable[bytes]:
        if isinstance(plain, str):
            return in_utf8([encoder.encode(plain)])
        return (piece.replace(b"\n", line_break) for piece in in_utf8(encoder.iterencode(plain)))

    return _pieces(value, encode, b"\n", b" " * indent)


def in_utf8(texts: Iterable[str]) -> Iterator[bytes]:
    """Encode texts, a long one in several pieces."""
    for text in texts:
        for start in range(0, len(text), _CHARACTERS_PER_PIECE):
            yield text[start : start + _CHARACTERS_PER_PIECE].encode()
        del text  # Free it before the next is made.


def _pieces(
    value: Any, encode: Callable[[Any, bytes], Iterable[bytes]], line_break: bytes, indent: bytes
) -> Iterator[bytes]:
    """`line_break` includes the indentation of the line on which `value` begins."""
    if not isinstance(value, Fields | Iterator):
        yield from encode(value, line_break)
        return
    opening, closing = (b"{", b"}") if isinstance(value, Fields) else (b"[", b"]")
    separator, inner = opening, line_break + indent
    for item in value:
        yield separator + inner
        if isinstance(value, Fields):
            yield from encode(item, inner)
            yield b": " if indent else b":"
            item = value[item]
        yield from _pieces(item, encode, inner, indent)
        separator = b","
        del item  # Free it before the next is loaded.
    yield (opening if separator == opening else line_break) + closing
