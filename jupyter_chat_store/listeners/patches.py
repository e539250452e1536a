"""Wraps methods of another library's classes, for a library that has no callback for the job."""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any

Wrapper = Callable[[Any], Callable[..., Any]]
"""Takes a library's method, and gives the method to put in its place."""


class Patches:
    """Methods that were replaced in a library's classes, so that they can be put back."""

    def __init__(self) -> None:
        self._replaced: dict[tuple[type, str], tuple[Any, Any]] = {}

    def wrap(self, kind: type, name: str, wrapper: Wrapper) -> None:
        """Replace a method, unless that has been done already.

        Another library that puts the method back, as vcrpy and OpenTelemetry do, may take our
        wrapper away with its own. The method is then replaced again.
        """
        original = getattr(kind, name)
        if (kind, name) not in self._replaced or _is_own_method(kind, original):
            ours = wraps(original)(wrapper(original))
            setattr(kind, name, ours)
            self._replaced[kind, name] = original, ours

    def undo(self) -> None:
        """Put the methods back. One that someone else has since wrapped has to stay, but idles."""
        for (kind, name), (original, ours) in list(self._replaced.items()):
            if getattr(kind, name) is ours:
                setattr(kind, name, original)
                del self._replaced[kind, name]


def _is_own_method(kind: type, method: Any) -> bool:
    """Whether a method's code is in its class's own package, so that it is nobody's wrapper."""
    module = method.__globals__.get("__name__", "") if type(method) is FunctionType else ""
    return bool(module.partition(".")[0] == kind.__module__.partition(".")[0])
