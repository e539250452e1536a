"""The only place with SQL or attachments' bytes. Every source writes through `ChatStore`."""

from .blobs import Upload
from .bundles import Bundle
from .chat_files import ChatFile
from .chat_store import ChatStore
from .conversations import CHAT_METADATA, location, location_of
from .ledger import LedgerEntry
from .mirror import Lineage, Outcome, Seen
from .retention import Retention
from .transaction import Change, Rating

__all__ = [
    "CHAT_METADATA",
    "Bundle",
    "Change",
    "ChatFile",
    "ChatStore",
    "LedgerEntry",
    "Lineage",
    "Outcome",
    "Rating",
    "Retention",
    "Seen",
    "Upload",
    "location",
    "location_of",
]
