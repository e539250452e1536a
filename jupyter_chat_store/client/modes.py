"""Lets a method be written once for both the sync and the async client.

The async form runs the method on a thread, so the client is not tied to any one event loop.
"""

import asyncio
from collections.abc import Callable, Coroutine
from functools import wraps
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

P = ParamSpec("P")
T = TypeVar("T")


class Awaited:
    """A base class that turns its subclass's `@operation` methods into coroutine functions."""


class operation(Generic[P, T]):
    """Decorates a blocking method, so that it is awaited in a subclass of `Awaited`.

    Both forms keep the method's signature and docstring, for type checkers and for a notebook's
    help.
    """

    def __init__(self, method: Callable[Concatenate[Any, P], T]) -> None:
        @wraps(method)
        async def awaited(instance: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
            return await asyncio.to_thread(method, instance, *args, **kwargs)

        self._blocking, self._awaited = method, awaited

    @overload
    def __get__(self, instance: Awaited, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    @overload
    def __get__(self, instance: object, owner: type) -> Callable[P, T]: ...
    def __get__(self, instance: object, owner: type) -> Any:
        method = self._awaited if issubclass(owner, Awaited) else self._blocking
        return method if instance is None else MethodType(method, instance)
