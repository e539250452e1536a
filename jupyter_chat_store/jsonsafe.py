"""Converts any Python value to one that JSON can hold. The conversion never raises."""

import base64
import dataclasses
import datetime
import enum
import math
from collections import deque
from collections.abc import Mapping, Set
from typing import Any

import msgspec

# Deeper values are cut off, well before the JSON libraries would run out of stack.
MAX_DEPTH = 200
# Python refuses to print or parse an integer of more than 4,300 characters.
_SMALLEST, _LARGEST = 1 - 10**4299, 10**4300 - 1

NON_FINITE = ("NaN", "Infinity", "-Infinity")


def safe_text(text: str) -> str:
    """Replace each lone surrogate, which UTF-8 can't encode, with U+FFFD."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text


def as_text(value: Any) -> str:
    """Give a string unchanged, and any other value as JSON text."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def json_safe(value: object) -> Any:
    """A deep copy of `value` made only of what strict JSON can hold."""
    return _convert(value, set())


def _convert(value: Any, parents: set[int]) -> Any:
    """Convert one value. `parents` has the ids of the containers above it, to detect cycles."""
    kind = type(value)
    if kind is str:
        return safe_text(value)
    if value is None or kind is bool:
        return value
    if kind is int:
        return value if _SMALLEST <= value <= _LARGEST else hex(value)
    if kind is float:
        if math.isfinite(value):
            return value
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if id(value) in parents:
        return "<cycle>"
    if len(parents) >= MAX_DEPTH:
        return "<nested too deeply>"
    parents.add(id(value))
    try:
        if kind is dict:
            # Most keys and values are ASCII text, which needs no conversion. Skipping the call for
            # those halves the time.
            return {
                k if type(k) is str and k.isascii() else _key(k, parents): (
                    v if type(v) is str and v.isascii() else _convert(v, parents)
                )
                for k, v in list(value.items())
            }
        if kind is list:
            return [_convert(item, parents) for item in value]
        return _convert(_plainer(value), parents)
    except Exception:
        return f"<unreadable {kind.__name__}>"
    finally:
        parents.discard(id(value))


def _key(key: object, parents: set[int]) -> str:
    return as_text(_convert(key, parents))


def _plainer(value: Any) -> object:
    """Convert `value` to a simpler type, whose own items may still need converting."""
    match value:
        case msgspec.Struct():
            return msgspec.structs.asdict(value)
        case enum.Enum():
            return value.value
        case str():
            return str.__str__(value)
        case int():
            return int(value)
        case float():
            return float(value)
        case bytes() | bytearray() | memoryview():
            return base64.b64encode(value).decode()
        case datetime.date() | datetime.time():
            return value.isoformat()
        case Mapping():
            return dict(value)
        case Set():
            return sorted(value, key=repr)
        case list() | tuple() | deque():
            return list(value)
        case type():
            return value.__qualname__
        case _ if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        case _ if hasattr(type(value), "model_dump"):
            return value.model_dump()
        case _ if hasattr(type(value), "__fields__"):  # pydantic 1
            return value.dict()
        case _ if hasattr(type(value), "tolist"):  # NumPy
            return value.tolist()
    return str(value)
