"""What a collector gets from the OpenTelemetry export."""

import json
import logging
import sys
import time
from unittest.mock import Mock

import pytest

from jupyter_chat_store.telemetry import ChatTelemetry
from jupyter_chat_store.telemetry.otel.attributes import PROVIDERS
from jupyter_chat_store.telemetry.otel.environment import exporter_names
from tests.support import eventually, run
from tests.telemetry.collector import attributes
from tests.telemetry.samples import MESSAGES, reply

FULL = {
    "created_at": "2026-01-02T03:04:05Z",
    "provider": "bedrock",
    "finish_reason": "length",
    "response_id": "r1",
    "cached_input_tokens": 60,
    "cache_write_tokens": 10,
    "reasoning_tokens": 5,
    "duration_ms": 1500,
    "first_token_ms": 250,
    "parameters": {"temperature": 0, "top_p": 0.5, "max_tokens": 20, "seed": 7, "x": "secret"},
}
WITH_TEXT = {"ChatTelemetry": {"export_text": True}, "ChatStore": {"redact_patterns": ["walrus"]}}


@pytest.fixture
def variables():
    """With `{url}` for the collector's."""
    return {"OTEL_EXPORTER_OTLP_ENDPOINT": "{url}", "OTEL_EXPORTER_OTLP_HEADERS": "x-key=abc"}


@pytest.fixture
def environment(variables, collector):
    prompt = {"OTEL_BSP_SCHEDULE_DELAY": "10", "OTEL_BLRP_SCHEDULE_DELAY": "10"}
    return prompt | {name: value.format(url=collector.url) for name, value in variables.items()}


async def converse(api, word):
    await api.post(MESSAGES, {"role": "user", "body": f"Is a {word} big?"})
    await api.post(MESSAGES, reply(**FULL, raw={"text": word}) | {"body": f"A {word} is."})
    await api.ok("PUT", f"{MESSAGES}/m/feedback", {"rating": -1, "comment": f"No {word} is."})


async def test_a_call_is_a_span_and_its_rating_an_event_without_text(api, extension, collector):
    await converse(api, "secret")
    await api.post("/conversations/c/fork", {"id": "fork"})
    await api.ok("PUT", "/conversations/fork/messages/m/feedback", {"rating": 1})
    await api.ok("DELETE", f"{MESSAGES}/m/feedback")
    await eventually(lambda: collector.spans and len(collector.events) == 3)
    (span,), (down, up, withdrawn) = collector.spans, collector.events
    identity = {
        "gen_ai.provider.name": "aws.bedrock",
        "gen_ai.response.model": "gpt",
        "gen_ai.response.id": "r1",
        "gen_ai.conversation.id": "c",
        "session.id": "c",
        "jupyter_chat_store.message.id": "m",
        "jupyter_chat_store.generation.id": "call-m",
    }
    assert (span.name, span.kind, span.status.code) == ("chat gpt", span.SPAN_KIND_CLIENT, 0)
    assert (span.start_time_unix_nano, span.end_time_unix_nano) == (
        1767323045_000_000_000,
        1767323046_500_000_000,
    )
    assert attributes(span) == identity | {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "gpt",
        "gen_ai.request.temperature": 0,
        "gen_ai.request.top_p": 0.5,
        "gen_ai.request.max_tokens": 20,
        "gen_ai.request.seed": 7,
        "gen_ai.response.finish_reasons": ["length"],
        "gen_ai.response.time_to_first_chunk": 0.25,
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 20,
        "gen_ai.usage.cache_read.input_tokens": 60,
        "gen_ai.usage.cache_creation.input_tokens": 10,
        "gen_ai.usage.reasoning.output_tokens": 5,
        "jupyter_chat_store.cost_usd": 0.25,
    }
    assert attributes(down) == identity | {
        "gen_ai.evaluation.name": "user_feedback",
        "gen_ai.evaluation.score.value": -1,
        "gen_ai.evaluation.score.label": "thumbs_down",
    }
    assert attributes(withdrawn)["gen_ai.evaluation.score.label"] == "withdrawn"
    assert {(e.event_name, e.trace_id, e.span_id) for e in (down, up, withdrawn)} == {
        ("gen_ai.evaluation.result", span.trace_id, span.span_id)
    }
    assert b"secret" not in collector.received
    assert collector.resources[0]["service.name"] == "jupyter-chat-store"
    assert {headers["x-key"] for headers in collector.headers} == {"abc"}


@pytest.mark.parametrize("config", [WITH_TEXT])
async def test_text_is_sent_masked_and_every_name_is_a_published_one(api, extension, collector):
    from opentelemetry.semconv._incubating.attributes import gen_ai_attributes, session_attributes
    from opentelemetry.semconv.attributes import error_attributes

    await converse(api, "walrus")
    await api.post(MESSAGES, reply("failed", finish_reason="error"))
    await eventually(lambda: len(collector.spans) == 2 and collector.events)
    span, event = attributes(collector.spans[0]), attributes(collector.events[0])
    assert json.loads(span["gen_ai.input.messages"]) == [
        {"role": "user", "parts": [{"type": "text", "content": "Is a [redacted] big?"}]}
    ]
    parts = [{"type": "text", "content": "A [redacted] is."}]
    assert json.loads(span["gen_ai.output.messages"]) == [
        {"role": "assistant", "parts": parts, "finish_reason": "length"}
    ]
    assert event["gen_ai.evaluation.explanation"] == "No [redacted] is."
    assert b"walrus" not in collector.received
    modules = gen_ai_attributes, session_attributes, error_attributes
    published = {v for module in modules for k, v in vars(module).items() if k.isupper()}
    sent = {*span, *event, *attributes(collector.spans[1])}
    assert {name.partition(".")[0] for name in sent - published} == {"jupyter_chat_store"}
    assert set(PROVIDERS.values()) <= {p.value for p in gen_ai_attributes.GenAiProviderNameValues}


@pytest.mark.parametrize("config", [WITH_TEXT])
async def test_each_call_of_a_reply_has_its_own_output(api, extension, collector):
    tool = {"id": "t", "name": "add", "arguments": {"a": 1}}
    await api.post(MESSAGES, {"id": "q", "role": "user", "body": "x" * 30_000})
    await api.post(MESSAGES, {"role": "user", "body": "A later question"})
    answer = reply() | {
        "reply_to": "q",
        "generations": [{"raw": {"object": "list", "model": "e"}}, {"model": "a"}, {"model": "b"}],
        "tool_calls": [tool],
        "steps": [{"reasoning": "Hm", "tool_call_ids": ["t"]}, {"text": "Two"}],
    }
    await api.post(MESSAGES, answer)
    await eventually(lambda: len(collector.spans) == 3)
    assert [span.name for span in collector.spans] == ["embeddings e", "chat a", "chat b"]
    embedding, *chats = map(attributes, collector.spans)
    assert [json.loads(chat["gen_ai.output.messages"])[0]["parts"] for chat in chats] == [
        [{"type": "reasoning", "content": "Hm"}, {"type": "tool_call", **tool}],
        [{"type": "text", "content": "Two"}],
    ]
    assert json.loads(chats[0]["gen_ai.input.messages"])[0]["parts"][0]["content"] == "x" * 20_000
    assert "gen_ai.input.messages" not in embedding


@pytest.mark.parametrize("config", [WITH_TEXT])
async def test_a_span_has_the_prompt_that_the_list_of_replies_has(api, extension, collector):
    said = [
        {"role": "user", "body": "First"},
        {"role": "user", "body": "Someone joined", "notice": True},
        {"id": "result", "role": "tool", "body": "42"},
        {"id": "gone", "role": "user", "body": "Second"},
    ]
    await api.post(MESSAGES, {"messages": said})
    await api.ok("DELETE", f"{MESSAGES}/gone")
    await api.post(MESSAGES, {"messages": [reply("a") | {"reply_to": "result"}, reply("b")]})
    await eventually(lambda: len(collector.spans) == 2)
    after_tool, after_deleted = map(attributes, collector.spans)
    assert json.loads(after_tool["gen_ai.input.messages"])[0]["parts"][0]["content"] == "First"
    assert "gen_ai.input.messages" not in after_deleted


async def test_a_failed_or_odd_call_is_sent_and_spoils_no_batch(api, extension, collector):
    error = {"error": {"type": "RateLimitError", "message": "secret"}}
    odd = {"seed": 2**63, "temperature": "secret", "top_p": True}
    batch = [
        reply("a", finish_reason="error", raw=error),
        reply("b", created_at="1900-01-01T00:00:00Z", parameters=odd),
        reply("d", created_at="9999-01-01T00:00:00Z", duration_ms=1e15),
        reply("e", "streaming", output_tokens=None),
    ]
    await api.post(MESSAGES, {"messages": batch})
    await extension.stop_extension()  # Which sends the call that is still running.
    await eventually(lambda: len(collector.spans) == 4)
    failed, old, *_ = collector.spans
    assert failed.status.code == failed.status.STATUS_CODE_ERROR
    assert attributes(failed)["error.type"] == "RateLimitError"
    assert [name for name in attributes(old) if ".request." in name] == ["gen_ai.request.model"]
    assert max(span.end_time_unix_nano for span in collector.spans) <= time.time_ns()
    assert b"secret" not in collector.received


@pytest.mark.parametrize(
    "variables",
    [{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "{url}/v1/traces", "OTEL_SERVICE_NAME": "course"}],
)
async def test_where_only_traces_are_taken_a_rating_is_a_child_span(api, extension, collector):
    await converse(api, "secret")
    await eventually(lambda: len(collector.spans) == 2)
    call, rating = collector.spans
    assert (rating.name, rating.trace_id) == ("gen_ai.evaluation.result", call.trace_id)
    assert rating.parent_span_id == call.span_id != rating.span_id
    assert attributes(rating)["gen_ai.evaluation.score.value"] == -1
    assert (collector.events, collector.resources[0]["service.name"]) == ([], "course")


async def test_the_global_providers_and_the_current_span_are_left_alone(
    store, extension, collector
):
    from opentelemetry import logs, trace
    from opentelemetry.sdk.trace import TracerProvider

    with TracerProvider().get_tracer("another").start_as_current_span("request") as theirs:
        await store.add_message("c", reply())
        (span,) = await eventually(lambda: collector.spans)
        assert trace.get_current_span() is theirs
    assert span.parent_span_id == b""
    for provider in (trace.get_tracer_provider(), logs.get_logger_provider()):
        resource = getattr(provider, "resource", None)
        assert not resource or resource.attributes["service.name"] != "jupyter-chat-store"


@pytest.mark.parametrize("config", [{"ChatTelemetry": {"export": False}}])
async def test_the_trait_switches_the_export_off(api, extension, collector):
    await converse(api, "secret")
    await extension.stop_extension()
    assert collector.received == b""


@pytest.mark.parametrize(
    ("variable", "value", "problem"),
    [
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json", "`otlp (http/json)` is not installed"),
        ("OTEL_BSP_MAX_QUEUE_SIZE", "-1", "max_queue_size"),
        (None, None, "Install `jupyter-chat-store[otel]`"),
    ],
)
async def test_an_export_that_cannot_work_is_logged_and_the_store_goes_on(
    variable, value, problem, make_store, collector, monkeypatch
):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    if variable:
        monkeypatch.setenv(variable, value)
    else:
        monkeypatch.setitem(sys.modules, "jupyter_chat_store.telemetry.otel.export", None)
    store, log = make_store(), Mock(logging.Logger)
    ChatTelemetry(store, chat_changes=int, spooled_calls=int, log=log)
    assert problem in log.warning.call_args.args[1]
    await store.create_conversation({"id": "c"})
    await store.add_message("c", reply())


@pytest.mark.parametrize(
    ("given", "traces", "logs"),
    [
        ({"SERVICE_NAME": "a"}, [], []),
        ({"EXPORTER_OTLP_ENDPOINT": "a"}, ["otlp_proto_http"], ["otlp_proto_http"]),
        ({"EXPORTER_OTLP_ENDPOINT": "a", "SDK_DISABLED": "True"}, [], []),
        ({"EXPORTER_OTLP_ENDPOINT": "a", "LOGS_EXPORTER": "none"}, ["otlp_proto_http"], []),
        (
            {"TRACES_EXPORTER": "console, otlp", "EXPORTER_OTLP_TRACES_PROTOCOL": "grpc"},
            ["console", "otlp_proto_grpc"],
            [],
        ),
    ],
)
def test_only_an_endpoint_or_an_exporter_asks_for_an_export(given, traces, logs, monkeypatch):
    for name, value in given.items():
        monkeypatch.setenv(f"OTEL_{name}", value)
    assert (exporter_names("traces"), exporter_names("logs")) == (traces, logs)


def test_opentelemetry_is_not_imported_unless_it_is_asked_for():
    code = """
import sys
from unittest.mock import Mock
from jupyter_chat_store.telemetry import ChatTelemetry
ChatTelemetry(Mock(), chat_changes=int, spooled_calls=int).start()
print(*sys.modules)
"""
    assert "opentelemetry" not in run(sys.executable, "-c", code).split()
