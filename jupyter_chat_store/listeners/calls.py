"""`Call`, a model call in progress, and `Recorder`, which listeners report calls to.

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

    def current(self) -> "Recorder | None":
        """This recorder, the one that has taken over from it, or None to leave calls unheard."""

    def call_started(self, call: "Call") -> None:
        """A call has begun. Its `prompt` can be read only during this method."""

    def call_changed(self, call: "Call") -> None:
        """A call has ended, or more is known about it.

        The first report of a call's ending comes before its caller goes on. While the call
        `is_open`, a library may still add to it, from another thread.
        """

    def tool_returned(self, call_id: str, result: Any) -> None:
        """The tool call with this id has given its result."""


current_recorder: ContextVar[Recorder | None] = ContextVar("chat_store_recorder", default=None)
_default_recorder: Recorder | None = None


def set_default_recorder(recorder: Recorder | None) -> None:
    """Set the recorder for threads, which don't inherit `current_recorder`.

    Only the IPython extension sets one.
    """
    global _default_recorder
    _default_recorder = recorder


def active_recorder() -> Recorder | None:
    """The recorder to report to from this task or thread, or None if nothing is being recorded."""
    recorder = current_recorder.get() or _default_recorder
    return recorder and recorder.current()


class Call:
    """One request to a model, however many libraries it passed through.

    Making a `Call` tells its recorder that it has started. A listener then fills it in.
    """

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
        """The call's id in LangChain or LiteLLM. The response object has the same id."""
        self.ending: Ending | None = None
        self.text = ""
        self.reasoning: str | None = None
        self.tool_calls: list[ToolCall] = []
        self.original: JsonObject | None = None
        """See `Step.original`."""
        self.secrets: list[str] = []
        """The API keys that the call was made with, to be masked wherever they appear."""
        self.raw: Any = None
        """The response, as JSON."""
        self.error: JsonObject | None = None
        self.inner_raw: JsonObject | None = None
        """LiteLLM's response, if LangChain called through LiteLLM. Either may report first."""
        self.awaits_inner = False
        """Whether LiteLLM has yet to report the call that it made for LangChain."""
        self.usage_is_estimate = False
        """Whether the token counts are LiteLLM's guess, which is not stored."""
        self.stream_ended = False
        """Whether a stream's last chunk has been seen."""
        self.by_hand = False
        """Whether the call came from `record_generation` rather than from a listener."""
        self.covers_turn = False
        """Whether this stands for all the calls of a turn, as an ACP agent reports them."""
        self._asked = Generation(source=source, provider=provider, model=model)
        self._summary: tuple[object, Generation] | None = None
        self._started = time.monotonic()
        self.duration_ms: float | None = None
        self.first_token_ms: float | None = None
        self.prompt = prompt
        """What was sent, in the library's form. It is cleared after `call_started`."""
        if recorder:
            recorder.call_started(self)
        # A long turn would otherwise hold its whole history once for each call.
        self.prompt = None

    @property
    def is_open(self) -> bool:
        """Whether a listener may still report more about this call."""
        return self.ending is None or (self.ending == "answered" and self.awaits_inner)

    @property
    def answered(self) -> bool:
        """Whether the whole reply arrived, even if the library has not reported the call's end."""
        return self.ending == "answered" or (self.ending is None and self.stream_ended)

    def repeats(self, other: "Call") -> bool:
        """Whether this call came from `record_generation` and duplicates a listener's `other`."""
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
        """Take the text, the reasoning and the tool calls from a LangChain message."""
        self.text, self.tool_calls = langchain.content(message)
        self.reasoning = langchain.reasoning(message)
        self.original = json_safe(langchain.original(message))

    def finish(self, error: BaseException | None = None) -> None:
        """End the call: as answered, as failed, or as cancelled if `error` is no `Exception`."""
        if error is None:
            self.ending, self.error = "answered", None
        elif isinstance(error, Exception):
            self.ending, self.error = "failed", _describe(error)
        else:
            self.ending = "cancelled"
        self.changed()

    def changed(self) -> None:
        if self.recorder:
            self.recorder.call_changed(self)

    def generation(self) -> Generation:
        """The record of what is known of the call so far. It is cached until that changes."""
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

    Calls through LangChain or LiteLLM are seen without this. Outside a persona's turn, or with
    capture switched off, nothing happens.

    Args:
        response: What the provider's client returned, as an object or a dictionary.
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
    """A copy of a payload without its token counts and cost."""
    if not isinstance(value, dict):
        return value
    figures = ("usage", "usage_metadata", "token_usage", "response_cost")
    return {key: _without_usage(item) for key, item in value.items() if key not in figures}
