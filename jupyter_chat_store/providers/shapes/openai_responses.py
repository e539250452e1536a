"""OpenAI's Responses API."""

from collections import Counter

from ...records import ToolCall
from ..payload import Payload
from ..summary import Content, Reasoning, Summary, finish_reason
from . import openai_chat
from .openai_chat import tool_call

CONTENT_KEYS = frozenset(
    {"output", "output_text", "input", "instructions", "prompt", "tools", "tool_choice", "text"}
    | {"metadata", "user", "safety_identifier", "prompt_cache_key"}
)
TOOL_USES = "_tool_uses"
"""The key under which a payload keeps its `tool_uses` when it is stored without its output."""
# The provider's own tools that are billed by the use, and genai-prices' names for those uses.
_BILLED_TOOLS = {
    "web_search_call": "web_searches",
    "file_search_call": "storage_searches",
    "code_interpreter_call": "code_sessions",
    "image_generation_call": "images",
}


def matches(response: Payload) -> bool:
    return response.text("object") == "response"


def summarize(response: Payload) -> Summary:
    usage = Payload(response.get("usage"))
    return Summary(
        provider="openai",
        model=response.text("model"),
        finish_reason=finish_reason(
            response.text("incomplete_details.reason", "status"),
            called_tool=any(
                item.get("type") in ("function_call", "custom_tool_call")
                for item in response.items("output")
            ),
            refused=any(part.get("type") == "refusal" for part in _parts(response)),
        ),
        response_id=response.text("id"),
        cost_usd=openai_chat.reported_cost(usage),
    ) | _tokens(usage)


def _tokens(usage: Payload) -> Summary:
    if "prompt_tokens" in usage:  # LiteLLM gives its callbacks a chat completion's usage.
        return openai_chat.tokens(usage)
    sent, received = usage.count("input_tokens"), usage.count("output_tokens")
    thought, in_all = (
        usage.count("output_tokens_details.reasoning_tokens"),
        usage.count("total_tokens"),
    )
    return Summary(
        input_tokens=sent,
        output_tokens=openai_chat.with_reasoning(sent, received, thought, in_all),
        cached_input_tokens=usage.count("input_tokens_details.cached_tokens"),
        cache_write_tokens=usage.count("input_tokens_details.cache_write_tokens"),
        reasoning_tokens=thought,
    )


def content(response: Payload) -> Content:
    said = [part for part in _parts(response) if part.get("type") in ("output_text", "refusal")]
    text = "".join(part.text("text", "refusal") or "" for part in said)
    return text, [call for item in response.items("output") for call in function_calls(item)]


def reasoning(response: Payload) -> Reasoning:
    summaries = [part for item in response.items("output") for part in item.items("summary")]
    return "\n\n".join(part.text("text") or "" for part in summaries) or None, []


def function_calls(item: Payload) -> list[ToolCall]:
    """A list of the one tool call in a `function_call` item. For any other item, an empty list."""
    if item.get("type") != "function_call":
        return []
    return [tool_call(item.text("call_id"), item.text("name"), item.get("arguments"))]


def tool_uses(output: list[Payload]) -> Counter[str]:
    """How often a response's output items used each tool that the provider bills by the use."""
    # Reading a page that a search found is a `web_search_call` too, but is free.
    billed = (item for item in output if item.text("action.type") in (None, "search"))
    names = (_BILLED_TOOLS.get(item.text("type") or "") for item in billed)
    return Counter(filter(None, names))


def _parts(response: Payload) -> list[Payload]:
    return [part for item in response.items("output") for part in item.items("content")]
