"""Search in a database that release 0.1.0 made, and goes on using after the upgrade."""

import json

import pytest

from jupyter_chat_store.store.admin import housekeeping, maintenance
from jupyter_chat_store.store.admin.indexer import Indexer
from tests.support import bytes_in, eventually, sql

pytestmark = pytest.mark.slow

QUERIES = ("seal", "seals wal", '"ice ice"', "walruses")


def user(id_, body):
    return {"id": id_, "role": "user", "body": body}


async def found(store, q, match="best"):
    return [[r.message_id, r.snippet] for r in (await store.search(q, match=match)).results]


async def no_progress(self, seconds):
    return False


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
async def test_an_upgraded_store_is_searched_during_its_reindex_and_shared_with_0_1_0(
    kind, run_program, make_store, db_url, db_path, request, monkeypatch
):
    url = db_url if kind == "sqlite" else request.getfixturevalue("postgres").create_database()

    def as_0_1_0(*calls):
        places = url, str(db_path.parent / "files")
        return run_program("0.1.0", "store_calls.py", *places, json.dumps(calls))["found"]

    bodies = [
        user(f"m{n}", "seals " * (n % 7) + "walruses " * (n % 3) + "ice " * (n % 5))
        for n in range(120)
    ]
    before = as_0_1_0(
        ["create_conversation", {"id": "c", "path": "arctic.chat"}],
        ["add_messages", "c", [*bodies, user("file", ""), user("doomed", "xylophones")]],
        ["add_attachment", "c", "zygomorphic flowers", {"id": "f", "message_id": "file"}],
        *(["search", q] for q in QUERIES),
    )
    maintenance.upgrade(make_store(db_url=url))

    with monkeypatch.context() as patch:
        patch.setattr(Indexer, "work_on_backlog", no_progress)
        store = make_store(db_url=url)
        assert [await found(store, q, "all") for q in QUERIES] == before
        assert len(await found(store, "where are the xylophones")) == 1
        assert await found(store, "flower") == []
        await store.close()

    monkeypatch.setattr(housekeeping, "_BRIEF_REINDEX", 0)
    store = make_store(db_url=url)
    await store.start()
    await eventually(lambda: sql(url, "SELECT unstemmed FROM chat_conversations") == [(None,)])
    assert [await found(store, q, "all") for q in QUERIES] == before
    assert await found(store, "flower") == [["file", "attachment zygomorphic flowers"]]
    assert await found(store, "arctic") == [[None, "arctic.chat"]]
    await store.close()

    copy = {"role": "assistant", "tool_calls": [{"name": "read_chat", "result": "narwhals"}]}
    (seen,) = as_0_1_0(
        ["add_messages", "c", [user("new", "narwhals"), copy]],
        ["update_conversation", "c", {"path": "polar.chat"}],
        ["search", "xylophones"],
        ["delete_message", "c", "doomed"],
        ["delete_attachment", "c", "f"],
    )
    assert seen == [["doomed", "xylophones"]]
    kept = str(sql(url, "SELECT stems, file_text FROM chat_search_stems")).encode()
    if kind == "sqlite":
        db_path.with_name("chat.sqlite-backup-0001").unlink()
        kept = bytes_in(db_path.parent)
    assert (b"gomorph" in kept, b"ylophon" in kept, b"walrus" in kept) == (False, False, True)
    store = make_store(db_url=url)
    assert await found(store, "a narwhal") == [["new", "narwhals"]]
    assert await found(store, "arctic polar") == [[None, "polar.chat"]]
