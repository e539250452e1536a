"""Reads a client library's response object: which library made it, and what it holds."""

import sys
from typing import Any

from ..jsonsafe import json_safe
from ..records import Source
from . import litellm
from .payload import Payload
from .shapes import embeddings, shape_of
from .shapes.openai_responses import TOOL_USES, tool_uses


def source_of(response: object) -> Source:
    """The library that an object's class comes from. It is found without importing any library."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(response).__mro__}
    if "langchain_core" in libraries:
        return "langchain"
    sources: tuple[Source, ...] = ("litellm", "openai", "anthropic")
    return next((source for source in sources if source in libraries), "other")


def payload_of(response: Any) -> Any:
    """A response as JSON, with the few private attributes that are worth keeping."""
    if source_of(response) == "langchain":
        return _langchain_payload(response)
    if getattr(response, "object", None) == "list" and hasattr(response, "model_copy"):
        response = response.model_copy(update={"data": []})  # Converting vectors takes seconds.
    raw = json_safe(response)
    if not isinstance(raw, dict):
        return raw
    if source_of(response) == "litellm" and raw.get("object") == "response":
        # LiteLLM gives its callbacks another class of usage, whose counts a dump leaves out.
        raw["usage"] = json_safe(getattr(response, "usage", None))
    if shape_of(Payload(raw)) is embeddings:
        raw = embeddings.without_vectors(raw)
    if request_id := getattr(response, "_request_id", None):
        raw["_request_id"] = json_safe(request_id)
    if hidden := getattr(response, "_hidden_params", None):
        # Only named fields: the whole holds URLs and headers.
        hidden = Payload(json_safe(hidden))
        names = ("custom_llm_provider", "provider_response_model", "response_cost")
        raw["_hidden_params"] = {name: hidden.get(name) for name in names}
        raw["_hidden_params"]["request_id"] = litellm.request_id(hidden)
        if hidden.get("cache_hit") is True:
            raw["_hidden_params"]["cache_hit"] = True
    return raw


def _langchain_payload(message: object) -> Any:
    raw = json_safe(
        {part: getattr(message, part, None) for part in ("response_metadata", "usage_metadata")}
    )
    # Depending on its `output_version`, LangChain keeps the Responses API's items in either place.
    fields = Payload(
        {name: getattr(message, name, None) for name in ("content", "additional_kwargs")}
    )
    if uses := tool_uses(fields.items("content") + fields.items("additional_kwargs.tool_outputs")):
        raw[TOOL_USES] = dict(uses)
    if _is_from_litellms_cache(Payload(raw["response_metadata"])):
        raw["_cache_hit"] = True
    return raw


def _is_from_litellms_cache(metadata: Payload) -> bool:
    """Whether a message of ChatLiteLLM's is an answer from LiteLLM's cache.

    The only sign is a cost of 0 for a model that LiteLLM has a price for. A streamed message, which
    has no `token_usage`, can have that cost for other reasons.
    """
    if metadata.get("response_cost") != 0 or "token_usage" not in metadata:
        return False
    prices, name = getattr(sys.modules.get("litellm"), "model_cost", {}), metadata.text("model")
    listed = prices.get(name) or prices.get(litellm.split_model(name)[1])
    return Payload(listed).cost("input_cost_per_token") is not None
