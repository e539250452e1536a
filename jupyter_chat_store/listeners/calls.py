"""A model call as it happens, and the context variable that says who wants to hear of it.

Listeners run on whatever thread their library chooses, so a `Recorder` must be thread-safe.
"""

import time
from contextvars import ContextVar
from typing import Any, Literal, Protocol

from msgspec.structs import replace

from ..credentials.redaction import redact
from ..jsonsafe import json_safe
from ..providers import langchain
from ..providers.generations import summarized
from ..providers.payload import Payload
from ..providers.responses import payload_of, source_of
from ..providers.shapes import shape_of
from ..records import Generation, JsonObject, Source, ToolCall

Ending = Literal["answered", "failed", "cancelled"]


class Recorder(Protocol):
    """Receives the calls made while it is `current_recorder`."""

    def current(self) -> "Recorder":
        """Itself, or the recorder that has taken over from it."""

    def call_started(self, call: "Call") -> None: ...

    def call_changed(self) -> None: ...

    def tool_returned(self, call_id: str, result: Any) -> None: ...


current_recorder: ContextVar[Recorder | None] = ContextVar("chat_store_recorder", default=None)
_default_recorder: Recorder | None = None


def set_default_recorder(recorder: Recorder | None) -> None:
    """Say who hears the calls of threads, which inherit no context. Only a kernel has one."""
    global _default_recorder
    _default_recorder = recorder


def active_recorder() -> Recorder | None:
    recorder = current_recorder.get() or _default_recorder
    return recorder and recorder.current()


class Call:
    """One request to a model, however many libraries it passed through."""

    def __init__(
        self,
        recorder: Recorder | None,
        source: Source,
        provider: str | None,
        model: str | None,
        prompt: object = None,
    ) -> None:
        self.recorder = recorder
        self.library_id: object = None
        """What LangChain or LiteLLM calls it, which its response carries too."""
        self.ending: Ending | None = None
        self.text = ""
        self.reasoning: str | None = None
        self.tool_calls: list[ToolCall] = []
        self.original: JsonObject | None = None
        """See `Step.original`."""
        self.secrets: list[str] = []
        self.raw: Any = None
        self.error: JsonObject | None = None
        # When LangChain calls through LiteLLM, the inner library reports too, before or after.
        self.inner_raw: JsonObject | None = None
        self.awaits_inner = False
        self.usage_is_estimate = False
        self.stream_ended = False
        self.by_hand = False
        self.covers_turn = False
        self._asked = Generation(source=source, provider=provider, model=model)
        self._summary: tuple[object, Generation] | None = None
        self._started = time.monotonic()
        self.duration_ms: float | None = None
        self.first_token_ms: float | None = None
        self.prompt = prompt
        """What was sent, in the library's form. It is there only during `call_started`."""
        if recorder:
            recorder.call_started(self)
        # A long turn would otherwise hold its whole history once for each call.
        self.prompt = None

    @property
    def is_open(self) -> bool:
        """Whether there is still something to hear about this call."""
        return self.ending is None or (self.ending == "answered" and self.awaits_inner)

    @property
    def answered(self) -> bool:
        return self.ending == "answered" or (self.ending is None and self.stream_ended)

    def repeats(self, other: "Call") -> bool:
        """Whether this was recorded by hand although a listener heard it as `other`."""
        audible = self._asked.source in ("langchain", "litellm")
        return self.by_hand and audible and not other.by_hand and self.text == other.text

    def elapsed_ms(self) -> float:
        return round((time.monotonic() - self._started) * 1000, 1)

    def read(self, response: object) -> None:
        """Take the payload, the text and the tool calls from a client library's response."""
        self.raw = payload_of(response)
        if source_of(response) == "langchain":
            self.library_id = getattr(response, "id", None)
            self.read_langchain_output(response)
        elif shape := shape_of(Payload(self.raw)):
            hidden = Payload(getattr(response, "_hidden_params", None))
            self.library_id = self.library_id or hidden.text("litellm_call_id")
            self.text, self.tool_calls = shape.content(Payload(self.raw))
            self.reasoning, signed = shape.reasoning(Payload(self.raw))
            self.original = {"thinking_blocks": signed} if signed else None

    def read_langchain_output(self, message: object) -> None:
        self.text, self.tool_calls = langchain.content(message)
        self.reasoning = langchain.reasoning(message)
        self.original = json_safe(langchain.original(message))

    def finish(self, error: BaseException | None = None) -> None:
        if error is None:
            self.ending, self.error = "answered", None
        elif isinstance(error, Exception):
            self.ending, self.error = "failed", _describe(error)
        else:
            self.ending = "cancelled"
        self.changed()

    def changed(self) -> None:
        if self.recorder:
            self.recorder.call_changed()

    def generation(self) -> Generation:
        """All that is known of the call so far. It is worked out again only if that has changed."""
        known = (self.raw, self.inner_raw, self.error, self.ending, self.duration_ms)
        if self._summary is None or self._summary[0] != known:
            self._summary = (known, self._summarize())
        return self._summary[1]

    def _summarize(self) -> Generation:
        asked, raw = self._asked, self.raw
        if self.inner_raw and raw:
            raw = raw | {"litellm": self.inner_raw}
        if self.usage_is_estimate:
            raw = _without_usage(raw)
        found = Generation(
            id=asked.id,
            created_at=asked.created_at,
            source=asked.source,
            duration_ms=self.duration_ms,
            first_token_ms=self.first_token_ms,
        )
        if self.error:
            found.finish_reason, found.request_id = "error", self.error["request_id"]
            raw = {"error": self.error}
        found = summarized(replace(found, raw=redact(raw, self.secrets)))
        found.provider = found.provider or asked.provider
        found.model = found.model or asked.model
        if found.finish_reason == "stop" and self.tool_calls:
            found.finish_reason = "tool_calls"
        return found


def record_generation(response: object) -> None:
    """Add a model call to the reply that the current persona is writing.

    Calls through LangChain or LiteLLM are seen without this. `response` is what the provider's
    client returned, as an object or a dictionary. Outside a persona's turn, or with capture
    switched off, nothing happens.
    """
    if recorder := active_recorder():
        call = Call(recorder, source_of(response), None, None)
        call.by_hand = True
        call.read(response)
        call.finish()


def _describe(error: Exception) -> JsonObject:
    details = Payload(
        json_safe({n: getattr(error, n, None) for n in ("status_code", "request_id")})
    )
    return {
        "type": type(error).__name__,
        "message": json_safe(error),
        "status_code": details.count("status_code"),
        "request_id": details.text("request_id"),
    }


def _without_usage(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    figures = ("usage", "usage_metadata", "token_usage", "response_cost")
    return {key: _without_usage(item) for key, item in value.items() if key not in figures}
