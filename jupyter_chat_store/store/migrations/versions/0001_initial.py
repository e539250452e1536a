"""The first schema."""

import uuid
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    info = op.create_table(
        "chat_store_info",
        sa.Column("id", sa.Text, primary_key=True),
        *_required(oldest_writer=sa.Text, probes=sa.BigInteger, erasures=sa.BigInteger),
    )
    op.bulk_insert(
        info, [{"id": uuid.uuid4().hex, "oldest_writer": "0.1.0", "probes": 0, "erasures": 0}]
    )
    op.create_table(
        "chat_conversations",
        *_key(id=sa.Text),
        *_required(source=sa.Text, pinned=sa.Boolean, archived=sa.Boolean),
        *_required(active_at=sa.BigInteger, retained_from=sa.BigInteger, last_seq=sa.BigInteger),
        *_required(imported=sa.Boolean, indexed_version=sa.BigInteger),
        *_optional(unindexed=sa.Boolean),
        *_optional(host_id=sa.Text, location=sa.Text, slot=sa.Text),
        *_optional(expires_at=sa.BigInteger, title_seq=sa.BigInteger),
        *_required(record=sa.Text),
        sa.Index("chat_conversations_by_activity", "owner", "archived", "active_at", "id"),
        sa.Index("chat_conversations_by_age", "owner", "retained_from"),
        _partial_index("chat_conversations_in_slots", "slot"),
        _partial_index("chat_conversations_expiring", "expires_at"),
        _partial_index("chat_conversations_unindexed", "unindexed"),
        sa.Index("chat_conversations_by_host", "owner", "host_id"),
        sa.Index("chat_conversations_by_location", "owner", "location"),
    )
    op.create_table(
        "chat_tags", *_key(conversation_id=sa.Text, tag=sa.Text), _goes_with_conversation()
    )
    op.create_table(
        "chat_messages",
        *_key(conversation_id=sa.Text, seq=sa.BigInteger),
        *_required(id=sa.Text, version=sa.BigInteger, role=sa.Text, deleted=sa.Boolean),
        *_required(updated_at=sa.BigInteger, deltas=sa.BigInteger),
        *_optional(writer=sa.Text, request_hash=sa.Text, host_hash=sa.Text),
        *_optional(model=sa.Text, usage=sa.Text),
        *_required(record=sa.Text),
        _goes_with_conversation(),
        sa.Index("chat_messages_by_id", "owner", "id", "conversation_id", unique=True),
        sa.Index("chat_messages_by_version", "owner", "conversation_id", "version"),
        _partial_index("chat_messages_streaming", "writer"),
    )
    op.create_table(
        "chat_revisions",
        *_key(conversation_id=sa.Text, seq=sa.BigInteger, version=sa.BigInteger),
        *_required(record=sa.Text),
        _goes_with_message(),
    )
    op.create_table(
        "chat_feedback",
        *_key(conversation_id=sa.Text, seq=sa.BigInteger),
        *_required(rating=sa.Integer, created_at=sa.BigInteger),
        *_optional(provider=sa.Text, model=sa.Text),
        _goes_with_message(),
    )
    op.create_table(
        "chat_attachments",
        *_key(conversation_id=sa.Text, id=sa.Text),
        *_optional(message_id=sa.Text),
        *_required(number=sa.BigInteger, sha256=sa.Text, record=sa.Text),
        _goes_with_conversation(),
        sa.Index("chat_attachments_by_hash", "owner", "sha256"),
    )
    op.create_table("chat_garbage", *_key(sha256=sa.Text))
    op.create_table(
        "chat_search_entries",
        *_key(conversation_id=sa.Text, seq=sa.BigInteger),
        *_required(doc=sa.BigInteger, created_at=sa.BigInteger),
        *_optional(message_id=sa.Text, role=sa.Text, model=sa.Text, text=sa.Text),
        _goes_with_conversation(),
        sa.Index("chat_search_entries_by_doc", "owner", "doc", unique=True),
    )
    if op.get_context().dialect.name == "sqlite":
        op.execute(
            "CREATE VIRTUAL TABLE chat_search_words USING fts5(words, parts, tokenize=ascii)"
        )
        op.execute(
            "CREATE TRIGGER chat_search_forget AFTER DELETE ON chat_search_entries"
            " BEGIN DELETE FROM chat_search_words WHERE rowid = old.doc; END"
        )
    op.create_table(
        "chat_ledger",
        *_key(generation_id=sa.Text),
        *_required(conversation_id=sa.Text, message_id=sa.Text, created_at=sa.BigInteger),
        *_optional(provider=sa.Text, model=sa.Text),
        *_optional(input_tokens=sa.BigInteger, output_tokens=sa.BigInteger),
        *_optional(cached_input_tokens=sa.BigInteger, cache_write_tokens=sa.BigInteger),
        *_optional(reasoning_tokens=sa.BigInteger, cost_usd=sa.Double),
        sa.Index("chat_ledger_by_time", "owner", "created_at"),
    )
    op.create_table(
        "chat_erased",
        *_key(conversation_id=sa.Text, message_id=sa.Text),
        *_required(host_id=sa.Text, location_hash=sa.Text),
        sa.Index("chat_erased_by_message", "owner", "message_id"),
    )


def _key(**types: Any) -> list[sa.Column[Any]]:
    types = {"owner": sa.Text, **types}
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
