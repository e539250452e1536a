"""Ollama's chat and generate APIs."""

from ..payload import Payload
from ..summary import Content, Reasoning, Summary, finish_reason
from .openai_chat import tool_calls

# `context` holds the whole prompt and reply, as token ids.
CONTENT_KEYS = frozenset({"message", "response", "thinking", "context"})


def matches(response: Payload) -> bool:
    return "done_reason" in response or "eval_count" in response


def summarize(response: Payload) -> Summary:
    return Summary(
        provider="ollama",
        model=response.text("model"),
        finish_reason=finish_reason(
            response.text("done_reason"), called_tool=bool(response.get("message.tool_calls"))
        ),
        input_tokens=response.count("prompt_eval_count"),
        output_tokens=response.count("eval_count"),
    )


def content(response: Payload) -> Content:
    text = response.text("message.content", "response") or ""
    return text, tool_calls(Payload(response.get("message")))


def reasoning(response: Payload) -> Reasoning:
    return response.text("message.thinking", "thinking"), []
