"""Capture: records open chats in the store, for any chat host.

A host's adapter reports each change to a `LiveChat`, which queues it in a backlog. `ChatCapture`
moves the backlogs to the store. A `Turn` is one persona's work on one prompt. It ties the model
calls to the replies, and reports each reply's outcome: how it ended, and the calls behind it.
"""

from .host import HostChat, Opening
from .live_chat import LiveChat
from .manager import ChatCapture
from .turn import Turn

__all__ = ["ChatCapture", "HostChat", "LiveChat", "Opening", "Turn"]
