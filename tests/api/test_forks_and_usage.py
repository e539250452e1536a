import json
import re

import pytest
from traitlets.config import Config

from jupyter_chat_store.api.events import FEEDBACK_EVENT
from jupyter_chat_store.providers import price_list
from jupyter_chat_store.records import Generation, Message
from jupyter_chat_store.store import ChatFile, Lineage, Outcome, Seen
from tests.support import PROJECT, eventually, needs

C = "/conversations/c"
MESSAGES = f"{C}/messages"
CALL = {"provider": "acme", "model": "m", "input_tokens": 1000, "output_tokens": 100}


def reply(id_, *calls, **fields):
    return {"id": id_, "role": "assistant", "generations": list(calls), **fields}


async def rows(api, query, *names):
    return [
        tuple(row[n] for n in ("key", *names)) for row in (await api.get(f"/usage?{query}"))["rows"]
    ]


async def test_a_fork_has_all_up_to_its_message_and_outlives_its_source(api):
    await api.ok("PATCH", C, {"tags": ["t"], "metadata": {"a": 1}, "pinned": True})
    batch = [{"id": "gone", "role": "user"}, {"id": "q", "role": "user", "body": "Old"}]
    await api.post(
        MESSAGES, {"messages": [*batch, reply("a", CALL, metadata={"b": 2}), reply("later", CALL)]}
    )
    await api.ok("DELETE", f"{MESSAGES}/gone")
    await api.ok("PATCH", f"{MESSAGES}/q", {"body": "Penguins"})
    for message in ("q", "later"):
        await api.post(f"{C}/attachments?message_id={message}", message.encode())
    original = await api.get(f"{MESSAGES}/a")
    code, fork = await api("POST", f"{C}/fork", {"through": "a", "id": "f"})
    assert await api("POST", f"{C}/fork", {"through": "a", "id": "f"}) == (200, fork)
    await api.ok("DELETE", C)
    assert (code, fork["forked_from"]) == (201, {"conversation_id": "c", "message_id": "a"})
    assert [fork[n] for n in ("title", "tags", "metadata", "pinned")] == [
        "Penguins",
        ["t"],
        {"a": 1},
        False,
    ]
    prompt, answer = (await api.get("/conversations/f/messages"))["messages"]
    assert (answer["seq"], answer["metadata"], answer["generations"]) == (
        2,
        {"b": 2},
        original["generations"],
    )
    assert (await api.get("/conversations/f/attachments"))["attachments"] == prompt["attachments"]
    assert (await api.download(prompt["attachments"][0]["url"])).body == b"q"
    await api.ok("PATCH", "/conversations/f/messages/q", {"body": "New"})
    revisions = (await api.get("/conversations/f/messages/q/revisions"))["revisions"]
    assert [revision["body"] for revision in revisions] == ["Old", "Penguins"]
    assert await rows(api, "by=conversation", "calls") == [("c", 2)]


async def test_a_fork_that_cannot_be_made_leaves_nothing(api):
    assert (await api("POST", f"{C}/fork", {"through": "none"})).error == (404, "message_not_found")
    assert (await api("POST", f"{C}/fork", {"id": "c"})).error == (409, "id_taken")
    assert len((await api.get("/conversations"))["conversations"]) == 1


async def test_a_fork_needs_a_live_message_and_a_repeat_needs_the_same_one(api):
    await api.post(MESSAGES, {"messages": [reply("a"), reply("b"), reply("gone")]})
    await api.ok("DELETE", f"{MESSAGES}/gone")
    assert (await api("POST", f"{C}/fork", {"through": "gone"})).code == 404
    await api.post(f"{C}/fork", {"id": "f", "through": "a"})
    assert (await api("POST", f"{C}/fork", {"id": "f", "through": "b"})).code == 409


async def test_a_fork_takes_the_title_the_expiry_and_loose_files_but_no_agents_session(api):
    metadata = {"mine": 1, "chat_metadata": {"session": "s"}}
    expiry = "2999-01-01T00:00:00Z"
    await api.ok("PATCH", C, {"title": "Mine", "expires_at": expiry, "metadata": metadata})
    await api.post(f"{C}/attachments", b"loose")
    fork = await api.post(f"{C}/fork", {"id": "f"})
    assert (fork["title"], fork["expires_at"], fork["metadata"]) == ("Mine", expiry, {"mine": 1})
    (file,) = (await api.get("/conversations/f/attachments"))["attachments"]
    assert (await api.download(file["url"])).body == b"loose"
    assert (await api.post(f"{C}/fork", {"title": "Other"}))["title"] == "Other"


async def test_a_reply_that_is_still_streaming_is_interrupted_in_the_fork_alone(api):
    await api.post(MESSAGES, reply("a", status="streaming"))
    await api.post(f"{C}/fork", {"id": "f"})
    found = [(await api.get(f"/conversations/{id_}/messages/a"))["status"] for id_ in "cf"]
    assert found == ["streaming", "interrupted"]


async def test_feedback_is_one_per_message_and_has_an_event(api, jp_serverapp):
    events = []

    async def listener(logger, schema_id, data):
        events.append(data)

    jp_serverapp.event_logger.add_listener(schema_id=FEEDBACK_EVENT, listener=listener)
    await api.post(MESSAGES, reply("a", CALL | {"response_id": "r"}))
    for rating in (1, -1, -1):
        given = {"rating": rating, "comment": "private"}
        assert await api("PUT", f"{MESSAGES}/a/feedback", given) == (200, given)
    assert (await api.get(f"{MESSAGES}/a"))["feedback"] == given
    await api.post(f"{C}/fork", {})
    assert await rows(api, "", "thumbs_up", "thumbs_down") == [("m", 0, 1)]
    await api.ok("DELETE", f"{MESSAGES}/a/feedback")
    assert await rows(api, "", "thumbs_up", "thumbs_down") == [("m", 0, 0)]
    await eventually(lambda: len(events) == 3)
    about = {
        "conversation_id": "c",
        "message_id": "a",
        "provider": "acme",
        "model": "m",
        "response_id": "r",
    }
    assert events == [about | {"rating": rating} for rating in (1, -1, None)]


class TestTelemetryFromConfig:
    @pytest.fixture
    def config(self, tmp_path):
        text = (PROJECT / "docs" / "telemetry.md").read_text(encoding="utf-8")
        (code,) = [b for b in re.findall(r"```python\n(.*?)```", text, re.S) if "EventLogger" in b]
        c = Config()
        exec(code.replace('"/var/log/jupyter/thumbs.jsonl"', repr(str(tmp_path / "log"))), {"c": c})
        yield c
        c.EventLogger.handlers[0].close()

    async def test_the_documented_config_logs_thumbs_and_nothing_else(self, api, tmp_path):
        await api.post(MESSAGES, reply("a", CALL | {"response_id": "r"}))
        await api.post("api/contents", {"type": "file"})
        await api.ok("PUT", f"{MESSAGES}/a/feedback", {"rating": 1})
        line = json.loads(await eventually((tmp_path / "log").read_text))
        assert (line["rating"], line["response_id"]) == (1, "r")


async def test_usage_by_each_grouping(api):
    late = CALL | {"created_at": "2026-03-01T18:20:00Z", "cost_usd": 0.1}
    early = CALL | {"created_at": "2026-03-01T18:10:00Z", "cost_usd": 0.2}
    await api.post(MESSAGES, reply("a", early, late, {"created_at": "2026-03-05T00:00:00Z"}))
    await api.ok("DELETE", C)
    names = ("input_tokens", "cost_usd", "calls", "calls_without_usage", "calls_without_cost")
    assert await rows(api, "by=model", *names) == [
        ("m", 2000, 0.3, 2, 0, 0),
        (None, None, None, 1, 1, 1),
    ]
    assert await rows(api, "by=provider") == [("acme",), (None,)]
    total = (await api.get("/usage"))["total"]
    assert [total[name] for name in names] == [2000, 0.3, 3, 1, 1]
    assert await rows(api, "by=day&until=2026-03-05", "calls") == [("2026-03-01", 2)]
    split = [("2026-03-01", "m", 2), ("2026-03-05", None, 1)]
    assert await rows(api, "by=day&then_by=model", "subkey", "calls") == split
    nepal = "by=day&tz=Asia/Kathmandu"
    assert await rows(api, nepal) == [("2026-03-01",), ("2026-03-02",), ("2026-03-05",)]
    assert await rows(api, f"{nepal}&since=2026-03-02&until=2026-03-03", "calls") == [
        ("2026-03-02", 1)
    ]
    assert (await api.get("/usage?since=2030-01-01"))["total"]["input_tokens"] is None


async def test_usage_sums_each_kind_of_token_and_counts_a_half_known_call_as_unknown(api):
    full = CALL | {"cached_input_tokens": 30, "reasoning_tokens": 7}
    await api.post(MESSAGES, reply("a", full, full, {"model": "m", "output_tokens": 1}))
    names = ("input_tokens", "output_tokens", "cached_input_tokens", "reasoning_tokens")
    assert await rows(api, "", *names, "calls_without_usage") == [("m", 2000, 201, 60, 14, 1)]


async def test_a_call_at_midnight_belongs_to_the_day_that_begins(api):
    await api.post(MESSAGES, reply("a", CALL | {"created_at": "2026-03-01T00:00:00Z"}))
    assert await rows(api, "since=2026-03-01") == [("m",)]
    assert await rows(api, "until=2026-03-01") == []


async def test_thumbs_count_on_a_message_without_a_call_and_in_the_total(api):
    for id_, rating in zip("abc", (1, 1, -1), strict=True):
        await api.post(MESSAGES, reply(id_))
        await api.ok("PUT", f"{MESSAGES}/{id_}/feedback", {"rating": rating})
    assert await rows(api, "", "calls", "thumbs_up", "thumbs_down") == [(None, 0, 2, 1)]
    total = (await api.get("/usage"))["total"]
    assert (total["thumbs_up"], total["thumbs_down"]) == (2, 1)


def answered_by(model, **usage):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, **usage}
    return {"source": "openai", "raw": {"model": model, "choices": [], "usage": usage}}


def spent(tokens, **fields):
    return {"input_tokens": tokens, **fields}


@pytest.mark.parametrize(
    ("first", "edits", "total"),
    [
        ([spent(1), spent(20)], [[]], (2, 21)),
        ([spent(1), spent(20)], [[spent(20)]], (2, 21)),
        ([spent(1, id="a"), spent(20, id="b")], [[spent(30, id="b")]], (2, 31)),
        ([spent(1, id="a")], [[], [spent(2, id="a")]], (1, 2)),
        ([spent(1)], [[spent(2)], [spent(3)]], (1, 3)),
        ([spent(1, id="a")], [[spent(2, id="b"), spent(30)]], (2, 32)),
        ([spent(1, response_id="a")], [[spent(20, response_id="b")]], (2, 21)),
        ([spent(1), spent(20, response_id="b")], [[spent(30, response_id="b")]], (2, 31)),
    ],
)
async def test_a_removed_call_stays_counted_and_a_corrected_one_counts_once(
    api, first, edits, total
):
    await api.post(MESSAGES, reply("a", *first))
    for calls in edits:
        await api.ok("PATCH", f"{MESSAGES}/a", {"generations": calls})
    assert await rows(api, "by=conversation", "calls", "input_tokens") == [("c", *total)]


async def test_correcting_a_forks_call_adds_no_spend(api):
    await api.post(MESSAGES, reply("a", spent(1)))
    await api.post(f"{C}/fork", {"id": "f"})
    for tokens in (2, 3):
        await api.ok("PATCH", "/conversations/f/messages/a", {"generations": [spent(tokens)]})
    await api.post("/conversations/f/fork", {})
    assert await rows(api, "by=conversation", "calls", "input_tokens") == [("c", 1, 1)]


@pytest.mark.parametrize("by_capture", [False, True])
async def test_real_calls_take_the_place_of_a_derived_one(store, by_capture):
    file = ChatFile("jupyter-chat", "chat", "/notes", "a.chat")
    info = {"id": "run", "object": "chat.completion", "usage": {"prompt_tokens": 500}}
    seen = Seen(Message(id="a", role="assistant", metadata={"generation_info": info}))
    lineage = await store.live_chats.apply(file, Lineage(), [seen])
    assert (await store.usage()).total.calls == 1
    calls = [Generation(response_id=f"r{n}", input_tokens=n) for n in (1, 20)]
    if by_capture:
        outcome = Outcome(
            message_id="a",
            status="complete",
            generations=calls,
            tool_calls=[],
            steps=[],
            generation_info=None,
            reply_to=None,
        )
        await store.live_chats.apply(file, lineage, [outcome])
    else:
        await store.update_message("chat", "a", {"generations": calls})
    total = (await store.usage()).total
    assert (total.calls, total.input_tokens) == (2, 21)


async def cost(store, call):
    (stored,) = (await store.add_message("c", {"role": "assistant", "generations": [call]}))[
        0
    ].generations
    return stored.cost_usd, stored.cost_source


async def test_cost_comes_from_the_best_source_and_is_then_fixed(make_store):
    needs("genai_prices")
    prices = {
        "own-*": {"input": 2, "output": 10, "cached_input": 1},
        "openai/own-x": {"input": 0, "output": 0},
    }
    store = make_store(prices=prices)
    await store.create_conversation({"id": "c"})
    cached = {"prompt_tokens_details": {"cached_tokens": 400}, "cost": 9.0}
    assert await cost(store, answered_by("own-1", **cached)) == (0.0026, "prices")
    assert await cost(store, answered_by("own-x")) == (0, "prices")
    assert await cost(store, answered_by("own-1") | {"cost_usd": 5}) == (5, "caller")
    assert await cost(store, answered_by("gpt-4o-mini", cost=9.0)) == (9.0, "library")
    assert await cost(store, answered_by("gpt-4o-mini")) == (0.00021, "genai-prices")
    assert await cost(store, answered_by("unheard-of")) == (None, None)
    before, dearer = await store.usage(), make_store(prices={"*": {"input": 99, "output": 99}})
    assert before.total.calls == 6
    for message in (await dearer.list_messages("c")).messages:
        await dearer.update_message("c", message.id, {"generations": message.generations})
    await dearer.fork("c")
    assert await dearer.usage() == before


async def test_cached_tokens_cost_their_own_rate_even_if_that_is_nothing(store, make_store):
    needs("genai_prices")
    call = CALL | {"cached_input_tokens": 200, "cache_write_tokens": 300}
    plain = {"input": 1000, "output": 0}
    assert await cost(make_store(prices={"m": plain}), call) == (1, "prices")
    own_rates = make_store(prices={"m": plain | {"cached_input": 0, "cache_write": 2000}})
    assert await cost(own_rates, call) == (1.1, "prices")
    listed = answered_by("gpt-4o-mini", prompt_tokens_details={"cached_tokens": 1000})
    assert await cost(store, listed) == (pytest.approx(0.000135), "genai-prices")


async def test_without_genai_prices_an_unknown_cost_stays_null(store, monkeypatch):
    monkeypatch.setattr(price_list, "_genai_prices", lambda: None)
    assert await cost(store, answered_by("gpt-4o-mini")) == (None, None)
