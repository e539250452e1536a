"""OpenAI's chat completions, which Mistral, LiteLLM and many others answer in too."""

import json
import re
from typing import Any

from ...ids import fit_id
from ...records import MAX_AMOUNT, ToolCall
from ..payload import Payload, total
from ..summary import Content, Reasoning, Summary, finish_reason

# `trace` is Bedrock's guardrail report by way of LiteLLM. It quotes the prompt.
CONTENT_KEYS = frozenset({"trace"})

# LiteLLM makes up an id of this form when the provider's own has another.
_INVENTED_ID = re.compile(r"chatcmpl-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_REFUSAL = ("refusal", "provider_specific_fields.refusal")
_TICKS_PER_DOLLAR = 1e10


def matches(response: Payload) -> bool:
    return "choices" in response


def summarize(response: Payload) -> Summary:
    message, usage = Payload(response.get("choices.0.message")), Payload(response.get("usage"))
    return Summary(
        model=response.text("model"),
        finish_reason=finish_reason(
            response.text("choices.0.finish_reason"),
            called_tool=bool(message.get("tool_calls") or message.get("function_call")),
            refused=bool(message.text(*_REFUSAL)),
        ),
        response_id=providers_id(response.text("id")),
        cost_usd=reported_cost(usage),
    ) | tokens(usage)


def providers_id(response_id: str | None) -> str | None:
    """The response's id, or None if LiteLLM made it up."""
    return None if _INVENTED_ID.fullmatch(response_id or "") else response_id


def tokens(usage: Payload) -> Summary:
    """The token counts in a `usage` object, under any of the names that providers give them."""
    sent, received = usage.count("prompt_tokens"), usage.count("completion_tokens")
    thought = usage.count("completion_tokens_details.reasoning_tokens")
    return Summary(
        input_tokens=sent,
        output_tokens=with_reasoning(sent, received, thought, usage.count("total_tokens")),
        cached_input_tokens=usage.count(
            "prompt_tokens_details.cached_tokens",
            "cache_read_input_tokens",
            "num_cached_tokens",
            "prompt_cache_hit_tokens",
        ),
        cache_write_tokens=usage.count(
            "prompt_tokens_details.cache_write_tokens", "cache_creation_input_tokens"
        ),
        reasoning_tokens=thought,
    )


def with_reasoning(
    sent: int | None, received: int | None, thought: int | None, in_all: int | None
) -> int | None:
    """The output tokens, reasoning included. xAI counts reasoning apart, which its total shows."""
    if received is None or not thought:
        return received
    is_apart = thought > received or in_all == total(sent, received, thought)
    return total(received, thought) if is_apart else received


def reported_cost(usage: Payload, estimate: float | None = None) -> float | None:
    """The cost that xAI or OpenRouter puts in a `usage` object, or else a library's `estimate`."""
    if ticks := usage.cost("cost_in_usd_ticks"):
        return ticks / _TICKS_PER_DOLLAR
    if not used_own_key(usage):
        return usage.cost("cost") or estimate
    # With the user's own key, `cost` is only OpenRouter's fee. The model's maker bills the rest.
    upstream = usage.cost("cost_details.upstream_inference_cost")
    return upstream and min(round(upstream + (usage.cost("cost") or 0), 12), MAX_AMOUNT)


def used_own_key(usage: Payload) -> bool:
    """Whether OpenRouter called the model with the user's own key for that provider."""
    return usage.get("is_byok") is True


def content(response: Payload) -> Content:
    message = Payload(response.get("choices.0.message"))
    said = _text(message, "content") or message.text(*_REFUSAL) or response.text("choices.0.text")
    return said or "", tool_calls(message) or legacy_calls(message)


def reasoning(response: Payload) -> Reasoning:
    message = Payload(response.get("choices.0.message"))
    signed = [block.value for block in message.items("thinking_blocks")]  # LiteLLM adds these.
    in_parts = "".join(_text(part, "thinking") for part in message.items("content"))
    return message.text("reasoning_content", "reasoning") or in_parts or None, signed


def _text(holder: Payload, key: str) -> str:
    """The text under `key`. Mistral gives either a string or a list of parts."""
    return holder.text(key) or "".join(part.text("text") or "" for part in holder.items(key))


def tool_calls(message: Payload) -> list[ToolCall]:
    """The calls in a chat message's `tool_calls`."""
    return [
        nth_call(n, call.text("id"), call.text("function.name"), call.get("function.arguments"))
        for n, call in enumerate(message.items("tool_calls"))
    ]


def nth_call(position: int, call_id: str | None, name: str | None, arguments: Any) -> ToolCall:
    """Make the `ToolCall` at this position in a message.

    Gemini and Ollama give calls no ids. Such a call gets the same id when it is read again from a
    later prompt, so that its result can be matched to it.
    """
    own_id = call_id or fit_id(f"{position} {name} {json.dumps(arguments, sort_keys=True)}")
    return tool_call(own_id, name, arguments)


def legacy_calls(message: Payload, call_id: str | None = None) -> list[ToolCall]:
    """The call in `function_call`, the field that OpenAI had before `tool_calls`.

    Such a call has no id. Without `call_id`, it is given one that is the same each time that the
    message is read, so that resent history is recognised.
    """
    name, arguments = message.text("function_call.name"), message.get("function_call.arguments")
    return [tool_call(call_id or fit_id(f"{name} {arguments}"), name, arguments)] if name else []


def tool_call(call_id: str | None, name: str | None, arguments: Any) -> ToolCall:
    """Make a `ToolCall`, for any provider. A call without an id gets a new one.

    Arguments that are the JSON text of an object are parsed. Any other text is kept as it is.
    """
    call = ToolCall(name=name or "", arguments=arguments)
    call.id = call_id or call.id
    if isinstance(arguments, str):
        try:
            parsed = json.loads(arguments)
        except (ValueError, RecursionError):
            return call
        call.arguments = parsed if isinstance(parsed, dict) else arguments
    return call
