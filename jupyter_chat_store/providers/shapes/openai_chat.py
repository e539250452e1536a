"""OpenAI's chat completions, which Mistral, LiteLLM and many others answer in too."""

import json
import re
from typing import Any

from ...records import ToolCall
from ..payload import Payload
from ..summary import Content, Reasoning, Summary, finish_reason

# `trace` is Bedrock's guardrail report by way of LiteLLM. It quotes the prompt.
CONTENT_KEYS = frozenset({"trace"})

# LiteLLM makes up an id of this form when the provider's own has another.
_INVENTED_ID = re.compile(r"chatcmpl-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def matches(response: Payload) -> bool:
    return "choices" in response


def summarize(response: Payload) -> Summary:
    return Summary(
        model=response.text("model"),
        finish_reason=finish_reason(
            response.text("choices.0.finish_reason"),
            called_tool=bool(response.get("choices.0.message.tool_calls")),
            refused=bool(
                response.text(
                    "choices.0.message.refusal",
                    "choices.0.message.provider_specific_fields.refusal",
                )
            ),
        ),
        response_id=providers_id(response.text("id")),
        cost_usd=response.cost("usage.cost"),
    ) | tokens(Payload(response.get("usage")))


def providers_id(response_id: str | None) -> str | None:
    """The response's id, or None if LiteLLM made it up."""
    return None if _INVENTED_ID.fullmatch(response_id or "") else response_id


def tokens(usage: Payload) -> Summary:
    """The token counts in a `usage` object, under any of the names that providers give them."""
    return Summary(
        input_tokens=usage.count("prompt_tokens"),
        output_tokens=usage.count("completion_tokens"),
        cached_input_tokens=usage.count(
            "prompt_tokens_details.cached_tokens",
            "cache_read_input_tokens",
            "num_cached_tokens",
            "prompt_cache_hit_tokens",
        ),
        cache_write_tokens=usage.count(
            "prompt_tokens_details.cache_write_tokens", "cache_creation_input_tokens"
        ),
        reasoning_tokens=usage.count("completion_tokens_details.reasoning_tokens"),
    )


def content(response: Payload) -> Content:
    message = Payload(response.get("choices.0.message"))
    return message.text("content") or "", tool_calls(message)


def reasoning(response: Payload) -> Reasoning:
    message = Payload(response.get("choices.0.message"))
    signed = [block.value for block in message.items("thinking_blocks")]  # LiteLLM adds these.
    return message.text("reasoning_content", "reasoning"), signed


def tool_calls(message: Payload) -> list[ToolCall]:
    """The calls in a chat message's `tool_calls`."""
    return [
        tool_call(call.text("id"), call.text("function.name"), call.get("function.arguments"))
        for call in message.items("tool_calls")
    ]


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
