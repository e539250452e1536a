"""Pages that don't fit in memory are the same as those that do."""

import gc
import json
import sqlite3
import tempfile
from contextlib import closing

import msgspec
import pytest

from jupyter_chat_store.api.base import ApiHandler
from jupyter_chat_store.store.engine.stored_json import page_buffer

MESSAGES = "/conversations/c/messages"


def text(number):
    """Texts of several sizes, so that some share a write and some are read on their own."""
    return f"{number}é" + "." * (0, 0, 3000)[number % 3]


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    monkeypatch.setattr(page_buffer, "IN_MEMORY", 3000)
    monkeypatch.setattr(page_buffer, "_RUN_BYTES", 1000)


@pytest.fixture
def before_sending(monkeypatch):
    """Async functions to call when a page is about to be sent in pieces. Each is used once."""
    waiting, send = [], ApiHandler.send_in_pieces

    async def send_later(*arguments):
        while waiting:
            await waiting.pop()()
        await send(*arguments)

    monkeypatch.setattr(ApiHandler, "send_in_pieces", send_later)
    return waiting


async def fill(api):
    batch = [
        {"id": f"m{n}", "role": ("user", "assistant")[n % 2], "body": text(n)} for n in range(12)
    ]
    return (await api.post(MESSAGES, {"messages": batch}))["messages"]


def as_json(record):
    return json.loads(msgspec.json.encode(record))


async def test_a_page_of_messages_keeps_its_length_and_order(api):
    stored = await fill(api)
    for query, messages, has_more in [
        ("", stored, False),
        ("limit=7", stored[5:], True),
        ("before=10&limit=9", stored[:9], False),
        ("after=2&limit=8", stored[2:10], True),
        ("changed_since=0", stored, False),
    ]:
        assert await api.get(f"{MESSAGES}?{query}") == {"messages": messages, "has_more": has_more}


async def test_the_other_lists_are_what_the_store_gives_in_memory(api, store):
    await fill(api)
    for number in range(1, 7):
        await api.ok("PATCH", f"{MESSAGES}/m0", {"body": text(number)})
        await api.post("/conversations", {"title": text(number)})
    revisions = await api.get(f"{MESSAGES}/m0/revisions")
    assert revisions == {"revisions": as_json(await store.list_revisions("c", "m0"))}
    assert len(revisions["revisions"]) == 6
    for name, read in {"conversations": store.list_conversations, "replies": store.replies}.items():
        first = await api.get(f"/{name}?limit=5")
        rest = await api.get(f"/{name}?cursor={first['next_cursor']}")
        assert (len(first[name]), rest["next_cursor"]) == (5, None)
        assert first[name] + rest[name] == as_json(await read())[name]


async def test_a_page_shows_one_state_though_messages_change_as_it_is_sent(api, before_sending):
    stored = await fill(api)
    before_sending.append(lambda: api.ok("DELETE", "/conversations/c"))
    assert (await api.get(MESSAGES))["messages"] == stored
    assert (await api("GET", MESSAGES)).code == 404


async def test_only_a_large_page_needs_the_temporary_folder(api, monkeypatch, tmp_path):
    await fill(api)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert (await api("GET", MESSAGES)).error == (503, "no_temporary_file")
    assert len((await api.get(f"{MESSAGES}?after=0&limit=2"))["messages"]) == 2


@pytest.mark.sqlite
@pytest.mark.parametrize("route", [MESSAGES, "/conversations"])
async def test_a_page_that_fails_leaves_no_read_open(
    api, db_path, monkeypatch, request, tmp_path, route
):
    """An open read keeps SQLite from emptying its log, and so from erasing deleted text."""
    await fill(api)
    for number in range(12):
        await api.post("/conversations", {"title": text(number)})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    gc.disable()  # A collection would end the read by chance.
    request.addfinalizer(gc.enable)
    assert (await api("GET", route)).error == (503, "no_temporary_file")
    await api.post(MESSAGES, {"role": "user", "body": "Later"})
    with closing(sqlite3.connect(db_path, timeout=2)) as other:
        is_blocked, _, _ = other.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    assert not is_blocked
