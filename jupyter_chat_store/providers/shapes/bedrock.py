"""Amazon Bedrock's Converse API. Its responses don't name the model."""

from ..payload import Payload, total
from ..summary import Content, Reasoning, Summary, finish_reason
from .openai_chat import tool_call

# A guardrail's trace quotes the prompt.
CONTENT_KEYS = frozenset({"output", "trace"})


def matches(response: Payload) -> bool:
    return "stopReason" in response


def summarize(response: Payload) -> Summary:
    cached = response.count("usage.cacheReadInputTokens")
    written = response.count("usage.cacheWriteInputTokens")
    request_id = response.text("ResponseMetadata.RequestId")
    return Summary(
        provider="bedrock",
        model=response.text("modelId", "trace.promptRouter.invokedModelId"),
        finish_reason=finish_reason(response.text("stopReason")),
        response_id=request_id,
        request_id=request_id,
        input_tokens=total(response.count("usage.inputTokens"), cached, written),
        output_tokens=response.count("usage.outputTokens"),
        cached_input_tokens=cached,
        cache_write_tokens=written,
    )


def content(response: Payload) -> Content:
    blocks = response.items("output.message.content")
    uses = [Payload(block.get("toolUse")) for block in blocks if "toolUse" in block]
    return "".join(block.text("text") or "" for block in blocks), [
        tool_call(use.text("toolUseId"), use.text("name"), use.get("input")) for use in uses
    ]


def reasoning(response: Payload) -> Reasoning:
    blocks = response.items("output.message.content")
    return "".join(b.text("reasoningContent.reasoningText.text") or "" for b in blocks) or None, []
