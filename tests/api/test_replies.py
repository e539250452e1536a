import random
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest

from jupyter_chat_store.store.replies import finding
from tests.support import sql

C = "/conversations/c"
START = datetime(2026, 1, 1, tzinfo=UTC)


def user(body, **fields):
    return {"role": "user", "body": body, **fields}


def reply(id_, *calls, **fields):
    return {"id": id_, "role": "assistant", "body": id_, "generations": list(calls), **fields}


async def listed(api, query="", *names):
    rows = (await api.get(f"/replies?{query}"))["replies"]
    return [
        (r["message"]["id"], *(r[n] for n in names)) if names else r["message"]["id"] for r in rows
    ]


async def test_a_row_has_the_whole_message_its_prompt_and_its_conversation(api):
    await api.ok("PATCH", C, {"title": "Tides", "tags": ["sea"], "archived": True})
    await api.post(f"{C}/messages", {"messages": [user("When?"), reply("a", {"model": "m"})]})
    await api.post(f"{C}/attachments?message_id=a", b"table")
    await api.ok("PUT", f"{C}/messages/a/feedback", {"rating": -1, "comment": "Wrong port"})
    row = {"prompt": "When?", "conversation_id": "c", "title": "Tides", "tags": ["sea"]}
    assert await api.get("/replies?rating=-1") == {
        "replies": [{"message": await api.get(f"{C}/messages/a"), **row}],
        "next_cursor": None,
    }


async def test_the_prompt_is_the_one_answered_and_never_a_stand_in(api):
    batch = [
        reply("greeting"),
        user("First", id="q1"),
        user("Second", id="q2"),
        user("Someone joined", notice=True),
        reply("to-first", reply_to="q1"),
        {"role": "tool", "id": "result", "body": "42"},
        reply("after-tool", reply_to="result"),
        reply("welcome", notice=True),
        user("Third", id="q3"),
        reply("failure", notice=True, status="error"),
    ]
    await api.post(f"{C}/messages", {"messages": batch})
    await api.ok("DELETE", f"{C}/messages/q3")
    assert await listed(api, "", "prompt") == [
        ("failure", None),
        ("after-tool", "Second"),
        ("to-first", "First"),
        ("greeting", None),
    ]


async def test_a_reply_that_forks_share_is_one_row_wherever_it_is_rated_or_left(api):
    await api.post(f"{C}/messages", {"messages": [user("Q"), reply("a"), reply("b")]})
    for fork in "fg":
        await api.post(f"{C}/fork", {"id": fork})
    assert await listed(api, "limit=2", "conversation_id") == [("b", "c"), ("a", "c")]
    assert (await api.get("/replies?limit=2"))["next_cursor"] is None
    await api.ok("PUT", "/conversations/g/messages/a/feedback", {"rating": 1})
    await api.ok("PATCH", "/conversations/f", {"tags": ["kept"]})
    assert await listed(api, "", "conversation_id") == [("b", "c"), ("a", "g")]
    assert await listed(api, "tag=kept", "conversation_id") == [("b", "f"), ("a", "f")]
    await api.ok("DELETE", C)
    assert await listed(api, "", "conversation_id") == [("b", "f"), ("a", "g")]


async def test_embeddings_are_no_reply_and_their_failure_has_their_own_input(api):
    vectors = {"raw": {"object": "list", "model": "e"}}
    batch = [
        user("An earlier question"),
        user("Texts", id="t", notice=True),
        reply("vectors", vectors, notice=True, reply_to="t"),
        reply("failure", {"finish_reason": "error"}, notice=True, status="error", reply_to="t"),
    ]
    await api.post(f"{C}/messages", {"messages": batch})
    assert await listed(api, "", "prompt") == [("failure", "Texts")]


async def test_two_calls_that_only_look_alike_are_two_rows(api):
    await api.post("/conversations", {"id": "d"})
    for place in (C, "/conversations/d"):
        await api.post(
            f"{place}/messages", reply("yes", {"model": "m"}, created_at="2026-01-01T00:00:00Z")
        )
    await api.post(f"{C}/fork", {})
    assert sorted(await listed(api, "", "conversation_id")) == [("yes", "c"), ("yes", "d")]


async def test_a_damaged_reply_is_shown_from_a_fork(api, db_url):
    await api.post(f"{C}/messages", reply("a"))
    await api.post(f"{C}/fork", {"id": "f"})
    assert await listed(api, "", "conversation_id") == [("a", "c")]
    sql(db_url, "UPDATE chat_messages SET record = '?' WHERE conversation_id = 'c'")
    assert await listed(api, "", "conversation_id") == [("a", "f")]


async def test_a_reply_that_grows_between_two_pages_is_on_one(store):
    await store.add_messages("c", [reply("old"), reply("new", status="streaming")])
    for length in range(1, 7):
        cursor = (await store.replies(limit=1)).next_cursor
        await store.update_message("c", "new", {"body": "x" * length})
        assert [row.message.id for row in (await store.replies(cursor=cursor)).replies] == ["old"]


async def test_the_list_follows_every_later_change(api):
    await api.post(f"{C}/messages", reply("a", status="streaming"))
    assert await listed(api, "status=streaming") == ["a"]
    calls = [{"model": "m", "finish_reason": "tool_calls"}, {"finish_reason": "length"}]
    await api.ok("PATCH", f"{C}/messages/a", {"status": "complete", "generations": calls})
    await api.ok("PUT", f"{C}/messages/a/feedback", {"rating": 1})
    assert await listed(api, "status=streaming") == []
    assert await listed(api, "model=m&finish_reason=length&rating=1&source=api") == ["a"]
    await api.ok("PATCH", C, {"source": "batch", "path": "sub/a.ipynb"})
    assert await listed(api, "source=api") == []
    assert await listed(api, "source=batch&path=sub/a.ipynb") == ["a"]
    await api.ok("DELETE", f"{C}/messages/a/feedback")
    assert await listed(api, "rating=1") == []
    await api.ok("DELETE", f"{C}/messages/a")
    assert await listed(api) == []


@pytest.mark.parametrize("query", ["rating=0", "cursor=abc", "since=soon", "status=fine"])
async def test_a_wrong_filter_is_named(api, query):
    code, error = await api("GET", f"/replies?{query}")
    assert code == 400
    assert query.partition("=")[0] in error["message"]


async def test_filters_are_text(api):
    odd = "50%_'\0" + "é" * 3000
    await api.post(
        f"{C}/messages", {"messages": [reply("a", {"model": odd}), reply("b", {"model": "5"})]}
    )
    assert await listed(api, urlencode({"model": odd})) == ["a"]
    assert await listed(api, urlencode({"model": "5%"})) == []


async def test_any_filters_give_every_match_once_in_order_at_any_page_size(store):
    chance, known = random.Random(7), []
    pick = lambda *values: chance.choices(values, [20, 5, 1])[0]  # noqa: E731
    for n in range(40):
        shared = {
            "tag": pick("x", "y", "z"),
            "source": pick("p", "q", "r"),
            "path": f"{n % 20}.chat",
        }
        fields = {"id": f"c{n}", "tags": [shared["tag"]], "source": shared["source"]}
        await store.create_conversation(fields | {"path": shared["path"]})
        batch = []
        for m in range(chance.randrange(12)):
            call = {"model": pick("a", "b", "c"), "finish_reason": pick("stop", "length", "error")}
            time, status = (
                START + timedelta(hours=chance.randrange(60)),
                pick("complete", "error", "interrupted"),
            )
            batch.append(reply(f"{n}-{m}", call, created_at=time, status=status))
            known.append(shared | call | {"id": f"{n}-{m}", "time": time, "status": status})
        if batch:
            await store.add_messages(f"c{n}", batch)
        for _ in range(pick(0, 1, 9)):
            await store.fork(f"c{n}")
    for _ in range(50):
        names = chance.sample(
            ["tag", "source", "path", "model", "finish_reason", "status"], pick(2, 1, 0)
        )
        like = chance.choice(known)
        filters = {name: like[name] for name in names}
        since, until = (
            START + timedelta(hours=h) for h in sorted(chance.sample(range(-60, 120), 2))
        )
        found, cursor, limit = [], None, chance.choice([1, 7, 50])
        while cursor is not None or not found:
            page = await store.replies(
                **filters, since=since, until=until, limit=limit, cursor=cursor
            )
            found.append([row.message for row in page.replies])
            cursor = page.next_cursor
        assert {len(page) for page in found[:-1]} <= {limit}
        messages = [message for page in found for message in page]
        wanted = [k for k in known if filters.items() <= k.items() and since <= k["time"] < until]
        assert sorted(m.id for m in messages) == sorted(k["id"] for k in wanted)
        assert [m.created_at for m in messages] == sorted((k["time"] for k in wanted), reverse=True)


async def test_a_rare_filter_reads_no_more_rows_in_a_larger_store(store, monkeypatch):
    await store.update_conversation("c", {"tags": ["rare", "all"], "path": "a.chat"})
    await store.add_message("c", reply("old", {"model": "rare", "provider": "all"}, status="error"))
    read, original = [], finding.Found
    monkeypatch.setattr(finding, "Found", lambda *row: read.append(row) or original(*row))
    rare = [{"model": "rare"}, {"tag": "rare"}, {"path": "a.chat"}, {"status": "error"}]

    async def rows_read(conversations):
        for _ in range(conversations):
            new, _ = await store.create_conversation({"tags": ["all"]})
            batch = [{"role": "assistant", "generations": [{"provider": "all"}]}] * 10
            await store.add_messages(new.id, batch)
        read.clear()
        for filters in rare:
            page = await store.replies(**{"tag": "all", "provider": "all", "limit": 5} | filters)
            assert [row.message.id for row in page.replies] == ["old"]
        return len(read)

    assert 0 < await rows_read(5) == await rows_read(45)
