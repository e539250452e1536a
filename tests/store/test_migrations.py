import json
import os
import shutil
import time

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine
from sqlalchemy.dialects import postgresql
from sqlalchemy.schema import CreateTable

from jupyter_chat_store.errors import UnavailableError
from jupyter_chat_store.store import migrate, schema, sqlite
from jupyter_chat_store.store.search import fts5
from tests.support import sql

NEXT = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "0002", "0001"
def upgrade():
    with op.batch_alter_table("chat_conversations", recreate="always") as table:
        table.add_column(sa.Column("colour", sa.Text))
    %s
"""


@pytest.fixture
def next_release(tmp_path, monkeypatch, make_store):
    """Opens the database as a release with one more migration would."""

    async def open_(last_line="pass"):
        folder = shutil.copytree(migrate.MIGRATIONS, tmp_path / "next", dirs_exist_ok=True)
        (folder / "versions" / "0002_colour.py").write_text(NEXT % last_line)
        with monkeypatch.context() as patch:
            patch.setattr(migrate, "MIGRATIONS", folder)
            store = make_store()
            await store.check()
        return store

    return open_


def test_the_migrations_make_the_schema_that_the_code_uses(store, db_path):
    engine = create_engine(f"sqlite:///{db_path}")
    with engine.connect() as connection:
        options = {
            "version_table": migrate.VERSION_TABLE,
            "include_name": lambda name, *_: not (name or "").startswith(fts5.NAME),
        }
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []
    engine.dispose()


def test_the_owner_leads_every_key_on_postgresql_too():
    for table in set(schema.metadata.sorted_tables) - {schema.store_info}:
        assert "PRIMARY KEY (owner," in str(
            CreateTable(table).compile(dialect=postgresql.dialect())
        )
        assert all(index.columns[0].name == "owner" for index in table.indexes)


async def test_an_upgrade_backs_up_first_and_keeps_every_row(store, next_release, db_path):
    await store.add_message("c", {"id": "m", "role": "user", "body": "still in the log"})
    upgraded = await next_release()
    assert (await upgraded.get_message("c", "m")).body == "still in the log"
    backup = db_path.with_name("chat.sqlite-backup-0001")
    assert sql(backup, "SELECT * FROM chat_store_revision") == [("0001",)]
    assert sql(backup, "SELECT id FROM chat_messages") == [("m",)]
    assert os.name != "posix" or backup.stat().st_mode & 0o777 == 0o600


async def test_a_backup_is_kept_for_a_week(store, next_release, make_store, db_path):
    await next_release()
    backup = db_path.with_name("chat.sqlite-backup-0001")
    for age, kept in ((sqlite.BACKUP_LIFETIME - 60, True), (sqlite.BACKUP_LIFETIME + 60, False)):
        os.utime(backup, (time.time() - age,) * 2)
        await make_store().start()
        assert backup.exists() == kept


async def test_a_failed_migration_changes_nothing(store, next_release, db_path):
    before = sql(db_path, "SELECT sql FROM sqlite_master")
    with pytest.raises(UnavailableError, match="half way"):
        await next_release("raise ValueError('half way')")
    assert sql(db_path, "SELECT sql FROM sqlite_master") == before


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


async def test_a_release_that_is_too_old_is_told_so_and_writes_nothing(store, make_store, db_path):
    sql(db_path, "UPDATE chat_store_info SET oldest_writer = '99.0'")
    for old in (store, make_store()):
        with pytest.raises(UnavailableError, match=r"needs jupyter-chat-store 99\.0 or later"):
            await old.add_message("c", {"role": "user"})
    assert sql(db_path, "SELECT * FROM chat_messages") == []
