"""The only place with SQL. Every source of messages writes through `ChatStore`."""

from .chat_files import CHAT_METADATA, ChatFile
from .chat_store import ChatStore
from .conversations import location, location_of
from .mirror import Lineage, Outcome, Seen
from .transaction import Change

__all__ = [
    "CHAT_METADATA",
    "Change",
    "ChatFile",
    "ChatStore",
    "Lineage",
    "Outcome",
    "Seen",
    "location",
    "location_of",
]
