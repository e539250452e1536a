import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jupyter_chat_store import Generation
from jupyter_chat_store.providers.generations import generation_info, summarized
from jupyter_chat_store.providers.payload import Payload
from jupyter_chat_store.providers.shapes import shape_of
from jupyter_chat_store.validation import parse
from tests.support import DATA

# What the real client libraries made of a scripted endpoint's answers. The figures are invented.
SAMPLES = {
    sample["name"]: sample
    for sample in map(json.loads, (DATA / "generations.jsonl").read_text().splitlines())
}

WEATHER = {"city": "Oslo"}
GEMINI = {
    "candidates": [
        {
            "content": {
                "parts": [{"text": "Hi"}, {"functionCall": {"name": "w", "args": WEATHER}}]
            },
            "finishReason": "STOP",
        }
    ],
    "usageMetadata": {"promptTokenCount": 30, "candidatesTokenCount": 4, "thoughtsTokenCount": 5},
    "modelVersion": "gemini-2.5-flash",
    "responseId": "r1",
}
GEMINI_CLIENT = {
    "candidates": [
        {
            "content": {"parts": [{"text": "Hi", "function_call": {"name": "w", "args": WEATHER}}]},
            "finish_reason": "STOP",
        }
    ],
    "usage_metadata": {"prompt_token_count": 30, "candidates_token_count": 9},
    "model_version": "gemini-2.5-flash",
}
BEDROCK = {
    "output": {
        "message": {"content": [{"text": "Hi"}, {"toolUse": {"name": "w", "input": WEATHER}}]}
    },
    "stopReason": "tool_use",
    "usage": {"inputTokens": 10, "outputTokens": 9, "cacheReadInputTokens": 20},
    "ResponseMetadata": {"RequestId": "r1", "HTTPHeaders": {"date": "today"}},
}
OLLAMA = {
    "model": "llama3.2",
    "message": {"content": "Hi", "tool_calls": [{"function": {"name": "w", "arguments": WEATHER}}]},
    "done_reason": "stop",
    "prompt_eval_count": 30,
    "eval_count": 9,
}
MISTRAL = {
    "model": "mistral-small-2506",
    "choices": [
        {
            "message": {
                "content": "Hi",
                "tool_calls": [{"function": {"name": "w", "arguments": json.dumps(WEATHER)}}],
            },
            "finish_reason": "tool_calls",
        }
    ],
    "usage": {"prompt_tokens": 30, "completion_tokens": 9},
}


def sample(name):
    return summarized(Generation(source=SAMPLES[name]["source"], raw=SAMPLES[name]["raw"]))


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_gives_its_summary_and_keeps_its_payload(name):
    expected, found = SAMPLES[name]["expect"], sample(name)
    assert {field: getattr(found, field) for field in expected} == expected
    assert found.raw == SAMPLES[name]["raw"]


@pytest.mark.parametrize(
    ("raw", "provider"),
    [
        (GEMINI, "gemini"),
        (GEMINI_CLIENT, "gemini"),
        (BEDROCK, "bedrock"),
        (OLLAMA, "ollama"),
        (MISTRAL, None),
    ],
)
def test_a_raw_response_is_recognised_by_its_shape(raw, provider):
    found = summarized(Generation(raw=raw))
    assert (found.provider, found.finish_reason) == (provider, "tool_calls")
    assert (found.input_tokens, found.output_tokens) == (30, 9)
    text, (call,) = shape_of(Payload(raw)).content(Payload(raw))
    assert (text, call.name, call.arguments) == ("Hi", "w", WEATHER)
    assert "Oslo" not in json.dumps(generation_info(found))


@pytest.mark.parametrize(
    ("name", "provider", "written", "cost"),
    [
        ("langchain-anthropic-invoke-cache", "anthropic", 342, None),
        ("langchain-converse-invoke-cache", "bedrock", 315, None),
        ("langchain-chatlitellm-anthropic-invoke-cache", "anthropic", 321, 0.00353595),
        ("openai-responses-cache", "openai", 316, None),
        ("litellm-openai-stream-length", None, None, 9.05e-05),
    ],
)
def test_provider_cache_writes_and_cost(name, provider, written, cost):
    found = sample(name)
    assert (found.provider, found.cache_write_tokens, found.cost_usd) == (provider, written, cost)
    assert found.cost_source == (cost and "library")


@pytest.mark.parametrize("name", SAMPLES)
def test_generation_info_holds_no_reply_request_or_headers(name):
    info = json.dumps(generation_info(sample(name)))
    for private in ("Hello there", "made-up assistant", "content-type", "someone@", "Oslo"):
        assert private not in info


def test_generation_info_lays_langchains_dictionary_over_its_metadata():
    raw = {
        "response_metadata": {"a": 1, "b": 1},
        "generation_info": {"b": 2},
        "llm_output": {"c": 3},
    }
    assert generation_info(Generation(source="langchain", raw=raw)) == {"a": 1, "b": 2}


def test_a_field_that_the_caller_gave_wins():
    found = summarized(Generation(raw=OLLAMA, model="mine", input_tokens=0, cost_usd=1.0))
    assert (found.model, found.input_tokens, found.output_tokens) == ("mine", 0, 9)
    assert found.cost_source == "caller"


def test_a_slash_in_a_models_own_name_stays():
    raw = MISTRAL | {"model": "meta-llama/Llama-3.1-8B"}
    assert summarized(Generation(source="litellm", raw=raw)).model == "meta-llama/Llama-3.1-8B"


@pytest.mark.parametrize("raw", [None, "text", [1], {"unheard": "of"}, {"choices": 7, "usage": []}])
@pytest.mark.parametrize("source", ["langchain", "litellm", "other"])
def test_an_unreadable_payload_is_kept_with_an_empty_summary(source, raw):
    given_ = Generation(source=source, raw=raw)
    assert summarized(given_) == given_


junk = st.sampled_from([None, True, -1, 10**30, 2**53, 1.5, "", "x", [], [None], {}, {"a": {}}])


def damaged(data, value):
    if data.draw(st.integers(0, 7)) == 7:
        return data.draw(junk)
    if isinstance(value, dict):
        return {key: damaged(data, item) for key, item in value.items()}
    return [damaged(data, item) for item in value] if isinstance(value, list) else value


@given(st.data())
def test_a_damaged_payload_still_gives_a_valid_generation(data):
    others = [{"source": "other", "raw": raw} for raw in (GEMINI, BEDROCK, OLLAMA)]
    original = data.draw(st.sampled_from([*SAMPLES.values(), *others]))
    found = summarized(Generation(source=original["source"], raw=damaged(data, original["raw"])))
    assert parse(found, Generation) == found
    assert isinstance(generation_info(found), dict)
