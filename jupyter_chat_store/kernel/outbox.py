"""Queues a kernel's model calls until they have ended, and stores them from its own thread."""

import threading
import time
from collections.abc import Callable

from ..errors import ChatStoreError
from .delivery import Delivery, QueuedCall

# Seconds that a finished call waits for earlier ones. LiteLLM reports a reply a moment after
# returning it, and by then the next call may have sent that reply as history.
GRACE = 2.0
# Seconds after which a call is stored unfinished: no library reports an abandoned stream.
LONGEST_CALL = 1800.0
MAX_WAITING = 10_000
_RETRY_INTERVAL = 1.0
# HTTP statuses that a retry won't change. Retrying would only hold up the calls behind.
_HOPELESS = (400, 401, 403, 404, 409, 410, 413, 500)


class Outbox:
    """The queue of calls. It reports problems to `warn`, and retries while the store is down."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._delivery = Delivery()
        self._waiting: list[QueuedCall] = []
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._store_is_down = False
        self._closing = False
        self._said: set[str] = set()

    def add(self, queued: QueuedCall) -> None:
        """Queue a call that has just started."""
        with self._changed:
            if len(self._waiting) >= MAX_WAITING:
                self._warn_once(
                    f"Over {MAX_WAITING} calls are waiting. Later ones are not recorded."
                )
                return
            self._waiting.append(queued)
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="chat-store", daemon=True)
                self._thread.start()

    def wake(self) -> None:
        """Have the thread look at the queue again, because a call may have ended."""
        with self._changed:
            self._changed.notify_all()

    def interrupt(self, since: float) -> None:
        """Mark as cancelled the unfinished calls that started at or after the time `since`.

        This is needed because LiteLLM reports nothing about a call that the user interrupts.
        """
        with self._changed:
            for queued in self._waiting:
                if queued.started >= since and queued.call.ending is None:
                    queued.call.ending = "cancelled"
            self._changed.notify_all()

    def flush(self, seconds: float) -> None:
        """Wait up to `seconds` for the calls that have ended to be stored.

        Calls that are still running get a moment to end first. If the store is down, this returns
        at once.
        """
        with self._changed:
            self._changed.wait_for(
                lambda: self._store_is_down or not self._waiting, min(GRACE, seconds)
            )
            over = [queued for queued in self._waiting if queued.call.ending]
            self._changed.wait_for(
                lambda: self._store_is_down or not any(e in self._waiting for e in over), seconds
            )

    def close(self) -> None:
        """Store what is left, finished or not. Jupyter gives an exiting kernel only seconds."""
        self.flush(0.5)
        with self._changed:
            self._closing = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._waiting, 2)

    def _run(self) -> None:
        while queued := self._next():
            is_done = self._send(queued)
            with self._changed:
                if is_done:
                    self._waiting.remove(queued)
                self._store_is_down = not is_done
                self._changed.notify_all()
            if not is_done:
                time.sleep(_RETRY_INTERVAL)

    def _next(self) -> QueuedCall | None:
        """Wait for a call that is ready to store. When the queue is empty, the thread ends."""
        with self._changed:
            while self._waiting:
                if queued := self._ready():
                    return queued
                self._changed.wait(GRACE / 4)
            self._thread = None
            return None

    def _ready(self) -> QueuedCall | None:
        """The next call to store, if any is ready.

        Calls are stored in the order in which they started. But a call that has ended waits no
        longer than `GRACE` for an earlier one that is still running.
        """
        now = time.monotonic()
        for queued in self._waiting:
            call = queued.call
            if queued.ended is None and (call.ending or call.stream_ended):
                queued.ended = now
        for queued in self._waiting:
            if (
                self._closing
                or (queued is self._waiting[0] and not queued.call.is_open)
                or (queued.ended is not None and now - queued.ended > GRACE)
                or now - queued.started > LONGEST_CALL
            ):
                return queued
        return None

    def _send(self, queued: QueuedCall) -> bool:
        """Try to store a call. Returns False if it failed and is worth trying again."""
        try:
            self._delivery.send(queued)
        except ChatStoreError as error:
            if error.reason == "conversation_not_found":
                return False
            if error.status in _HOPELESS or error.reason == "server_not_found":
                cause = "No Jupyter server runs this kernel." if error.status == 503 else error
                self._warn_once(f"A call was not recorded. {cause}")
                return True
            if not self._store_is_down:
                self._warn(f"Calls will be recorded when the store is back. {error}")
            return False
        except Exception as error:
            self._warn_once(f"A call was not recorded ({type(error).__name__}).")
        return True

    def _warn_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._warn(text)
