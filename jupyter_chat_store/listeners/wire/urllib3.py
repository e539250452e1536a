"""Hears urllib3, which boto3 and requests send through.

botocore's events would miss the clients that were made before recording began.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..patches import Patches
from .tapping import (
    attempt_for,
    attempts,
    await_body,
    inspecting,
    reading,
    reporting_close,
    sending,
    tap,
)

_patches = Patches()
detach = _patches.undo


def attach(urllib3: ModuleType) -> None:
    _patches.wrap(urllib3.HTTPConnectionPool, "urlopen", _urlopen)
    _patches.wrap(urllib3.HTTPResponse, "stream", _stream)
    _patches.wrap(urllib3.HTTPResponse, "read", _read)
    _patches.wrap(urllib3.HTTPResponse, "close", reporting_close)


def _urlopen(urlopen: Any) -> Callable[..., Any]:
    def wrapper(self: Any, method: Any, url: Any, *args: Any, **kwargs: Any) -> Any:
        given = dict(zip(("body", "headers"), args, strict=False)) | kwargs
        attempt = attempt_for(
            method,
            # The URL is only a path, unless the request goes through a proxy.
            lambda: f"{self.scheme}://{self.host}{url}" if url.startswith("/") else url,
            lambda: (given.get("headers") or self.headers).items(),
            lambda: given.get("body"),
        )
        if attempt is None:
            return urlopen(self, method, url, *args, **kwargs)
        with sending(attempt):
            response = urlopen(self, method, url, *args, **kwargs)
        with inspecting(attempt):
            attempt.responded(response.status, response.headers.items())
            if kwargs.get("preload_content", True):
                attempt.feed(response.data)
                attempt.end()
            else:
                await_body(response, attempt)
        return response

    return wrapper


def _stream(stream: Any) -> Callable[..., Any]:
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        chunks, attempt = stream(self, *args, **kwargs), attempts.get(self)
        return chunks if attempt is None else tap(chunks, attempt)

    return wrapper


def _read(read: Any) -> Callable[..., Any]:
    def wrapper(self: Any, amt: int | None = None, *args: Any, **kwargs: Any) -> Any:
        attempt = attempts.get(self)
        if attempt is None or attempt.is_reading:  # `stream` reads through this method too.
            return read(self, amt, *args, **kwargs)
        with reading(attempt):
            data = read(self, amt, *args, **kwargs)
        attempt.feed(data)
        if amt is None or (amt and not data):
            attempt.end()
        return data

    return wrapper
