"""A message that is too large to index in one commit."""

import asyncio
import threading
from collections import Counter

import pytest

from jupyter_chat_store.store.engine.backends import fts5
from jupyter_chat_store.store.search import indexing, large_messages, stems, words
from tests.support import bytes_in, sql

BODY = "aardvarks " + " ".join(f"filler{n}" for n in range(300)) + " 数据 converged zebras"


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(indexing, "LARGE_MESSAGE", 2000)
    monkeypatch.setattr(fts5, "_SLICE", 1000)


@pytest.fixture
def store(make_store, jp_asyncio_loop):
    """Without housekeeping, so that only a search indexes."""
    store = make_store(housekeeping=False)
    run = jp_asyncio_loop.run_until_complete
    run(store.create_conversation({"id": "c"}))
    run(store.add_message("c", {"id": "large", "role": "user", "body": BODY}))
    return store


async def found(store, query, match="all"):
    return sorted(result.message_id for result in (await store.search(query, match=match)).results)


async def crash_in_search(store, monkeypatch, method):
    """Search, and fail at the second slice of words or stems."""
    add, calls = getattr(fts5.Fts5Engine, method), iter([True])

    def add_once(*arguments, **named):
        if not next(calls, False):
            raise RuntimeError("crash")
        add(*arguments, **named)

    with monkeypatch.context() as patch:
        patch.setattr(fts5.Fts5Engine, method, add_once)
        with pytest.raises(RuntimeError, match="crash"):
            await store.search("zebras", match="best")


async def test_it_is_found_by_its_words_stems_and_files_beside_small_messages(store):
    await store.add_attachment("c", b"ocelots", {"message_id": "large"})
    await store.add_message("c", {"id": "small", "role": "user", "body": "zebras"})
    searches = [found(store, "zebras"), found(store, "aardvarks zebras"), found(store, "数据")]
    assert await asyncio.gather(*searches) == [["large", "small"], ["large"], ["large"]]
    for query in ("converging", "aardvark", "ocelot"):
        assert await found(store, query, "best") == ["large"]
    assert "converged" in (await store.search("converged")).results[0].snippet


@pytest.mark.sqlite
async def test_only_a_best_match_search_waits_for_its_stems(store, db_path):
    count_stems = "SELECT count(*) FROM chat_search_stems"
    assert await found(store, "zebras") == ["large"]
    assert sql(db_path, count_stems) == [(0,)]
    assert await found(store, "converging", "best") == ["large"]
    assert sql(db_path, count_stems) == [(1,)]


async def test_its_entry_follows_edits(store):
    assert await found(store, "zebras") == ["large"]
    await store.add_attachment("c", b"ocelots", {"id": "a", "message_id": "large"})
    assert await found(store, "ocelot", "best") == ["large"]
    await store.delete_attachment("c", "a")
    assert await found(store, "ocelot", "best") == []
    await store.update_message("c", "large", {"body": BODY.replace("zebras", "okapis")})
    assert (await found(store, "zebra", "best"), await found(store, "okapis")) == ([], ["large"])
    await store.update_message("c", "large", {"body": "? " * 2000})
    assert await found(store, "okapis") == []


async def test_it_is_split_off_the_writer_and_an_edit_meanwhile_wins(store, monkeypatch):
    has_begun, may_go_on = threading.Event(), threading.Event()

    def held_up(text):
        has_begun.set()
        assert may_go_on.wait(10)
        return words.to_index(text)

    monkeypatch.setattr(large_messages, "to_index", held_up)
    search = asyncio.create_task(found(store, "zebras"))
    assert await asyncio.to_thread(has_begun.wait, 10)
    await store.update_message("c", "large", {"body": "okapis"})
    may_go_on.set()
    assert (await search, await found(store, "okapis")) == ([], ["large"])


@pytest.mark.sqlite
@pytest.mark.parametrize("method", ["add_more_words", "add_more_stems"])
async def test_indexing_resumes_after_a_crash(store, monkeypatch, method):
    await crash_in_search(store, monkeypatch, method)
    assert await found(store, '"zebras"') == await found(store, "converging", "best") == ["large"]


@pytest.mark.sqlite
@pytest.mark.parametrize("method", ["add_more_words", "add_more_stems"])
async def test_it_can_be_erased_when_half_indexed(store, monkeypatch, db_path, method):
    await crash_in_search(store, monkeypatch, method)
    await store.delete_message("c", "large")
    await store.close()
    assert sql(db_path, "SELECT erasures FROM chat_store_info") == [(0,)]
    assert b"ardvark" not in bytes_in(db_path.parent)


@pytest.mark.sqlite
async def test_it_can_be_shortened_when_half_indexed(store, monkeypatch):
    await crash_in_search(store, monkeypatch, "add_more_words")
    await store.update_message("c", "large", {"body": "okapis"})
    assert (await found(store, "aardvarks"), await found(store, "okapis")) == ([], ["large"])


@pytest.mark.sqlite
async def test_a_character_that_folds_to_nothing_does_not_prevent_erasure(store, monkeypatch):
    await store.update_message("c", "large", {"body": f"1\u037a {BODY}"})
    await crash_in_search(store, monkeypatch, "add_more_words")
    await store.delete_message("c", "large")
    assert await found(store, "aardvarks") == []


@pytest.mark.sqlite
async def test_searches_that_wait_together_index_each_slice_once(store, monkeypatch):
    add, added = fts5.Fts5Engine.add_more_words, []

    def add_and_note(engine, tx, doc, part):
        added.append(part)
        add(engine, tx, doc, part)

    monkeypatch.setattr(fts5.Fts5Engine, "add_more_words", add_and_note)
    assert await asyncio.gather(*(found(store, "zebras") for _ in range(4))) == [["large"]] * 4
    assert set(Counter(added).values()) == {1}


@pytest.mark.sqlite
async def test_file_text_that_another_server_masks_meanwhile_is_erased(
    store, make_store, monkeypatch, db_path
):
    """The other server stores other stems, and only stored stems are deleted from the index."""
    await store.add_attachment("c", b"ocelots", {"message_id": "large"})
    other = make_store(housekeeping=False, redact_patterns=["ocelots"])
    with monkeypatch.context() as patch:
        patch.setattr(fts5.Fts5Engine, "add_more_stems", lambda *_: 1 / 0)
        write, interrupted = store._database.write, []

        async def let_the_other_begin_too(work):
            answer = await write(work)
            if not interrupted and sql(db_path, "SELECT doc FROM chat_search_stems"):
                with pytest.raises(ZeroDivisionError):
                    await other.search("zebras", match="best")
                interrupted.append(True)
                patch.undo()
            return answer

        patch.setattr(store._database, "write", let_the_other_begin_too)
        assert await found(store, "zebras", "best") == ["large"]
    await store.delete_message("c", "large")
    await other.close()
    await store.close()
    assert interrupted
    assert b"celot" not in bytes_in(db_path.parent)


@pytest.mark.parametrize("stretch", [1, 7, 1000])
def test_stems_are_counted_the_same_in_stretches_of_any_size(monkeypatch, stretch):
    monkeypatch.setattr(stems, "_STRETCH", stretch)
    counted = stems.count_stems(words.to_index("数据 runs 数据 running run DataFrame"))
    repeated = dict(zip(counted.stems.split(), counted.counts, strict=False))
    assert repeated == {"run": 3, "数": 2, "据": 2, "数据": 2}
    assert Counter(counted.stems.split()[4:]) == {"datafram": 1, "data": 1, "frame": 1}
    assert counted.length == 10
