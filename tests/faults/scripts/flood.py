"""Clients that write far faster than the store can."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from . import disk
from .checks import Run, check
from .limits import LIMITS, MEMORY_CAP, MESSAGES, message_of
from .server import MIB, PATIENCE, Server, heartbeat, reply_to

_OPEN_FILES = 13_000


def flood(run: Run) -> str:
    """Flood a stalled store: with large, dense, middling and small writes, a wave a round."""
    server, results = Server(run.folder, timeout=PATIENCE), []
    with server:
        server.confine(DATA=MEMORY_CAP, NOFILE=_OPEN_FILES)
        _allow_open_files()
        server.ok("POST", "/conversations", {"id": "c"})
        with heartbeat(server) as status:
            for count, body in islice(_waves(), run.rounds):
                results.append(f"{_wave(server, count, body):,} of {count:,}")
        server.command("doctor")
        return (
            f"It kept {', '.join(results)} writes, and told the rest that it was busy. "
            f"Its memory peaked at {server.peak_mib()} MiB. /api/status took {status}."
        )


def _waves() -> Iterator[tuple[int, bytes]]:
    """Each but the last would pass the memory cap, if all of it were let in."""
    while True:
        yield 40, message_of(LIMITS.max_request_bytes)
        yield 128, b'{"role": "user", "metadata": {"a": [' + b"{}," * 300_000 + b"{}]}}"
        yield 2048, message_of(MIB)
        yield 12_000, message_of(100)


def _wave(server: Server, count: int, body: bytes) -> int:
    """How many were kept."""

    def stored() -> int:
        return int(server.ok("GET", "/conversations/c").json["message_count"])

    before = stored()
    with disk.locked(server.store), ThreadPoolExecutor(16) as pool:
        waiting = list(pool.map(lambda _: server.send("POST", MESSAGES, body), range(count)))
        # No write can end until these have been answered, so they show that nothing waits for one.
        server.request("POST", "api/contents", {"type": "notebook"})
        check(stored() == before, "A write got past the lock.")
    outcomes = Counter(
        "kept" if reply.code == 201 else reply.json["reason"] for reply in map(reply_to, waiting)
    )
    check(set(outcomes) == {"kept", "store_busy"}, f"{count} writes gave {outcomes}")
    check(stored() == before + outcomes["kept"], "What was kept is not what was acknowledged.")
    server.ok("POST", MESSAGES, body)
    return outcomes["kept"]


def _allow_open_files() -> None:
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, _OPEN_FILES), max(hard, _OPEN_FILES)))
