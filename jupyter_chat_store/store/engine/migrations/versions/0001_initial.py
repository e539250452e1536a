"""The first schema."""

import uuid
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

# Compared by code point on both databases, whatever PostgreSQL's locale.
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
OWNED = (
    *("owners", "logins", "conversations", "tags", "messages", "revisions", "feedback"),
    *("attachments", "garbage", "search_entries", "ledger", "erased"),
)


def upgrade() -> None:
    info = op.create_table(
        "chat_store_info",
        sa.Column("id", TEXT, primary_key=True),
        *_required(oldest_writer=TEXT, last_doc=sa.BigInteger, erasures=sa.BigInteger),
    )
    op.bulk_insert(
        info, [{"id": uuid.uuid4().hex, "oldest_writer": "0.1.0", "last_doc": 0, "erasures": 0}]
    )
    op.create_table("chat_owners", *_key(), *_required(probes=sa.BigInteger))
    op.create_table("chat_logins", *_key(), sa.Column("login", TEXT, nullable=False, unique=True))
    op.create_table(
        "chat_conversations",
        *_key(id=TEXT),
        *_required(source=TEXT, pinned=sa.Boolean, archived=sa.Boolean),
        *_required(active_at=sa.BigInteger, retained_from=sa.BigInteger, last_seq=sa.BigInteger),
        *_required(imported=sa.Boolean, indexed_version=sa.BigInteger),
        *_optional(unindexed=sa.Boolean),
        *_optional(host_id=TEXT, location=TEXT, slot=TEXT),
        *_optional(expires_at=sa.BigInteger, title_seq=sa.BigInteger),
        *_required(record=TEXT),
        sa.Index("chat_conversations_by_activity", "owner", "archived", "active_at", "id"),
        _partial_index("chat_conversations_in_slots", "slot"),
        _partial_index("chat_conversations_expiring", "expires_at"),
        _partial_index("chat_conversations_unindexed", "unindexed"),
        sa.Index("chat_conversations_by_host", "owner", "host_id"),
        sa.Index("chat_conversations_by_location", "owner", "location"),
    )
    op.create_table("chat_tags", *_key(conversation_id=TEXT, tag=TEXT), _goes_with_conversation())
    op.create_table(
        "chat_messages",
        *_key(conversation_id=TEXT, seq=sa.BigInteger),
        *_required(id=TEXT, version=sa.BigInteger, role=TEXT, deleted=sa.Boolean),
        *_required(has_files=sa.Boolean, updated_at=sa.BigInteger, deltas=sa.BigInteger),
        *_optional(writer=TEXT, request_hash=TEXT, host_hash=TEXT),
        *_optional(model=TEXT, usage=TEXT),
        *_required(record=TEXT),
        _goes_with_conversation(),
        sa.Index("chat_messages_by_id", "owner", "id", "conversation_id", unique=True),
        sa.Index("chat_messages_by_version", "owner", "conversation_id", "version"),
        _partial_index("chat_messages_streaming", "writer"),
    )
    op.create_table(
        "chat_revisions",
        *_key(conversation_id=TEXT, seq=sa.BigInteger, version=sa.BigInteger),
        *_required(record=TEXT),
        _goes_with_message(),
    )
    op.create_table(
        "chat_feedback",
        *_key(conversation_id=TEXT, seq=sa.BigInteger),
        *_required(rating=sa.Integer, created_at=sa.BigInteger),
        *_optional(provider=TEXT, model=TEXT),
        _goes_with_message(),
    )
    op.create_table(
        "chat_attachments",
        *_key(conversation_id=TEXT, id=TEXT),
        *_optional(message_id=TEXT),
        *_required(number=sa.BigInteger, sha256=TEXT, record=TEXT),
        _goes_with_conversation(),
        sa.Index("chat_attachments_by_hash", "owner", "sha256"),
    )
    op.create_table("chat_garbage", *_key(sha256=TEXT))
    op.create_table(
        "chat_search_entries",
        *_key(conversation_id=TEXT, seq=sa.BigInteger),
        *_required(doc=sa.BigInteger, created_at=sa.BigInteger),
        *_optional(message_id=TEXT, role=TEXT, model=TEXT),
        *_required(words=TEXT),
        *_optional(text=TEXT),
        _goes_with_conversation(),
        sa.Index("chat_search_entries_by_doc", "owner", "doc", unique=True),
    )
    op.create_table(
        "chat_ledger",
        *_key(generation_id=TEXT),
        *_required(conversation_id=TEXT, message_id=TEXT, created_at=sa.BigInteger),
        *_optional(provider=TEXT, model=TEXT),
        *_optional(input_tokens=sa.BigInteger, output_tokens=sa.BigInteger),
        *_optional(cached_input_tokens=sa.BigInteger, cache_write_tokens=sa.BigInteger),
        *_optional(reasoning_tokens=sa.BigInteger, cost_usd=sa.Double),
        sa.Index("chat_ledger_by_time", "owner", "created_at"),
    )
    op.create_table(
        "chat_erased",
        *_key(conversation_id=TEXT, message_id=TEXT),
        *_required(host_id=TEXT, location_hash=TEXT),
        sa.Index("chat_erased_by_message", "owner", "message_id"),
    )
    if op.get_context().dialect.name == "sqlite":
        _add_word_index()
    else:
        _confine_to_owners()


def _add_word_index() -> None:
    op.execute(
        "CREATE VIRTUAL TABLE chat_search_words"
        " USING fts5(words, content='', detail=none, columnsize=0, tokenize=ascii)"
    )
    op.execute(
        "CREATE TRIGGER chat_search_forget AFTER DELETE ON chat_search_entries BEGIN"
        " INSERT INTO chat_search_words (chat_search_words, rowid, words)"
        " VALUES ('delete', old.doc, old.words); END"
    )


def _confine_to_owners() -> None:
    mine = "owner = (SELECT owner FROM chat_logins WHERE login = current_user)"
    for name in OWNED:
        rule = "login = current_user" if name == "logins" else mine
        op.execute(f"ALTER TABLE chat_{name} ENABLE ROW LEVEL SECURITY")
        op.execute(f"CREATE POLICY own_rows ON chat_{name} USING ({rule})")


def _key(**types: Any) -> list[sa.Column[Any]]:
    types = {"owner": TEXT, **types}
    return [sa.Column(name, kind, primary_key=True) for name, kind in types.items()]


def _partial_index(name: str, column: str) -> sa.Index:
    is_set = sa.text(f"{column} IS NOT NULL")
    return sa.Index(name, "owner", column, sqlite_where=is_set, postgresql_where=is_set)


def _required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def _optional(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in types.items()]


def _goes_with_conversation() -> sa.ForeignKeyConstraint:
    parent = ["chat_conversations.owner", "chat_conversations.id"]
    return sa.ForeignKeyConstraint(["owner", "conversation_id"], parent, ondelete="CASCADE")


def _goes_with_message() -> sa.ForeignKeyConstraint:
    own = ["owner", "conversation_id", "seq"]
    return sa.ForeignKeyConstraint(own, [f"chat_messages.{n}" for n in own], ondelete="CASCADE")
