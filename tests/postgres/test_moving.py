"""From a user's SQLite store to their login on PostgreSQL."""

import random

import pytest

from jupyter_chat_store.store.engine import schema
from jupyter_chat_store.store.settings import default_attachments_url, default_db_url
from jupyter_chat_store.store.usage import hourly_sums
from tests.store.plain_usage import check_reports, random_call, random_query
from tests.store.samples import FILE, fill
from tests.support import sql
from tests.transfer.journal import fill_journal

pytestmark = pytest.mark.slow

REMADE = {schema.store_info, schema.owners, schema.logins, schema.garbage}
REMADE |= {schema.search_entries, schema.search_stems, schema.replies}
REMADE |= {schema.ledger_hours, schema.ledger_sums, schema.conversation_sums}


@pytest.fixture
def own(cli, make_store, jp_asyncio_loop):
    """The store that a server with no settings has."""
    store = make_store(db_url=default_db_url(), attachments_url=default_attachments_url())
    jp_asyncio_loop.run_until_complete(fill(store))
    jp_asyncio_loop.run_until_complete(fill_journal(store))
    return store


@pytest.fixture
def alice(cli, admin_url):
    return cli(admin_url, "db", "add-user", "alice").strip()


def rows(url, table):
    return sorted(sql(url, f"SELECT {', '.join(table.c.keys()[1:])} FROM {table.name}"), key=repr)


async def test_every_row_and_file_arrives_and_search_gives_the_same(own, alice, cli, make_store):
    bodies = ["seal " * (n % 7) + "walrus, Seal_pup " * (n % 3) + "ice " * n for n in range(60)]
    await own.add_messages("birds", [{"role": "user", "body": body} for body in bodies])
    assert cli(alice, "db", "copy-from") == "3 copied, 0 there already.\n"
    assert cli(alice, "db", "copy-from") == "0 copied, 3 there already.\n"
    moved = make_store(db_url=alice)
    for q in ("seal", "seal wal", "seal_pup", '"ice ice"', "frame", "数据", "none"):
        found = [(await store.search(q, conversation_id="birds")).results for store in (own, moved)]
        assert found[0] == found[1]
        assert found[0] or q == "none"
        best = [
            await store.search(q, match="best", conversation_id="birds") for store in (own, moved)
        ]
        assert best[0].results == best[1].results
    assert (await moved.replies()).replies == (await own.replies()).replies != []
    for table in set(schema.metadata.sorted_tables) - REMADE:
        assert rows(alice, table) == rows(own.db_url, table) != []
    with (await moved.open_attachment("fork", "f"))[1] as file:
        assert file.read() == FILE


async def test_usage_has_the_copied_calls_in_hours_that_were_summed(own, alice, cli, make_store):
    rng, moved = random.Random(0), make_store(db_url=alice, housekeeping=False)
    for name, store in (("old", own), ("new", moved)):
        await store.create_conversation({"id": name})
        calls = [random_call(rng) for _ in range(40)]
        await store.add_message(name, {"role": "assistant", "generations": calls})
        await hourly_sums.catch_up(store._database)
    cli(alice, "db", "copy-from")
    assert (await moved.usage()).total.calls == (await own.usage()).total.calls + 40
    await hourly_sums.catch_up(moved._database)
    await check_reports(moved, [random_query(rng) for _ in range(20)])


async def test_what_differs_is_named_and_left_in_both(own, alice, cli, make_store):
    moved = make_store(db_url=alice)
    await moved.create_conversation({"id": "fork"})
    await moved.create_conversation({"id": "new", "path": "birds.ipynb", "root": "/home/notes"})
    assert "were left: fork." in cli(alice, "db", "copy-from", status=1)
    listed = (await moved.list_conversations()).conversations
    assert {c.id: (c.message_count, c.path) for c in listed} == {
        "birds": (4, None),
        "fork": (0, None),
        "new": (0, "birds.ipynb"),
        "panel": (1, None),
    }


async def test_a_second_copy_revives_no_chat_and_hides_no_change(own, alice, cli, make_store):
    cli(alice, "db", "copy-from")
    await (moved := make_store(db_url=alice)).delete_conversation("panel")
    await own.update_conversation("fork", {"pinned": True})
    assert "were left: fork." in cli(alice, "db", "copy-from", status=1)
    assert await moved.archive.ids() == ["birds", "fork"]


def test_a_wrong_source_is_refused_before_anything_is_copied(own, alice, cli, tmp_path):
    assert "no database" in cli(alice, "db", "copy-from", f"sqlite:///{tmp_path}/no", status=1)
    assert "['local']" in cli(alice, "db", "copy-from", "--owner=dave", status=1)
    assert "store in use" in cli(own.db_url, "db", "copy-from", status=1)
    assert "--attachments" in cli(alice, "db", "copy-from", "--attachments=none", status=1)
    assert cli(alice, "list", "--json") == []
    assert cli(alice, "db", "copy-from", "--attachments=none", "--force", "--json")["copied"] == 3
