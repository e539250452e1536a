"""What a long chat costs: opening it, prompting in it, and streaming a reply into it."""

import asyncio
import json
import time
from contextlib import ExitStack
from functools import partial
from statistics import median

import psutil

from tests.faults.kill_during_reply import long_chat
from tests.harness.local_server import STORE, Chat, LocalServer, wait_for
from tests.harness.scripted_model import Reply, ScriptedModel

from .. import corpus
from ..plan import Plan
from ..result import OURS, Result
from ..servers import US, Client, PlainServer, wait_for_index
from ..timing import in_turns, medians

_STOCK = "without us"
_PATH = "long.chat"
_WORDS = 200
_CHAT = "jupyterlab_chat"

# A server's configuration file, which notes how long each prompt waits for our look at the memory.
_STOPWATCH = """
import time
from jupyter_chat_store.hosts.memory import Memory

async def timed(self, persona, remind=Memory._remind):
    start = time.perf_counter()
    await remind(self, persona)
    with open({file!r}, "a") as file:
        print(time.perf_counter() - start, file=file)

Memory._remind = timed
"""


async def reply(plan: Plan) -> list[Result]:
    answer = Reply(" ".join(f"word{n}" for n in range(_WORDS)), pause=0.01)
    without_us = {"ServerApp": {"jpserver_extensions": {US: False}}}
    with ScriptedModel(lambda request: answer) as model, ExitStack() as stack:
        turns = {}
        for name, config in {OURS: {}, _STOCK: without_us}.items():
            server = stack.enter_context(LocalServer(plan.new_folder(), model.url, config))
            chat = stack.enter_context(_open_long_chat(server, plan.sizes.length, name == OURS))
            turns[name] = partial(_processor_time_of_reply, server, chat, answer.text)
        samples = await in_turns(turns, plan.sizes.slow_rounds)
    times = {name: median(seconds) for name, seconds in samples.items()}
    measure = f"Processor time for a reply at {plan.sizes.length:,} messages"
    return [Result(measure, times, _STOCK, "time", 0.5, 0.2)]


async def next_prompt(plan: Plan) -> list[Result]:
    lengths = _two_lengths(plan)
    with ScriptedModel(lambda request: Reply("Done.")) as model, ExitStack() as stack:
        turns = {}
        for name, length in lengths.items():
            server = LocalServer(plan.new_folder(), model.url)
            stopwatch = _STOPWATCH.format(file=str(server.folder / "waits"))
            (server.folder / "config").mkdir()
            (server.folder / "config" / "jupyter_server_config.py").write_text(stopwatch)
            stack.enter_context(server)
            chat = stack.enter_context(_open_long_chat(server, length, is_stored=True))
            chat.ask("The first prompt restores the memory.")
            turns[name] = partial(_wait_of_prompt, server, chat)
        samples = await in_turns(turns, plan.sizes.rounds)
    times = {name: median(seconds) for name, seconds in samples.items()}
    measure = f"Our share of the next prompt, at {lengths[OURS]:,} messages"
    return [Result(measure, times, list(lengths)[1], "time", 2, 1.2)]


async def first_open(plan: Plan) -> list[Result]:
    length = _two_lengths(plan)[OURS]
    with (
        PlainServer(plan.new_folder(), [_CHAT, US]) as ours,
        PlainServer(plan.new_folder(), [_CHAT]) as stock,
    ):
        turns = {
            OURS: partial(_time_to_open, ours, length, is_stored=True),
            _STOCK: partial(_time_to_open, stock, length, is_stored=False),
        }
        # Each round must wait until its chat is stored and indexed, so there are few.
        samples = await in_turns(turns, min(plan.sizes.slow_rounds, 3))
    times = {name: median(seconds) for name, seconds in samples.items()}
    return [Result(f"First open of a chat of {length:,} messages", times, _STOCK, "time", 2, 1.3)]


async def context(plan: Plan) -> list[Result]:
    lengths = _two_lengths(plan)
    with PlainServer(plan.new_folder(), [US]) as server:
        client, calls = Client(server), {}
        for name, length in lengths.items():
            route = f"{STORE}/conversations/c{length}"
            server.request("POST", f"{STORE}/conversations", {"id": f"c{length}"})
            messages = list(corpus.messages(length, "context"))
            for start in range(0, length, 500):
                batch = {"messages": messages[start : start + 500]}
                server.request("POST", f"{route}/messages", batch)
            calls[name] = partial(client.get, f"{route}/context?last=10")
        wait_for_index(server)
        times = await medians(
            calls, plan.sizes.rounds, lambda answer: len(json.loads(answer)["messages"]) == 10
        )
        client.close()
    measure = f"`context?last=10` at {lengths[OURS]:,} messages"
    return [Result(measure, times, list(lengths)[1], "time", 1.5, 1.1)]


def _two_lengths(plan: Plan) -> dict[str, int]:
    short = 2 * plan.sizes.length
    return {OURS: 10 * short, f"at {short:,}": short}


def _open_long_chat(server: LocalServer, length: int, is_stored: bool) -> Chat:
    (server.root / _PATH).write_text(json.dumps(long_chat(length), indent=2))
    chat = Chat(server, _PATH)
    if is_stored:
        _wait_until_stored(server, _PATH, length)
    return chat


def _wait_until_stored(server: LocalServer, path: str, length: int) -> None:
    def count() -> int:
        return int((server.conversation(path) or {}).get("message_count", 0))

    wait_for(lambda: count() == length, "the chat to be stored", 300)
    wait_for_index(server)


async def _processor_time_of_reply(server: LocalServer, chat: Chat, text: str) -> float:
    def used() -> float:
        return float(sum(psutil.Process(server.process.pid).cpu_times()[:2]))

    before = used()
    chat.ask("And then?")
    await asyncio.sleep(1)  # What follows a turn counts too: its last commit and its write-back.
    seconds = used() - before
    assert json.loads((server.root / _PATH).read_text())["messages"][-1]["body"] == text
    return seconds


async def _wait_of_prompt(server: LocalServer, chat: Chat) -> float:
    def is_stored() -> bool:
        return bool(server.messages(_PATH, "limit=1")[0]["metadata"].get("generation_info"))

    wait_for(is_stored, "the last reply to be stored")
    chat.ask("And then?")
    return float((server.folder / "waits").read_text().split()[-1])


async def _time_to_open(server: LocalServer, length: int, *, is_stored: bool) -> float:
    """Until a panel has been sent the whole chat. Storing it goes on afterwards, off the clock."""
    document = long_chat(length)
    path = f"{document['metadata']['id']}.chat"
    (server.root / path).write_text(json.dumps(document, indent=2))
    start = time.perf_counter()
    with Chat(server, path) as chat:
        seconds = time.perf_counter() - start
        assert len(chat.opening["messages"]) == length
        if is_stored:
            _wait_until_stored(server, path, length)
    return seconds
