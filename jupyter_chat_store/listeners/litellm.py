"""Reports LiteLLM's model calls to the current recorder.

The hooks catch no exceptions, because LiteLLM logs them and goes on with the call. `kwargs` holds
the API keys in plain text, so only named fields are taken from it. LiteLLM passes each argument by
keyword, so the parameters' names are fixed.
"""

import asyncio
from typing import Any
from weakref import WeakValueDictionary

import litellm
from litellm.integrations.custom_logger import CustomLogger

from ..providers.generations import response_without_content
from ..providers.responses import payload_of
from . import nesting
from .calls import Call, active_recorder

# The kinds of call that give a reply, as opposed to an embedding or a picture.
_REPLYING_CALLS = ("completion", "responses", "anthropic_messages", "generate_content")


class Logger(CustomLogger):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        # Weak, because LiteLLM never reports the end of an abandoned stream.
        self._calls: WeakValueDictionary[str, Call] = WeakValueDictionary()
        # The calls that LiteLLM makes for LangChain, whose listener has reported them already.
        self._inner_calls: WeakValueDictionary[str, Call] = WeakValueDictionary()

    def log_pre_api_call(self, model: str, messages: Any, kwargs: dict[str, Any]) -> None:
        recorder = active_recorder()
        key = kwargs["litellm_call_id"]
        if recorder is None or key in self._calls or key in self._inner_calls:
            return
        if not any(kind in str(kwargs.get("call_type")) for kind in _REPLYING_CALLS):
            return
        sent = [m for m in messages if isinstance(m, dict)] if isinstance(messages, list) else []
        if call := nesting.enclosing(sent[-1].get("content") if sent else None):
            call.awaits_inner = True
            self._inner_calls[key] = call
        else:
            for message in sent:
                if message.get("tool_call_id"):
                    recorder.tool_returned(message["tool_call_id"], message.get("content"))
            call = Call(recorder, "litellm", kwargs.get("custom_llm_provider"), model, messages)
            call.library_id = key
            self._calls[key] = call
        keys = (kwargs.get("api_key"), kwargs.get("litellm_params", {}).get("api_key"))
        call.secrets += [secret for secret in keys if isinstance(secret, str)]

    def log_success_event(self, kwargs: dict[str, Any], response_obj: Any, **times: Any) -> None:
        key = kwargs["litellm_call_id"]
        if call := self._inner_calls.pop(key, None):
            call.usage_is_estimate = _usage_is_estimate(kwargs, response_obj)
            call.inner_raw = response_without_content(payload_of(response_obj))
            call.awaits_inner = False
            call.changed()
        elif call := self._calls.pop(key, None):
            _time(call, kwargs, times["end_time"])
            call.usage_is_estimate = _usage_is_estimate(kwargs, response_obj)
            if kwargs.get("stream"):
                # A stream's chunks have the provider's id and not LiteLLM's, so use that one.
                call.library_id = getattr(response_obj, "id", None)
            call.read(response_obj)
            call.finish()

    async def async_log_success_event(self, kwargs: dict[str, Any], **event: Any) -> None:
        key = kwargs["litellm_call_id"]
        if key in self._calls or key in self._inner_calls:
            await asyncio.to_thread(self.log_success_event, kwargs, **event)

    def log_failure_event(self, kwargs: dict[str, Any], **event: Any) -> None:
        key = kwargs["litellm_call_id"]
        if call := self._inner_calls.pop(key, None):
            call.awaits_inner = False
        elif call := self._calls.pop(key, None):
            _time(call, kwargs, event["end_time"])
            call.finish(kwargs.get("exception") or RuntimeError("The call failed."))

    async def async_log_failure_event(self, kwargs: dict[str, Any], **event: Any) -> None:
        self.log_failure_event(kwargs, **event)

    async def async_post_call_streaming_deployment_hook(
        self, request_data: dict[str, Any], response_chunk: Any, call_type: Any
    ) -> None:
        """Keep a stream's last chunk. If the caller stops there, no success event follows."""
        if call := self._calls.get(request_data["litellm_call_id"]):
            call.raw, call.stream_ended = payload_of(response_chunk), True


def _time(call: Call, kwargs: dict[str, Any], end: Any) -> None:
    """Set the call's timings from LiteLLM's own timestamps, since its events can arrive late."""

    def since_start(time: Any) -> float:
        return max(0.0, round(float((time - kwargs["start_time"]).total_seconds()) * 1000, 1))

    call.duration_ms = since_start(end)
    if kwargs.get("stream") and kwargs.get("completion_start_time"):
        call.first_token_ms = since_start(kwargs["completion_start_time"])


def _usage_is_estimate(kwargs: dict[str, Any], response: Any) -> bool:
    """Whether the response's token counts are LiteLLM's estimate rather than the provider's.

    When a stream carries no usage, LiteLLM counts the tokens itself and doesn't say so. Counts are
    taken for its estimate if they have no prompt details, and counting again as LiteLLM does gives
    the same numbers.
    """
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


def attach() -> None:
    """Add the logger to LiteLLM's callbacks, unless it is there already."""
    if _logger not in litellm.callbacks:
        litellm.callbacks.append(_logger)
