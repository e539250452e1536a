"""Gives a recorder to threads, which inherit no context variables.

A thread belongs to the `recording()` or `paused()` block that started it, and a job in a
`ThreadPoolExecutor` to the block that submitted it. Any other thread belongs to the notebook's cell
that ran last. Python has no hook for starting a thread or a job, so the first block wraps both.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, wraps
from typing import Any

from ..listeners.calls import Call, Recorder, current_recorder, set_default_recorder
from .spooling import SPOOLER

_INHERITED = "_chat_store_block"


class Block:
    """The base of the recorders that follow their code into threads."""


class _ThreadsRecorder:
    """The default recorder. It takes no calls itself, and names the recorder that does."""

    wants_tool_results = False
    cell: Recorder | None = None

    def current(self) -> Recorder | None:
        recorder = block_here() or self.cell
        if recorder is None:
            SPOOLER.missed()
        return recorder and recorder.current()

    def call_started(self, call: Call) -> None: ...
    def call_changed(self, call: Call) -> None: ...
    def tool_returned(self, call_id: str, result: Any) -> None: ...


_threads = _ThreadsRecorder()


def set_cell(recorder: Recorder | None) -> None:
    """Set the recorder for threads that belong to no block."""
    _threads.cell = recorder
    set_default_recorder(_threads)


def block_here() -> Recorder | None:
    """The block that the running code belongs to, if any."""
    recorder: Any = current_recorder.get() or getattr(threading.current_thread(), _INHERITED, None)
    return recorder if isinstance(recorder, Block) else None  # type: ignore[return-value]


@cache
def follow_blocks() -> None:
    """From now on, have threads and jobs inherit their block. Outside a block nothing changes."""
    set_default_recorder(_threads)
    start = threading.Thread.start
    submit: Callable[..., Any] = ThreadPoolExecutor.submit
    submitting = threading.local()

    @wraps(start)
    def start_in_block(thread: threading.Thread) -> None:
        # An executor starts its workers as jobs arrive, and they go on to run other blocks' jobs.
        if (block := block_here()) and not getattr(submitting, "is_on", False):
            setattr(thread, _INHERITED, block)
        start(thread)

    @wraps(submit)
    def submit_in_block(pool: Any, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if (block := block_here()) is None:
            return submit(pool, fn, *args, **kwargs)
        submitting.is_on = True
        try:
            return submit(pool, _run_in, block, fn, args, kwargs)
        finally:
            submitting.is_on = False

    threading.Thread.start = start_in_block  # type: ignore[assignment, method-assign]
    ThreadPoolExecutor.submit = submit_in_block  # type: ignore[method-assign]


def _run_in(block: Recorder, fn: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    token = current_recorder.set(block)
    try:
        return fn(*args, **kwargs)
    finally:
        current_recorder.reset(token)
