"""The IPython extension, which records a notebook's model calls.

The client's classes were released under this name, and can still be imported from here.
"""

from ..client import AsyncChat, AsyncStore, Chat, Store, connect

__all__ = ["AsyncChat", "AsyncStore", "Chat", "Store", "connect"]
