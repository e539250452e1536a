"""The IPython extension: hears each cell's model calls, and hands them to the outbox.

It does no I/O in a cell, and raises nothing there.
"""

import atexit
import logging
import sys
import time
from collections import deque
from contextlib import suppress
from typing import Any

from ..client.store import FLUSHERS
from ..listeners.calls import Call, current_recorder, set_default_recorder
from ..listeners.messages import prompt_of
from ..listeners.registry import LISTENERS
from .delivery import Exchange
from .outbox import Outbox

_FLUSH_TIMEOUT = 10.0


class CellRecorder:
    """A task that a cell starts keeps that cell. A thread's calls go to the latest one."""

    def __init__(self, cell_id: str | None) -> None:
        self._cell_id = cell_id

    def current(self) -> "CellRecorder":
        return self

    def call_started(self, call: Call) -> None:
        if _extension.shell is None:
            return
        try:
            _extension.outbox.add(Exchange(call, prompt_of(call.prompt), self._cell_id))
        except Exception as error:
            _extension.warnings.append(f"A call was not recorded ({type(error).__name__}).")

    def call_changed(self) -> None:
        _extension.outbox.wake()

    def tool_returned(self, call_id: str, result: Any) -> None:
        """A result is stored with the next call, which sends it to the model."""


class _Extension:
    def __init__(self) -> None:
        self.shell: Any = None
        # Shown between cells: a thread's output would land in whichever cell started it.
        self.warnings: deque[str] = deque(maxlen=10)
        self.outbox = Outbox(self.warnings.append)
        self._cell_started = 0.0

    def enter(self, cell_id: str | None) -> None:
        self._cell_started = time.monotonic()
        recorder = CellRecorder(cell_id)
        current_recorder.set(recorder)
        set_default_recorder(recorder)

    def pre_run_cell(self, info: Any) -> None:
        self.enter(getattr(info, "cell_id", None))
        for listener in LISTENERS:
            with suppress(Exception):  # The user may have put anything in LiteLLM's callbacks.
                listener.refresh()

    def post_run_cell(self, result: Any) -> None:
        if isinstance(getattr(result, "error_in_exec", None), KeyboardInterrupt):
            self.outbox.interrupt(self._cell_started)
        while self.warnings:
            print(f"jupyter_chat_store: {self.warnings.popleft()}", file=sys.stderr)


_extension = _Extension()
_EVENTS = ("pre_run_cell", "post_run_cell")


def start(shell: Any) -> None:
    stop()
    _extension.shell = shell
    for event in _EVENTS:
        shell.events.register(event, getattr(_extension, event))
    for listener in LISTENERS:
        listener.watch(logging.getLogger("jupyter_chat_store"))
    # The cell that loads the extension has had its `pre_run_cell` already.
    request = getattr(shell, "parent_header", None) or {}
    _extension.enter(request.get("metadata", {}).get("cellId"))
    FLUSHERS.add(flush)
    atexit.unregister(_extension.outbox.close)
    atexit.register(_extension.outbox.close)


def stop() -> None:
    """Calls that were heard already are still stored."""
    shell, _extension.shell = _extension.shell, None
    if shell is not None:
        for event in _EVENTS:
            shell.events.unregister(event, getattr(_extension, event))
        set_default_recorder(None)
        current_recorder.set(None)


def flush() -> None:
    _extension.outbox.flush(_FLUSH_TIMEOUT)
