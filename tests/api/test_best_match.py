"""`match=best`: what it finds, in what order, and what it forgets."""

import time

import pytest

from jupyter_chat_store.errors import UnavailableError
from jupyter_chat_store.store.admin import housekeeping, indexer
from jupyter_chat_store.store.attachments import text
from jupyter_chat_store.store.blobs import Folder
from jupyter_chat_store.store.search import best_match, candidates
from tests.api.test_search import BODIES, QUERIES, say, search


@pytest.fixture
def short_lists(monkeypatch):
    """Makes a small store behave as a large one, in which most words are common."""
    for name in ("NEWEST", "BUDGET", "WINDOW"):
        monkeypatch.setattr(candidates, name, 10)


async def best(store, q, **more):
    return [r.message_id for r in (await store.search(q, match="best", **more)).results]


async def marked(store, q):
    (result,) = (await store.search(q, match="best")).results
    return [result.snippet[start:end] for start, end in result.matches]


async def add(store, conversation="c", **bodies):
    batch = [{"id": id_, "role": "user", "body": body} for id_, body in bodies.items()]
    await store.add_messages(conversation, batch)


async def add_apart(store, **bodies):
    """Each in a conversation of its own, so that none gets credit from another."""
    for id_, body in bodies.items():
        await store.create_conversation({"id": id_})
        await add(store, id_, **{id_: body})


async def test_the_route_finds_code_and_every_script_as_a_search_for_all_words_does(api):
    await say(api, **BODIES)
    for expected, queries in QUERIES.items():
        for q in queries if expected else ["据数", '"peng"', "", '"', "*"]:
            results = (await search(api, q, match="best"))["results"]
            assert [r["message_id"] for r in results[:1]] == [expected] * bool(expected), q
            assert all(result["matches"] for result in results), q
    question = (await search(api, "数据的趋势是什么", match="best"))["results"]
    assert question[0]["message_id"] == "chinese"


async def test_a_question_finds_stems_and_its_rare_words_count_most(store):
    common = {f"common{n}": "The model is ready, and the model is what we have" for n in range(9)}
    await add_apart(store, rare="It converged overnight", **common, other="Unrelated")
    found = await best(store, "When did the model converge?")
    assert (found[0], sorted(found[1:])) == ("rare", sorted(common))
    assert (await store.search("When did the model converge?")).results == []
    assert await marked(store, "converging") == ["converged"]


async def test_exact_words_and_phrases_come_before_stems(store):
    await add_apart(
        store,
        exact="We were running a few other things, at length, all through the day",
        stems="run runs run",
        phrase="The body mass of these birds is in the second table",
        apart="mass, body",
    )
    assert await best(store, "running") == ["exact", "stems"]
    assert await best(store, '"body mass"') == ["phrase", "apart"]
    assert await best(store, 'find "body mass" please') == ["phrase", "apart"]


async def test_a_neighbour_and_the_title_each_give_credit(store):
    await add(store, asked="Which optimizer?", answer="Use warmup")
    await store.create_conversation({"id": "titled", "title": "Scheduler"})
    await add(store, "titled", titled="Use warmup")
    await add_apart(store, newest="Use warmup")
    assert (await best(store, "warmup"))[0] == "newest"
    for q, credited in (("optimizer warmup", "answer"), ("scheduler warmup", "titled")):
        found = await best(store, q)
        assert found.index(credited) < found.index("newest")


@pytest.mark.parametrize("title", [None, "Notes"])
async def test_a_conversation_is_found_by_its_present_path(store, title):
    await store.update_conversation("c", {"path": "field/PenguinCounts.chat", "title": title})
    (result,) = (await store.search("penguin", match="best")).results
    assert (result.seq, result.snippet) == (None, "field/PenguinCounts.chat")
    assert (await store.search("penguin")).results == []
    await store.update_conversation("c", {"path": "seals.chat"})
    assert (await best(store, "field"), await best(store, "seal")) == ([], [None])
    await store.update_conversation("c", {"title": None if title else "Seals"})
    assert await best(store, "seal") == [None]


async def test_a_message_is_found_by_its_attachments_until_they_go(make_store):
    store = make_store(redact_patterns=[r"pin\d+"])
    await store.create_conversation({"id": "c"})
    await add(store, m="")
    files = {
        "survey.csv": b"site,count\nrookeries,pin1234",
        "notes.txt": "Glaciers calve".encode("utf-16"),
        "data.bin": b"\x01\x02\x03\x04\0hidden",
        "long.log": b"early\n" + b"x" * text.TEXT_BYTES + b" late",
    }
    for name, content in files.items():
        await store.add_attachment("c", content, {"id": name, "name": name, "message_id": "m"})
    for q in ("survey", "rookeries", "Glaciers", "bin", "early"):
        assert await marked(store, q) == [q]
    assert await best(store, "pin1234 hidden late") == []
    assert (await store.search("rookeries")).results == []
    await store.delete_attachment("c", "survey.csv")
    assert (await best(store, "survey rookery"), await best(store, "glacier")) == ([], ["m"])
    await store.delete_message("c", "m")
    assert await best(store, "glacier") == []


async def test_search_goes_on_while_the_attachments_are_out_of_reach(store, monkeypatch):
    def fail(*_):
        raise UnavailableError("Unmounted", "attachments_unavailable")

    await add(store, m="See the file", later="Walruses")
    await store.add_attachment("c", b"tusks", {"message_id": "m"})
    with monkeypatch.context() as patch:
        patch.setattr(Folder, "open", fail)
        patch.setattr(Folder, "check", fail)
        assert await best(store, "file tusk") == ["m"]
        assert (await best(store, "tusk"), await best(store, "walrus")) == ([], ["later"])
    assert await best(store, "tusk") == ["m"]


async def test_the_backlog_advances_even_if_one_file_takes_longer_than_a_search_may_spend(
    store, monkeypatch
):
    await add(store, m="See the file")
    await store.add_attachment("c", b"tusks", {"message_id": "m"})
    with monkeypatch.context() as patch:
        patch.setattr(indexer, "_STORAGE_WAIT", 0)
        await store.search("file")
    read_text = indexer.read_text

    def read_slowly(*arguments):
        time.sleep(housekeeping._BRIEF_REINDEX)
        return read_text(*arguments)

    monkeypatch.setattr(indexer, "read_text", read_slowly)
    assert ["m"] in [await best(store, "tusk") for _ in range(3)]


async def test_an_edit_changes_what_is_found(store):
    await add(store, m="Swimming")
    assert await best(store, "swims") == ["m"]
    await store.update_message("c", "m", {"body": "Diving"})
    assert (await best(store, "swims"), await best(store, "dives")) == ([], ["m"])


@pytest.mark.parametrize("name", ["search_chats", "mcp__history__read_chat"])
async def test_copies_that_a_recall_tool_made_are_not_searched(store, name):
    calls = [
        {"id": "1", "name": name, "result": {"text": "krill"}},
        {"id": "2", "name": name},
        {"id": "3", "name": "thread_chat"},
    ]
    messages = [
        {"id": "original", "role": "user", "body": "krill"},
        {"role": "assistant", "tool_calls": calls},
        {"id": "other", "role": "tool", "tool_call_id": "3", "body": "krill"},
        {"role": "tool", "tool_call_id": "2", "body": "krill"},
    ]
    await store.add_messages("c", messages)
    for match in ("all", "best"):
        results = (await store.search("krill", match=match)).results
        assert {result.message_id for result in results} == {"original", "other"}


@pytest.mark.parametrize("filters", [{}, {"role": "user"}])
async def test_paging_reaches_every_match_once_while_messages_arrive(
    store, short_lists, monkeypatch, filters
):
    monkeypatch.setattr(best_match, "SHORTLIST", 12)
    monkeypatch.setattr(best_match, "GROUP", 5)
    bodies = ("seals", "seal krill", "krill krill", "neither", "seal", "krill")
    await add(store, old="seal krill ice", **{f"m{n}": bodies[n % 6] for n in range(120)})
    whole = await best(store, "seal krill ice", limit=1000, **filters)
    assert (whole[0], len(set(whole))) == ("old", 101)
    seen, cursor = [], ""
    while cursor is not None:
        page = await store.search("seal krill ice", match="best", limit=7, cursor=cursor, **filters)
        seen += [result.message_id for result in page.results]
        cursor = page.next_cursor
        await store.add_message("c", {"role": "user", "body": "ice seal"})
    assert seen == whole


async def test_an_old_message_is_found_by_common_words_that_only_it_has_together(
    store, short_lists
):
    await add(
        store, old="seal krill", **{f"m{n}": ("seal", "", "krill", "")[n % 4] for n in range(90)}
    )
    assert (await best(store, "do seals like any krill", limit=1)) == ["old"]


async def test_a_word_that_is_common_only_lately_still_counts_as_rare(store, short_lists):
    await add(store, **{f"old{n}": ("seal", "ice")[n % 2] for n in range(100)})
    await add_apart(store, **{f"new{n}": "krill" for n in range(10)})
    assert (await best(store, "seal krill", limit=1)) == ["new9"]


async def test_a_word_at_the_end_of_a_huge_message_is_found(store):
    await add(store, huge=" ".join(f"{n}" for n in range(40_000)) + " walruses", small="seal")
    assert await best(store, "walrus seal", limit=5) == ["small", "huge"]
    for q, expected in (("walr", ["huge"]), ("seal", ["small"])):
        assert [result.message_id for result in (await store.search(q)).results] == expected


@pytest.mark.sqlite
async def test_owners_who_share_a_file_find_only_their_own(store, make_store):
    other = make_store(owner="someone else")
    await other.create_conversation({"id": "c"})
    await add(other, theirs="seals")
    await add(store, mine="seals")
    assert (await best(other, "seal"), await best(store, "seal")) == (["theirs"], ["mine"])
