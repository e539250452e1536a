"""Lets one description of a call serve the sync and the async client, with the types of both.

The async form runs the call on a thread, so it is tied to no event loop.
"""

import asyncio
from collections.abc import Callable, Coroutine
from functools import wraps
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

P = ParamSpec("P")
T = TypeVar("T")


class Awaited:
    """Marks a class whose operations are awaited."""


class operation(Generic[P, T]):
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
