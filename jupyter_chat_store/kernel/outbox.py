"""Holds a kernel's calls until they are over, and stores them from a thread of its own."""

import threading
import time
from collections.abc import Callable

from ..errors import ChatStoreError
from .delivery import Delivery, Exchange

# LiteLLM reports a reply a moment after its caller has it, and may already have resent it.
GRACE = 2.0
# An abandoned stream is never heard of again.
LONGEST_CALL = 1800.0
MAX_WAITING = 10_000
_RETRY_INTERVAL = 1.0
# Repeating one of these would only hold up the calls behind it.
_HOPELESS = (400, 401, 403, 404, 409, 410, 413, 500)


class Outbox:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._delivery = Delivery()
        self._waiting: list[Exchange] = []
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._is_away = False
        self._closing = False
        self._said: set[str] = set()

    def add(self, exchange: Exchange) -> None:
        with self._changed:
            if len(self._waiting) >= MAX_WAITING:
                self._warn_once(
                    f"Over {MAX_WAITING} calls are waiting. Later ones are not recorded."
                )
                return
            self._waiting.append(exchange)
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="chat-store", daemon=True)
                self._thread.start()

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def interrupt(self, since: float) -> None:
        """LiteLLM says nothing of a call that the user interrupts."""
        with self._changed:
            for exchange in self._waiting:
                if exchange.started >= since and exchange.call.ending is None:
                    exchange.call.ending = "cancelled"
            self._changed.notify_all()

    def flush(self, seconds: float) -> None:
        """Wait for the calls so far, except those that are still running after a moment."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_away or not self._waiting, min(GRACE, seconds))
            over = [exchange for exchange in self._waiting if exchange.call.ending]
            self._changed.wait_for(
                lambda: self._is_away or not any(e in self._waiting for e in over), seconds
            )

    def close(self) -> None:
        """The kernel is exiting, and Jupyter gives it only a few seconds."""
        self.flush(0.5)
        with self._changed:
            self._closing = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._waiting, 2)

    def _run(self) -> None:
        while exchange := self._next():
            is_done = self._send(exchange)
            with self._changed:
                if is_done:
                    self._waiting.remove(exchange)
                self._is_away = not is_done
                self._changed.notify_all()
            if not is_done:
                time.sleep(_RETRY_INTERVAL)

    def _next(self) -> Exchange | None:
        with self._changed:
            while self._waiting:
                if exchange := self._ready():
                    return exchange
                self._changed.wait(GRACE / 4)
            self._thread = None
            return None

    def _ready(self) -> Exchange | None:
        """The first in order of starting, but one that runs on holds up no other for long."""
        now = time.monotonic()
        for exchange in self._waiting:
            call = exchange.call
            if exchange.ended is None and (call.ending or call.stream_ended):
                exchange.ended = now
        for exchange in self._waiting:
            if (
                self._closing
                or (exchange is self._waiting[0] and not exchange.call.is_open)
                or (exchange.ended is not None and now - exchange.ended > GRACE)
                or now - exchange.started > LONGEST_CALL
            ):
                return exchange
        return None

    def _send(self, exchange: Exchange) -> bool:
        """False if it is worth trying again."""
        try:
            self._delivery.send(exchange)
        except ChatStoreError as error:
            if error.reason == "conversation_not_found":
                return False
            if error.status in _HOPELESS or error.reason == "server_not_found":
                cause = "No Jupyter server runs this kernel." if error.status == 503 else error
                self._warn_once(f"A call was not recorded. {cause}")
                return True
            if not self._is_away:
                self._warn(f"Calls will be recorded when the store is back. {error}")
            return False
        except Exception as error:
            self._warn_once(f"A call was not recorded ({type(error).__name__}).")
        return True

    def _warn_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._warn(text)
