"""Hears DSPy 3.5, which has an HTTP client of its own. Earlier releases call through LiteLLM."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..patches import Patches
from .attempt import Attempt
from .tapping import attempt_for, await_body, inspecting, reporting_close, sending, tap, tap_async

_patches = Patches()
detach = _patches.undo


def attach(transports: ModuleType) -> None:
    _patches.wrap(transports.StdlibTransport, "stream", _stream)
    _patches.wrap(transports.StdlibAsyncTransport, "_do_stream", _stream_async)
    for response in (transports.TransportResponse, transports.AsyncTransportResponse):
        _patches.wrap(response, "_release_once", reporting_close)


def _stream(stream: Any) -> Callable[..., Any]:
    def wrapper(self: Any, request: Any) -> Any:
        if (attempt := _attempt_for(request)) is None:
            return stream(self, request)
        with sending(attempt):
            return _follow(stream(self, request), attempt, tap)

    return wrapper


def _stream_async(stream: Any) -> Callable[..., Any]:
    async def wrapper(self: Any, request: Any) -> Any:
        if (attempt := _attempt_for(request)) is None:
            return await stream(self, request)
        with sending(attempt):
            return _follow(await stream(self, request), attempt, tap_async)

    return wrapper


def _attempt_for(request: Any) -> Attempt | None:
    return attempt_for(
        request.method, lambda: request.url, lambda: request.headers, lambda: request.body
    )


def _follow(response: Any, attempt: Attempt, tapped: Any) -> Any:
    with inspecting(attempt):
        attempt.responded(response.status, response.headers)
        response._chunks = tapped(response._chunks, attempt)
        await_body(response, attempt)
    return response
