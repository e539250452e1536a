"""Lets a retry carry on the call that failed, so that a retry that succeeds is one call.

No library says that it will try again. So a call whose failure may pass stays open for a while.
"""

import threading
import time
from collections.abc import Hashable

from .calls import Call, Recorder

# Seconds that a retry may take to come. The SDKs wait no longer than this between attempts.
WINDOW = 65.0

_failed: dict[Hashable, list[Call]] = {}
_lock = threading.RLock()


def may_pass(status_code: object) -> bool:
    """Whether libraries retry this HTTP status. None stands for a connection that failed."""
    return not isinstance(status_code, int) or status_code in (408, 409, 429) or status_code >= 500


def expect(key: Hashable, call: Call) -> None:
    """Keep a call that is about to fail open, for a retry that has the same `key`."""
    call.retry_until = time.monotonic() + WINDOW
    with _lock:
        _failed[key] = [*_failed.pop(key, ()), call]
        # The oldest failures come first, so only these need checking.
        while not _failed[oldest := next(iter(_failed))][-1].awaits_retry:
            del _failed[oldest]


def resume(key: Hashable, recorder: Recorder) -> Call | None:
    """Reopen and return the recorder's call that is waiting for this retry, if there is one."""
    with _lock:
        for call in _failed.get(key, ()):
            if call.recorder is recorder and call.awaits_retry:
                call.reopen()
                return call
    return None
