"""Sends spans and events through OpenTelemetry's SDK, which batches them on threads of its own.

The providers here are private. The process's global providers, which another extension may have
set, are neither used nor changed.
"""

import hashlib
import time
from importlib.metadata import entry_points
from typing import Any, NamedTuple

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.resources import SERVICE_NAME, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator

from ..._version import __version__
from .attributes import Attributes
from .environment import Signal, exporter_names

_SCOPE = "jupyter_chat_store"


class SpanIds(NamedTuple):
    trace_id: int
    span_id: int

    @classmethod
    def of(cls, history_id: str, call_id: str) -> "SpanIds":
        """The ids of a call's span. They are derived, so that a rating finds them at any time."""
        digest = hashlib.sha256(f"{history_id} {call_id}".encode()).digest()
        return cls(int.from_bytes(digest[:16]), int.from_bytes(digest[16:24]))


class _ChosenIds(RandomIdGenerator):
    """Gives a span the ids in `chosen`, or random ids while that is None."""

    chosen: SpanIds | None = None

    def generate_trace_id(self) -> int:
        return self.chosen.trace_id if self.chosen else super().generate_trace_id()

    def generate_span_id(self) -> int:
        return self.chosen.span_id if self.chosen else super().generate_span_id()


class Sdk:
    """The exporters that the environment asks for. Only `shutdown` of a provider blocks."""

    def __init__(self) -> None:
        span_exporters, log_exporters = _exporters("traces"), _exporters("logs")
        resource = Resource.create()
        if str(resource.attributes[SERVICE_NAME]).startswith("unknown_service"):
            resource = resource.merge(Resource({SERVICE_NAME: "jupyter-chat-store"}))
        self._ids = _ChosenIds()
        # Left to shut down at exit, a provider would wait 30 seconds for a dead collector.
        traces = TracerProvider(resource=resource, id_generator=self._ids, shutdown_on_exit=False)
        logs = LoggerProvider(resource=resource, shutdown_on_exit=False)
        for exporter in span_exporters:
            traces.add_span_processor(BatchSpanProcessor(exporter))
        for exporter in log_exporters:
            logs.add_log_record_processor(BatchLogRecordProcessor(exporter))
        self.providers = (traces, logs)
        self._tracer = traces.get_tracer(_SCOPE, __version__)
        self._logger = logs.get_logger(_SCOPE, __version__) if log_exporters else None

    def span(self, name: str, ids: SpanIds, start: int, end: int, attributes: Attributes) -> None:
        """Send a client's span as a trace of its own. The times are nanoseconds since 1970."""
        self._ids.chosen = ids
        span = self._tracer.start_span(
            name, Context(), trace.SpanKind.CLIENT, attributes, start_time=start
        )
        if "error.type" in attributes:
            span.set_status(trace.StatusCode.ERROR)
        span.end(end)

    def event(self, name: str, parent: SpanIds | None, attributes: Attributes) -> None:
        """Send an event, which is a log record. If logs aren't exported, send it as a span."""
        context, now = Context(), time.time_ns()
        if parent:
            sampled = trace.TraceFlags(trace.TraceFlags.SAMPLED)
            ids = trace.SpanContext(*parent, is_remote=False, trace_flags=sampled)
            context = trace.set_span_in_context(trace.NonRecordingSpan(ids), context)
        if self._logger:
            self._logger.emit(
                timestamp=now, context=context, event_name=name, attributes=attributes
            )
        else:
            self._ids.chosen = None
            self._tracer.start_span(name, context, attributes=attributes, start_time=now).end(now)


def _exporters(signal: Signal) -> list[Any]:
    installed = entry_points(group=f"opentelemetry_{signal}_exporter")
    names = exporter_names(signal)
    if missing := [name for name in names if name not in installed.names]:
        raise LookupError(f"the {signal} exporter `{missing[0]}` is not installed")
    return [installed[name].load()() for name in names]
