"""Adds the former locations of renamed chats, the journal of imports, the table of replies, the
ledger's hourly sums, and stems and indexes for search. Also clears hashes of unmasked text.

It is additive: release 0.1.0 can go on using the database. It reindexes nothing, but only puts
every conversation in the queues of `search/stemming.py` and `replies/cataloguing.py`, and every
hour of the ledger in that of `usage/hourly_sums.py`.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# Compared by code point on both databases, whatever PostgreSQL's locale.
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
HOST_HASH_LENGTH = 84
HOUR = 3600 * 10**6

# What the triggers do. They are triggers so that release 0.1.0 does these things too.
QUEUE_FOR_STEMMING = """
    UPDATE chat_conversations SET unstemmed = 'recent' WHERE owner = new.owner AND id = new.id"""
QUEUE_FOR_CATALOGUING = """
    UPDATE chat_conversations SET uncatalogued = true WHERE owner = new.owner AND id = new.id"""
FORGET_ATTACHMENT = """
    DELETE FROM chat_search_stems WHERE owner = old.owner AND doc = (
        SELECT e.doc FROM chat_messages m JOIN chat_search_entries e
            ON e.owner = m.owner AND e.conversation_id = m.conversation_id AND e.seq = m.seq
        WHERE m.owner = old.owner AND m.conversation_id = old.conversation_id
            AND m.id = old.message_id
    )"""
# If the hour is marked already, as it usually is, neither of these writes anything.
MARK_NEW_HOUR = f"""
    INSERT INTO chat_ledger_hours VALUES (new.owner, new.created_at / {HOUR}, 'changed')
    ON CONFLICT (owner, hour) DO UPDATE SET unsummed = 'changed'
    WHERE coalesce(chat_ledger_hours.unsummed, '') <> 'changed'"""
MARK_OLD_HOUR = f"""
    UPDATE chat_ledger_hours SET unsummed = 'changed'
    WHERE owner = old.owner AND hour = old.created_at / {HOUR}
        AND coalesce(unsummed, '') <> 'changed'"""
FORGET_SUMS = """
    DELETE FROM chat_ledger_sums WHERE owner = old.owner AND hour = old.hour;
    DELETE FROM chat_ledger_conversation_sums WHERE owner = old.owner AND hour = old.hour"""
# Marks the hours whose sums may have the wrong asker for a reply. A claimed hour has no sums yet
# that would tell, so every claim is cancelled. Adding 0 keeps the planner off the primary key.
MARK_HOURS_OF_REPLY = """
    INSERT INTO chat_ledger_hours
    SELECT DISTINCT {row}.owner, hour + 0, 'changed' FROM chat_ledger_conversation_sums
    WHERE owner = {row}.owner AND conversation_id = {row}.conversation_id AND last_seq >= {row}.seq
    ON CONFLICT (owner, hour) DO UPDATE SET unsummed = 'changed';
    UPDATE chat_ledger_hours SET unsummed = 'changed'
    WHERE owner = {row}.owner AND unsummed > 'changed'"""
# Each trigger's name, event, condition and action.
TRIGGERS = (
    (
        "chat_search_queue",
        "UPDATE OF indexed_version ON chat_conversations",
        "new.unstemmed IS NULL",
        QUEUE_FOR_STEMMING,
    ),
    (
        "chat_replies_queue",
        "UPDATE OF indexed_version ON chat_conversations",
        "new.uncatalogued IS NULL",
        QUEUE_FOR_CATALOGUING,
    ),
    (
        "chat_search_attachment_deleted",
        "DELETE ON chat_attachments",
        "old.message_id IS NOT NULL",
        FORGET_ATTACHMENT,
    ),
    (
        "chat_search_attachment_moved",
        "UPDATE OF message_id ON chat_attachments",
        "old.message_id <> coalesce(new.message_id, '')",
        FORGET_ATTACHMENT,
    ),
    ("chat_ledger_added", "INSERT ON chat_ledger", "new.created_at >= 0", MARK_NEW_HOUR),
    ("chat_ledger_changed_to", "UPDATE ON chat_ledger", "new.created_at >= 0", MARK_NEW_HOUR),
    ("chat_ledger_changed_from", "UPDATE ON chat_ledger", "old.created_at >= 0", MARK_OLD_HOUR),
    ("chat_ledger_deleted", "DELETE ON chat_ledger", "old.created_at >= 0", MARK_OLD_HOUR),
    (
        "chat_ledger_forget_sums",
        "UPDATE OF unsummed ON chat_ledger_hours",
        "old.unsummed IS NULL",
        FORGET_SUMS,
    ),
    (
        "chat_ledger_asker_added",
        "INSERT ON chat_replies",
        "new.asker IS NOT NULL",
        MARK_HOURS_OF_REPLY.format(row="new"),
    ),
    (
        "chat_ledger_asker_changed",
        "UPDATE OF asker ON chat_replies",
        "old.asker <> new.asker OR (old.asker IS NULL) <> (new.asker IS NULL)",
        MARK_HOURS_OF_REPLY.format(row="new"),
    ),
    (
        "chat_ledger_asker_deleted",
        "DELETE ON chat_replies",
        "old.asker IS NOT NULL",
        MARK_HOURS_OF_REPLY.format(row="old"),
    ),
)

# The keys of a row in PostgreSQL's indexes. Each begins with a hash of the owner, so a search reads
# only its own owner's part of the index. Some keys name the blocks of docs that the row is in, one
# of each size, so that the newest rows can be found first. A tsvector has no room for a very long
# text, which gets the key `*` in place of its words, and is checked by reading it.
BLOCK_SIZES = [256, 1024, 4096, 16384, 65536]
CONSTANTS = {
    "block_sizes": BLOCK_SIZES,
    "block_keys": " || ".join(f"' {size}@' || (doc / {size})::text" for size in BLOCK_SIZES),
    "longest": 150_000,
}
KEYS_FUNCTION = """
CREATE FUNCTION chat_search_keys(owner text, doc bigint, words text) RETURNS tsvector
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array_to_tsvector(string_to_array(ltrim(replace(
    {block_keys} || CASE WHEN octet_length(words) > {longest} THEN ' *' ELSE rtrim(words) END,
    ' ', ' ' || to_hex(hashtext(owner)) || ':'
)), ' '))
"""
# The rows that match `query`. Adding '' and 0 keeps the planner from preferring a B-tree.
MATCHING_ROWS = """
    SELECT doc FROM {table}
    WHERE {condition} AND chat_search_keys(owner, doc, {column}) @@ query
        AND owner || '' = whose AND doc + 0 < below
        AND (octet_length({column}) <= {longest} OR {column} LIKE ALL (patterns))
"""
# Gives the highest docs under `below` that have all the words and prefixes. It bypasses row-level
# security and the tables' grants, so it first checks both for its caller.
FIND_FUNCTION = """
CREATE FUNCTION chat_search_find_{column}(
    whose text, whole_words text[], prefixes text[], below bigint, wanted bigint
) RETURNS bigint[] LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = {search_path} SET enable_seqscan = off SET jit = off
SET work_mem = '32MB' SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    caller text := coalesce(nullif(current_setting('role'), 'none'), session_user);
    opening text := '''' || to_hex(hashtext(whose)) || ':';
    start bigint;
    docs bigint[] := ARRAY[]::bigint[];
    older bigint[];
    terms tsquery;
    patterns text[];
    query tsquery;
    span bigint := 256;
    block_size bigint;
    first_block bigint;
BEGIN
    IF NOT has_table_privilege(caller, '{table}', 'SELECT') OR NOT (
        EXISTS (SELECT FROM chat_logins WHERE login = caller AND owner = whose)
        OR pg_has_role(caller, current_user, 'USAGE')
        OR EXISTS (SELECT FROM pg_roles WHERE rolname = caller AND rolbypassrls)
    ) THEN
        RETURN docs;
    END IF;
    SELECT
        string_agg(opening || translate(word, '''' || chr(92), '') || ending, ' & ')::tsquery
            || (opening || '*''')::tsquery,
        array_agg('% ' || word || pattern_ending)
    INTO terms, patterns FROM (
        SELECT unnest(whole_words), '''', ' %' UNION ALL SELECT unnest(prefixes), ''':*', '%'
    ) AS given (word, ending, pattern_ending);
    SELECT max(doc) + 1 INTO start FROM chat_search_entries WHERE owner = whose AND doc < below;
    below := start;
    WHILE below > 0 AND cardinality(docs) < wanted LOOP
        -- Read the blocks that hold the next `span` docs. Each block's key slows the lookup.
        SELECT coalesce(max(size), 256) INTO block_size FROM unnest(ARRAY{block_sizes}) AS size
        WHERE 2 * size <= span;
        first_block := greatest(below - span, 0) / block_size;
        SELECT terms && string_agg(opening || block_size || '@' || block || '''', ' | ')::tsquery
        INTO query FROM generate_series(first_block, (below - 1) / block_size) AS block;
        docs := docs || ARRAY({rows} ORDER BY doc + 0 DESC LIMIT wanted - cardinality(docs));
        below := first_block * block_size;
        -- At the rate so far, this many more docs would hold the rest.
        span := (start - below) * (wanted - cardinality(docs) + 9) / (cardinality(docs) + 1);
        -- If the words seem rare, try once to fetch all their rows, without regard to blocks.
        IF older IS NULL AND below > 0 AND cardinality(docs) < wanted
            AND start - below >= 4096 AND 2 * span > start
        THEN
            query := terms;
            older := ARRAY(SELECT doc FROM ({rows} LIMIT 3 * wanted) AS found ORDER BY doc DESC);
            IF cardinality(older) < 3 * wanted THEN
                RETURN (docs || older)[:wanted];
            END IF;
        END IF;
        span := least(span + 1, 3 * (start - below), 8 * 65536);
    END LOOP;
    RETURN docs;
END $$
"""


def upgrade() -> None:
    _add_former_locations()
    _add_import_journal()
    _forget_guessable_hashes()
    _add_stems()
    _add_filter_indexes()
    _add_replies()
    _add_hourly_sums()
    op.add_column("chat_garbage", sa.Column("claimed_until", sa.BigInteger))
    if op.get_context().dialect.name == "postgresql":
        _confine_to_owners("chat_former_locations", "chat_search_stems", "chat_replies")
        _confine_to_owners("chat_imports", "chat_import_entries", "chat_flags")
        _confine_to_owners("chat_ledger_hours", "chat_ledger_sums", "chat_ledger_conversation_sums")
        _add_postgresql_search()
    else:
        _add_sqlite_triggers()
        # Have housekeeping clear the file's free space, where 0.1.0 could leave deleted text.
        op.execute(
            "UPDATE chat_store_info SET erasures = erasures + 1"
            " WHERE EXISTS (SELECT 1 FROM chat_conversations) OR last_doc > 0"
        )
    # This comes after the triggers, so that it can't miss a call that a running server is storing.
    op.execute(
        f"INSERT INTO chat_ledger_hours SELECT DISTINCT owner, created_at / {HOUR}, 'changed'"
        " FROM chat_ledger WHERE created_at >= 0"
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


def _add_import_journal() -> None:
    op.create_table(
        "chat_imports",
        sa.Column("owner", TEXT, primary_key=True),
        sa.Column("id", TEXT, primary_key=True),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "chat_import_entries",
        sa.Column("owner", TEXT, primary_key=True),
        sa.Column("import_id", TEXT, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("conversation_id", TEXT),
        sa.Column("is_new", sa.Boolean),
        sa.Column("record", TEXT, nullable=False),
        sa.Index("chat_import_entries_by_conversation", "owner", "conversation_id"),
    )
    op.create_table(
        "chat_flags",
        sa.Column("owner", TEXT, primary_key=True),
        sa.Column("name", TEXT, primary_key=True),
    )


def _confine_to_owners(*tables: str) -> None:
    mine = "owner = (SELECT owner FROM chat_logins WHERE login = current_user)"
    for table in tables:
        op.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
        op.execute(f"CREATE POLICY own_rows ON {table} USING ({mine})")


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


def _add_stems() -> None:
    entry = ["chat_search_entries.owner", "chat_search_entries.doc"]
    op.create_table(
        "chat_search_stems",
        sa.Column("owner", TEXT, primary_key=True),
        sa.Column("doc", sa.BigInteger, primary_key=True),
        sa.Column("length", sa.BigInteger, nullable=False),
        sa.Column("counts", sa.LargeBinary, nullable=False),
        sa.Column("stems", TEXT, nullable=False),
        sa.Column("file_text", TEXT),
        sa.ForeignKeyConstraint(["owner", "doc"], entry, ondelete="CASCADE"),
    )
    op.add_column("chat_conversations", sa.Column("stemmed_version", sa.BigInteger))
    op.add_column("chat_conversations", sa.Column("unstemmed", TEXT))
    op.execute("UPDATE chat_conversations SET unstemmed = 'backlog'")
    _add_partial_index("chat_conversations", "unstemmed", "unstemmed", "id")


def _add_filter_indexes() -> None:
    # On PostgreSQL they are all partial, so that it can use them only for their filters. Without
    # statistics it might otherwise read all of an owner's rows through one of them. SQLite would
    # ignore such an index of a column that can't be null.
    for table, name, columns in (
        ("chat_tags", "by_tag", ["tag", "conversation_id"]),
        ("chat_search_entries", "by_time", ["created_at"]),
    ):
        is_set = sa.text(f"{columns[0]} IS NOT NULL")
        op.create_index(f"{table}_{name}", table, ["owner", *columns], postgresql_where=is_set)
    _add_partial_index("chat_search_entries", "by_role", "role", "doc")
    op.execute(
        "CREATE INDEX chat_search_entries_by_model ON chat_search_entries (owner, model)"
        " WHERE model IS NOT NULL AND length(model) <= 200"
    )
    op.execute(
        "CREATE INDEX chat_messages_system ON chat_messages (owner, conversation_id, seq)"
        " WHERE role = 'system'"
    )


def _add_replies() -> None:
    message = ["chat_messages.owner", "chat_messages.conversation_id", "chat_messages.seq"]
    labels = ("status", "finish_reason", "model", "provider", "source")
    order = ("created_at", "fingerprint")
    op.create_table(
        "chat_replies",
        sa.Column("owner", TEXT, primary_key=True),
        sa.Column("conversation_id", TEXT, primary_key=True),
        sa.Column("seq", sa.BigInteger, primary_key=True),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in order),
        sa.Column("rating", sa.Integer),
        *(sa.Column(name, TEXT) for name in labels),
        sa.Column("prompt_seq", sa.BigInteger),
        sa.Column("asker", TEXT),
        sa.ForeignKeyConstraint(["owner", "conversation_id", "seq"], message, ondelete="CASCADE"),
    )
    # See `schema.IN_TIME_INDEX` for why these have conditions.
    op.execute(
        "CREATE INDEX chat_replies_by_time ON chat_replies (owner, created_at, fingerprint)"
        " WHERE length(status) >= 0"
    )
    op.execute(
        "CREATE INDEX chat_replies_by_conversation"
        " ON chat_replies (owner, conversation_id, created_at, fingerprint)"
        " WHERE length(source) >= 0"
    )
    op.execute(
        "CREATE INDEX chat_replies_by_prompt ON chat_replies (owner, conversation_id, prompt_seq)"
        " WHERE asker IS NOT NULL"
    )
    for name in ("rating", *labels):
        _add_partial_index("chat_replies", f"by_{name}", name, *order)
    op.add_column("chat_conversations", sa.Column("catalogued_version", sa.BigInteger))
    op.add_column("chat_conversations", sa.Column("uncatalogued", sa.Boolean))
    op.execute("UPDATE chat_conversations SET uncatalogued = true")
    _add_partial_index("chat_conversations", "uncatalogued", "uncatalogued")


def _add_hourly_sums() -> None:
    tokens = ("input_tokens", "output_tokens", "cached_input_tokens", "reasoning_tokens")
    counts = ("calls", "calls_without_usage", "calls_without_cost")
    op.create_table(
        "chat_ledger_hours",
        sa.Column("owner", TEXT, primary_key=True),
        sa.Column("hour", sa.BigInteger, primary_key=True),
        sa.Column("unsummed", TEXT),
    )
    op.execute(
        "CREATE INDEX chat_ledger_hours_unsummed ON chat_ledger_hours (owner, hour)"
        " WHERE unsummed IS NOT NULL"
    )
    op.execute(
        "CREATE INDEX chat_ledger_hours_claimed ON chat_ledger_hours (owner, unsummed)"
        " WHERE unsummed > 'changed'"
    )
    of_conversation = (
        sa.Column("conversation_id", TEXT, nullable=False),
        sa.Column("asker", TEXT),
        sa.Column("last_seq", sa.BigInteger),
    )
    for table, more in ("chat_ledger_sums", ()), ("chat_ledger_conversation_sums", of_conversation):
        op.create_table(
            table,
            sa.Column("owner", TEXT, primary_key=True),
            sa.Column("hour", sa.BigInteger, primary_key=True),
            sa.Column("number", sa.BigInteger, primary_key=True),
            sa.Column("provider", TEXT),
            sa.Column("model", TEXT),
            *(sa.Column(name, sa.BigInteger) for name in tokens),
            sa.Column("cost_usd", sa.Double),
            *(sa.Column(name, sa.BigInteger, nullable=False) for name in counts),
            *more,
        )
    op.execute(
        "CREATE INDEX chat_ledger_conversation_sums_by_reply"
        " ON chat_ledger_conversation_sums (owner, conversation_id, last_seq)"
        " WHERE last_seq IS NOT NULL"
    )


def _add_partial_index(table: str, name: str, *columns: str) -> None:
    op.execute(
        f"CREATE INDEX {table}_{name} ON {table} (owner, {', '.join(columns)})"
        f" WHERE {columns[0]} IS NOT NULL"
    )


def _add_sqlite_triggers() -> None:
    op.add_column("chat_search_entries", sa.Column("outside_index", sa.Boolean))
    for name, event, condition, action in TRIGGERS:
        op.execute(f"CREATE TRIGGER {name} AFTER {event} WHEN {condition} BEGIN {action}; END")
    # The cascade would delete words and stems in turns, and FTS5 writes a segment at each turn.
    op.execute(
        """
        CREATE TRIGGER chat_search_stems_first BEFORE DELETE ON chat_conversations BEGIN
            DELETE FROM chat_search_stems WHERE owner = old.owner AND doc IN (
                SELECT doc FROM chat_search_entries
                WHERE owner = old.owner AND conversation_id = old.id
            );
        END
        """
    )
    # See `backends/fts5.py` for how stems are kept in the word index.
    op.execute(
        f"""
        CREATE TRIGGER chat_search_forget_stems AFTER DELETE ON chat_search_stems BEGIN
            INSERT INTO chat_search_words (chat_search_words, rowid, words) VALUES (
                'delete',
                old.doc - {2**60},
                replace(rtrim(old.stems), ' ', ' ' || char(183) || hex(old.owner) || 'x')
            );
        END
        """
    )


def _add_postgresql_search() -> None:
    # Temporary tables come last, or a user could have a function use theirs in place of ours.
    schema = op.get_bind().scalar(sa.text("SELECT quote_ident(current_schema())"))
    search_path = f"{schema}, pg_temp"
    statements = [
        # This marks the present entries without rewriting them, and leaves new entries unmarked.
        "ALTER TABLE chat_search_entries ADD COLUMN outside_index boolean DEFAULT true",
        "ALTER TABLE chat_search_entries ALTER COLUMN outside_index DROP DEFAULT",
        KEYS_FUNCTION.format(**CONSTANTS),
    ]
    for table, column, condition in (
        ("chat_search_entries", "words", "outside_index IS NULL"),
        ("chat_search_stems", "stems", "true"),
    ):
        names = {"table": table, "column": column, "condition": condition, **CONSTANTS}
        rows = MATCHING_ROWS.format(**names)
        statements += [
            # Every lookup reads the whole list of pending keys, so that is kept short.
            f"CREATE INDEX {table}_gin ON {table}"
            f" USING gin (chat_search_keys(owner, doc, {column}))"
            f" WITH (gin_pending_list_limit = 128) WHERE {condition}",
            FIND_FUNCTION.format(**names, search_path=search_path, rows=rows),
            f"GRANT EXECUTE ON FUNCTION chat_search_keys, chat_search_find_{column} TO PUBLIC",
        ]
    for name, event, condition, action in TRIGGERS:
        statements += [
            f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql"
            f" SET search_path = {search_path} AS $$ BEGIN {action}; RETURN NULL; END $$",
            f"CREATE TRIGGER {name} AFTER {event} FOR EACH ROW WHEN ({condition})"
            f" EXECUTE FUNCTION {name}()",
        ]
    for statement in statements:
        op.execute(sa.text(statement.replace(":", r"\:")))
