"""From live chats to the store, for any host."""

from .host import AdapterState, HostChat
from .live_chat import LiveChat
from .manager import ChatCapture
from .turn import Turn

__all__ = ["AdapterState", "ChatCapture", "HostChat", "LiveChat", "Turn"]
