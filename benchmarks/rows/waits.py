"""How long small requests wait while a server does something large."""

import asyncio
import socket
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from urllib.error import HTTPError

from tests.faults.kill_during_reply import long_chat
from tests.harness.local_server import STORE

from .. import corpus
from ..plan import Plan
from ..result import OURS, Result
from ..servers import US, Client, PlainServer, wait_for_index

_WHOLE = "the operation"
_CONVERSATIONS = f"{STORE}/conversations"
_SMALL = f"{_CONVERSATIONS}/small/messages"
_APPEND = "an append"
_PROBES = {
    _APPEND: lambda client: client.post(_SMALL, {"role": "user", "body": "Hi"}),
    "a page": lambda client: client.get(_SMALL),
    "`/api/status`": lambda client: client.get("api/status"),
}
_TAGS = 100_000

Waits = dict[str, float]
"""The longest wait of each probe, and the time of the whole operation."""


async def waits(plan: Plan) -> list[Result]:
    server = PlainServer(plan.new_folder(), [US])
    with server:
        for id_ in ("small", "large"):
            server.request("POST", _CONVERSATIONS, {"id": id_})
        found = await _with_many_tags(server)
        found |= await _with_a_long_conversation(server, 20 * plan.sizes.length)
        found |= await _with_a_large_message(server, plan.sizes.long * 21 // 4)
        server.request("POST", f"{_CONVERSATIONS}/large/attachments?id=file", "Some bytes")
    found |= await _with_a_silent_bucket(server)

    def result(probe: str, when: str, times: Waits) -> Result:
        figures = {OURS: times[probe], _WHOLE: times[_WHOLE]}
        return Result(f"Longest wait for {probe}, {when}", figures, _WHOLE, "time")

    results = [result(_APPEND, when, times) for when, times in found.items()]
    for probe in list(_PROBES)[1:]:
        worst = max(found.values(), key=lambda times: times[probe])
        results.append(result(probe, f"in any of those {len(found)} operations", worst))
    return results


async def _with_many_tags(server: PlainServer) -> dict[str, Waits]:
    def send_tags() -> None:
        try:
            server.request("POST", _CONVERSATIONS, {"tags": [f"tag {n}" for n in range(_TAGS)]})
        except HTTPError as error:
            if b"too_many_tags" in error.read():
                return
        raise AssertionError("The tags were not refused as too many.")

    return {f"while {_TAGS:,} tags are refused": await _during(server, send_tags)}


async def _with_a_long_conversation(server: PlainServer, length: int) -> dict[str, Waits]:
    document, found = long_chat(length), {}
    route = f"{_CONVERSATIONS}/{document['metadata']['id']}"
    for name, request in {
        "an import": ("POST", f"{STORE}/import", document),
        "a fork": ("POST", f"{route}/fork", {}),
        "a restore": ("POST", f"{route}/restore", {}),
        "a deletion": ("DELETE", route),
    }.items():
        operation = partial(server.request, *request)
        found[f"during {name} of {length:,} messages"] = await _during(server, operation)
        wait_for_index(server)
    return found


async def _with_a_large_message(server: PlainServer, parts: int) -> dict[str, Waits]:
    body = " ".join(part["body"] for part in corpus.messages(parts, "large"))
    server.request("POST", f"{_CONVERSATIONS}/large/messages", {"role": "user", "body": body})
    when = f"while a message of {len(body) / 2**20:.0f} MiB is indexed"
    return {when: await _during(server, partial(wait_for_index, server))}


async def _with_a_silent_bucket(server: PlainServer) -> dict[str, Waits]:
    """Start the server again, with a bucket that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        endpoint = f"http://127.0.0.1:{silent.getsockname()[1]}"
        options = {"key": "unused", "secret": "unused", "endpoint_url": endpoint}
        server.config["ChatStore"] = {"attachments_url": "s3://a", "attachments_options": options}

        def remove() -> None:
            server.request("DELETE", f"{_CONVERSATIONS}/large/attachments/file")
            silent.settimeout(60)
            with silent.accept()[0]:  # The server's request is now waiting for an answer.
                time.sleep(2)

        with server:
            times = await _during(server, remove)
            server.kill()  # A shutdown would wait for the bucket too.
    return {"while an attachment is removed from a silent bucket": times}


async def _during(server: PlainServer, operation: Callable[[], object]) -> Waits:
    """Repeat each probe, on a thread and a connection of its own, through the operation.

    They go on for a second afterwards, so that work which was only put off is counted too.
    """
    is_done = False

    def run() -> float:
        nonlocal is_done
        began = time.perf_counter()
        try:
            operation()
            return time.perf_counter() - began
        finally:
            time.sleep(1)
            is_done = True

    async def longest_wait(probe: str) -> float:
        longest = 0.0
        with closing(Client(server)) as client:
            while not (is_done and longest):
                sent = time.perf_counter()
                await _PROBES[probe](client)
                longest = max(longest, time.perf_counter() - sent)
                await asyncio.sleep(0.02)
        return longest

    server.request("GET", _SMALL)  # This opens the database.
    probing = [asyncio.to_thread(asyncio.run, longest_wait(probe)) for probe in _PROBES]
    times = await asyncio.gather(*probing, asyncio.to_thread(run))
    return dict(zip([*_PROBES, _WHOLE], times, strict=True))
