"""`Call`, a model call in progress, and `Recorder`, which listeners report calls to.

Listeners run on whatever thread their library chooses, so a `Recorder` must be thread-safe.
"""

import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Literal, Protocol

from msgspec.structs import replace

from ..credentials.redaction import redact
from ..ids import fit_id, is_distinctive
from ..jsonsafe import json_safe
from ..providers import langchain
from ..providers.generations import response_without_content, summarized
from ..providers.payload import Payload
from ..providers.responses import payload_of, source_of
from ..providers.shapes import embeddings, shape_of
from ..records import Generation, JsonObject, Source, ToolCall
from . import heard

Ending = Literal["answered", "failed", "cancelled"]
# The sources that have a listener of their own, besides being heard on the wire.
_LIBRARIES = ("langchain", "litellm")


class Recorder(Protocol):
    """Receives the calls made while it is `current_recorder`."""

    wants_tool_results: bool
    """Whether `tool_returned` is needed. Finding the results in a long prompt takes time."""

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


class ProviderError(Exception):
    """A failure that was read from an HTTP response. It is recorded, and never raised."""

    def __init__(self, message: str, status_code: int | None, request_id: str | None) -> None:
        super().__init__(message)
        self.status_code, self.request_id = status_code, request_id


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
        self.source = source
        self.library_id: object = None
        """The call's id in LangChain or LiteLLM. The response object has the same id."""
        self.same_as: str | None = None
        """The id of a generation that is known to record this call too."""
        self.ending: Ending | None = None
        self.text = ""
        self.reasoning: str | None = None
        self.tool_calls: list[ToolCall] = []
        self.original: JsonObject | None = None
        """See `Step.original`."""
        self.secrets: list[str] = []
        """The API keys that the call was made with, to be masked wherever they appear."""
        self.raw: Any = None
        """The response that a library reported, as JSON."""
        self.error: JsonObject | None = None
        self.parameters: JsonObject | None = None
        self.tags: list[str] | None = None
        self.metadata: JsonObject | None = None
        self.is_embedding = False
        self.is_cache_hit = False
        """Whether LiteLLM answered from its own cache, without calling the model."""
        self.litellm: JsonObject | None = None
        """LiteLLM's response, if LangChain called through LiteLLM. Either may report first."""
        self.awaits_litellm = False
        """Whether LiteLLM has yet to report this call, which may have ended already."""
        self.litellm_thread: int | None = None
        """For an async call, the thread whose event loop LiteLLM needs in order to report it."""
        self.wire: JsonObject | None = None
        """The provider's own response, as it was heard on the wire."""
        self.is_on_the_wire = False
        """Whether the call's HTTP request has been heard, and has not failed."""
        self.catch_up: Callable[[], None] | None = None
        """While a response is arriving, this puts what there is so far into the call."""
        self.retry_until = 0.0
        """The monotonic time until which a retry may carry on this call, which has failed."""
        self.usage_is_estimate = False
        """Whether the token counts are LiteLLM's guess, which is not stored."""
        self.stream_ended = False
        """Whether a stream's last chunk has been seen."""
        self.by_hand = False
        """Whether the call came from `record_generation` rather than from a listener."""
        self.covers_turn = False
        """Whether this stands for all the calls of a turn, as an ACP agent reports them."""
        self.asked = Generation(source=source, provider=provider, model=model)
        """What the request alone says of the call."""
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
        awaits_more = self.awaits_litellm if self.ending == "answered" else self.awaits_retry
        return self.ending is None or awaits_more

    @property
    def awaits_request(self) -> bool:
        """Whether the call's request may be yet to come. Output shows that it came, if unheard."""
        has_come = self.is_on_the_wire or self.first_token_ms is not None
        return not (self.ending or has_come or self.is_cache_hit)

    @property
    def awaits_retry(self) -> bool:
        return time.monotonic() < self.retry_until

    @property
    def answered(self) -> bool:
        """Whether the whole reply arrived, even if the library has not reported the call's end."""
        return self.ending == "answered" or (self.ending is None and self.stream_ended)

    @property
    def shared_id(self) -> str | None:
        """An id for the generation that can be worked out from the library's response too."""
        is_usable = isinstance(self.library_id, str) and is_distinctive(self.library_id)
        return fit_id(f"call {self.library_id}") if is_usable else None

    def repeats(self, other: "Call") -> bool:
        """Whether this call came from `record_generation` and duplicates a library's `other`."""
        audible = self.source in _LIBRARIES
        return self.by_hand and audible and not other.by_hand and self.text == other.text

    def elapsed_ms(self) -> float:
        return round((time.monotonic() - self._started) * 1000, 1)

    def read(self, response: object) -> bool:
        """Take the payload, the text and the tool calls from a client library's response.

        Returns whether the response could be read. If not, only its payload is taken.
        """
        self.raw = payload_of(response)
        if source_of(response) == "langchain":
            self.library_id = getattr(response, "id", None)
            self.read_langchain_output(response)
            return hasattr(response, "content")
        hidden = Payload(getattr(response, "_hidden_params", None))
        self.library_id = self.library_id or hidden.text("litellm_call_id")
        is_chunk = "delta" in Payload(Payload(self.raw).get("choices.0"))
        return self._read_output(Payload(self.raw)) and not is_chunk

    def hear(self, response: JsonObject) -> None:
        """Take a response from the wire. If a library has reported the output, that stays."""
        self.wire = response
        if self.raw is None:
            self._read_output(Payload(response))

    def _read_output(self, response: Payload) -> bool:
        """Take the text, the reasoning and the tool calls, and say whether the shape is known."""
        if shape := shape_of(response):
            self.is_embedding = shape is embeddings
            self.text, self.tool_calls = shape.content(response)
            self.reasoning, signed = shape.reasoning(response)
            self.original = {"thinking_blocks": signed} if signed else None
        return shape is not None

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

    def reopen(self) -> None:
        """Carry on a call that failed, because it is being retried."""
        self.ending = self.error = self.duration_ms = None
        self.retry_until = 0.0

    def changed(self) -> None:
        if self.recorder:
            self.recorder.call_changed(self)

    def generation(self) -> Generation:
        """The record of what is known of the call so far. It is cached until that changes."""
        if catch_up := self.catch_up:
            catch_up()
        known = (self.raw, self.litellm, self.wire, self.error, self.ending, self.duration_ms)
        if self._summary is None or self._summary[0] != known:
            self._summary = (known, self._summarize())
        return self._summary[1]

    def _summarize(self) -> Generation:
        asked = self.asked
        found = Generation(
            id=asked.id,
            created_at=asked.created_at,
            source=asked.source,
            duration_ms=self.duration_ms,
            first_token_ms=self.first_token_ms,
            parameters=redact(self.parameters, self.secrets),
            tags=redact(self.tags, self.secrets),
            metadata=redact(self.metadata, self.secrets),
        )
        if self.error:
            found.finish_reason, found.request_id = "error", self.error["request_id"]
        found = summarized(replace(found, raw=redact(self._payload(), self.secrets)))
        found.provider = found.provider or asked.provider
        found.model = found.model or asked.model
        if found.finish_reason == "stop" and self.tool_calls:
            found.finish_reason = "tool_calls"
        if found.finish_reason == "stop" and _is_refusal(self.wire):
            found.finish_reason = "content_filter"
        return found

    def _payload(self) -> Any:
        """The generation's `raw`: what each listener has heard of the response."""
        raw = self.raw
        if self.litellm and raw:
            raw = raw | {"litellm": self.litellm}
        if self.usage_is_estimate:
            raw = _without_usage(raw)
        if self.is_cache_hit and raw:
            raw = raw | {"_cache_hit": True}
        if self.error:
            raw = {"error": self.error}
        if self.wire is None:
            return raw
        if raw is None and self.source not in _LIBRARIES:
            return self.wire
        return (raw or self.wire) | {"wire": response_without_content(self.wire)}


def record_generation(response: object) -> None:
    """Add a model call to the reply that the current persona is writing.

    Calls over HTTP, and through LangChain or LiteLLM, are heard without this, and are counted once
    either way. Outside a persona's turn, or with capture switched off, nothing happens.

    Args:
        response: What the provider's client returned, as an object or a dictionary.
    """
    if (recorder := active_recorder()) is None:
        return
    given = Call(None, source_of(response), None, None)
    given.read(response)
    if heard.id_when_heard(given.generation(), given.text) is None:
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


def _is_refusal(response: JsonObject | None) -> bool:
    """Whether the model refused. A library may report that as a plain stop."""
    shape = shape_of(payload := Payload(response))
    return shape is not None and shape.summarize(payload).get("finish_reason") == "content_filter"


def _without_usage(value: Any) -> Any:
    """A copy of a payload without its token counts and cost."""
    if not isinstance(value, dict):
        return value
    figures = ("usage", "usage_metadata", "token_usage", "response_cost")
    return {key: _without_usage(item) for key, item in value.items() if key not in figures}
