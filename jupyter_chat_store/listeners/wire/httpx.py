"""Hears httpx and httpx2, which the SDKs of OpenAI, Anthropic, Google and Ollama use."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from ..patches import Patches
from .attempt import Attempt
from .tapping import (
    attempt_for,
    attempts,
    await_body,
    inspecting,
    reporting_close,
    sending,
    tap,
    tap_async,
)

_patches = Patches()
detach = _patches.undo


def attach(httpx: ModuleType) -> None:
    _patches.wrap(httpx.Client, "send", _send)
    _patches.wrap(httpx.AsyncClient, "send", _send_async)
    # Every way of reading a decoded body goes through these two.
    _patches.wrap(httpx.Response, "iter_bytes", partial(_iter_bytes, tap))
    _patches.wrap(httpx.Response, "aiter_bytes", partial(_iter_bytes, tap_async))
    _patches.wrap(httpx.Response, "close", reporting_close)
    _patches.wrap(httpx.Response, "aclose", _close_async)


def _send(send: Any) -> Callable[..., Any]:
    def wrapper(self: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if (attempt := _attempt_for(request)) is None:
            return send(self, request, *args, **kwargs)
        with sending(attempt):
            return _follow(send(self, request, *args, **kwargs), attempt)

    return wrapper


def _send_async(send: Any) -> Callable[..., Any]:
    async def wrapper(self: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if (attempt := _attempt_for(request)) is None:
            return await send(self, request, *args, **kwargs)
        with sending(attempt):
            return _follow(await send(self, request, *args, **kwargs), attempt)

    return wrapper


def _attempt_for(request: Any) -> Attempt | None:
    return attempt_for(
        request.method,
        lambda: str(request.url),
        request.headers.multi_items,
        lambda: _content_of(request),
    )


def _follow(response: Any, attempt: Attempt) -> Any:
    with inspecting(attempt):
        attempt.responded(response.status_code, response.headers.multi_items())
        if (content := _content_of(response)) is None:
            await_body(response, attempt)
        else:
            attempt.feed(content)
            attempt.end()
    return response


def _content_of(message: Any) -> bytes | None:
    """The body of a request or a response, or None if it is a stream that has not been read."""
    try:
        return bytes(message.content)
    except RuntimeError:  # The base of `RequestNotRead` and `ResponseNotRead`.
        return None


def _iter_bytes(tapped: Any, iter_bytes: Any) -> Callable[..., Any]:
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        chunks, attempt = iter_bytes(self, *args, **kwargs), attempts.get(self)
        return chunks if attempt is None else tapped(chunks, attempt)

    return wrapper


def _close_async(aclose: Any) -> Callable[..., Any]:
    async def wrapper(self: Any) -> None:
        await reporting_close(aclose)(self)

    return wrapper
