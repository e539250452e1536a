"""Google's Gemini API: camelCase over REST, snake_case from its Python client."""

from ..payload import Payload, total
from ..summary import Content, Reasoning, Summary, finish_reason
from .openai_chat import nth_call

CONTENT_KEYS = frozenset({"automatic_function_calling_history", "parsed", "sdk_http_response"})


def matches(response: Payload) -> bool:
    return any(key in response for key in ("candidates", "promptFeedback", "prompt_feedback"))


def summarize(response: Payload) -> Summary:
    usage = Payload(response.object("usageMetadata", "usage_metadata"))
    thoughts = usage.count("thoughtsTokenCount", "thoughts_token_count")
    shown = usage.count("candidatesTokenCount", "candidates_token_count")
    return Summary(
        provider="gemini",
        model=response.text("modelVersion", "model_version"),
        finish_reason=finish_reason(
            response.text("candidates.0.finishReason", "candidates.0.finish_reason"),
            called_tool=bool(content(response)[1]),
            refused=bool(
                response.text("promptFeedback.blockReason", "prompt_feedback.block_reason")
            ),
        ),
        response_id=response.text("responseId", "response_id"),
        input_tokens=total(
            usage.count("promptTokenCount", "prompt_token_count"),
            usage.count("toolUsePromptTokenCount", "tool_use_prompt_token_count"),
        ),
        output_tokens=thoughts if shown is None else total(shown, thoughts),
        cached_input_tokens=usage.count("cachedContentTokenCount", "cached_content_token_count"),
        reasoning_tokens=thoughts,
    )


def content(response: Payload) -> Content:
    parts = response.items("candidates.0.content.parts")
    calls = [Payload(part.object("functionCall", "function_call")) for part in parts]
    return "".join(part.text("text") or "" for part in parts if not part.get("thought")), [
        nth_call(n, call.text("id"), call.text("name"), call.get("args"))
        for n, call in enumerate(call for call in calls if call.value)
    ]


def reasoning(response: Payload) -> Reasoning:
    parts = response.items("candidates.0.content.parts")
    return "".join(part.text("text") or "" for part in parts if part.get("thought")) or None, []
