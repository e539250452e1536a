"""Tokens and costs as the store keeps them, for each kind of charge and each way in."""

import json
from copy import deepcopy

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jupyter_chat_store import Generation
from jupyter_chat_store.listeners.messages import reply_from
from jupyter_chat_store.providers.generations import (
    from_generation_info,
    generation_info,
    response_without_content,
    summarized,
)
from jupyter_chat_store.providers.pricing import Price, priced
from jupyter_chat_store.validation import parse
from tests.providers.test_generations import damaged
from tests.support import DATA, needs

# Invented responses in the providers' true structure. ACP's line is in tests/hosts/test_acp.py.
LINES = {
    line["name"]: line for line in map(json.loads, (DATA / "wire.jsonl").read_text().splitlines())
}
UNSTREAMED = [name for name, line in LINES.items() if "json" in line["response"]]
NOON = "2026-12-01T12:00:00Z"  # A Tuesday.
HOUR = {"cache_creation": {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 2000}}
HOUR["cache_creation_input_tokens"] = 2100
SEARCHES = {"server_tool_use": {"web_search_requests": 2}}
SEARCH = {"type": "web_search_call", "action": {"type": "search"}}


@pytest.fixture(autouse=True)
def price_list():
    needs("genai_prices")


def wire(name):
    line = LINES[name]
    raw = deepcopy(line["response"]["json"])
    if line["api"] == "bedrock-converse":  # These two come from the request's path and a header.
        request_id = line["response"]["headers"]["x-amzn-RequestId"]
        raw |= {"modelId": line["model"], "ResponseMetadata": {"RequestId": request_id}}
    return raw


def chat(model="gpt-5-mini", message=None, usage=None, **fields):
    choice = {"message": message or {"content": "Hi"}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 1000, "completion_tokens": 100} | (usage or {})
    return {"id": "r1", "model": model, "choices": [choice], "usage": usage, **fields}


def claude(model="claude-haiku-4-5", **usage):
    usage = {"input_tokens": 1000, "output_tokens": 100} | usage
    return {"type": "message", "model": model, "stop_reason": "end_turn", "usage": usage}


def responses(*output):
    usage = {"input_tokens": 1000, "output_tokens": 100}
    return {"object": "response", "model": "gpt-5.4", "output": list(output), "usage": usage}


def stored(raw, source="other", prices=None, at=NOON):
    call = parse({"source": source, "raw": raw, "created_at": at}, Generation)
    return priced(summarized(call), msgspec.convert(prices or {}, dict[str, Price]))


def dollars(amount):
    return None if amount is None else pytest.approx(amount, abs=1e-12)


@pytest.mark.parametrize("name", UNSTREAMED)
def test_each_response_gives_its_text_and_figures(name):
    expected, reply = LINES[name]["expected"], reply_from(wire(name))
    assert (reply.body, reply.reasoning) == (expected["text"], expected["reasoning"])
    assert [call.name for call in reply.tool_calls] == expected["tool_calls"]
    found = {field: getattr(reply.generations[0], field) for field in expected["generation"]}
    assert found == expected["generation"]


WAYS_IN = {
    "a known host": lambda raw, seller: stored(raw | {"_provider": seller}),
    "a proxy": lambda raw, seller: stored(raw),
    "an SDK": lambda raw, seller: stored(raw, "anthropic" if seller == "anthropic" else "openai"),
    "LiteLLM and the wire": lambda raw, seller: stored(
        chat("alias", _hidden_params={"response_cost": 9}, wire=response_without_content(raw)),
        "litellm",
    ),
    "LangChain and the wire": lambda raw, seller: stored(
        {"response_metadata": {"model_provider": "openai"}}
        | {"wire": response_without_content(raw) | {"_provider": seller}},
        "langchain",
    ),
    "a chat file": lambda raw, seller: priced(
        from_generation_info(generation_info(stored(raw)), created_at=stored(raw).created_at), {}
    ),
}


@pytest.mark.parametrize("way", WAYS_IN)
@pytest.mark.parametrize("name", [name for name in UNSTREAMED if "cost" in LINES[name]["expected"]])
def test_a_response_has_the_same_figures_whichever_way_it_comes(name, way):
    expected = LINES[name]["expected"]
    found = WAYS_IN[way](wire(name), expected["cost"]["seller"])
    assert {f: getattr(found, f) for f in expected["generation"]} == expected["generation"]
    assert found.cost_usd == dollars(expected["cost"]["usd"])


def test_the_hosts_seller_wins_over_the_clients_name():
    assert stored(responses() | {"_provider": "azure"}, "openai").provider == "azure"


@pytest.mark.parametrize(
    ("raw", "text", "thought", "tools", "reason"),
    [
        (chat(message={"content": None, "refusal": "No."}), "No.", None, [], "content_filter"),
        (
            responses({"content": [{"type": "refusal", "refusal": "No."}]}),
            "No.",
            None,
            [],
            "content_filter",
        ),
        (
            chat(
                message={
                    "content": [
                        {"type": "thinking", "thinking": [{"text": "13 x 17"}]},
                        {"text": "No."},
                    ]
                }
            ),
            *("No.", "13 x 17", [], "stop"),
        ),
        (
            chat(message={"function_call": {"name": "w", "arguments": "{}"}}),
            "",
            None,
            ["w"],
            "tool_calls",
        ),
        ({"choices": [{"text": "Once", "finish_reason": "length"}]}, "Once", None, [], "length"),
    ],
)
def test_refusals_lists_of_parts_and_older_forms_are_read(raw, text, thought, tools, reason):
    reply = reply_from(raw)
    assert (reply.body, reply.reasoning) == (text, thought)
    assert [call.name for call in reply.tool_calls] == tools
    assert reply.generations[0].finish_reason == reason


@pytest.mark.parametrize(
    ("raw", "tokens"),
    [
        ({"object": "list", "data": [{"embedding": [0.125]}], "usage": {"prompt_tokens": 8}}, 8),
        ({"object": "list", "data": [{"embedding": "0.125="}]}, None),
        ({"embedding": {"values": [0.125]}, "usageMetadata": {"promptTokenCount": 8}}, 8),
        ({"embeddings": [{"values": [0.125], "statistics": {"token_count": 4.0}}] * 2}, 8),
        ({"embeddings": [{"values": [0.125]}]}, None),
        ({"embeddings": [[0.125]], "prompt_eval_count": 8}, 8),
    ],
)
def test_embeddings_are_counted_and_priced_without_their_vectors(raw, tokens):
    reply = reply_from(raw | {"model": "text-embedding-3-small"})
    assert b"0.125" not in msgspec.json.encode(reply)
    call = priced(reply.generations[0], {})
    assert (reply.body, call.input_tokens, call.output_tokens) == ("", tokens, tokens and 0)
    is_billed = tokens and call.provider != "ollama"
    assert call.cost_usd == dollars(8 * 0.02 / 1e6 if is_billed else None)


@pytest.mark.parametrize(
    ("shown", "in_all", "output"),
    [(20, 620, 520), (520, 620, 520), (600, 1200, 1100), (20, None, 520)],
)
def test_reasoning_is_counted_once_whether_or_not_it_is_reported_apart(shown, in_all, output):
    usage = {"prompt_tokens": 100, "completion_tokens": shown, "total_tokens": in_all}
    usage["completion_tokens_details"] = {"reasoning_tokens": 500}
    counts = {"input_tokens": 100, "output_tokens": shown, "total_tokens": in_all}
    in_responses = counts | {"output_tokens_details": {"reasoning_tokens": 500}}
    in_langchain = counts | {"output_token_details": {"reasoning": 500}}
    assert stored(chat(usage=usage)).output_tokens == output
    assert stored(responses() | {"usage": in_responses}).output_tokens == output
    assert stored({"usage_metadata": in_langchain}, "langchain").output_tokens == output


def iteration(kind, sent, **more):
    return {"type": kind, "input_tokens": sent, "output_tokens": 0, **more}


TURN = {"input_tokens": 1000, "output_tokens": 100}
BYOK = {"cost": 0.001, "is_byok": True}
GROUNDED = {
    "candidates": [{"groundingMetadata": {"webSearchQueries": ["ice", "lake ice"]}}],
    "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 100},
    "modelVersion": "gemini-2.5-flash",
}
COSTS = {
    "standard tier": (chat(service_tier="default"), (250 + 200) / 1e6),
    "flex": (chat(service_tier="flex"), (125 + 100) / 1e6),
    "priority": (responses() | {"service_tier": "priority"}, (5000 + 3000) / 1e6),
    "batch": (claude(service_tier="batch"), (500 + 250) / 1e6),
    "unlisted tier": (chat(service_tier="scale"), None),
    "tier that the model lacks": (chat("gpt-4o", service_tier="flex"), None),
    "tier that the seller lacks": (chat(service_tier="flex", _provider="azure"), None),
    "Anthropic's priority": (claude(service_tier="priority"), None),
    "hour of cache": (claude(**HOUR), (1000 + 500 + 125 + 4000) / 1e6),
    "OpenAI's searches": (
        responses(SEARCH, SEARCH, SEARCH | {"action": {"type": "open_page"}}),
        (2500 + 1500) / 1e6 + 0.02,
    ),
    "Gemini's searches": (GROUNDED, (300 + 250) / 1e6 + 0.035),
    "unlisted searches": (claude("grok-4.3", **SEARCHES), None),
    "unlisted tool": (responses({"type": "image_generation_call"}), None),
    "unlisted audio": (chat(usage={"prompt_tokens_details": {"audio_tokens": 9}}), None),
    "two short passes": (
        claude(
            "claude-sonnet-4-5",
            input_tokens=90_000,
            iterations=[iteration("compaction", 150_000), iteration("message", 90_000)],
        ),
        (240_000 * 3 + 1500) / 1e6,
    ),
    "one long pass": (
        claude("claude-sonnet-4-5", input_tokens=240_000),
        (240_000 * 6 + 2250) / 1e6,
    ),
    "advisor": (
        claude(iterations=[iteration("advisor_message", 1000, model="claude-opus-4-6")]),
        (1000 + 500 + 5000) / 1e6,
    ),
    "OpenRouter": (
        chat(usage={"cost": 0.02, "cost_details": {"upstream_inference_cost": 0.02}}),
        0.02,
    ),
    "own key": (chat(usage=BYOK | {"cost_details": {"upstream_inference_cost": 0.02}}), 0.021),
    "own key, charge unknown": (chat(usage=BYOK), None),
    "an agent's turn": ({"model": "gpt-5.4", "turn_usage": TURN}, (2500 + 1500) / 1e6),
    "part of a turn": ({"model": "gpt-5.4", "turn_usage": TURN, "may_be_partial": True}, None),
    "a turn with passes of unknown length": (
        {"model": "gpt-5.4", "turn_usage": TURN | {"input_tokens": 300_000}},
        None,
    ),
    "a local DeepSeek": (chat("deepseek-r1:8b"), None),
}


@pytest.mark.parametrize("case", COSTS)
def test_a_cost_is_whole_or_unknown(case):
    raw, cost = COSTS[case]
    assert stored(raw).cost_usd == dollars(cost)
    through_a_library = {"response_metadata": {}, "wire": response_without_content(raw)}
    assert stored(through_a_library, "langchain").cost_usd == dollars(cost)


@pytest.mark.parametrize("case", ["own key", "own key, charge unknown"])
def test_openrouters_fee_is_not_taken_from_a_library_as_the_cost(case):
    raw, cost = COSTS[case]
    assert stored(raw | {"_hidden_params": {"response_cost": 0.001}}, "litellm").cost_usd == cost
    metadata = {"token_usage": raw["usage"], "model_name": "gpt-5-mini", "response_cost": 0.001}
    assert stored({"response_metadata": metadata}, "langchain").cost_usd == cost


@pytest.mark.parametrize(("day", "factor"), [("04", 2), ("05", 1), ("06", 1), ("07", 2)])
def test_deepseeks_peak_hours_are_on_weekdays_only(day, factor):
    found = stored(chat("deepseek-v4-flash"), at=f"2026-12-{day}T02:00:00Z")
    assert found.cost_usd == dollars(factor * (150 + 60) / 1e6)


@pytest.mark.parametrize(
    ("usage", "rates", "cost"),
    [
        (HOUR, {"cache_write_1h": 3}, (1000 + 200 + 100 + 6000) / 1e6),
        (SEARCHES, {"web_search": 0.5}, 1200 / 1e6 + 1),
        ({"service_tier": "priority"}, {"tiers": {"priority": {"input": 4, "output": 8}}}, 0.0048),
    ],
)
def test_the_admins_prices_give_a_cost_only_if_they_cover_every_part(usage, rates, cost):
    raw, basic = claude(**usage), {"input": 1, "output": 2}
    assert stored(raw, prices={"claude*": basic | rates}).cost_usd == dollars(cost)
    lacking = stored(raw, prices={"claude*": basic})
    assert (lacking.cost_usd, lacking.cost_source) == (None, None)


@pytest.mark.parametrize(
    ("source", "raw"),
    [
        ("litellm", chat(_cache_hit=True)),
        ("litellm", chat(_hidden_params={"cache_hit": True, "response_cost": 0.5})),
        ("langchain", {"litellm": chat(_hidden_params={"cache_hit": True})}),
        ("langchain", {"response_metadata": chat(), "usage_metadata": {"total_cost": 0}}),
    ],
)
def test_an_answer_from_a_librarys_cache_spends_nothing(source, raw):
    hit = stored(raw, source, {"*": {"input": 1, "output": 1, "web_search": 1}})
    imported = priced(from_generation_info(generation_info(hit)), {})
    for call in (hit, imported):
        assert (call.input_tokens, call.output_tokens, call.cost_usd) == (0, 0, 0)


async def test_the_admins_prices_overrule_a_librarys_cost_but_not_a_callers(make_store):
    store = make_store(prices={"gpt-5-mini": {"input": 1, "output": 1}})
    await store.create_conversation({"id": "c"})
    raw = chat(_hidden_params={"response_cost": 0.5})
    as_a_notebook_posts = msgspec.to_builtins(summarized(Generation(source="litellm", raw=raw)))
    calls = [
        as_a_notebook_posts,
        {"source": "litellm", "raw": raw, "cost_usd": 0.5},
        as_a_notebook_posts | {"id": "corrected", "cost_usd": 0.7},
    ]
    message, _ = await store.add_message("c", {"role": "assistant", "generations": calls})
    assert [call.cost_usd for call in message.generations] == [0.0011, 0.5, 0.7]


@given(st.data())
def test_a_damaged_payload_never_fails_pricing(data):
    raw = damaged(data, data.draw(st.sampled_from([raw for raw, _ in COSTS.values()])))
    for prices in ({}, {"*": {"input": 1, "output": 1}}):
        found = stored(raw, prices=prices)
        assert parse(found, Generation) == found
