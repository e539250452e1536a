"""Makes one report of each model call, however often the call is stored.

A listener's call is stored when it ends, and again if another library then adds its figures, or if
it is retried. Neither a span nor a counter can be taken back, so such a call is held until it has
*settled*: until it has stayed the same for a moment.
"""

import asyncio
from collections import OrderedDict
from collections.abc import Callable

from ..store import StoredCall
from . import metrics

# Seconds. Listeners wait 2 for a library's late report, and the spool is read once a second.
SETTLING_TIME = 4.0
# Seconds to wait for the end of a call that was stored while it was running.
LONGEST_CALL = 600.0
# How many calls are held at once, and how many counted calls are remembered.
MAX_CALLS = 10_000


class Settling:
    """Counts each new call once it has settled, and passes it to `on_settled`."""

    def __init__(self, on_settled: Callable[[StoredCall], None]) -> None:
        self._on_settled = on_settled
        self._held: OrderedDict[str, tuple[StoredCall, asyncio.TimerHandle]] = OrderedDict()
        self._counted: OrderedDict[str, metrics.CountedCall] = OrderedDict()

    def add(self, stored: StoredCall) -> None:
        """Take a new call, or a later state of a call."""
        # `is_new` comes last: a call that moves to another reply leaves the ledger for a moment.
        if counted := self._counted.pop(stored.earlier_id, None):
            counted.raise_to(stored)
            self._counted[stored.call.id] = counted
        elif held := self._held.pop(stored.earlier_id, None):
            held[1].cancel()
            self._hold(stored)
        elif stored.is_new:  # Or else it was imported, or an earlier server counted it.
            self._hold(stored)

    def flush(self) -> None:
        """Report the calls that are held, without waiting any longer."""
        for call_id in list(self._held):
            self._release(call_id)

    def _hold(self, stored: StoredCall) -> None:
        if not (stored.is_running or stored.is_from_listener):
            self._report(stored)
            return
        if stored.call.id in self._held:  # A correction gave it the id of another call.
            self._release(stored.call.id)
        seconds = LONGEST_CALL if stored.is_running else SETTLING_TIME
        timer = asyncio.get_running_loop().call_later(seconds, self._release, stored.call.id)
        self._held[stored.call.id] = (stored, timer)
        if len(self._held) > MAX_CALLS:
            self._release(next(iter(self._held)))

    def _release(self, call_id: str) -> None:
        stored, timer = self._held.pop(call_id)
        timer.cancel()
        self._report(stored)

    def _report(self, stored: StoredCall) -> None:
        self._counted[stored.call.id] = metrics.CountedCall(stored)
        if len(self._counted) > MAX_CALLS:
            self._counted.popitem(last=False)
        self._on_settled(stored)
