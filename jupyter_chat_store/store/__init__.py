"""The only place with SQL or attachments' bytes. Every source writes through `ChatStore`."""

from .blobs import Upload
from .chat_store import ChatStore
from .conversations.conversations import CHAT_METADATA, location, location_of
from .conversations.retention import Retention
from .engine.transaction import Change, Rating
from .import_export.dump_and_load import Bundle
from .live_chats.changes import ChatChange, Lineage, Outcome, Renamed, Seen
from .live_chats.chat_files import COPIED_FROM, ChatFile
from .settings import local_folder
from .usage.ledger import LedgerEntry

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
