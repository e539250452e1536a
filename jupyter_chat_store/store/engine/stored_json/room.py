"""Leaves room after each field of a large record that is still growing.

When a row is replaced by one of the same size, SQLite writes only the pages that differ. So if each
field has spaces to grow into, a reply's next words cost a page or two, and not the whole record.
"""

import msgspec

_SMALLEST_RECORD = 8192  # A smaller one fills too few pages for this to save any.
_SMALLEST_FIELD = 64
_MOST_ROOM = 1 << 20

_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def with_room(json: bytes) -> bytes:
    """The same JSON object, with spaces after each of its values."""
    if len(json) < _SMALLEST_RECORD:
        return json
    padded = {
        name: msgspec.Raw(bytes(value).ljust(_size_for(len(value))))
        for name, value in _fields(json).items()
    }
    return msgspec.json.encode(padded)


def _size_for(length: int) -> int:
    """The next power of two or, for a very long value, the next multiple of `_MOST_ROOM`."""
    step = min(max(1 << length.bit_length(), _SMALLEST_FIELD), _MOST_ROOM)
    return (length // step + 1) * step
