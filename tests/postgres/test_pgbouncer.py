"""The store behind a real PgBouncer in transaction mode, set up as in the examples."""

import asyncio
from urllib.parse import urlsplit

import pytest

from jupyter_chat_store.errors import UnavailableError
from jupyter_chat_store.store.admin import maintenance
from tests.harness.local_pgbouncer import LocalPgBouncer, allow_lookups
from tests.store.samples import FILE, fill
from tests.support import bytes_in, connected

pytestmark = pytest.mark.slow

psycopg = pytest.importorskip("psycopg")


@pytest.fixture
def name(admin_url, postgres):
    """Of the database on PostgreSQL. PgBouncer's clients know it as `chats`."""
    name = urlsplit(admin_url).path[1:]
    allow_lookups(postgres, name)
    return name


@pytest.fixture
def bouncer(postgres, name):
    """It has fewer connections to PostgreSQL than there are logins."""
    databases = {"chats": f"dbname={name}", "copy": f"dbname={name}_copy"}
    settings = {"max_db_connections": 3, "server_round_robin": 1}
    with LocalPgBouncer(postgres, databases, **settings) as bouncer:
        yield bouncer


@pytest.fixture
def admin(bouncer, admin_url):
    return bouncer.url(admin_url, "chats")


@pytest.fixture
def add_user(cli, admin):
    cli(admin, "db", "upgrade")
    return lambda *words: cli(admin, "db", "add-user", *words).strip()


async def test_users_share_a_few_connections_and_see_only_their_own(
    add_user, admin, make_store, cli
):
    urls = {user: add_user(user) for user in ("alice", "bob", "carol", "dave")}

    async def use(user):
        first, second = make_store(db_url=urls[user]), make_store(db_url=urls[user])
        await fill(first)
        for number in range(8):  # psycopg would prepare a statement after its fifth use.
            said = {"role": "user", "body": f"Secret {number} of {user}"}
            await asyncio.gather(*(s.add_messages("birds", [said, said]) for s in (first, second)))
        found = (await second.search("secret", limit=99)).results
        assert [result.snippet.split()[-1] for result in found] == [user] * 32
        assert (await first.search("a penguin", match="best")).results
        await second.add_message("birds", {"id": "cut", "role": "assistant", "status": "streaming"})
        await second.close()
        assert (await first.get_message("birds", "cut")).status == "interrupted"

    await asyncio.gather(*map(use, urls))
    assert "confines this login" in str(list(maintenance.examine(make_store(db_url=urls["bob"]))))
    assert cli(admin, "usage", "--by", "owner", "--json")["total"]["cost_usd"] == 4
    found = cli(admin, "search", "secret", "--all-owners", "--limit", "4", "--json")
    assert {(row["owner"], row["snippet"].split()[-1]) for row in found} == {(u, u) for u in urls}

    # What one user leaves in a session reaches no other, and the password hashes are out of reach.
    with connected(urls["alice"]) as alice, connected(urls["bob"]) as bob:
        alice.execute("CREATE TEMPORARY TABLE chat_messages AS SELECT 'alice' AS owner")
        assert bob.execute("SELECT DISTINCT owner FROM chat_messages").fetchall() == [("bob",)]
        for statement in (
            f"SET ROLE {urlsplit(urls['alice']).username}",
            "SELECT pgbouncer.login_of('admin')",
        ):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                bob.execute(statement)


async def test_logins_are_reset_and_removed_without_a_reload(add_user, admin, make_store, cli):
    old = add_user("alice")
    cli(old, "list")
    new = add_user("alice", "--reset")
    assert "authentication failed" in cli(old, "list", status=1)
    store = make_store(db_url=new, reply_timeout=2)
    await store.create_conversation({"id": "c"})
    cli(admin, "db", "remove-user", "alice")
    with pytest.raises(UnavailableError):
        await store.get_conversation("c")


def test_a_pooler_that_swaps_a_users_login_is_refused(admin_url, name, postgres, cli):
    alice = cli(admin_url, "db", "add-user", "alice").strip()
    databases = {"chats": f"dbname={name} user=admin password={postgres.password}"}
    with LocalPgBouncer(postgres, databases, auth_type="any") as bouncer:
        for command in ("list", "doctor"):
            said = cli(bouncer.url(alice, "chats"), command, status=1)
            assert "keeps no users apart" in " ".join(said.split())


async def test_a_copy_behind_the_same_pooler_erases_no_attachments(
    admin, name, bouncer, postgres, make_store, cli, db_path
):
    store = make_store(db_url=admin)
    await store.create_conversation({"id": "c"})
    await store.add_attachment("c", FILE, {})
    await store.close()
    sessions = f"FROM pg_stat_activity WHERE datname = '{name}'"
    postgres.execute(f"SELECT pg_terminate_backend(pid, 5000) {sessions}")
    postgres.execute(f"CREATE DATABASE {name}_copy OWNER admin TEMPLATE {name}")
    cli(bouncer.url(admin, "copy"), "delete", "c", "--yes")
    assert FILE in bytes_in(db_path.parent)
    cli(admin, "delete", "c", "--yes")
    assert FILE not in bytes_in(db_path.parent)


async def test_only_a_direct_connection_prepares_statements(admin, admin_url, make_store):
    async def prepared(url):
        store = make_store(db_url=url, housekeeping=False)
        for _ in range(8):
            await store.list_conversations()
        count = "SELECT count(*) FROM pg_prepared_statements"
        return await store._read(lambda tx: tx.driver.execute(count).fetchone()[0])

    assert await prepared(admin_url) > 0
    assert await prepared(admin) == 0
