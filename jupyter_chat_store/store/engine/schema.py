"""The tables, as the migrations leave them.

A `record` column holds a whole record as the JSON that the routes serve, so that a page can be
joined together without being decoded (see `stored_json`). The other columns are copies of fields to
look rows up by, or the store's own bookkeeping. The primary key of every table but `store_info`
begins with the owner.
"""

import hashlib
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)

from ...jsonsafe import safe_text

VERSION_TABLE = "chat_store_revision"
WORD_INDEX = "chat_search_words"  # an FTS5 table, on SQLite only
# A model's name can be too long for an index entry, so the index by model leaves long names out.
LONGEST_INDEXED_MODEL = 200
HAS_INDEXED_MODEL = f"model IS NOT NULL AND length(model) <= {LONGEST_INDEXED_MODEL}"
# A partial index is used only by a query that spells out its condition, without parameters.
IS_SYSTEM = "role = 'system'"
HOUR = 3600 * 10**6  # in the microseconds of an `Instant`
_LONGEST_KEY = 1500
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def instant(stored: int) -> datetime:
    """Convert the number in an `Instant` column to a time. Prepared queries return the number."""
    return _EPOCH + stored * _MICROSECOND


def microseconds(time: datetime) -> int:
    """Convert a time to its number in an `Instant` column."""
    return (time - _EPOCH) // _MICROSECOND


class Instant(TypeDecorator[datetime]):
    """A time, stored as microseconds since 1970 so that no time zone setting reinterprets it."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else microseconds(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else instant(value)


class Lookup(TypeDecorator[str]):
    """A copy of a user's text, for comparing. NUL is replaced, as PostgreSQL can't store it."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else safe_text(value).replace("\0", "\ufffd")


class Key(Lookup):
    """A `Lookup` for an indexed column.

    An index entry in PostgreSQL has room for 2,700 bytes, so a long value is cut short and ended
    with its hash.
    """

    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        value = super().process_bind_param(value, dialect)
        if value is None or len(encoded := value.encode()) <= _LONGEST_KEY:
            return value
        return encoded[:_LONGEST_KEY].decode(errors="ignore") + hashlib.sha256(encoded).hexdigest()


def _key(*names: str) -> list[Column[Any]]:
    return [Column(name, Text, primary_key=True) for name in ("owner", *names)]


def _goes_with_conversation() -> ForeignKeyConstraint:
    parent = ["chat_conversations.owner", "chat_conversations.id"]
    return ForeignKeyConstraint(["owner", "conversation_id"], parent, ondelete="CASCADE")


def _goes_with_message() -> ForeignKeyConstraint:
    parent = ["chat_messages.owner", "chat_messages.conversation_id", "chat_messages.seq"]
    return ForeignKeyConstraint(["owner", "conversation_id", "seq"], parent, ondelete="CASCADE")


def _partial_index(name: str, column: str, *more: str) -> Index:
    """An index of the rows where `column` is not null.

    The migrations make it partial on PostgreSQL too. Declaring that here would import SQLAlchemy's
    PostgreSQL dialect at each start.
    """
    return Index(name, "owner", column, *more, sqlite_where=text(f"{column} IS NOT NULL"))


def _sums_of_an_hour() -> list[Column[Any]]:
    """The fields of `Usage`, for some of an hour's calls to one provider and model."""
    return [
        *_key(),
        Column("hour", BigInteger, primary_key=True),
        Column("number", BigInteger, primary_key=True),  # a model's name can be too long for a key
        Column("provider", Lookup),
        Column("model", Lookup),
        Column("input_tokens", BigInteger),
        Column("output_tokens", BigInteger),
        Column("cached_input_tokens", BigInteger),
        Column("reasoning_tokens", BigInteger),
        Column("cost_usd", Double),
        Column("calls", BigInteger, nullable=False),
        Column("calls_without_usage", BigInteger, nullable=False),
        Column("calls_without_cost", BigInteger, nullable=False),
    ]


metadata = MetaData()

# Facts about the database as a whole, in a single row.
store_info = Table(
    "chat_store_info",
    metadata,
    Column("id", Text, primary_key=True),
    Column("oldest_writer", Text, nullable=False),  # the oldest release that may use this schema
    Column("last_doc", BigInteger, nullable=False),  # the highest `doc` in SQLite's word index
    Column("erasures", BigInteger, nullable=False),  # see `erasures.py`
)

# On PostgreSQL, every write first locks its owner's row.
owners = Table(
    "chat_owners",
    metadata,
    *_key(),
    Column("probes", BigInteger, nullable=False),  # incremented to test that writing works
)

# The PostgreSQL role of each owner. The row-level security policies look roles up here.
logins = Table("chat_logins", metadata, *_key(), Column("login", Text, nullable=False, unique=True))

conversations = Table(
    "chat_conversations",
    metadata,
    *_key("id"),
    Column("source", Lookup, nullable=False),
    Column("host_id", Key),
    Column("location", Key),  # root and path, joined
    Column("slot", Text),  # for a chat without a file, its place in its host
    Column("pinned", Boolean, nullable=False),
    Column("archived", Boolean, nullable=False),
    Column("active_at", Instant, nullable=False),  # the time of the last message, or of creation
    # The time that retention is counted from. An index would cost appends more than it saves.
    Column("retained_from", Instant, nullable=False),
    Column("imported", Boolean, nullable=False),  # whether it came with earlier messages
    # The last version of the conversation that search has indexed.
    Column("indexed_version", BigInteger, nullable=False),
    Column("unindexed", Boolean),  # true if search is behind, else null
    Column("expires_at", Instant),
    Column("last_seq", BigInteger, nullable=False),
    Column("title_seq", BigInteger),  # the message that the title was made from, if any
    Column("record", Text, nullable=False),
    # The last version whose entries have stems, and the queue that the conversation waits in, if
    # any. See `search/stemming.py`. A migration that rebuilds this table must remake its triggers.
    Column("stemmed_version", BigInteger),
    Column("unstemmed", Text),
    # The last version that the `replies` table has, and true if that may be behind, else null.
    Column("catalogued_version", BigInteger),
    Column("uncatalogued", Boolean),
    Index("chat_conversations_by_activity", "owner", "archived", "active_at", "id"),
    _partial_index("chat_conversations_in_slots", "slot"),
    _partial_index("chat_conversations_expiring", "expires_at"),
    _partial_index("chat_conversations_unindexed", "unindexed"),
    _partial_index("chat_conversations_unstemmed", "unstemmed", "id"),
    _partial_index("chat_conversations_uncatalogued", "uncatalogued"),
    Index("chat_conversations_by_host", "owner", "host_id"),
    Index("chat_conversations_by_location", "owner", "location"),
)

tags = Table(
    "chat_tags",
    metadata,
    *_key("conversation_id"),
    Column("tag", Key, primary_key=True),
    _goes_with_conversation(),
    Index("chat_tags_by_tag", "owner", "tag", "conversation_id"),
)

messages = Table(
    "chat_messages",
    metadata,
    *_key("conversation_id"),
    Column("seq", BigInteger, primary_key=True),
    Column("id", Text, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("role", Text, nullable=False),
    Column("deleted", Boolean, nullable=False),
    # Whether it has attachments, whose URLs are added when it is read.
    Column("has_files", Boolean, nullable=False),
    Column("updated_at", Instant, nullable=False),
    Column("writer", Text),  # the process that is streaming it; null unless streaming
    Column("deltas", BigInteger, nullable=False),  # how many deltas have been appended
    Column("request_hash", Text),  # of the request that added it, to recognize a retry
    Column("host_hash", Text),  # see `conversations/host_hashes.py`
    Column("model", Text),  # as JSON
    Column("usage", Text),  # as JSON; null without generations
    Column("record", Text, nullable=False),
    _goes_with_conversation(),
    Index("chat_messages_by_id", "owner", "id", "conversation_id", unique=True),
    Index("chat_messages_by_version", "owner", "conversation_id", "version"),
    _partial_index("chat_messages_streaming", "writer"),
    Index("chat_messages_system", "owner", "conversation_id", "seq", sqlite_where=text(IS_SYSTEM)),
)

revisions = Table(
    "chat_revisions",
    metadata,
    *_key("conversation_id"),
    Column("seq", BigInteger, primary_key=True),
    Column("version", BigInteger, primary_key=True),
    Column("record", Text, nullable=False),
    _goes_with_message(),
)

feedback = Table(
    "chat_feedback",
    metadata,
    *_key("conversation_id"),
    Column("seq", BigInteger, primary_key=True),
    Column("rating", Integer, nullable=False),
    Column("created_at", Instant, nullable=False),  # this and the next two are the message's
    Column("provider", Lookup),
    Column("model", Lookup),
    _goes_with_message(),
)

attachments = Table(
    "chat_attachments",
    metadata,
    *_key("conversation_id", "id"),
    Column("number", BigInteger, nullable=False),  # the order in which they were added
    Column("message_id", Text),
    Column("sha256", Text, nullable=False),
    Column("record", Text, nullable=False),
    _goes_with_conversation(),
    Index("chat_attachments_by_hash", "owner", "sha256"),
)

# The hashes of deleted attachments. Their bytes are to be removed, unless still in use.
garbage = Table(
    "chat_garbage",
    metadata,
    *_key("sha256"),
    Column("claimed_until", Instant),  # see `attachments/claims.py`
)

# One row for each searchable message. A conversation's title has a row with the `seq` 0.
search_entries = Table(
    "chat_search_entries",
    metadata,
    *_key("conversation_id"),
    Column("seq", BigInteger, primary_key=True),
    Column("doc", BigInteger, nullable=False),  # higher for later entries
    Column("message_id", Text),
    Column("role", Text),
    Column("model", Lookup),
    Column("created_at", Instant, nullable=False),
    Column("words", Text, nullable=False),  # as `search.words` splits them
    Column("text", Text),  # as JSON; null if the message is small enough to read instead
    # True if the entry is older than PostgreSQL's word index, and is not in it yet. Else null.
    Column("outside_index", Boolean),
    _goes_with_conversation(),
    Index("chat_search_entries_by_doc", "owner", "doc", unique=True),
    Index("chat_search_entries_by_time", "owner", "created_at"),
    _partial_index("chat_search_entries_by_role", "role", "doc"),
    Index("chat_search_entries_by_model", "owner", "model", sqlite_where=text(HAS_INDEXED_MODEL)),
)

# What a best-match search knows of an entry. See `search/stemming.py` and `search/stems.py`.
search_stems = Table(
    "chat_search_stems",
    metadata,
    *_key(),
    Column("doc", BigInteger, primary_key=True),
    Column("length", BigInteger, nullable=False),
    Column("counts", LargeBinary, nullable=False),
    Column("stems", Text, nullable=False),
    Column("file_text", Text),  # as JSON
    ForeignKeyConstraint(
        ["owner", "doc"],
        ["chat_search_entries.owner", "chat_search_entries.doc"],
        ondelete="CASCADE",
    ),
)

REPLY_FILTERS = ("rating", "status", "finish_reason", "model", "provider", "source")
"""The columns of `replies` that have an index, which gives their rows in order of time."""

# Conditions that every reply meets. Each of two indexes has one, so only a query that states it can
# use that index. Without statistics, PostgreSQL would use them to look up a row by its primary key.
IN_TIME_INDEX = "length(status) >= 0"
IN_CONVERSATION_INDEX = "length(source) >= 0"

# One row for each reply, to find replies across conversations. See `replies/cataloguing.py`. A
# migration that rebuilds this table must remake its triggers.
replies = Table(
    "chat_replies",
    metadata,
    *_key("conversation_id"),
    Column("seq", BigInteger, primary_key=True),
    Column("created_at", Instant, nullable=False),
    Column("fingerprint", BigInteger, nullable=False),  # the same for the copies in forks
    Column("rating", Integer),
    Column("status", Key),
    Column("finish_reason", Key),
    Column("model", Key),
    Column("provider", Key),
    Column("source", Key),
    Column("prompt_seq", BigInteger),
    Column("asker", Lookup),  # the name of the prompt's author
    _goes_with_message(),
    Index(
        "chat_replies_by_time",
        *("owner", "created_at", "fingerprint"),
        sqlite_where=text(IN_TIME_INDEX),
    ),
    Index(
        "chat_replies_by_conversation",
        *("owner", "conversation_id", "created_at", "fingerprint"),
        sqlite_where=text(IN_CONVERSATION_INDEX),
    ),
    Index(
        "chat_replies_by_prompt",
        *("owner", "conversation_id", "prompt_seq"),
        sqlite_where=text("asker IS NOT NULL"),
    ),
    *(
        _partial_index(f"chat_replies_by_{n}", n, "created_at", "fingerprint")
        for n in REPLY_FILTERS
    ),
)

# One row for each model call. It holds no text and outlives its conversation. A migration that
# rebuilds this table must remake its triggers.
ledger = Table(
    "chat_ledger",
    metadata,
    *_key("generation_id"),
    Column("conversation_id", Text, nullable=False),
    Column("message_id", Text, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("provider", Lookup),
    Column("model", Lookup),
    Column("input_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("cached_input_tokens", BigInteger),
    Column("cache_write_tokens", BigInteger),
    Column("reasoning_tokens", BigInteger),
    Column("cost_usd", Double),
    Index("chat_ledger_by_time", "owner", "created_at"),
)

# One row for each hour in which the ledger has calls. See `usage/hourly_sums.py`.
ledger_hours = Table(
    "chat_ledger_hours",
    metadata,
    *_key(),
    Column("hour", BigInteger, primary_key=True),  # counted from 1970, in UTC
    # Null if it has its sums. Else "changed", or a claim, which sorts after that word.
    Column("unsummed", Text),
    Index(
        "chat_ledger_hours_claimed", "owner", "unsummed", sqlite_where=text("unsummed > 'changed'")
    ),
    Index("chat_ledger_hours_unsummed", "owner", "hour", sqlite_where=text("unsummed IS NOT NULL")),
)

# One row for each summed hour, provider and model.
ledger_sums = Table("chat_ledger_sums", metadata, *_sums_of_an_hour())

# The same sums, split by conversation and asker.
conversation_sums = Table(
    "chat_ledger_conversation_sums",
    metadata,
    *_sums_of_an_hour(),
    Column("conversation_id", Text, nullable=False),
    Column("asker", Lookup),  # as in `replies`
    Column("last_seq", BigInteger),  # a change to the asker of any later reply can't affect the row
    Index(
        "chat_ledger_conversation_sums_by_reply",
        *("owner", "conversation_id", "last_seq"),
        sqlite_where=text("last_seq IS NOT NULL"),
    ),
)

# Where a chat's file was before it was renamed while open. Its tabs reconnect by that name.
former_locations = Table(
    "chat_former_locations",
    metadata,
    *_key("conversation_id", "location_hash"),
    _goes_with_conversation(),
    Index("chat_former_locations_by_hash", "owner", "location_hash"),
)

# The ids of a deleted conversation's messages, so that its file doesn't bring them back.
erased = Table(
    "chat_erased",
    metadata,
    *_key("conversation_id", "message_id"),
    Column("host_id", Lookup, nullable=False),
    Column("location_hash", Text, nullable=False),
    Index("chat_erased_by_message", "owner", "message_id"),
)

# One row for each import that has not been undone.
imports = Table(
    "chat_imports",
    metadata,
    *_key("id"),
    Column("name", Lookup, nullable=False),  # of the file or folder
    Column("created_at", Instant, nullable=False),
)

# What each import added, for undoing it. It holds no text and outlives its conversation.
import_entries = Table(
    "chat_import_entries",
    metadata,
    *_key("import_id"),
    Column("number", BigInteger, primary_key=True),
    Column("conversation_id", Text),
    Column("is_new", Boolean),  # whether the import created that conversation
    Column("record", Text, nullable=False),  # see `import_export/journal.py`
    Index("chat_import_entries_by_conversation", "owner", "conversation_id"),
)

# What has happened once and for all in an owner's store, such as answering the offer to import.
flags = Table("chat_flags", metadata, *_key("name"))
