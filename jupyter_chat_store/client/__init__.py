"""The Python client of the REST API, for notebooks and scripts. It needs none of the server."""

from .chat import AsyncChat, Chat
from .store import AsyncStore, Store, connect

__all__ = ["AsyncChat", "AsyncStore", "Chat", "Store", "connect"]
