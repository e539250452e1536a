"""Turns a method's keyword arguments into the fields of a request."""

from collections.abc import Mapping
from typing import Any

import msgspec

from ..records import JsonObject

UNSET: Any = msgspec.UNSET
"""The default of a field that is not sent. `None` can't serve, because `None` clears a field."""


def given_fields(arguments: Mapping[str, Any], *, skip: str | None = None) -> JsonObject:
    """The fields that a method's caller gave, by name or in `**other_fields`.

    Other fields are sent unchecked: the server ignores read-only ones and refuses unknown ones,
    and a newer server may know more fields than this client does.

    Args:
        arguments: The method's `locals()`, taken before it has any variable of its own.
        skip: The name of an argument that is not a field.
    """
    named = {
        name: value
        for name, value in arguments.items()
        if value is not UNSET and name not in ("self", "other_fields", skip)
    }
    return named | dict(arguments["other_fields"])
