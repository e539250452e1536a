"""The most memory that one request within the default limits makes a server use."""

import sys

from tests.faults.scripts import memory
from tests.faults.scripts.server import MIB, Server

from ..plan import Plan
from ..result import OURS, Result

_IDLE = "an idle server"
# The fault script tries every shape of message. That would take minutes here.
_SHAPES = 2


async def peak_memory(plan: Plan) -> list[Result]:
    if sys.platform != "linux":  # Elsewhere, a process's peak can't be read from outside.
        return []
    with Server(plan.new_folder()) as server:
        server.ok("POST", "/conversations", {})
        idle = server.peak_mib() * MIB / 1e6
    room = memory.MOST_MEMORY / 1e6 - idle
    return [
        Result(f"Peak memory for {name}", {OURS: peak, _IDLE: idle}, _IDLE, "memory", room, room)
        for name, peak in memory.peaks(plan.new_folder(), _SHAPES).items()
    ]
