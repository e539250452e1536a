"""Reads a client library's response object: which library made it, and what it holds."""

from typing import Any

from ..jsonsafe import json_safe
from ..records import Source
from . import litellm
from .payload import Payload
from .shapes import embeddings, shape_of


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
        parts = ("response_metadata", "usage_metadata")
        return json_safe({part: getattr(response, part, None) for part in parts})
    raw = json_safe(response)
    if not isinstance(raw, dict):
        return raw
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
