"""Tells a kernel which model calls were made for its `%%ai @persona`.

Jupyter AI answers that magic from a temporary chat, which is not captured. The kernel records the
exchange in its own conversation, so nothing is stored here.
"""

import json
import logging
from typing import Any

import msgspec
from jupyter_server.base.handlers import JupyterHandler

from ..listeners.calls import Call, current_recorder
from ..listeners.registry import refresh_listeners
from ..listeners.relay import HEADER, KEY
from .gate import Gate


def relay_generations(app: Any, log: logging.Logger) -> None:
    """Add the model calls to the answers of the magic's route, for requests that ask for them."""
    Gate(app, "api/ai/message/(.*)", ("write", "chat-store"), _before, log)


class _Collector:
    """A `Recorder` that only keeps its calls."""

    wants_tool_results = False

    def __init__(self) -> None:
        self.calls: list[Call] = []

    def current(self) -> "_Collector":
        return self

    def call_started(self, call: Call) -> None:
        self.calls.append(call)

    def call_changed(self, call: Call) -> None: ...
    def tool_returned(self, call_id: str, result: Any) -> None: ...


async def _before(handler: JupyterHandler) -> None:
    if HEADER not in handler.request.headers:
        return
    refresh_listeners()
    collector, finish = _Collector(), handler.finish
    current_recorder.set(collector)

    def finish_with_calls(chunk: Any = None) -> Any:
        if handler.get_status() == 200 and isinstance(chunk, str) and chunk.startswith("{"):
            calls = [c for c in collector.calls if not any(map(c.repeats, collector.calls))]
            generations = msgspec.to_builtins([call.generation() for call in calls])
            chunk = json.dumps(json.loads(chunk) | {KEY: generations})
        return finish(chunk)

    handler.finish = finish_with_calls  # type: ignore[method-assign]
