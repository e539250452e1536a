"""The vocabulary that all providers' payloads are translated into.

Token counts follow OpenTelemetry's GenAI conventions: `input_tokens` includes cached and
cache-write tokens, and `output_tokens` includes reasoning.
"""

from typing import TypedDict, cast

from ..records import FinishReason, JsonObject, ToolCall

# Each of our reasons, and the providers' words for it.
_FINISH_REASONS: dict[FinishReason, str] = {
    "stop": "stop end_turn stop_sequence completed complete eos finish",
    "length": "length max_tokens max_output_tokens model_length context_exceeded"
    " model_context_window_exceeded",
    "tool_calls": "tool_calls tool_call tool_use function_call",
    "content_filter": "content_filter content_filtered refusal guardrail_intervened safety"
    " recitation blocklist prohibited_content spii image_safety image_prohibited_content",
    "error": "error failed malformed_tool_use malformed_model_output malformed_function_call"
    " unexpected_tool_call",
}
_BY_SPELLING = {word: key for key, words in _FINISH_REASONS.items() for word in words.split()}


class Summary(TypedDict, total=False):
    """The fields of a `Generation` that come from its payload."""

    provider: str | None
    model: str | None
    finish_reason: FinishReason | None
    response_id: str | None
    request_id: str | None
    input_tokens: int | None
    output_tokens: int | None
    cached_input_tokens: int | None
    cache_write_tokens: int | None
    reasoning_tokens: int | None
    cost_usd: float | None


Content = tuple[str, list[ToolCall]]
"""What a response says: its text, and the tools that it calls."""

Reasoning = tuple[str | None, list[JsonObject]]
"""What a response thought: as text, and as Claude's signed blocks if it has any."""


def finish_reason(
    spelling: str | None, *, called_tool: bool = False, refused: bool = False
) -> FinishReason | None:
    """Translate a provider's word for why a reply ended.

    Some providers report a plain stop after a tool call or a refusal. The flags correct that.
    """
    if refused:
        return "content_filter"
    if spelling is None:
        return None
    reason = _BY_SPELLING.get(spelling.lower(), "other")
    return "tool_calls" if reason == "stop" and called_tool else reason


def known(*summaries: Summary) -> Summary:
    """Merge summaries, taking each field from the last summary that has a value for it."""
    merged = {k: v for summary in summaries for k, v in summary.items() if v is not None}
    return cast(Summary, merged)
