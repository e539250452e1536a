"""Tells whether stored JSON can be served as it is, far more cheaply than by decoding it.

A stored record ends in a checksum of its JSON and of its class's field names. The checksum fails
if the row has been damaged, or was last written by a release with other fields. It is spelled in
whitespace, which every JSON reader skips, and which a release without checksums drops when it
rewrites the row.
"""

from collections.abc import Iterator
from itertools import product
from zlib import crc32

from msgspec import inspect

# Each byte as four whitespace characters. Two bytes of the checksum are stored.
_SPELLINGS = [bytes(spelling) for spelling in product(b" \t\r\n", repeat=4)]
_LENGTH = 8


class Checksums:
    def __init__(self, kind: type) -> None:
        self._seed = crc32(" ".join(_field_names(inspect.type_info(kind))).encode())

    def added_to(self, json: bytes) -> bytes:
        checksum = crc32(json, self._seed)
        return json + _SPELLINGS[checksum >> 24] + _SPELLINGS[checksum & 255]

    def verified(self, stored: bytes) -> bytes | None:
        """The JSON without its checksum, or None if the checksum is missing or wrong."""
        json = stored[:-_LENGTH]
        checksum = crc32(json, self._seed)
        is_right = stored.endswith(_SPELLINGS[checksum >> 24] + _SPELLINGS[checksum & 255])
        return json if is_right else None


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
