"""Deleted text leaves SQLite's files, at a scale where rows move between pages."""

import asyncio
import random
import re
import shutil
from types import SimpleNamespace

import pytest

from jupyter_chat_store.store.admin import housekeeping
from tests.support import bytes_in, eventually, sql

pytestmark = pytest.mark.sqlite

ROUNDS, CONVERSATIONS, MESSAGES = 8, 50, 12


async def churn(store):
    """Write, edit, search and delete at random. Returns the numbers of the deleted texts."""
    chance, deleted, live = random.Random(1), set(), {}
    numbers = iter(range(10**6))

    def text(number):
        return f"zq{number:06}qz " + "filler " * chance.choice([0, 2, 10, 40, 90])

    for round_ in range(ROUNDS):
        for n in range(CONVERSATIONS):
            id_, title = f"c{round_}-{n}", next(numbers)
            live[id_] = title, [next(numbers) for _ in range(MESSAGES)]
            await store.create_conversation({"id": id_, "title": text(title)})
            batch = [{"id": f"m{m}", "role": "user", "body": text(m)} for m in live[id_][1]]
            await store.add_messages(id_, batch)
        await store.search("filler", match="best")
        said = [(id_, m) for id_, (_, messages) in live.items() for m in messages]
        edits = chance.sample(said, 200)
        await asyncio.gather(
            *(store.update_message(c, f"m{m}", {"body": text(m)}) for c, m in edits)
        )
        await store.search("filler", match="best")
        doomed = chance.sample(said, 200)
        await asyncio.gather(*(store.delete_message(c, f"m{m}") for c, m in doomed))
        for id_, number in doomed:
            live[id_][1].remove(number)
            deleted.add(number)
        for id_ in chance.sample(sorted(live), 25):
            await store.delete_conversation(id_)
            title, messages = live.pop(id_)
            deleted.update([title, *messages])
    return deleted


def numbers_in(folder):
    return set(map(int, re.findall(rb"zq(\d{6})qz", bytes_in(folder))))


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["stop", "crash", "wait"])
async def test_thousands_of_deleted_texts_are_in_no_file(make_store, db_path, monkeypatch, ending):
    monkeypatch.setattr(housekeeping, "INTERVAL", 0.5 if ending == "wait" else 600)
    store = make_store()
    deleted = await churn(store)
    assert len(deleted) > 3200
    if ending == "crash":
        await make_store().start()
    if ending == "stop":
        await store.close()
    else:
        await eventually(lambda: not deleted & numbers_in(db_path.parent), 30)
    found = numbers_in(db_path.parent)
    assert found == set(range(ROUNDS * CONVERSATIONS * (MESSAGES + 1))) - deleted
    assert len((await make_store().search(f"zq{max(found):06}qz")).results) == 1


async def test_a_deleted_attachments_words_are_in_no_file(store, db_path):
    await store.add_message("c", {"id": "m", "role": "user", "body": "kept"})
    await store.add_attachment("c", b"zygomorphic flowers", {"id": "f", "message_id": "m"})
    assert (await store.search("zygomorphic", match="best")).results
    await store.delete_attachment("c", "f")
    await store.close()
    assert b"gomorph" not in bytes_in(db_path.parent)


async def test_a_nearly_full_disk_puts_the_rebuild_off(
    store, make_store, db_path, monkeypatch, caplog
):
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
        await store.delete_conversation("c")
        await store.close()
    assert "free space" in caplog.text
    assert sql(db_path, "SELECT erasures FROM chat_store_info") == [(1,)]
    await make_store().start()
    await eventually(lambda: sql(db_path, "SELECT erasures FROM chat_store_info") == [(0,)])


async def test_a_deleted_prompts_author_is_in_no_file(store, db_path):
    prompt = {"id": "q", "role": "user", "body": "Why?", "author": {"name": "zq000001qz"}}
    await store.add_messages("c", [prompt, {"role": "assistant", "body": "Because."}])
    assert len((await store.replies()).replies) == 1
    await store.delete_message("c", "q")
    await store.close()
    assert not numbers_in(db_path.parent)
