"""Hears aiohttp, which Google's async client prefers to httpx when it is installed."""

from collections.abc import Callable
from types import MethodType, ModuleType
from typing import Any

import wrapt

from ...jsonsafe import as_text, json_safe
from ..patches import Patches
from .attempt import Attempt
from .tapping import attempt_for, await_body, inspecting, reading, reporting_close, sending

_READS = ("read", "readany", "readline", "readuntil", "readexactly", "readchunk")
_ITERATORS = ("iter_any", "iter_chunked", "iter_chunks")

_patches = Patches()
detach = _patches.undo


def attach(aiohttp: ModuleType) -> None:
    _patches.wrap(aiohttp.ClientSession, "_request", _request)
    _patches.wrap(aiohttp.ClientResponse, "close", reporting_close)
    _patches.wrap(aiohttp.ClientResponse, "release", reporting_close)


def _request(request: Any) -> Callable[..., Any]:
    async def wrapper(self: Any, method: Any, str_or_url: Any, **kwargs: Any) -> Any:
        attempt = attempt_for(
            method,
            lambda: str(str_or_url),
            lambda: [*self.headers.items(), *dict(kwargs.get("headers") or {}).items()],
            lambda: kwargs.get("data") or as_text(json_safe(kwargs.get("json"))),
        )
        if attempt is None:
            return await request(self, method, str_or_url, **kwargs)
        with sending(attempt):
            response = await request(self, method, str_or_url, **kwargs)
        with inspecting(attempt):
            attempt.responded(response.status, response.headers.items())
            if body := getattr(response, "_body", None):  # A middleware has read it already.
                attempt.feed(body)
                attempt.end()
            else:
                response.content = _TappedReader(response.content, attempt)
                await_body(response, attempt)
        return response

    return wrapper


class _TappedReader(wrapt.ObjectProxy):  # type: ignore[type-arg]
    """Stands in for a response's `content`, whose own methods can't be replaced."""

    def __init__(self, reader: Any, attempt: Attempt) -> None:
        super().__init__(reader)
        self._self_attempt = attempt  # wrapt keeps attributes with this prefix on the proxy.

    def __getattr__(self, name: str) -> Any:
        if name in _ITERATORS:  # Bound to the proxy, they read through it.
            return MethodType(getattr(type(self.__wrapped__), name), self)
        found = getattr(self.__wrapped__, name)
        return self._tapped(found) if name in _READS else found

    def __aiter__(self) -> Any:
        return type(self.__wrapped__).__aiter__(self)

    def _tapped(self, read: Any) -> Callable[..., Any]:
        async def tapped(*args: Any, **kwargs: Any) -> Any:
            attempt = self._self_attempt
            with reading(attempt):
                data = await read(*args, **kwargs)
            attempt.feed(data[0] if isinstance(data, tuple) else data)
            if self.__wrapped__.at_eof():
                attempt.end()
            return data

        return tapped
