"""What the database itself lets a user do, with their own credentials and plain SQL."""

import shutil
from urllib.parse import urlsplit

import pytest

from jupyter_chat_store.errors import UnavailableError
from jupyter_chat_store.store import ChatStore
from jupyter_chat_store.store.admin import maintenance
from jupyter_chat_store.store.engine import migrate
from jupyter_chat_store.store.usage import hourly_sums
from tests.store.samples import FILE, fill, with_next_migration
from tests.support import bytes_in, connected, eventually, sql
from tests.transfer.journal import fill_journal

pytestmark = pytest.mark.slow

psycopg = pytest.importorskip("psycopg")
Refused = psycopg.errors.InsufficientPrivilege
BOB = "Bob O'Neil\"; --%s@example.org"
TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
SHARED = {"chat_store_info", "chat_store_revision"}


@pytest.fixture
def urls(cli, admin_url, make_store, jp_asyncio_loop):
    """Two users, who have stored the same things under the same ids."""
    urls = {name: cli(admin_url, "db", "add-user", name).strip() for name in ("alice", BOB)}
    for url in urls.values():
        store = make_store(db_url=url)
        jp_asyncio_loop.run_until_complete(fill(store))
        jp_asyncio_loop.run_until_complete(fill_journal(store))
        jp_asyncio_loop.run_until_complete(hourly_sums.catch_up(store._database))
        jp_asyncio_loop.run_until_complete(store.close())
    sql(admin_url, f"INSERT INTO chat_garbage SELECT owner, '{'0' * 64}' FROM chat_logins")
    return urls


def bobs_rows(admin_url):
    tables = {name for (name,) in sql(admin_url, TABLES)} - SHARED
    return {t: sql(admin_url, f"SELECT t::text FROM {t} t WHERE owner <> 'alice'") for t in tables}


def test_a_user_cannot_read_change_or_delete_anothers_rows_in_any_table(urls, admin_url):
    before = bobs_rows(admin_url)
    assert all(before.values())
    with connected(urls["alice"]) as alice:
        for table in before:
            assert alice.execute(f"SELECT DISTINCT owner FROM {table}").fetchall() == [("alice",)]
            with pytest.raises(Refused):
                alice.execute(f"UPDATE {table} SET owner = %s", [BOB])
            with pytest.raises(Refused):
                alice.execute(
                    f"INSERT INTO {table} SELECT (jsonb_populate_record(t, %s)).* FROM {table} t",
                    [psycopg.types.json.Jsonb({"owner": BOB})],
                )
        for table in before.keys() - {"chat_logins"}:
            theirs = alice.execute(f"UPDATE {table} SET owner = 'alice' WHERE owner = %s", [BOB])
            assert theirs.rowcount == 0
            alice.execute(f"DELETE FROM {table}")
    assert bobs_rows(admin_url) == before


def test_a_user_cannot_alter_the_schema_or_become_another(urls, admin_url):
    bobs_role = urlsplit(urls[BOB]).username
    with connected(urls["alice"]) as alice:
        for statement in (
            "TRUNCATE chat_ledger",
            "DROP TABLE chat_ledger",
            "ALTER TABLE chat_messages DISABLE ROW LEVEL SECURITY",
            "ALTER TABLE chat_messages ADD COLUMN x int",
            "DROP POLICY own_rows ON chat_messages",
            "CREATE INDEX ON chat_messages (role)",
            "CREATE TABLE mine (x int)",
            "CREATE SCHEMA mine",
            "CREATE ROLE mine",
            "UPDATE chat_store_info SET oldest_writer = '99'",
            "DELETE FROM chat_store_revision",
            "DELETE FROM chat_logins",
            f"SET ROLE {bobs_role}",
            "SET ROLE admin",
            f"ALTER ROLE {bobs_role} PASSWORD 'mine'",
        ):
            with pytest.raises(Refused):
                alice.execute(statement)
        alice.execute("CREATE TEMPORARY TABLE chat_logins (owner text, login text)")
        alice.execute("INSERT INTO chat_logins VALUES (%s, current_user)", [BOB])
        assert alice.execute("SELECT DISTINCT owner FROM chat_tags").fetchall() == [("alice",)]
        alice.execute(f"SET ROLE {bobs_role[: len('chat_12345678')]}")
        assert alice.execute("SELECT * FROM chat_messages").fetchall() == []


async def test_a_false_owner_gains_nothing(urls, make_store, cli):
    with pytest.raises(UnavailableError, match="belongs to 'alice'"):
        await make_store(db_url=urls["alice"], owner=BOB).list_conversations()
    rows = cli(urls["alice"], "usage", "--by", "owner", "--json")["rows"]
    assert [row["key"] for row in rows] == ["alice"]
    assert "Only the login that owns" in cli(urls["alice"], "db", "add-user", "eve", status=1)
    assert "Only the login that owns" in cli(urls["alice"], "db", "remove-user", BOB, status=1)


def test_the_policies_leave_the_indexes_in_use(urls):
    with connected(urls["alice"]) as alice:
        alice.execute("SET enable_seqscan = off; SET enable_bitmapscan = off")
        plan = alice.execute(
            "EXPLAIN SELECT record FROM chat_messages WHERE owner = 'alice'"
            " AND conversation_id = 'birds' AND seq < 9 ORDER BY seq DESC LIMIT 50"
        )
        (condition,) = [line for (line,) in plan if "Index Cond" in line and "birds" in line]
    assert "owner" in condition


def test_the_search_functions_give_a_user_only_their_own_entries(urls, admin_url, postgres):
    def found(session, owner, word="birds"):
        arguments = "(%s, ARRAY[%s], ARRAY[]::text[], 1000000, 10)"
        return [
            session.execute(f"SELECT chat_search_find_{kind}{arguments}", [owner, each]).fetchone()[
                0
            ]
            for kind, each in (("words", word), ("stems", word.removesuffix("s")))
        ]

    with connected(admin_url) as admin:
        assert all(found(admin, BOB))
    with connected(urls["alice"]) as alice:
        own = found(alice, "alice")
        assert all(docs and len(docs) == len(set(docs)) for docs in own)
        assert found(alice, BOB) == [[], []]
        assert found(alice, "alice", "birds' | 'x") == [[], []]
        alice.execute("CREATE TEMPORARY TABLE chat_logins (owner text, login text)")
        alice.execute("INSERT INTO chat_logins VALUES (%s, current_user)", [BOB])
        assert found(alice, BOB) == [[], []]
        alice.execute(f"SET ROLE {urlsplit(urls['alice']).username[: len('chat_12345678')]}")
        assert found(alice, "alice") == [[], []]

    # A role of the same cluster, such as another application's, that may not read these tables.
    name = urlsplit(admin_url).path[1:]
    postgres.execute(f"CREATE ROLE {name} LOGIN BYPASSRLS PASSWORD '{postgres.password}'")
    with connected(postgres.url(name, role=name)) as outsider:
        assert found(outsider, BOB) == [[], []]


async def test_a_confined_search_uses_the_word_indexes(urls, admin_url, make_store):
    store = make_store(db_url=urls["alice"])
    assert (await store.search("penguins")).results
    assert (await store.search("a penguin", match="best")).results
    await store.close()  # A session reports its statistics when it ends.
    used = "SELECT 1 FROM pg_stat_user_indexes WHERE indexrelname ~ '_gin$' AND idx_scan > 0"
    await eventually(lambda: len(sql(admin_url, used)) == 2)


def test_the_admin_reports_and_prunes_for_everyone(urls, admin_url, cli, db_path):
    rows = cli(admin_url, "usage", "--by", "owner", "--json")["rows"]
    assert [(row["key"], row["cost_usd"], row["thumbs_up"]) for row in rows] == [
        (BOB, 1.0, 1),
        ("alice", 1.0, 1),
    ]
    # Rows that a user has spoiled neither stop this nor point it at other files.
    (bystander := db_path.parent / "bystander").touch()
    sql(urls["alice"], "UPDATE chat_conversations SET record = '?' WHERE id = 'panel'")
    sql(urls["alice"], "INSERT INTO chat_garbage VALUES ('alice', '../../bystander')")
    cap = "--ChatStore.max_retention_days=0.000000001"
    assert cli(admin_url, "prune", cap) == "Nothing has expired.\n"
    assert "Would delete 6" in cli(admin_url, "prune", "--all-owners", "--dry-run", cap)
    deleted = cli(admin_url, "prune", "--all-owners", "--yes", "--json", cap)["deleted"]
    assert {"owner": BOB, "id": "birds"} in deleted
    assert sql(admin_url, "SELECT * FROM chat_conversations") == []
    assert (FILE in bytes_in(db_path.parent), bystander.exists()) == (False, True)


def test_one_user_cannot_break_the_admins_commands(urls, admin_url, cli):
    sql(urls[BOB], f"UPDATE chat_ledger SET input_tokens = {2**63 - 1}, cost_usd = 1e308")
    sql(urls[BOB], "UPDATE chat_attachments SET record = '?'")
    assert cli(admin_url, "usage", "--by", "owner", "--json")["rows"][1]["cost_usd"] == 1
    assert "1 missing" in cli(admin_url, "doctor", status=1)
    traits = ("--ChatStore.max_retention_days=0.000000001", "--ChatStore.timeout=0.1")
    with connected(urls[BOB]) as bob:
        bob.execute("BEGIN; SELECT FROM chat_owners FOR UPDATE")
        assert "For Bob" in cli(admin_url, "prune", "--all-owners", "-y", *traits, status=1)
    assert sql(admin_url, "SELECT DISTINCT owner FROM chat_conversations") == [(BOB,)]


async def test_files_in_users_homes_are_left_for_their_servers(
    urls, admin_url, make_store, db_path
):
    admin = make_store(db_url=admin_url, attachments_url=str(db_path.parent / "none"))
    assert [finding for finding in maintenance.examine(admin) if finding.remedy] == []
    as_alice = make_store(db_url=admin_url, attachments_url=admin.attachments_url, owner="alice")
    for id_ in ("birds", "fork"):
        await as_alice.delete_conversation(id_)
    await make_store(db_url=urls["alice"]).start()
    await eventually(lambda: bytes_in(db_path.parent).count(FILE) == 1)


def test_a_removed_user_is_shut_out_at_once_and_erased_only_on_request(
    urls, admin_url, cli, db_path
):
    with connected(urls[BOB]) as session:
        session.execute("CREATE TEMPORARY TABLE held (x int); SELECT pg_advisory_lock(1784899699)")
        session.execute("BEGIN; ALTER ROLE CURRENT_USER PASSWORD 'held'")
        cli(admin_url, "db", "remove-user", BOB)
        with pytest.raises(psycopg.OperationalError):
            session.execute("SELECT 1")
    assert "password authentication failed" in cli(urls[BOB], "list", status=1)
    again = cli(admin_url, "db", "add-user", BOB).strip()
    assert len(cli(again, "list", "--json")) == 2
    assert "--reset" in cli(admin_url, "db", "add-user", BOB, status=1)
    assert "Nothing was deleted" in cli(admin_url, "db", "remove-user", BOB, "--erase", status=1)
    cli(admin_url, "db", "remove-user", BOB, "--erase", typed="y\n")
    assert not any(bobs_rows(admin_url).values())
    assert bytes_in(db_path.parent).count(FILE) == 1
    assert "no user" in cli(admin_url, "db", "remove-user", BOB, status=1)


def test_erasing_a_user_in_a_copy_leaves_their_files(urls, admin_url, postgres, cli, db_path):
    copy = postgres.create_database(f"TEMPLATE {admin_url.rpartition('/')[2]}")
    # Carol has files but no login, which would be the same role in both databases.
    (folder,) = db_path.parent.glob("files/*/alice")
    shutil.copytree(folder, folder.with_name("carol"))
    assert "nothing was erased" in cli(
        copy, "db", "remove-user", "carol", "--erase", "-y", status=1
    )
    assert bytes_in(db_path.parent).count(FILE) == 3


def test_a_reset_password_replaces_the_old_one(urls, admin_url, cli):
    new = cli(admin_url, "db", "add-user", "alice", "--reset", "--json")["url"]
    assert "password authentication failed" in cli(urls["alice"], "list", status=1)
    assert "confines this login" in str(list(maintenance.examine(ChatStore(db_url=new))))


def test_no_user_is_added_where_every_role_may_create_tables(admin_url, cli):
    sql(admin_url, "GRANT CREATE ON SCHEMA public TO PUBLIC")
    assert "REVOKE CREATE" in cli(admin_url, "db", "add-user", "alice", status=1)
    assert sql(admin_url, "SELECT * FROM chat_logins") == []


def test_doctor_finds_a_table_that_is_not_confined(urls, admin_url, cli):
    sql(admin_url, "ALTER TABLE chat_tags DISABLE ROW LEVEL SECURITY")
    assert "security is off for chat_tags" in cli(urls["alice"], "doctor", status=1)


async def test_only_the_admins_command_migrates(
    urls, admin_url, cli, make_store, tmp_path, monkeypatch
):
    monkeypatch.setattr(migrate, "MIGRATIONS", with_next_migration(tmp_path))
    for url in (urls["alice"], admin_url):
        with pytest.raises(UnavailableError, match=r"admin must run `jupyter chat-store db upgr"):
            await make_store(db_url=url).list_conversations()
    assert "admin must" in cli(urls["alice"], "db", "upgrade", status=1)
    assert sql(admin_url, "SELECT * FROM chat_store_revision") == [("0002",)]
    assert cli(admin_url, "db", "upgrade", "--json") == {"revision": "0003"}
    assert len(cli(urls["alice"], "list", "--json")) == 2


def test_a_login_that_cannot_create_tables_is_sent_to_the_admin(admin_url, postgres, cli):
    postgres.execute(f"CREATE ROLE guest LOGIN PASSWORD '{postgres.password}'")
    guest = admin_url.replace("//admin:", "//guest:")
    assert "no tables yet. Its admin must" in cli(guest, "list", status=1)
