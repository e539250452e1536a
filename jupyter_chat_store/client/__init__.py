"""The Python client of the REST API, for notebooks and scripts.

Code that calls the routes belongs here. It runs in kernels, so it imports nothing of the server.
Recording a notebook's model calls is the job of `kernel/`.

- `store.py` has `connect` and `Store`, whose methods cover the whole store.
- `chat.py` has `Chat`, one conversation. It inherits its methods for messages and attachments from
  `chat_messages.py` and `chat_attachments.py`.
- `modes.py` makes the async client from the same methods.
- `connection.py` makes the requests, and `discovery.py` finds the server.
"""

from .chat import AsyncChat, Chat
from .store import AsyncStore, Store, connect

__all__ = ["AsyncChat", "AsyncStore", "Chat", "Store", "connect"]
