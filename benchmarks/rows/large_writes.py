"""How long other requests wait while a long conversation is written or deleted in one commit."""

import asyncio
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from tests.faults.kill_during_reply import long_chat
from tests.harness.local_server import STORE

from ..plan import Plan
from ..result import OURS, Result
from ..servers import US, Client, PlainServer

_WHOLE = "the operation"


async def waits(plan: Plan) -> list[Result]:
    length, results = 20 * plan.sizes.length, []
    document = long_chat(length)
    route = f"{STORE}/conversations/{document['metadata']['id']}"
    with PlainServer(plan.new_folder(), [US]) as server, closing(Client(server)) as client:
        server.request("POST", f"{STORE}/conversations", {"id": "other"})
        for name, request in {
            "an import": ("POST", f"{STORE}/import", document),
            "a fork": ("POST", f"{route}/fork", {}),
            "a restore": ("POST", f"{route}/restore", {}),
            "a deletion": ("DELETE", route),
        }.items():
            times = await _longest_append(client, partial(server.request, *request))
            measure = f"Longest wait for an append, during {name} of {length:,} messages"
            results.append(Result(measure, times, _WHOLE, "time"))
            server.request("GET", f"{STORE}/search?q=x&match=best")  # This waits for the index.
    return results


async def _longest_append(client: Client, operation: Callable[[], object]) -> dict[str, float]:
    began, longest = time.perf_counter(), 0.0
    running = asyncio.create_task(asyncio.to_thread(operation))
    while not running.done():
        sent = time.perf_counter()
        await client.post(f"{STORE}/conversations/other/messages", {"role": "user", "body": "Hi"})
        longest = max(longest, time.perf_counter() - sent)
        await asyncio.sleep(0.01)
    await running
    return {OURS: longest, _WHOLE: time.perf_counter() - began}
