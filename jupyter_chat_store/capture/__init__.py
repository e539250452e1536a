"""From live chats to the store, for any host."""

from .host import HostChat
from .live_chat import LiveChat
from .manager import ChatCapture
from .turn import Turn

__all__ = ["ChatCapture", "HostChat", "LiveChat", "Turn"]
