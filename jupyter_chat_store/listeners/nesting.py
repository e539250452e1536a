"""Keeps a call from being recorded twice when it passes through several libraries.

LangChain may call LiteLLM, and both send their requests through an HTTP client. Each library's
listener notes its call here as it starts, and the listeners further in look it up.
"""

import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType

from .calls import Call


@dataclass(eq=False)
class Entry:
    """A library's call, and the last text of its prompt."""

    call: Call | None = None
    """None until LiteLLM, which announces an async call early, really makes the call."""
    last_text: object = None
    thread: int = field(default_factory=threading.get_ident)


# The calls that libraries have started in this context. A batch has several.
_entries: ContextVar[tuple[Entry, ...]] = ContextVar("chat_store_outer", default=())


def enter(entry: Entry) -> None:
    """Note that a library has started a call in this context."""
    kept = (old for old in _entries.get() if old.call and old.call.is_open and old is not entry)
    _entries.set((*kept, entry))


def enclosing(
    has_room: Callable[[Call], bool], last_text: Callable[[], object], model: str | None
) -> Call | None:
    """The library's call that an inner call belongs to, if there is one.

    Args:
        has_room: Whether a library's call could still be waiting for this inner call.
        last_text: Gives the last text of the inner call's prompt, which tells a batch's apart.
        model: The model that the inner call asks for.
    """
    entries = [entry for entry in _entries.get() if entry.call and has_room(entry.call)]
    if len(entries) > 1:
        entries = [e for e in entries if e.call and e.call.asked.model == model] or entries
        text = last_text()
        entries = [entry for entry in entries if entry.last_text == text] or entries[::-1]
    return entries[0].call if entries else None


def is_inside_litellm() -> bool:
    """Whether LiteLLM is among the callers of the running code."""
    frame: FrameType | None = sys._getframe()
    while frame and not str(frame.f_globals.get("__name__")).startswith("litellm."):
        frame = frame.f_back
    return frame is not None
