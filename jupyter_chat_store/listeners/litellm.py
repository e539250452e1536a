"""Reports LiteLLM's model calls to the current recorder.

The hooks catch no exceptions, because LiteLLM logs them and goes on with the call. `kwargs` holds
the API keys in plain text, so only named fields are taken from it. LiteLLM passes each argument by
keyword, so the parameters' names are fixed.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

import litellm
from litellm.integrations.custom_logger import CustomLogger

from ..ids import is_distinctive
from ..jsonsafe import json_safe
from ..providers.generations import response_without_content
from ..providers.payload import Payload
from ..providers.requests.apis import embeddings_request, recognise
from ..providers.requests.parameters import parameters_of
from ..providers.responses import payload_of
from ..providers.shapes import shape_of
from . import nesting, retries
from .calls import Call, Recorder, active_recorder
from .patches import Patches

# The kinds of call that are recorded. Others make pictures or speech, or manage files.
_KINDS = ("completion", "responses", "anthropic_messages", "generate_content", "embedding")

# The entry that `nesting` has for the async call that this task is about to make.
_announced: ContextVar[nesting.Entry | None] = ContextVar("chat_store_announced", default=None)


class Logger(CustomLogger):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        # Weak, because LiteLLM never reports the end of an abandoned stream.
        self._calls: WeakValueDictionary[str, Call] = WeakValueDictionary()
        # The calls that LiteLLM makes for LangChain, whose listener has reported them already.
        self._inner_calls: WeakValueDictionary[str, Call] = WeakValueDictionary()

    async def async_pre_call_deployment_hook(self, kwargs: Any, call_type: Any) -> None:
        """Make room for an async call in the caller's own context.

        `log_pre_api_call` may run on a thread, whose context the HTTP request won't have.
        """
        if active_recorder():
            _announced.set(entry := nesting.Entry())
            nesting.enter(entry)

    def log_pre_api_call(self, model: str, messages: Any, kwargs: dict[str, Any]) -> None:
        recorder, key = active_recorder(), kwargs["litellm_call_id"]
        if recorder is None or not any(kind in str(kwargs.get("call_type")) for kind in _KINDS):
            return
        call = self._inner_calls.get(key) or self._calls.get(key)
        if call is None or call.ending:
            call = self._start(recorder, kwargs)
        announced = _announced.get()
        if announced and kwargs.get("litellm_params", {}).get("acompletion"):
            call.litellm_thread = announced.thread
        if key in self._calls:
            entry = announced if announced and announced.call is None else nesting.Entry()
            entry.call, entry.last_text = call, _last_text(messages)
            nesting.enter(entry)

    def _start(self, recorder: Recorder, kwargs: dict[str, Any]) -> Call:
        """Start a call, or carry on the LangChain call or the failed call that it belongs to."""
        key, messages = kwargs["litellm_call_id"], kwargs.get("messages")
        is_embedding = "embedding" in str(kwargs.get("call_type"))
        outer = (
            None
            if is_embedding
            else nesting.enclosing(
                _may_call_litellm, lambda: _last_text(messages), kwargs.get("model")
            )
        )
        if call := outer:
            call.awaits_litellm = True
            self._inner_calls[key] = call
        elif call := retries.resume(_retry_key(kwargs), recorder):
            self._calls[key] = call
        else:
            for message in map(Payload, messages if isinstance(messages, list) else ()):
                if tool_call_id := message.text("tool_call_id"):
                    recorder.tool_returned(tool_call_id, message.get("content"))
            names = kwargs.get("custom_llm_provider"), kwargs.get("model")
            call = self._calls[key] = Call(recorder, "litellm", *names, _prompt(kwargs))
            call.is_embedding = is_embedding
            call.parameters = json_safe(parameters_of(kwargs.get("optional_params") or {})) or None
        if not outer:
            call.library_id = key
        keys = (kwargs.get("api_key"), kwargs.get("litellm_params", {}).get("api_key"))
        call.secrets += [secret for secret in keys if isinstance(secret, str)]
        return call

    def log_success_event(self, kwargs: dict[str, Any], response_obj: Any, **times: Any) -> None:
        key = kwargs["litellm_call_id"]
        if call := self._inner_calls.pop(key, None):
            call.usage_is_estimate = _usage_is_estimate(call, kwargs, response_obj)
            call.litellm = response_without_content(payload_of(response_obj))
            call.awaits_litellm = False
            call.changed()
        elif call := self._calls.pop(key, None):
            _time(call, kwargs, times["end_time"])
            call.usage_is_estimate = _usage_is_estimate(call, kwargs, response_obj)
            # A stream's chunks have the provider's id and not LiteLLM's, so prefer that one.
            chunks_id = getattr(response_obj, "id", None) if kwargs.get("stream") else None
            if isinstance(chunks_id, str) and is_distinctive(chunks_id):
                call.library_id = chunks_id
            call.read(response_obj)
            call.awaits_litellm = False
            call.finish()

    def cache_answered(self, request: dict[str, Any]) -> None:
        """Start a call that LiteLLM's cache has answered. No `log_pre_api_call` comes for it."""
        recorder, key = active_recorder(), request.get("litellm_call_id")
        if recorder and key and "messages" in request and key not in self._calls:
            self._start(recorder, request | {"optional_params": request}).is_cache_hit = True

    async def async_log_success_event(self, kwargs: dict[str, Any], **event: Any) -> None:
        key = kwargs["litellm_call_id"]
        if key in self._calls or key in self._inner_calls:
            await asyncio.to_thread(self.log_success_event, kwargs, **event)

    def log_failure_event(self, kwargs: dict[str, Any], **event: Any) -> None:
        key = kwargs["litellm_call_id"]
        if call := self._inner_calls.pop(key, None):
            call.awaits_litellm = False
        elif (call := self._calls.pop(key, None)) and call.ending != "answered":
            error = kwargs.get("exception") or RuntimeError("The call failed.")
            _time(call, kwargs, event["end_time"])
            if retries.may_pass(getattr(error, "status_code", None)) and not call.is_on_the_wire:
                retries.expect(_retry_key(kwargs), call)
            call.finish(error)

    async def async_log_failure_event(self, kwargs: dict[str, Any], **event: Any) -> None:
        self.log_failure_event(kwargs, **event)

    async def async_post_call_streaming_deployment_hook(
        self, request_data: dict[str, Any], response_chunk: Any, call_type: Any
    ) -> None:
        """Keep a stream's last chunk. If the caller stops there, no success event follows."""
        call = self._calls.get(request_data["litellm_call_id"])
        if call and not call.is_on_the_wire:
            call.raw, call.stream_ended = payload_of(response_chunk), True


def _may_call_litellm(call: Call) -> bool:
    """Whether a LangChain call may yet call LiteLLM."""
    return call.source == "langchain" and call.awaits_request and not call.awaits_litellm


def _prompt(kwargs: dict[str, Any]) -> object:
    """What was sent. For calls other than `completion`, `messages` lacks the system prompt."""
    kind = str(kwargs.get("call_type"))
    if "embedding" in kind:
        return embeddings_request(json_safe(kwargs.get("input")))
    sent = Payload(None if "completion" in kind else kwargs.get("additional_args"))
    path = urlsplit(sent.text("api_base") or "").path
    return recognise(path, lambda: json_safe(sent.get("complete_input_dict"))) or kwargs["messages"]


def _last_text(messages: Any) -> object:
    return Payload(messages[-1]).get("content") if isinstance(messages, list) and messages else None


def _retry_key(kwargs: dict[str, Any]) -> object:
    """What all the attempts at one call have in common. A `Router` gives each a new call id."""
    return kwargs.get("litellm_trace_id") or kwargs["litellm_call_id"]


def _time(call: Call, kwargs: dict[str, Any], end: Any) -> None:
    """Set the call's timings from LiteLLM's own timestamps, since its events can arrive late."""

    def since_start(time: Any) -> float:
        return max(0.0, round(float((time - kwargs["start_time"]).total_seconds()) * 1000, 1))

    call.duration_ms = since_start(end)
    if kwargs.get("stream") and kwargs.get("completion_start_time"):
        call.first_token_ms = since_start(kwargs["completion_start_time"])


def _usage_is_estimate(call: Call, kwargs: dict[str, Any], response: Any) -> bool:
    """Whether the response's token counts are LiteLLM's estimate rather than the provider's.

    When a stream carries no usage, LiteLLM counts the tokens itself and doesn't say so. The wire
    shows whether there was any. For a call that was not heard there, counts are taken for an
    estimate if they have no prompt details, and counting again as LiteLLM does gives the same.
    """
    if call.wire and (shape := shape_of(Payload(call.wire))):
        return shape.summarize(Payload(call.wire)).get("input_tokens") is None
    try:
        if not kwargs.get("stream") or response.usage.prompt_tokens_details:
            return False
        reply, model = response.choices[0].message, kwargs["model"]
        with litellm.utils.without_huggingface_tokenizer_downloads():
            if not reply.tool_calls and response.usage.completion_tokens != litellm.token_counter(
                model=model, text=reply.content or "", count_response_tokens=True
            ):
                return False
            prompt_tokens = litellm.token_counter(
                model=model, messages=kwargs["messages"], use_default_image_token_count=True
            )
        return bool(prompt_tokens == response.usage.prompt_tokens)
    except Exception:
        # Another kind of response, or one that LiteLLM can't count and so did not estimate.
        return False


_logger = Logger()
_patches = Patches()
detach = _patches.undo


def attach(_library: object) -> None:
    """Add the logger to LiteLLM's callbacks, unless it is there already."""
    if _logger not in litellm.callbacks:
        litellm.callbacks.append(_logger)
    # LiteLLM reports a cache hit only later, on a thread that doesn't know who made the call.
    _patches.wrap(litellm.Cache, "get_cache", _get_cache)
    _patches.wrap(litellm.Cache, "async_get_cache", _get_cache_async)


def _get_cache(get: Any) -> Callable[..., Any]:
    def wrapper(*args: Any, **request: Any) -> Any:
        return _looked_up(request, get(*args, **request))

    return wrapper


def _get_cache_async(get: Any) -> Callable[..., Any]:
    async def wrapper(*args: Any, **request: Any) -> Any:
        return _looked_up(request, await get(*args, **request))

    return wrapper


def _looked_up(request: dict[str, Any], answer: Any) -> Any:
    if answer is not None:
        with suppress(Exception):  # LiteLLM doesn't guard this place as it does its callbacks.
            _logger.cache_answered(request)
    return answer
