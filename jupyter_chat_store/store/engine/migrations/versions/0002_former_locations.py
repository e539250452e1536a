"""Adds the former locations of renamed chats, and clears hashes that were made of unmasked text.

It is additive: release 0.1.0 can go on using the database.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# Compared by code point on both databases, whatever PostgreSQL's locale.
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
HOST_HASH_LENGTH = 84


def upgrade() -> None:
    _add_former_locations()
    _forget_guessable_hashes()
    if op.get_context().dialect.name == "sqlite":
        # Have housekeeping clear the file's free space, where 0.1.0 could leave deleted text.
        op.execute(
            "UPDATE chat_store_info SET erasures = erasures + 1"
            " WHERE EXISTS (SELECT 1 FROM chat_conversations) OR last_doc > 0"
        )


def _add_former_locations() -> None:
    conversation = ["chat_conversations.owner", "chat_conversations.id"]
    op.create_table(
        "chat_former_locations",
        sa.Column("owner", TEXT, primary_key=True),
        sa.Column("conversation_id", TEXT, primary_key=True),
        sa.Column("location_hash", TEXT, primary_key=True),
        sa.ForeignKeyConstraint(["owner", "conversation_id"], conversation, ondelete="CASCADE"),
        sa.Index("chat_former_locations_by_hash", "owner", "location_hash"),
    )
    if op.get_context().dialect.name == "postgresql":
        mine = "owner = (SELECT owner FROM chat_logins WHERE login = current_user)"
        op.execute("ALTER TABLE chat_former_locations ENABLE ROW LEVEL SECURITY")
        op.execute(f"CREATE POLICY own_rows ON chat_former_locations USING ({mine})")


def _forget_guessable_hashes() -> None:
    """Clear the hashes of masked messages, which 0.1.0 made from their unmasked text.

    Someone could recover a masked number by hashing every possible number and comparing.
    """
    op.execute(
        f"""
        UPDATE chat_messages
        SET request_hash = NULL, host_hash = CASE
            WHEN length(host_hash) >= {HOST_HASH_LENGTH}
            THEN '{"z" * HOST_HASH_LENGTH}' || substr(host_hash, {HOST_HASH_LENGTH + 1})
            ELSE host_hash END
        WHERE (request_hash IS NOT NULL OR host_hash IS NOT NULL) AND (
            record LIKE '%[redacted]%'
            OR (owner, conversation_id, seq) IN (
                SELECT owner, conversation_id, seq FROM chat_revisions
                WHERE record LIKE '%[redacted]%'
            )
        )
        """
    )
