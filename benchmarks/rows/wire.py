"""What recording adds to a call through OpenAI's SDK, and to each chunk of a stream.

The endpoint answers from memory: waiting for a socket would hide our cost.
"""

import json
import os
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial
from statistics import median
from unittest.mock import patch

import httpx2
from openai import OpenAI

from jupyter_chat_store import recording
from jupyter_chat_store.listeners.registry import stop_listening
from tests.harness.dialects import Reply, openai_events
from tests.harness.scripted_model import server_sent

from .. import corpus
from ..plan import Plan
from ..result import OURS, Result
from ..timing import in_turns, medians

_OFF = "not recording"
_HISTORY = 200
_CHUNKS = 1000
_MODEL = "gpt-4o-mini"


async def wire(plan: Plan) -> list[Result]:
    texts = [message["body"] for message in corpus.messages(_HISTORY + 1, "wire")]
    history = [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]
    whole = json.dumps(next(openai_events({"model": _MODEL}, Reply(texts[1])))).encode()
    events = openai_events({"model": _MODEL, "stream": True}, Reply("word " * _CHUNKS))
    chunks = [server_sent(event).encode() for event in events]
    measures = {
        "A call through OpenAI's SDK": partial(
            _ask, _client([whole], "application/json"), history[:1]
        ),
        f"The same, resending {_HISTORY} messages": partial(
            _ask, _client([whole], "application/json"), history
        ),
        f"The same, streaming {_CHUNKS:,} chunks": partial(
            _read, _client(chunks, "text/event-stream")
        ),
    }
    with patch.dict(os.environ, JUPYTER_DATA_DIR=str(plan.new_folder())):
        return [
            Result(name, await _with_and_without(call, plan.sizes.rounds), _OFF, "time")
            for name, call in measures.items()
        ]


async def _with_and_without(call: Callable[[], Awaitable[object]], rounds: int) -> dict[str, float]:
    async def turn(name: str) -> float:
        with recording("wire") if name == OURS else nullcontext():
            seconds = await medians({name: call}, 1)
        stop_listening()
        return seconds[name]

    samples = await in_turns({name: partial(turn, name) for name in (OURS, _OFF)}, rounds)
    return {name: median(seconds) for name, seconds in samples.items()}


def _client(body: list[bytes], content_type: str) -> OpenAI:
    def answer(request: httpx2.Request) -> httpx2.Response:
        return httpx2.Response(200, headers={"content-type": content_type}, content=iter(body))

    transport = httpx2.MockTransport(answer)
    return OpenAI(api_key="unused", http_client=httpx2.Client(transport=transport))


async def _ask(client: OpenAI, messages: list[corpus.Json]) -> object:
    return client.chat.completions.create(model=_MODEL, messages=messages)


async def _read(client: OpenAI) -> object:
    messages = [{"role": "user", "content": "Go on."}]
    return list(client.chat.completions.create(model=_MODEL, messages=messages, stream=True))
