"""What is heard in the HTTP clients, whatever the bytes and however the caller reads them."""

import asyncio
import gc
import gzip
import json
import pickle
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import httpx2
import pytest

from jupyter_chat_store.errors import InvalidInputError
from jupyter_chat_store.listeners.chunks import Assembly
from jupyter_chat_store.listeners.messages import reply_from, reply_of
from jupyter_chat_store.listeners.registry import refresh_listeners
from jupyter_chat_store.providers.pricing import priced
from jupyter_chat_store.providers.requests.apis import recognise
from tests.harness.scripted_model import Reply, server_sent
from tests.listeners import libraries
from tests.listeners.libraries import CHAT, CLAUDES
from tests.support import needs

SAMPLES = {
    sample["name"]: sample
    for line in (Path(__file__).parents[1] / "data" / "wire.jsonl").read_text("utf-8").splitlines()
    if (sample := json.loads(line))["api"] != "acp"
}
STREAMS = [name for name, sample in SAMPLES.items() if "json" not in sample["response"]]


def body_of(sample, line_end="\n"):
    """The content type and the bytes of a sample's response."""
    response = sample["response"]
    if "json" in response:
        return "application/json", json.dumps(response["json"]).encode()
    if "ndjson" in response:
        lines = [json.dumps(line, ensure_ascii=False) for line in response["ndjson"]]
        return "application/x-ndjson", line_end.join(lines).encode()
    text = ": a comment\n\n"
    for event in response["sse"]:
        data = event["data"]
        text += f"event: {event['event']}\n" if "event" in event else ""
        text += f"data: {data if data == '[DONE]' else json.dumps(data, ensure_ascii=False)}\n\n"
    return "text/event-stream; charset=utf-8", text.replace("\n", line_end).encode()


def client_answering(content_type, pieces, headers=()):
    """A client whose every request gets this body, in these pieces, without any connection."""

    def answer(request):
        return httpx2.Response(
            200, headers={"content-type": content_type, **dict(headers)}, content=iter(pieces)
        )

    return httpx2.Client(transport=httpx2.MockTransport(answer))


def post(client, sample):
    prompt = sample["prompt"]
    messages = [{"role": "user", "content": prompt}]
    body = {
        "openai-responses": {"model": sample["model"], "input": prompt},
        "gemini": {"contents": [{"parts": [{"text": prompt}]}]},
        "bedrock-converse": {"messages": [{"role": "user", "content": [{"text": prompt}]}]},
    }.get(sample["api"], {"model": sample["model"], "messages": messages})
    with client.stream("POST", f"https://{sample['host']}{sample['path']}", json=body) as response:
        return response.read()


def assert_as_expected(reply, expected):
    (call,) = reply.generations
    assert (reply.body, reply.reasoning) == (
        expected["text"] or expected.get("refusal", ""),
        expected["reasoning"],
    )
    assert [tool.name for tool in reply.tool_calls] == expected["tool_calls"]
    assert [tool.arguments for tool in reply.tool_calls] == expected.get("tool_arguments", [])
    assert {name: getattr(call, name) for name in expected["generation"]} == expected["generation"]


@pytest.mark.parametrize("form", ["whole", "byte by byte, with CRLF", "gzip"])
@pytest.mark.parametrize("name", SAMPLES)
def test_a_providers_response_is_read_however_its_bytes_arrive(ear, name, form):
    sample, expected = SAMPLES[name], SAMPLES[name]["expected"]
    content_type, body = body_of(sample, "\r\n" if "CRLF" in form else "\n")
    headers, sent = sample["response"].get("headers", {}), body
    if form == "gzip":
        headers, sent = headers | {"content-encoding": "gzip"}, gzip.compress(body)
    size = {"whole": len(sent), "gzip": 50}.get(form, 1)
    pieces = [sent[start : start + size] for start in range(0, len(sent), size)]
    with ear:
        assert post(client_answering(content_type, pieces, headers), sample) == body
    assert [message.body for message in ear.prompts[0]] == [sample["prompt"]]
    assert ear.reply().status == "complete"
    assert_as_expected(ear.reply(), expected)


@pytest.mark.parametrize("name", [name for name in SAMPLES if "cost" in SAMPLES[name]["expected"]])
def test_a_call_is_priced_as_its_seller_bills_it(ear, name):
    needs("genai_prices")
    sample, cost = SAMPLES[name], SAMPLES[name]["expected"]["cost"]
    content_type, body = body_of(sample)
    with ear:
        post(client_answering(content_type, [body]), sample)
    (call,) = ear.reply().generations
    call.created_at = call.created_at.fromisoformat(cost["at"])
    assert (call.provider, priced(call, {}).cost_usd) == (
        cost["seller"],
        pytest.approx(cost["usd"]),
    )


@pytest.mark.parametrize("name", STREAMS)
def test_an_sdks_chunks_are_put_together_as_the_wires_are(name):
    needs("anthropic")
    sample = SAMPLES[name]
    content_type, body = body_of(sample)
    client = client_answering(content_type, [body])
    if sample["api"] == "openai-chat":
        # The SDK's helper can't read Mistral's and Gemini's streams.
        completions = libraries.openai("http://model", http_client=client).chat.completions
        helper = name.startswith("openai")
        opened = completions.stream(**CHAT) if helper else completions.create(**CHAT, stream=True)
    elif sample["api"] == "anthropic":
        opened = libraries.anthropic("http://model", http_client=client).messages.stream(**CLAUDES)
    else:
        events = sample["response"].get("ndjson") or [e["data"] for e in sample["response"]["sse"]]
        opened = nullcontext(events)
    assembly = Assembly()
    with opened as chunks:
        text = "".join(map(assembly.add, chunks))
    reply = reply_of(assembly.call())
    assert text == reply.body
    assert_as_expected(reply, sample["expected"])


@pytest.mark.parametrize(
    "unreadable", [{"answer": "High."}, {"choices": [{"delta": {"content": "High."}}]}]
)
def test_an_object_that_cannot_be_read_is_refused(unreadable):
    with pytest.raises(InvalidInputError, match="Can't read this dict"):
        reply_from(unreadable)


def chunk(text):
    return server_sent({"id": "1", "choices": [{"delta": {"content": text}}]}).encode()


def test_each_chunk_reaches_the_caller_before_the_next_is_asked_for(ear):
    steps = []

    def pieces():
        for word in ("The", " tide"):
            steps.append(f"sent {word}")
            yield chunk(word)

    client = client_answering("text/event-stream", pieces())
    with ear, client.stream("POST", "http://model/v1/chat/completions", json=CHAT) as response:
        steps.extend(f"got {data == chunk('The')}" for data in response.iter_bytes())
    assert steps == ["sent The", "got True", "sent  tide", "got False"]


@pytest.mark.parametrize("how", ["left", "closed", "dropped", "interrupted"])
def test_a_stream_that_is_not_read_to_its_end_keeps_the_text_so_far(ear, how):
    def pieces():
        yield chunk("The")
        raise KeyboardInterrupt

    client = client_answering("text/event-stream", pieces())
    request = client.build_request("POST", "http://model/v1/chat/completions", json=CHAT)
    with ear:
        response = client.send(request, stream=True)
        chunks = response.iter_bytes()
        next(chunks)
        if how == "closed":
            response.close()
        elif how == "dropped":
            del chunks
        elif how == "interrupted":
            with pytest.raises(KeyboardInterrupt):
                next(chunks)
    assert (ear.reply().body, ear.reply().status) == ("The", "interrupted")
    assert ear.calls[0].is_open == (how == "left")


def test_a_cancelled_task_keeps_the_text_so_far(ear, model):
    needs("openai")

    async def ask():
        client = libraries.openai(model.url, "AsyncOpenAI")
        async for _ in await client.chat.completions.create(**CHAT, stream=True):
            asyncio.current_task().cancel()

    model.answer = Reply("The tide is high.", pause=0.2)
    with ear, pytest.raises(asyncio.CancelledError):
        asyncio.run(ask())
    assert (ear.reply().body[:3], ear.calls[0].ending) == ("The", "cancelled")


def test_an_error_in_the_middle_of_a_stream_keeps_the_text_and_the_id(ear):
    error = server_sent({"error": {"message": "Overloaded."}}).encode()
    with ear:
        client = client_answering("text/event-stream", [chunk("The"), error])
        client.post("http://model/v1/chat/completions", json=CHAT)
    reply = ear.reply()
    (call,) = reply.generations
    assert (reply.body, reply.status, call.response_id) == ("The", "error", "1")
    assert call.raw["error"]["message"] == "Overloaded."


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("text/html", b"<p>Please log in.</p>"),
        ("application/json", b'{"salary": 100}'),
        ("text/event-stream", b'data: {"choices": [{"delta": {"content": 5}}]}\n\n'),
    ],
)
def test_a_response_that_cannot_be_read_is_reported_and_passed_on(ear, caplog, content_type, body):
    with ear:
        client = client_answering(content_type, [body])
        assert client.post("http://model/v1/chat/completions", json=CHAT).content == body
    caplog.clear()
    assert (ear.reply().status, ear.reply().body[:26]) == ("error", "The response can't be read")


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "/api/contents", CHAT),
        ("POST", "/conversations/1/messages", CHAT),
        ("POST", "/v1/messages/count_tokens", CHAT),
        ("POST", "/survey/responses", {"input": "Yes"}),
        ("PUT", "/v1/chat/completions", CHAT),
    ],
)
def test_other_traffic_is_not_recorded(ear, method, path, body):
    with ear:
        client_answering("application/json", [b"{}"]).request(method, f"http://a{path}", json=body)
    assert ear.calls == []


def test_the_body_of_other_traffic_is_never_read():
    assert recognise("/api/contents", lambda: pytest.fail("The body was read.")) is None


def test_a_response_that_was_heard_has_nothing_of_ours(ear, model):
    def attributes():
        with httpx2.stream("POST", f"{model.url}/v1/chat/completions", json=CHAT) as response:
            response.read()
        return type(response), set(vars(pickle.loads(pickle.dumps(response))))

    unheard = attributes()
    with ear:
        assert attributes() == unheard
    assert ear.reply().body == "The tide is high."


def test_stopping_puts_the_clients_methods_back(ear):
    before = dict(vars(httpx2.Client)), dict(vars(httpx2.Response))
    with ear:
        assert dict(vars(httpx2.Client)) != before[0]
    assert (dict(vars(httpx2.Client)), dict(vars(httpx2.Response))) == before


def test_a_call_that_fails_twice_by_the_users_own_hand_is_two_calls(ear, model):
    needs("openai")
    import openai

    model.answer = Reply("Busy.", status=503)
    client = libraries.openai(model.url, max_retries=1)
    with ear:
        for _ in range(2):
            with pytest.raises(openai.InternalServerError):
                client.chat.completions.create(**CHAT)
    assert len(model.requests) == 4
    assert [reply.status for reply in ear.replies()] == ["error", "error"]


def test_a_stream_that_is_dropped_unread_is_interrupted(ear):
    client = client_answering("text/event-stream", [chunk("The")])
    with ear:
        client.send(
            client.build_request("POST", "http://model/v1/chat/completions", json=CHAT), stream=True
        )
        gc.collect(1)
    assert (ear.reply().status, ear.calls[0].is_open) == ("interrupted", False)


@pytest.mark.parametrize("body", [{"prompt": {"id": "p"}}, {"previous_response_id": "r"}])
def test_a_request_for_a_response_needs_no_input(ear, model, body):
    with ear:
        httpx2.post(f"{model.url}/v1/responses", json=body | {"model": "m"}, trust_env=False)
    assert ear.reply().body == "The tide is high."


class StandIn:
    """A response as libraries such as vcrpy make them, with only a part of the real interface."""

    status, headers = 200, {}
    content = property(lambda self: None)


def test_a_response_from_a_mocking_library_reaches_the_caller(ear):
    needs("aiohttp")
    import aiohttp
    import urllib3

    url, response = "http://model/v1/chat/completions", StandIn()

    async def answer(*args, **kwargs):
        return response

    async def ask_aiohttp():
        async with aiohttp.ClientSession() as session:
            return await session._request("POST", url, json=CHAT)

    with (
        patch.object(aiohttp.ClientSession, "_request", answer),
        patch.object(httpx2.Client, "send", lambda *_: response),
        patch.object(urllib3.HTTPConnectionPool, "urlopen", lambda *_: response),
        patch("jupyter_chat_store.listeners.wire.attempt._log"),
        ear,
    ):
        assert asyncio.run(ask_aiohttp()) is response
        assert httpx2.Client().send(httpx2.Request("POST", url, json=CHAT)) is response
        pool = urllib3.HTTPConnectionPool("model")
        assert pool.urlopen("POST", url, json.dumps(CHAT)) is response
    assert [reply.status for reply in ear.replies()] == ["error"] * 3


def test_chunks_that_another_library_has_wrapped_are_passed_on(ear):
    iter_bytes = httpx2.Response.iter_bytes
    client = client_answering("text/event-stream", [chunk("The")])
    with (
        patch.object(httpx2.Response, "iter_bytes", lambda self: map(bytes, iter_bytes(self))),
        ear,
        client.stream("POST", "http://model/v1/chat/completions", json=CHAT) as response,
    ):
        assert list(response.iter_bytes()) == [chunk("The")]
    assert ear.reply().body == "The"


def test_a_wrapper_that_another_library_took_away_with_its_own_comes_back(ear):
    client = client_answering("text/event-stream", [chunk("The")])
    theirs = patch.object(httpx2.Client, "send", lambda *_: None)
    theirs.start()
    with ear:
        theirs.stop()
        refresh_listeners()
        client.post("http://model/v1/chat/completions", json=CHAT)
    assert ear.reply().body == "The"


async def test_a_body_that_an_aiohttp_middleware_has_read_is_heard(ear, model):
    needs("aiohttp")
    import aiohttp

    async def read_first(request, send):
        response = await send(request)
        await response.read()
        return response

    async with aiohttp.ClientSession(middlewares=[read_first]) as session:
        with ear:
            await session.post(f"{model.url}/v1/chat/completions", json=CHAT)
    assert (ear.reply().body, ear.reply().status) == ("The tide is high.", "complete")
