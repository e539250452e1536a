"""A store that can't be written for a while.

One server is running when the fault comes, and another starts during it. Both must refuse what
they can't keep, leave Jupyter working, and recover without a restart.
"""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from tests.harness.local_server import wait_for

from . import disk
from .checks import Run, check
from .server import Server, heartbeat
from .traffic import Traffic


def full_disk(run: Run) -> str:
    """Fill the store's disk, for a second a round."""
    with disk.small_disk(run.folder / "store"):
        return _outage(run, disk.filled)


def read_only(run: Run) -> str:
    """Make the store's folder read-only, for a second a round."""
    return _outage(run, disk.read_only)


def lock(run: Run) -> str:
    """Hold the database's write lock from another program, for a second a round."""
    return _outage(run, disk.locked)


def _outage(run: Run, fault: Callable[[Path], AbstractContextManager[None]]) -> str:
    early, late = (Server(run.folder / n, run.folder / "store", timeout=1) for n in ("a", "b"))
    with early, ExitStack() as running:
        traffic = Traffic(early, "c", run.seed)
        with heartbeat(early) as status, ExitStack() as writing:
            writing.enter_context(traffic.through(early))
            traffic.await_each(traffic.acknowledged, early)
            with fault(early.store):
                running.enter_context(late)
                writing.enter_context(traffic.through(late))
                traffic.await_each(traffic.refused, early, kinds=("upload",))
                traffic.await_each(traffic.refused, late)
                cause = wait_for(lambda: _cause(late), "/status to give the cause")
                time.sleep(run.rounds)
                for server in (early, late):
                    server.request("POST", "api/contents", {"type": "notebook"})
            began = time.monotonic()
            traffic.await_each(traffic.acknowledged, early, late)
            recovery = time.monotonic() - began
        wait_for(lambda: not (_cause(early) or _cause(late)), "/status to be well again")
        check(not traffic.unanswered, f"{traffic.unanswered} writes got no reply.")
        traffic.verify(late)
        early.command("doctor")
    return (
        f"{traffic.refused.total():,} writes were refused and "
        f"{traffic.acknowledged.total():,} kept. Both servers recovered within {recovery:.1f} s. "
        f"/api/status took {status}. The cause given was: {cause}"
    )


def _cause(server: Server) -> str:
    return server.ok("GET", "/status").json["database"]["reason"] or ""
