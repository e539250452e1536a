"""Tells LiteLLM's listener when a call is the inside of one that LangChain has reported."""

from contextvars import ContextVar

from .calls import Call

# Several at once when LangChain runs a batch. Each comes with the last text of its prompt.
_outer: ContextVar[tuple[tuple[Call, object], ...]] = ContextVar("chat_store_outer", default=())


def enter(call: Call, prompt: object) -> None:
    _outer.set((*(entry for entry in _outer.get() if entry[0].ending is None), (call, prompt)))


def enclosing(prompt: object) -> Call | None:
    """The unfinished LangChain call in this context that best fits `prompt`."""
    entries = [entry for entry in _outer.get() if entry[0].ending is None]
    entries.sort(key=lambda entry: (entry[1] != prompt, entry[0].awaits_inner))
    return entries[0][0] if entries else None
