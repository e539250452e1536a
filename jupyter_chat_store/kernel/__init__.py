"""The IPython extension, which records a notebook's model calls.

Code that decides what a kernel records, and when, belongs here. A call passes through three modules
in turn:

- `recording.py` is told of the call by `listeners/`, and notes its cell.
- `outbox.py` queues the call until it has ended and the server can be reached.
- `delivery.py` turns the call into messages and posts them.

The REST client is in `client/`. Its classes were released under this package's name, so they can
still be imported from here.
"""

from ..client import AsyncChat, AsyncStore, Chat, Store, connect

__all__ = ["AsyncChat", "AsyncStore", "Chat", "Store", "connect"]
