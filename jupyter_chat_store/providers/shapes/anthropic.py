"""Anthropic's Messages API, also the body of Bedrock's InvokeModel for Claude."""

from ..payload import Payload, total
from ..summary import Content, Reasoning, Summary, finish_reason
from .openai_chat import tool_call

CONTENT_KEYS = frozenset({"content"})


def matches(response: Payload) -> bool:
    return "stop_reason" in response


def summarize(response: Payload) -> Summary:
    cached = response.count("usage.cache_read_input_tokens")
    written = response.count("usage.cache_creation_input_tokens")
    return Summary(
        provider="anthropic" if response.get("type") == "message" else None,
        model=response.text("model"),
        finish_reason=finish_reason(response.text("stop_reason")),
        response_id=response.text("id"),
        input_tokens=total(response.count("usage.input_tokens"), cached, written),
        output_tokens=response.count("usage.output_tokens"),
        cached_input_tokens=cached,
        cache_write_tokens=written,
        reasoning_tokens=response.count("usage.output_tokens_details.thinking_tokens"),
    )


def content(response: Payload) -> Content:
    blocks = response.items("content")
    return "".join(block.text("text") or "" for block in blocks), [
        tool_call(block.text("id"), block.text("name"), block.get("input"))
        for block in blocks
        if block.get("type") == "tool_use"
    ]


def reasoning(response: Payload) -> Reasoning:
    kinds = ("thinking", "redacted_thinking")
    blocks = [block for block in response.items("content") if block.get("type") in kinds]
    return "".join(b.text("thinking") or "" for b in blocks) or None, [b.value for b in blocks]
