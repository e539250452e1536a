"""What we cost a server: its start, and its resident memory."""

import asyncio
import time
from contextlib import closing
from functools import partial
from statistics import median

from tests.harness.local_server import STORE, Chat, wait_for

from .. import corpus
from ..answers import holds
from ..plan import Plan
from ..result import OURS, Result
from ..servers import US, Client, PlainServer
from ..timing import in_turns

_WITHOUT = "without us"
_CHAT_LENGTH = 10
# Memory must not grow at all. These allow for the allocator, and for SQLite's bounded caches.
_GROWTH_MUST, _GROWTH_GOAL = 5, 2


async def start(plan: Plan) -> list[Result]:
    async def turn(server: PlainServer, has_us: bool) -> tuple[float, float]:
        began = time.perf_counter()
        with server:
            seconds = time.perf_counter() - began
            if has_us:
                assert server.request("GET", f"{STORE}/status")["database"]["state"] == "ok"
            await asyncio.sleep(plan.sizes.idle_seconds)
            megabytes = server.megabytes()
        assert server.database.exists() == has_us
        return seconds, megabytes

    turns = {
        OURS: partial(turn, PlainServer(plan.new_folder(), [US]), True),
        _WITHOUT: partial(turn, PlainServer(plan.new_folder(), []), False),
    }
    samples = await in_turns(turns, plan.sizes.slow_rounds)
    times = {name: median(seconds for seconds, _ in each) for name, each in samples.items()}
    memory = {name: median(megabytes for _, megabytes in each) for name, each in samples.items()}
    return [
        Result("Server start", times, _WITHOUT, "time", 1.2, 1.1),
        Result("Idle memory", memory, _WITHOUT, "memory", 40, 20),
    ]


async def by_store_size(plan: Plan) -> list[Result]:
    sizes = plan.sizes

    async def after_use(conversations: int) -> float:
        url = await plan.stores.filled(conversations, sizes.length)
        with PlainServer(plan.new_folder(), [US], url) as server, closing(Client(server)) as client:
            for number in range(sizes.large):
                page = await client.get(f"{STORE}/conversations/c{number % conversations}/messages")
                assert holds(50)(page)
            for _ in range(sizes.rounds):
                listed = await client.get(f"{STORE}/conversations?limit=20")
                found = await client.get(f"{STORE}/search?q={corpus.COMMON_WORD}")
                assert holds(20, "conversations")(listed)
                assert holds(20, "results")(found)
            await asyncio.sleep(sizes.idle_seconds)
            return server.megabytes()

    base = f"at {sizes.small * sizes.length:,}"
    memory = {OURS: await after_use(sizes.large), base: await after_use(sizes.small)}
    measure = f"Memory after use, at {sizes.large * sizes.length:,} messages"
    return [Result(measure, memory, base, "memory", _GROWTH_MUST, _GROWTH_GOAL)]


async def by_chats(plan: Plan) -> list[Result]:
    count = plan.sizes.chats

    async def after_chats(server: PlainServer, numbers: range, has_us: bool) -> float:
        paths = [f"{number}.chat" for number in numbers]
        for path in paths:
            _hold_chat(server, path)
        if has_us:
            for path in paths:
                wait_for(partial(_is_stored, server, path), "a chat to be stored")
        await asyncio.sleep(plan.sizes.idle_seconds)
        return server.megabytes()

    async def growth(extensions: list[str]) -> float:
        # The first chats fill caches and pools, which is not growth.
        warm = count // 5
        with PlainServer(plan.new_folder(), ["jupyterlab_chat", *extensions]) as server:
            before = await after_chats(server, range(warm), US in extensions)
            return await after_chats(server, range(warm, warm + count), US in extensions) - before

    memory = {OURS: await growth([US]), _WITHOUT: await growth([])}
    measure = f"Memory gained over {count:,} chats opened and closed"
    return [Result(measure, memory, _WITHOUT, "memory", _GROWTH_MUST, _GROWTH_GOAL)]


def _hold_chat(server: PlainServer, path: str) -> None:
    with Chat(server, path) as chat:
        for message in corpus.messages(_CHAT_LENGTH, path):
            last = chat.send(message["body"], to=None, metadata=message["metadata"])
        chat.until(lambda frame: (frame.get("message") or {}).get("id") == last)


def _is_stored(server: PlainServer, path: str) -> bool:
    conversation = server.conversation(path)
    return conversation is not None and conversation["message_count"] == _CHAT_LENGTH
