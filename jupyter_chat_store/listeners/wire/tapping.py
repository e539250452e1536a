"""The parts that the wrappers of all HTTP clients share."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator
from contextlib import aclosing, closing, contextmanager
from contextvars import ContextVar
from typing import Any
from weakref import WeakKeyDictionary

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


def tap(chunks: Generator[bytes, None, None], attempt: Attempt) -> Iterator[bytes]:
    """Pass on a body's chunks one by one, as the caller asks for them."""
    with closing(chunks):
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
        attempt.end()


async def tap_async(chunks: AsyncGenerator[bytes, None], attempt: Attempt) -> AsyncIterator[bytes]:
    """The same as `tap`, for an async client."""
    async with aclosing(chunks):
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
        attempt.end()


def reporting_close(close: Any) -> Callable[..., Any]:
    """Wraps a method that closes a response. For an async method, it returns the coroutine."""

    def wrapper(response: Any, *args: Any, **kwargs: Any) -> Any:
        if attempt := attempts.get(response):
            attempt.closed()
        return close(response, *args, **kwargs)

    return wrapper
