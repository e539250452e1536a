"""The REST client, and the IPython extension that records a notebook's calls."""

from .chat import AsyncChat, Chat
from .client import AsyncStore, Store, connect

__all__ = ["AsyncChat", "AsyncStore", "Chat", "Store", "connect"]
