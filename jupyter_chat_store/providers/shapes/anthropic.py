"""Anthropic's Messages API, also the body of Bedrock's InvokeModel for Claude."""

from ..payload import Payload, total
from ..summary import Content, Reasoning, Summary, finish_reason
from .openai_chat import tool_call

CONTENT_KEYS = frozenset({"content"})


def matches(response: Payload) -> bool:
    return "stop_reason" in response


def summarize(response: Payload) -> Summary:
    return Summary(
        provider="anthropic" if response.get("type") == "message" else None,
        model=response.text("model"),
        finish_reason=finish_reason(response.text("stop_reason")),
        response_id=response.text("id"),
    ) | tokens(Payload(response.get("usage")))


def tokens(usage: Payload) -> Summary:
    """The token counts in a `usage` object, with those of any compaction of the context.

    Compaction is billed, but the top-level counts cover only the `message` iterations.
    """
    compactions = [each for each in usage.items("iterations") if each.get("type") == "compaction"]

    def summed(path: str) -> int | None:
        counts = [
            count for each in (usage, *compactions) if (count := each.count(path)) is not None
        ]
        return total(*counts) if counts else None

    cached, written = summed("cache_read_input_tokens"), summed("cache_creation_input_tokens")
    return Summary(
        input_tokens=total(summed("input_tokens"), cached, written),
        output_tokens=summed("output_tokens"),
        cached_input_tokens=cached,
        cache_write_tokens=written,
        reasoning_tokens=summed("output_tokens_details.thinking_tokens"),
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
