"""The only place with SQL. Every source of messages writes through `ChatStore`."""

from .chat_files import ChatFile
from .chat_store import ChatStore
from .conversations import location_of
from .mirror import Lineage, Outcome, Seen
from .transaction import Change

__all__ = ["Change", "ChatFile", "ChatStore", "Lineage", "Outcome", "Seen", "location_of"]
