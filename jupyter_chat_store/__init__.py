"""Keeps every AI conversation held in Jupyter, with the provider's account of each reply.

Kernels import this package too, so it loads neither SQLAlchemy nor Jupyter Server.
"""

import gc
import sys
from typing import Any

from ._old_paths import OldPaths
from ._version import __version__
from .client import connect
from .errors import ChatStoreError
from .kernel.blocks import paused, recording
from .listeners.calls import record_generation
from .records import Conversation, Generation, Message

__all__ = [
    "ChatStoreError",
    "Conversation",
    "Generation",
    "Message",
    "__version__",
    "connect",
    "history",
    "paused",
    "record_generation",
    "recording",
]

sys.meta_path.append(OldPaths())


async def history(persona: Any, *, reasoning: bool = False) -> list[dict[str, Any]]:
    """What a Jupyter AI persona should remember of its chat, in OpenAI's chat form.

    That is the earlier prompts sent to it and its own replies, with their tool calls, trimmed to
    `ChatResume.max_history_tokens` or else to its model's context window. The prompt that it is
    working on is left out.

    Args:
        persona: The persona itself, usually `self`.
        reasoning: Whether replies carry `reasoning_content` and Claude's signed `thinking_blocks`,
            which DeepSeek and Anthropic require back in a turn that uses tools.

    Raises:
        ChatStoreError: The server extension is not enabled.
    """
    hosts = persona.parent.parent.serverapp.web_app.settings.get("chat_store_hosts")
    if hosts is None:
        raise ChatStoreError("The server extension jupyter_chat_store is not enabled.")
    messages: list[dict[str, Any]] = await hosts.memory.history(persona, reasoning=reasoning)
    return messages


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext jupyter_chat_store` records the notebook's model calls."""
    from .kernel import cells

    cells.start(shell)


def unload_ipython_extension(shell: Any) -> None:
    from .kernel import cells

    cells.stop()


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    # Importing makes many lasting objects and little garbage. Collecting meanwhile would take a
    # third of the time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        from .extension import ChatStoreExtension

        # Freezing and unfreezing moves every object to the collector's oldest generation at once.
        # Otherwise two collections would examine them all on their way there. Skip this if other
        # code has frozen objects, because `unfreeze` would release those too.
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
    finally:
        if was_collecting:
            gc.enable()
    return [{"module": __name__, "app": ChatStoreExtension}]
