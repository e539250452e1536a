"""Tells whether stored JSON can be served as it is, without reading it through.

A stored record ends in a stamp made from its class's field names and its own length. The stamp is
wrong if the row was last written by a release with other fields, or has been cut short or edited
by hand. It is spelled in whitespace, which every JSON reader skips, and which a release without
stamps drops when it rewrites the row.

Damage that keeps the length goes unseen here. A checksum would double the cost of a page.
"""

from collections.abc import Iterator
from itertools import product
from zlib import crc32

from msgspec import inspect

_BYTE_AS_WHITESPACE = [bytes(spelling) for spelling in product(b" \t\r\n", repeat=4)]
_STAMP_LENGTH = 12


class Stamps:
    """Adds and checks the stamps of one kind of record."""

    def __init__(self, kind: type) -> None:
        names = crc32(" ".join(_field_names(inspect.type_info(kind))).encode())
        start = _BYTE_AS_WHITESPACE[names >> 24] + _BYTE_AS_WHITESPACE[names % 256]
        self._by_length = [start + length for length in _BYTE_AS_WHITESPACE]

    def added_to(self, json: bytes) -> bytes:
        return json + self._by_length[(len(json) + _STAMP_LENGTH) % 256]

    def is_current(self, stored: bytes) -> bool:
        """Whether the JSON ends in the stamp that this release would give it."""
        return stored.endswith(self._by_length[len(stored) % 256])


def _field_names(info: inspect.Type, prefix: str = "") -> Iterator[str]:
    match info:
        case (
            inspect.Metadata(type=inner)
            | inspect.UnionType(types=(inner, _))
            | inspect.ListType(item_type=inner)
        ):
            yield from _field_names(inner, prefix)
        case inspect.StructType(fields=fields):
            for field in fields:
                yield prefix + field.name
                yield from _field_names(field.type, f"{prefix}{field.name}.")
