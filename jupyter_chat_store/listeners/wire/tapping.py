"""The parts that the wrappers of all HTTP clients share."""

from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from weakref import WeakKeyDictionary, finalize

from .attempt import Attempt, Headers, begin

attempts: WeakKeyDictionary[Any, Attempt] = WeakKeyDictionary()
"""The attempt behind each response whose body the caller has yet to read."""

# One client can send through another, as LiteLLM's httpx does through aiohttp.
_is_sending: ContextVar[bool] = ContextVar("chat_store_sending", default=False)


def attempt_for(
    method: object, url: Callable[[], str], headers: Callable[[], Headers], body: Callable[[], Any]
) -> Attempt | None:
    """The attempt for a request that is about to be sent, or None to leave the request alone."""
    if method not in ("POST", "post") or _is_sending.get():
        return None
    return begin(url, headers, body)


@contextmanager
def sending(attempt: Attempt) -> Iterator[None]:
    """Surrounds the client's sending of the request."""
    token = _is_sending.set(True)
    try:
        yield
    except BaseException as error:
        attempt.end(error)
        raise
    finally:
        _is_sending.reset(token)


@contextmanager
def reading(attempt: Attempt) -> Iterator[None]:
    """Surrounds one read of a response's body."""
    attempt.is_reading = True
    try:
        yield
    except BaseException as error:
        attempt.end(error)
        raise
    finally:
        attempt.is_reading = False


@contextmanager
def inspecting(attempt: Attempt) -> Iterator[None]:
    """Surrounds our look at a response, which may be a mocking library's and lack what we need."""
    try:
        yield
    except Exception as fault:
        attempt.give_up(fault)


def await_body(response: object, attempt: Attempt) -> None:
    """Follow a response whose body is yet to be read. If it is dropped, its attempt ends."""
    attempts[response] = attempt
    finalize(response, attempt.closed).atexit = False


def tap(chunks: Iterable[bytes], attempt: Attempt) -> Iterator[bytes]:
    """Pass on a body's chunks one by one, as the caller asks for them."""
    try:
        attempt.is_reading = True
        for chunk in chunks:
            attempt.is_reading = False
            attempt.feed(chunk)
            yield chunk
            attempt.is_reading = True
    except BaseException as error:
        attempt.end(error)
        raise
    finally:
        if close := getattr(chunks, "close", None):
            close()
    attempt.end()


async def tap_async(chunks: AsyncIterable[bytes], attempt: Attempt) -> AsyncIterator[bytes]:
    """The same as `tap`, for an async client."""
    try:
        attempt.is_reading = True
        async for chunk in chunks:
            attempt.is_reading = False
            attempt.feed(chunk)
            yield chunk
            attempt.is_reading = True
    except BaseException as error:
        attempt.end(error)
        raise
    finally:
        if close := getattr(chunks, "aclose", None):
            await close()
    attempt.end()


def reporting_close(close: Any) -> Callable[..., Any]:
    """Wraps a method that closes a response. For an async method, it returns the coroutine."""

    def wrapper(response: Any, *args: Any, **kwargs: Any) -> Any:
        if attempt := attempts.get(response):
            attempt.closed()
        return close(response, *args, **kwargs)

    return wrapper
