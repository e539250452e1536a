"""The store: the only code that runs SQL or touches attachments' bytes.

Every source of conversations writes through `ChatStore`, in `chat_store.py`. Its traits are in
`settings.py`. The work is done in these packages, each of which imports only from those below it:

- `admin`: background housekeeping, and what an admin's commands do.
- `import_export`: whole conversations in and out.
- `live_chats`: chats that are open now, and their files.
- `search`: full-text search.
- `conversations`: conversations and their messages.
- `attachments`, `usage`: attachments' records, and reports of tokens and cost.
- `engine`: connections, transactions, the schema, and all that differs between databases.
- `blobs`, `masking`: attachments' bytes, and the admin's patterns for text to hide.

An *owner* is the account whose history a store keeps. Several owners can share a database, and
every row of history belongs to one. A *record* is one of the classes in `records.py`. A *host* is a
program that shows a chat, such as Jupyter Chat.
"""

from .blobs import Upload
from .chat_store import ChatStore
from .conversations import large_records
from .conversations.conversations import CHAT_METADATA, LAST_PATH, location, location_of
from .conversations.deleted_ids import Marker
from .conversations.retention import Retention
from .engine.activity import Commit, StoredCall, StoredRating
from .engine.stored_json.page_buffer import PageBuffer
from .engine.transaction import Change, Rating
from .import_export.bundles import Bundle, Remains
from .import_export.catalog import Rehearsal
from .import_export.journal import ImportRecord
from .import_export.matching import LoadResult, Rules
from .import_export.snapshots import Snapshot
from .import_export.spill import LazyList, Spill
from .live_chats.changes import ChatChange, Lineage, Outcome, Renamed, Seen
from .live_chats.chat_files import COPIED_FROM, EXCLUDED, ChatFile
from .settings import local_folder
from .usage.ledger import LedgerEntry

__all__ = [
    "CHAT_METADATA",
    "COPIED_FROM",
    "EXCLUDED",
    "LAST_PATH",
    "Bundle",
    "Change",
    "ChatChange",
    "ChatFile",
    "ChatStore",
    "Commit",
    "ImportRecord",
    "LazyList",
    "LedgerEntry",
    "Lineage",
    "LoadResult",
    "Marker",
    "Outcome",
    "PageBuffer",
    "Rating",
    "Rehearsal",
    "Remains",
    "Renamed",
    "Retention",
    "Rules",
    "Seen",
    "Snapshot",
    "Spill",
    "StoredCall",
    "StoredRating",
    "Upload",
    "large_records",
    "local_folder",
    "location",
    "location_of",
]
