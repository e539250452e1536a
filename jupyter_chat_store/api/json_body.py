"""Reads a request's JSON, including the odd values that other programs' libraries write."""

import asyncio
import json
from typing import Any

import msgspec

from ..errors import InvalidInputError, UnavailableError
from ..records import JsonObject
from .body_memory import Estimate
from .limits import ChatStoreLimits

_PARSE_ON_LOOP = 64 * 1024
# Once parsed, a body of many small values takes twenty times its size in memory.
_BYTES_PER_VALUE = 64


class JsonBody:
    """One request's body, which counts toward `max_pending_bytes` until it is released.

    Bytes are counted as they arrive, and not by Content-Length, so a stalled client uses up little
    of the limit. The body is also refused as soon as it is known to be over `max_request_memory`.
    """

    def __init__(self, limits: ChatStoreLimits) -> None:
        self._limits = limits
        self._chunks: list[bytes] = []
        self._size = 0
        self._memory = Estimate()

    def add(self, chunk: bytes) -> None:
        limits = self._limits
        self._memory.add_chunk(chunk)
        limits.check_memory(self._memory.bytes)
        others = limits.pending_bytes - self._size
        size = self._size + len(chunk) + _BYTES_PER_VALUE * chunk.count(b",")
        # There must be room for the body twice over, so that large bodies always leave room for
        # small ones. A body is always let in if it is the only one.
        if others and others + 2 * size > limits.max_pending_bytes:
            raise UnavailableError(
                f"The requests under way are at {limits.describe('max_pending_bytes')}. "
                "Try again shortly.",
                "store_busy",
            )
        self._chunks.append(chunk)
        self._size, limits.pending_bytes = size, others + size

    async def read(self) -> JsonObject:
        data, self._chunks = b"".join(self._chunks), []
        if len(data) > _PARSE_ON_LOOP:
            return await asyncio.to_thread(_read_object, data, self._limits, self._memory)
        return _read_object(data, self._limits, self._memory)

    def drop(self) -> None:
        """Release the body of a request whose client has gone, unless it has been read.

        A body that has been read is still in memory, waiting for its write, so it must go on
        counting.
        """
        if self._chunks:
            self.release()

    def release(self) -> None:
        self._limits.pending_bytes -= self._size
        self._chunks, self._size = [], 0


def _read_object(data: bytes, limits: ChatStoreLimits, memory: Estimate) -> JsonObject:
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
    # A small body can't come near the limit, and an ordinary append shouldn't pay for the count.
    if len(data) > _PARSE_ON_LOOP:
        memory.add_decoded(value)
        limits.check_memory(memory.bytes)
    return value


def _decode(data: bytes) -> Any:
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, ValueError):
        # The standard parser is slower, but accepts NaN, half a surrogate pair and a byte order
        # mark.
        return json.loads(data.decode("utf-8-sig", "surrogatepass"))


def _is_deeper(value: Any, limit: int) -> bool:
    level = [value]
    for _ in range(limit + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return False
        level = [x for c in containers for x in (c.values() if isinstance(c, dict) else c)]
    return True
