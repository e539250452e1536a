"""Reads LangChain's messages and its metadata about a call, for LangChain 0.3 and 1.x.

Its payload has four parts: `generation_info`, `response_metadata`, `usage_metadata` and
`llm_output`. Each integration (such as langchain-anthropic) fills them differently, and passes on
some of its provider's keys. A call that went through LiteLLM has that library's response as a fifth
part, `litellm`. One that was heard on the wire has the provider's response as `wire`.
"""

from typing import Any

from .litellm import split_model
from .payload import Payload, total
from .shapes import anthropic, openai_chat, shape_of
from .summary import Content, Summary, finish_reason, known

# LangChain's name for an integration, and LiteLLM's name for that provider, which we store.
_PROVIDERS = {
    "amazon_bedrock": "bedrock",
    "bedrock_converse": "bedrock",
    "google_genai": "gemini",
    "google_vertexai": "vertex_ai",
    "mistralai": "mistral",
}


def generation_info(raw: Payload) -> dict[str, Any]:
    """The payload's `response_metadata`, overlaid with its `generation_info`."""
    return raw.object("response_metadata") | raw.object("generation_info")


def passed_on(raw: Payload) -> dict[str, Any]:
    """All the metadata in a payload, with the provider's own keys among it."""
    return raw.object("llm_output") | generation_info(raw)


def summarize(raw: Payload) -> Summary:
    """Summarize a payload. LangChain's own fields win over those that it passes on."""
    info = Payload(passed_on(raw))
    shape = shape_of(info)
    native = shape.summarize(info) if shape else Summary()
    spelling = info.text("finish_reason", "stop_reason", "stopReason", "done_reason")
    model = once(info.text("model_name", "model", "model_id"))
    provider, model = name_model(once(info.text("model_provider")), model)
    reason = info.text("normalized_finish_reason", "incomplete_details.reason") or spelling
    usage = Payload(info.object("token_usage", "usage"))
    # LangChain's counts may leave out Anthropic's compaction, which is billed.
    has_iterations = usage.items("iterations") and "prompt_tokens" not in usage
    summary = known(
        native,
        _reported_tokens(usage),
        _tokens(Payload(raw.get("usage_metadata")), info),
        anthropic.tokens(usage) if has_iterations else Summary(),
        Summary(
            provider=info.text("_provider") or provider,
            model=model,
            finish_reason=finish_reason(once(reason)),
            response_id=openai_chat.providers_id(once(info.text("id", "response_id"))),
            request_id=info.text("request_id", "headers.x-request-id", "headers.request-id"),
        ),
    )
    # langchain-openrouter moves the cost out of the usage, and up among its own keys.
    charged = usage if "cost" in usage or "cost" not in info else info
    return summary | Summary(
        cost_usd=openai_chat.reported_cost(charged, info.cost("response_cost"))
    )


def content(message: Any) -> Content:
    """The text and tool calls of one of LangChain's message objects."""
    said = getattr(message, "content", "")
    blocks = said if isinstance(said, list) else [said]
    text = "".join(b if isinstance(b, str) else Payload(b).text("text") or "" for b in blocks)
    return text, [
        openai_chat.tool_call(used.get("id"), used.get("name"), used.get("args"))
        for kind in ("tool_calls", "invalid_tool_calls")
        for used in getattr(message, kind, ())
    ]


def reasoning(message: Any) -> str | None:
    """The thinking in a LangChain message. Integrations keep it in different places."""
    said = getattr(message, "content", "")
    blocks = [Payload(block) for block in said] if isinstance(said, list) else []
    in_blocks = "".join(block.text("reasoning", "thinking") or "" for block in blocks)
    extra = Payload(getattr(message, "additional_kwargs", None))
    return extra.text("reasoning_content") or in_blocks or None


def original(message: Any) -> dict[str, Any] | None:
    """The parts of a message object that LangChain sends back to the model in later requests.

    They must return unchanged, or Claude's signed thinking is no longer valid. The result is None
    if the message's text and tool calls say it all.
    """
    extra = dict(getattr(message, "additional_kwargs", {}))
    extra.pop("tool_calls", None)  # An unparsed copy of `message.tool_calls`.
    said = getattr(message, "content", "")
    if isinstance(said, str) and not any(extra.values()):
        return None
    metadata = getattr(message, "response_metadata", {})
    # These two tell LangChain how to read the content's blocks.
    form = {key: metadata[key] for key in ("output_version", "model_provider") if key in metadata}
    return {"content": said, "additional_kwargs": extra, "response_metadata": form}


def name_model(integration: str | None, model: str | None) -> tuple[str | None, str | None]:
    """The provider and the model, from LangChain's names for its integration and its model."""
    if integration in (None, "litellm"):
        return split_model(model, surely_prefixed=integration is not None)
    return _PROVIDERS.get(integration or "", integration), model


def _reported_tokens(usage: Payload) -> Summary:
    """The token counts that the provider reported, under OpenAI's names.

    ChatBedrock uses those names too, but leaves cached tokens out of its input. They are added
    here.
    """
    tokens = openai_chat.tokens(usage)
    if "cache_write_input_tokens" in usage:
        written = tokens["cache_write_tokens"] = usage.count("cache_write_input_tokens")
        cached = tokens["cached_input_tokens"]
        tokens["input_tokens"] = total(tokens["input_tokens"], cached, written)
    return tokens


def _tokens(usage: Payload, info: Payload) -> Summary:
    """The token counts in LangChain's own `usage_metadata`."""
    sent = usage.count("input_tokens")
    # langchain-openai puts the name of a service tier before the names of these two details.
    tiers = ("", "priority_", "flex_")
    cached = usage.count(*(f"input_token_details.{tier}cache_read" for tier in tiers))
    thought = usage.count(*(f"output_token_details.{tier}reasoning" for tier in tiers))
    in_all = usage.count("total_tokens")
    received = openai_chat.with_reasoning(sent, usage.count("output_tokens"), thought, in_all)
    written = usage.count("input_token_details.cache_creation")
    if not written:
        # For Anthropic, LangChain moves cache writes to a key for each cache lifetime.
        details = Payload(usage.object("input_token_details"))
        parts = [details.count(key) for key in details.value if key.startswith("ephemeral_")]
        written = total(0, *parts) if parts else written
    in_cache = (cached or 0) + (written or 0)
    if sent is not None and in_cache:
        # langchain-aws 0.2 leaves cached tokens out of `input_tokens`. We detect that from the
        # other token counts.
        sums_apart = in_all == total(sent, in_cache, received)
        as_reported = sent == info.count("usage.prompt_tokens", "usage.input_tokens")
        if sent < in_cache or sums_apart or as_reported:
            sent = total(sent, in_cache)
    return Summary(
        # No call has an empty prompt: 0 is what a stream shows when it never got the figure.
        input_tokens=sent or None,
        output_tokens=received if in_all != 0 else None,
        cached_input_tokens=cached,
        cache_write_tokens=written,
        reasoning_tokens=thought,
    )


def once(text: str | None) -> str | None:
    """Turn "stopstop" into "stop". LangChain joins a string that several chunks of a stream had."""
    if not text:
        return None
    period = (text + text).index(text, 1)
    return text[:period] if period > 2 else text
