"""Keeps every AI conversation held in Jupyter, with the provider's account of each reply.

Kernels import this package too, so it loads neither SQLAlchemy nor Jupyter Server.
"""

from typing import Any

from ._version import __version__
from .errors import ChatStoreError
from .providers.calls import record_generation
from .records import Conversation, Generation, Message

__all__ = [
    "ChatStoreError",
    "Conversation",
    "Generation",
    "Message",
    "__version__",
    "record_generation",
]


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    from .extension import ChatStoreExtension

    return [{"module": __name__, "app": ChatStoreExtension}]
