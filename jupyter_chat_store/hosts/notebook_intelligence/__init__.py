"""The adapter for Notebook Intelligence, whose chats live only in the browser's tab.

Its panel talks to the server over one WebSocket for each tab, and it has no hooks for listening in.
So `adapter.py` watches the frames that pass over each socket, and `exchange.py` turns those of one
prompt into messages.
"""

from .adapter import NotebookIntelligence

__all__ = ["NotebookIntelligence"]
