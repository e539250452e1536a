import json
import os
import shutil
import time

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from jupyter_chat_store.errors import UnavailableError
from jupyter_chat_store.store.admin import maintenance
from jupyter_chat_store.store.conversations import host_hashes
from jupyter_chat_store.store.engine import migrate, schema
from jupyter_chat_store.store.engine.backends import sqlite
from tests.store.samples import with_next_migration
from tests.support import sql


@pytest.fixture
def next_release(tmp_path, monkeypatch, make_store):
    """Opens the database as a release with one more migration would."""

    async def open_(last_line="pass"):
        with monkeypatch.context() as patch:
            patch.setattr(migrate, "MIGRATIONS", with_next_migration(tmp_path, last_line))
            store = make_store()
            await store.check()
        return store

    return open_


def is_word_index(name):
    """Each kind of database has its own, which only the migrations define."""
    return name.startswith(schema.WORD_INDEX) or name.endswith("_gin")


def test_the_migrations_make_the_schema_that_the_code_uses(store, db_url):
    engine = create_engine(db_url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.connect() as connection:
        options = {
            "version_table": schema.VERSION_TABLE,
            "include_name": lambda name, *_: not is_word_index(name or ""),
        }
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []
    engine.dispose()


def test_the_owner_leads_every_key():
    for table in set(schema.metadata.sorted_tables) - {schema.store_info}:
        assert table.primary_key.columns[0].name == "owner"
        assert all(index.columns[0].name == "owner" for index in table.indexes)


@pytest.mark.sqlite
async def test_an_upgrade_backs_up_first_and_keeps_every_row(store, next_release, db_path):
    await store.add_message("c", {"id": "m", "role": "user", "body": "still in the log"})
    upgraded = await next_release()
    assert (await upgraded.get_message("c", "m")).body == "still in the log"
    backup = db_path.with_name("chat.sqlite-backup-0002")
    assert sql(backup, "SELECT * FROM chat_store_revision") == [("0002",)]
    assert sql(backup, "SELECT id FROM chat_messages") == [("m",)]
    assert os.name != "posix" or backup.stat().st_mode & 0o777 == 0o600


@pytest.mark.sqlite
async def test_a_backup_is_kept_for_a_week(store, next_release, make_store, db_path):
    await next_release()
    backup = db_path.with_name("chat.sqlite-backup-0002")
    for age, kept in ((sqlite.BACKUP_LIFETIME - 60, True), (sqlite.BACKUP_LIFETIME + 60, False)):
        os.utime(backup, (time.time() - age,) * 2)
        await make_store().start()
        assert backup.exists() == kept


@pytest.mark.sqlite
async def test_a_failed_migration_changes_nothing(store, next_release, db_path):
    before = sql(db_path, "SELECT sql FROM sqlite_master")
    with pytest.raises(UnavailableError, match="half way"):
        await next_release("raise ValueError('half way')")
    assert sql(db_path, "SELECT sql FROM sqlite_master") == before


@pytest.mark.sqlite
async def test_an_older_release_uses_an_additive_schema_and_keeps_its_fields(
    store, next_release, make_store, db_path
):
    await store.add_message("c", {"id": "m", "role": "user"})
    await next_release()
    for table in ("chat_messages", "chat_conversations"):
        sql(db_path, f"UPDATE {table} SET record = json_set(record, '$.colour', 'red')")
    await make_store().update_message("c", "m", {"body": "edited"})
    for table in ("chat_messages", "chat_conversations"):
        assert json.loads(sql(db_path, f"SELECT record FROM {table}")[0][0])["colour"] == "red"


@pytest.mark.sqlite
async def test_a_release_that_is_too_old_is_told_so_and_writes_nothing(store, make_store, db_path):
    sql(db_path, "UPDATE chat_store_info SET oldest_writer = '99.0'")
    for old in (store, make_store()):
        with pytest.raises(UnavailableError, match=r"needs jupyter-chat-store 99\.0 or later"):
            await old.add_message("c", {"role": "user"})
    assert sql(db_path, "SELECT * FROM chat_messages") == []


async def test_the_upgrade_from_0001_clears_only_the_hashes_of_masked_messages(
    make_store, database, db_path, request, tmp_path, monkeypatch
):
    is_sqlite = database == "sqlite"
    url = (
        f"sqlite:///{db_path}"
        if is_sqlite
        else request.getfixturevalue("postgres").create_database()
    )
    only_first = shutil.ignore_patterns("000[2-9]*", "__pycache__")
    with monkeypatch.context() as patch:
        older = shutil.copytree(migrate.MIGRATIONS, tmp_path / "older", ignore=only_first)
        patch.setattr(migrate, "MIGRATIONS", older)
        assert maintenance.upgrade(make_store(db_url=url)) == "0001"
    sql(
        url,
        "INSERT INTO chat_conversations (owner, id, source, pinned, archived, active_at,"
        " retained_from, last_seq, imported, indexed_version, record)"
        " VALUES ('local', 'c', 'api', false, false, 0, 0, 3, false, 0, '{}')",
    )
    for seq, body in enumerate(["Plain", "PIN [redacted]", "Only its revision is masked."], 1):
        sql(
            url,
            "INSERT INTO chat_messages (owner, conversation_id, seq, id, version, role, deleted,"
            " has_files, updated_at, deltas, request_hash, host_hash, record) VALUES ('local', 'c',"
            f" {seq}, 'm{seq}', 1, 'user', false, false, 0, 0, 'hash', '{'a' * 84}', '{body}')",
        )
    sql(url, "INSERT INTO chat_revisions VALUES ('local', 'c', 3, 1, 'PIN [redacted]')")
    maintenance.upgrade(make_store(db_url=url))
    found = sql(url, "SELECT request_hash IS NULL, host_hash FROM chat_messages ORDER BY id")
    assert found == [(False, "a" * 84), *[(True, host_hashes.FORGOTTEN)] * 2]
