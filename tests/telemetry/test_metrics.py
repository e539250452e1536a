"""What Jupyter Server's `/metrics` says of the calls, the ratings and the store."""

import asyncio
import re

from jupyter_chat_store.records import Conversation, Generation, Message
from jupyter_chat_store.spool.entries import Entry, Origin
from jupyter_chat_store.spool.writer import WRITER
from jupyter_chat_store.store import ChatFile, Lineage, Outcome, Seen
from jupyter_chat_store.telemetry import ChatTelemetry, metrics, settling
from jupyter_chat_store.transfer.intake import folder_of
from tests.support import PROJECT, eventually, locked
from tests.telemetry.samples import CALL, MESSAGES, reply

INFO = {"generation_info": {"model_name": "gpt", "token_usage": {"prompt_tokens": 7}}}


def live(store, *changes):
    file = ChatFile("jupyter-chat", "c", store.root, "a.chat")
    return store.live_chats.apply(file, Lineage("c"), changes)


def seen(id_, role="assistant", **fields):
    return Seen(Message(id=id_, role=role, body="Hello", **fields))


def outcome(id_, *calls, reply_to=None):
    return Outcome(id_, "complete", list(calls) if calls != (None,) else None, [], None, reply_to)


def heard(id_="g", **fields):
    return Generation(id=id_, **CALL | fields)


def spooled(call, revision=0):
    message = Message(id="m", role="assistant", generations=[call])
    return Entry(
        origin=Origin(), conversation=Conversation(id="c"), reply=message, revision=revision
    )


async def test_a_posted_call_is_counted_at_once_by_provider_and_model(api, scrape):
    before = await scrape()
    figures = {"cached_input_tokens": 60, "reasoning_tokens": 5, "duration_ms": 1500}
    await api.post(MESSAGES, reply(**figures))
    await api.post(MESSAGES, reply(**figures))  # A retry.
    await api.post(MESSAGES, reply("n", finish_reason="error", model="b", cost_usd=None))
    await api.post(MESSAGES, reply("o", "error", model="b", cost_usd=None))
    found, gpt = await scrape(settled=False), {"provider": "openai", "model": "gpt"}
    expected = {
        "calls_total": 1,
        "errors_total": 0,
        "cost_usd_total": 0.25,
        "calls_without_cost_total": 0,
        "cached_input_tokens_total": 60,
        "reasoning_tokens_total": 5,
        "call_duration_seconds_sum": 1.5,
    }
    assert {name: found(name, **gpt) for name in expected} == expected
    assert [found("tokens_total", type=kind, **gpt) for kind in ("input", "output")] == [100, 20]
    assert found("errors_total", model="b") == found("calls_without_cost_total") == 2
    assert found("call_duration_seconds_count") == 1
    assert found("commit_duration_seconds_count") >= before("commit_duration_seconds_count") + 4
    assert found("commit_duration_seconds_sum") > before("commit_duration_seconds_sum")
    text = (PROJECT / "docs" / "telemetry.md").read_text(encoding="utf-8")
    names = {re.sub("_(bucket|sum|count)$", "", s.name) for s in found.samples}
    assert set(re.findall(r"^\| `(jupyter_chat_store_\w+)`", text, re.M)) == {
        name for name in names if not name.endswith("_created")
    }


async def test_a_correction_adds_only_what_it_raises(api, scrape):
    await api.post(MESSAGES, reply(cost_usd=None))
    for fields, totals in [
        ({"output_tokens": 30}, (1, 130, 0.25)),
        ({"output_tokens": 10}, (1, 130, 0.25)),
        ({"output_tokens": 30, "id": "renamed", "cost_usd": 1}, (1, 130, 1)),
    ]:
        await api.ok("PATCH", f"{MESSAGES}/m", {"generations": reply(**fields)["generations"]})
        assert (await scrape()).totals == totals


async def test_a_call_that_is_posted_while_it_runs_is_counted_when_it_ends(api, scrape):
    await api.post(MESSAGES, reply("m", "streaming", model="asked", output_tokens=None))
    assert (await scrape(settled=False))("calls_total") == 0
    ended = {"status": "complete", "generations": reply()["generations"]}
    await api.ok("PATCH", f"{MESSAGES}/m", ended)
    found = await scrape(settled=False)
    assert (found.totals, found("calls_total", model="gpt")) == ((1, 120, 0.25), 1)


async def test_a_write_that_fails_counts_nothing_even_in_a_shared_commit(store, scrape):
    await store.add_message("c", {"id": "taken", "role": "user"})
    answers = await asyncio.gather(
        store.add_message("c", reply("a")),
        store.add_messages("c", [reply("b"), reply("taken")]),
        store.add_message("c", reply("d")),
        return_exceptions=True,
    )
    assert [isinstance(answer, Exception) for answer in answers] == [False, True, False]
    assert (await scrape()).totals == (2, 240, 0.5)


async def test_forks_imports_undoing_and_old_chats_add_nothing(api, store, scrape):
    await api.post(MESSAGES, reply())
    await api.ok("PUT", f"{MESSAGES}/m/feedback", {"rating": 1})
    await api.post("/conversations/c/fork", {"id": "fork"})
    dearer = {"generations": reply(cost_usd=9)["generations"]}
    await api.ok("PATCH", "/conversations/fork/messages/m", dearer)
    exported = await api.download(f"{api.base_url}api/chat-store/v1/conversations/c/export")
    other = exported.body.replace(b'"c"', b'"d"').replace(b"call-m", b"call-d")
    await api.post("/import", other.replace(b'"m"', b'"n"'))
    await live(store, seen("old", metadata=INFO))
    assert (await api.get("/usage"))["total"]["calls"] == 3
    (done,) = (await api.get("/imports"))["imports"]
    await api.post(f"/imports/{done['id']}/undo", {})
    await api.ok("PATCH", f"{MESSAGES}/old", {"generations": reply("old")["generations"]})
    found = await scrape()
    assert (found.totals, found("ratings_total")) == ((1, 120, 0.25), 1)


async def test_a_live_call_is_counted_once_as_it_last_was(store, scrape):
    await live(store, seen("m"), seen("n"), outcome("m", heard(model="a", finish_reason="error")))
    await live(store, outcome("m", heard("by-hand"), retried := heard()))
    await live(store, outcome("m", heard("by-library"), retried))
    await live(store, outcome("m", heard("by-library")))
    await live(store, outcome("n", retried))
    found = await scrape()
    assert (found.totals, found("calls_total", model="gpt")) == ((2, 240, 0), 2)
    assert found("errors_total") == 0
    await live(store, outcome("n"))
    await live(store, outcome("m", heard(cost_usd=2)))
    assert (await scrape()).totals == (2, 240, 2)


async def test_the_call_of_a_reply_that_was_deleted_is_counted(store, scrape):
    await live(store, seen("m"))
    await store.delete_message("c", "m")
    for _ in range(2):
        await live(store, outcome("m", heard()))
        assert (await scrape()).totals == (1, 120, 0)


async def test_a_personas_own_account_of_a_call_is_counted_when_its_turn_ends(store, scrape):
    await live(store, seen("old", metadata=INFO), seen("q", "user"), seen("m", metadata=INFO))
    await live(store, outcome("old", None, reply_to="q"), outcome("m", None, reply_to="q"))
    assert (await scrape()).totals == (1, 7, 0)


async def test_a_spooled_call_is_counted_once_whatever_is_replayed(store, scrape, monkeypatch):
    monkeypatch.setattr(settling, "SETTLING_TIME", 0)
    first, revised = spooled(heard(output_tokens=None)), spooled(heard(), revision=1)
    for entry in (first, first, revised, first, revised):
        await store.live_chats.add_spooled([entry])
    assert (await scrape(settled=False)).totals == (1, 120, 0)


async def test_a_second_server_in_the_process_adds_only_its_own_calls(store, make_store, scrape):
    await store.live_chats.add_spooled([spooled(heard())])
    second = make_store()
    telemetry = ChatTelemetry(second, chat_changes=lambda: 3, spooled_calls=lambda: 0)
    telemetry.start()
    await second.live_chats.add_spooled([spooled(heard(output_tokens=21), revision=1)])
    await second.add_message("c", reply("n"))
    assert (await scrape())("backlog", queue="chats") == 3
    await telemetry.stop()
    found = await scrape()
    assert (found.totals, found("backlog", queue="chats")) == ((2, 240, 0.25), 0)


async def test_no_more_calls_are_held_than_the_limit(store, scrape, monkeypatch):
    monkeypatch.setattr(settling, "MAX_CALLS", 2)
    await live(store, seen("m"), outcome("m", *(heard(f"g{n}") for n in range(5))))
    assert (await scrape(settled=False))("calls_total") == 3
    assert (await scrape())("calls_total") == 5


async def test_a_thumb_is_counted_but_a_comment_or_a_withdrawal_is_not(api, scrape):
    await api.post(MESSAGES, reply())
    for feedback in ({"rating": -1}, {"rating": -1, "comment": "Wrong"}, {"rating": 1}):
        await api.ok("PUT", f"{MESSAGES}/m/feedback", feedback)
    await api.ok("DELETE", f"{MESSAGES}/m/feedback")
    found = await scrape()
    assert [found("ratings_total", model="gpt", rating=r) for r in ("up", "down")] == [1, 1]


async def test_labels_are_few_and_short_and_hold_no_text(api, scrape):
    odd = [None, "My salary is low", "x" * 101, 'a"}\n']
    names = [*odd, *(f"model-{n}" for n in range(150))]
    await api.post(MESSAGES, {"messages": [reply(f"m{n}", model=m) for n, m in enumerate(names)]})
    found = await scrape()
    assert {s.labels["model"] for s in found.samples if "model" in s.labels} == {
        *("unknown", "other"),
        *(f"model-{n}" for n in range(metrics.MAX_MODELS - 2)),
    }
    assert found("cost_usd_total") == 0.25 * len(names)


async def test_the_backlog_shows_what_waits_in_an_outage(store, scrape, extension, db_path):
    async def backlog(queue):
        return (await scrape())("backlog", queue=queue)

    async def writes_are_seen_waiting():
        """They give up after a moment, which a scrape on a busy machine can miss."""
        writes = [store.add_message("c", {"role": "user"}) for _ in range(300)]
        *_, waiting = await asyncio.gather(*writes, backlog("writes"), return_exceptions=True)
        return waiting > 0

    with locked(db_path):
        await eventually(writes_are_seen_waiting)
        WRITER.write(folder_of(store), spooled(heard()), 1)
        assert await eventually(lambda: backlog("spool")) == 1
        assert (await scrape())("calls_total") == 0
    await extension.settings["chat_store_spool"].take_in()

    async def is_caught_up():
        found = await scrape()
        return (found("backlog"), found("calls_total")) == (0, 1)

    await eventually(is_caught_up)
