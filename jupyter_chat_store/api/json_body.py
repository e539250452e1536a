"""Reads a request's JSON, including the odd values that other programs' libraries write."""

import json
from typing import Any

import msgspec

from ..errors import InvalidInputError
from ..records import JsonObject
from .limits import ChatStoreLimits


def read_object(data: bytes, limits: ChatStoreLimits) -> JsonObject:
    try:
        value = _decode(data) if data else {}
        too_deep = _is_deeper(value, limits.max_nesting)
    except RecursionError:
        too_deep = True
    except ValueError as error:
        raise InvalidInputError(
            f"The body is not JSON in UTF-8: {error}.", "invalid_json"
        ) from None
    if too_deep:
        raise InvalidInputError(
            f"The body's nesting is over {limits.describe('max_nesting')}.", "nested_too_deeply"
        )
    if not isinstance(value, dict):
        raise InvalidInputError("The body must be a JSON object.", "invalid_json")
    return value


def _decode(data: bytes) -> Any:
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, ValueError):
        # Slower, but it takes NaN, half a surrogate pair and a byte order mark.
        return json.loads(data.decode("utf-8-sig", "surrogatepass"))


def _is_deeper(value: Any, limit: int) -> bool:
    level = [value]
    for _ in range(limit + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return False
        level = [x for c in containers for x in (c.values() if isinstance(c, dict) else c)]
    return True
