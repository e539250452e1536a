"""Keeps a call from being recorded twice when LangChain makes it through LiteLLM.

LangChain's listener notes each call here as it starts, and LiteLLM's listener looks it up.
"""

from contextvars import ContextVar

from .calls import Call

# LangChain's calls in this context, each with the last text of its prompt. A batch has several.
_outer: ContextVar[tuple[tuple[Call, object], ...]] = ContextVar("chat_store_outer", default=())


def enter(call: Call, prompt: object) -> None:
    """Note that LangChain has started `call`, whose prompt ends with the text `prompt`."""
    _outer.set((*(entry for entry in _outer.get() if entry[0].ending is None), (call, prompt)))


def enclosing(prompt: object) -> Call | None:
    """The unfinished LangChain call that a LiteLLM call belongs to, if there is one.

    In a batch, it prefers a call whose prompt ends with the same text, and then a call for which
    LiteLLM is not already working.
    """
    entries = [entry for entry in _outer.get() if entry[0].ending is None]
    entries.sort(key=lambda entry: (entry[1] != prompt, entry[0].awaits_inner))
    return entries[0][0] if entries else None
