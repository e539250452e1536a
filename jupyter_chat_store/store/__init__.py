"""The only place with SQL or attachments' bytes. Every source writes through `ChatStore`."""

from .blobs import Upload
from .bundles import Bundle
from .chat_changes import ChatChange, Lineage, Outcome, Renamed, Seen
from .chat_files import COPIED_FROM, ChatFile
from .chat_store import ChatStore
from .conversations import CHAT_METADATA, location, location_of
from .ledger import LedgerEntry
from .retention import Retention
from .settings import local_folder
from .transaction import Change, Rating

__all__ = [
    "CHAT_METADATA",
    "COPIED_FROM",
    "Bundle",
    "Change",
    "ChatChange",
    "ChatFile",
    "ChatStore",
    "LedgerEntry",
    "Lineage",
    "Outcome",
    "Rating",
    "Renamed",
    "Retention",
    "Seen",
    "Upload",
    "local_folder",
    "location",
    "location_of",
]
