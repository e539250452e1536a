"""Turns the position at which a page ended into a `next_cursor`, and back."""

import base64
from typing import TypeVar

import msgspec

from ...errors import InvalidInputError

T = TypeVar("T")


def encode(position: tuple[object, ...]) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(position)).decode()


def decode(cursor: str, kind: type[T]) -> T:
    """The position in a cursor. Raises `InvalidInputError` unless it is a `kind`."""
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(cursor), type=kind)
    except (ValueError, msgspec.DecodeError):
        raise InvalidInputError("Invalid `cursor`: pass a `next_cursor` as it was given.") from None
