"""The IPython extension, which gives each cell a recorder for the notebook's conversation."""

import sys
import time
from collections import deque
from typing import Any

from ..listeners.calls import current_recorder
from ..listeners.registry import refresh_listeners, stop_listening
from . import persona_magic, threads
from .spooling import NOTEBOOK, SPOOLER, SpoolingRecorder, log


class CellRecorder(SpoolingRecorder):
    """The recorder of one cell. An asyncio task keeps the recorder of the cell that started it."""

    def current(self) -> "CellRecorder | None":
        return self if _extension.shell else None


class _Extension:
    """The extension's state, and its handlers of IPython's events."""

    def __init__(self) -> None:
        self.shell: Any = None
        # Shown between cells: a thread's output would land in whichever cell started it.
        self.warnings: deque[str] = deque(maxlen=10)
        self._cell_started = 0

    def enter(self, cell_id: str | None) -> None:
        """Credit the model calls from now on to this cell."""
        self._cell_started, SPOOLER.cell_id = time.time_ns(), cell_id
        _set_recorder(CellRecorder(NOTEBOOK, cell_id))

    def pre_run_cell(self, info: Any) -> None:
        self.enter(getattr(info, "cell_id", None))
        refresh_listeners()

    def post_run_cell(self, result: Any) -> None:
        if isinstance(getattr(result, "error_in_exec", None), KeyboardInterrupt):
            SPOOLER.interrupt(self._cell_started)
        SPOOLER.spool_streams(NOTEBOOK)
        while self.warnings:
            print(self.warnings.popleft(), file=sys.stderr)


_extension = _Extension()
_EVENTS = ("pre_run_cell", "post_run_cell")


def start(shell: Any) -> None:
    """Start recording in an IPython shell. Starting twice records nothing twice."""
    stop()
    _extension.shell = shell
    for event in _EVENTS:
        shell.events.register(event, getattr(_extension, event))
    SPOOLER.show = _extension.warnings.append
    SPOOLER.listen(_extension)
    persona_magic.watch()
    # The cell that loads the extension has had its `pre_run_cell` already.
    request = getattr(shell, "parent_header", None) or {}
    _extension.enter(request.get("metadata", {}).get("cellId"))


def stop() -> None:
    """Stop recording cells. Calls that have begun are still stored."""
    shell, _extension.shell = _extension.shell, None
    if shell is None:
        return
    for event in _EVENTS:
        shell.events.unregister(event, getattr(_extension, event))
    _set_recorder(None)
    SPOOLER.show, SPOOLER.cell_id = log.warning, None
    SPOOLER.users.discard(_extension)
    if not SPOOLER.users:
        stop_listening()


def _set_recorder(recorder: CellRecorder | None) -> None:
    threads.set_cell(recorder)
    # A magic such as `%%capture` runs a cell inside a cell, and so perhaps inside a block.
    if not threads.block_here():
        current_recorder.set(recorder)
