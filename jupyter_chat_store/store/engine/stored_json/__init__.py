"""Converts records to the JSON in a `record` column, and back.

Different releases share a database, so a row may lack fields that this release has, and may have
fields and values that this release doesn't know. A row is *damaged* only if its JSON can't be read
as its kind of record at all. A *stamp* is a few bytes after the JSON, which show whether it can be
served without being decoded (see `stamps.py`).
"""

from typing import Generic, TypeVar

import msgspec

from . import lenient, unknown_fields
from .room import with_room
from .stamps import Stamps

Record = TypeVar("Record", bound=msgspec.Struct)


class Codec(Generic[Record]):
    """Reads and writes the stored JSON of one kind of record."""

    def __init__(self, kind: type[Record]) -> None:
        self._kind = kind
        self._stamps = Stamps(kind)
        self.is_current = self._stamps.is_current
        """Whether stored JSON can be served without being decoded and encoded again."""

    def decode(self, stored: bytes, **expected: object) -> Record | None:
        """The record, or None if it is damaged or lacks the `expected` values, such as its id."""
        try:
            record = lenient.decode(stored, self._kind)
        except lenient.ERRORS:
            return None
        for name, value in expected.items():
            if getattr(record, name) != value:
                return None
        return record

    def encode(self, record: Record, over: bytes | None = None, *, grows: bool = False) -> str:
        """Encode a record to be stored.

        `over` is the stored JSON that it replaces. Fields in there that only a later release knows
        are kept. A record that `grows` is given room to do so (see `room.py`).
        """
        return self.in_utf8(record, over, grows=grows).decode()

    def in_utf8(self, record: Record, over: bytes | None = None, *, grows: bool = False) -> bytes:
        """Like `encode`, but as bytes, for `FromUtf8`."""
        json = self.as_json(record, over)
        return self._stamps.added_to(with_room(json) if grows else json)

    def as_json(self, record: Record, over: bytes | None = None) -> bytes:
        """Like `encode`, but to be served, and so without a stamp."""
        return msgspec.json.encode(record if over is None else unknown_fields.kept(record, over))
