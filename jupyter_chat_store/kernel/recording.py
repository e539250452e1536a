"""Starts and stops the IPython extension, and hands each cell's model calls to the outbox.

This code runs inside the user's cells, so it does no I/O and raises no exception.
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
from .delivery import QueuedCall
from .outbox import Outbox

_FLUSH_TIMEOUT = 10.0


class CellRecorder:
    """The `Recorder` of one cell, which queues each call with that cell's id.

    An asyncio task keeps the recorder of the cell that started it. A thread inherits no context, so
    its calls go to the cell that ran last.
    """

    def __init__(self, cell_id: str | None) -> None:
        self._cell_id = cell_id

    def current(self) -> "CellRecorder":
        return self

    def call_started(self, call: Call) -> None:
        if _extension.shell is None:
            return
        try:
            _extension.outbox.add(QueuedCall(call, prompt_of(call.prompt), self._cell_id))
        except Exception as error:
            _extension.warnings.append(f"A call was not recorded ({type(error).__name__}).")

    def call_changed(self, call: Call) -> None:
        _extension.outbox.wake()

    def tool_returned(self, call_id: str, result: Any) -> None:
        """Do nothing: a tool's result is stored with the next call, whose prompt has it."""


class _Extension:
    """The extension's state, and its handlers of IPython's events."""

    def __init__(self) -> None:
        self.shell: Any = None
        # Shown between cells: a thread's output would land in whichever cell started it.
        self.warnings: deque[str] = deque(maxlen=10)
        self.outbox = Outbox(self.warnings.append)
        self._cell_started = 0.0

    def enter(self, cell_id: str | None) -> None:
        """Credit the model calls from now on to this cell."""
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
    """Start recording in an IPython shell. Starting twice records nothing twice."""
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
    """Stop recording. Calls that are queued already are still stored."""
    shell, _extension.shell = _extension.shell, None
    if shell is not None:
        for event in _EVENTS:
            shell.events.unregister(event, getattr(_extension, event))
        set_default_recorder(None)
        current_recorder.set(None)


def flush() -> None:
    """Wait a few seconds at most for the calls that have ended to be stored."""
    _extension.outbox.flush(_FLUSH_TIMEOUT)
