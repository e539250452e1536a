"""Reads from a call's payload what its price depends on, beyond the summary's token counts.

Libraries pass a provider's facts on in different places. So each fact is looked for in every layer
of the payload, beginning with the one that is closest to the provider.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ..records import Generation
from . import langchain
from .payload import Payload
from .shapes import openai_chat
from .shapes.openai_responses import TOOL_USES, tool_uses

_USAGE_KEYS = ("usage", "token_usage", "usage_metadata")
# Where providers name a way of serving a call that has prices of its own.
_TIERS = (
    *("service_tier", "usage.service_tier", "usage.speed", "usage.inference_geo"),
    *("serviceTier.type", "performanceConfig.latency"),
    *("usageMetadata.serviceTier", "usage_metadata.service_tier"),
    *("usageMetadata.trafficType", "usage_metadata.traffic_type"),
)
# The names there that stand for the ordinary prices.
_STANDARD = frozenset(
    {"auto", "default", "global", "not_available", "on_demand", "standard", "unspecified"}
    | {"service_tier_unspecified", "traffic_type_unspecified"}
)
_HOUR_WRITES = (
    "cache_creation.ephemeral_1h_input_tokens",
    "prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens",  # LiteLLM
    "input_token_details.ephemeral_1h_input_tokens",  # LangChain
)
# What a `usage` object counts that has a price of its own, under genai-prices' names.
_EXTRAS = {
    "web_searches": (
        "server_tool_use.web_search_requests",
        "prompt_tokens_details.web_search_requests",
        "server_side_tool_usage_details.web_search_calls",
    ),
    "social_searches": ("server_side_tool_usage_details.x_search_calls",),
    "search_sources": ("num_sources_used",),
    "input_audio_tokens": ("prompt_tokens_details.audio_tokens",),
    "output_audio_tokens": ("completion_tokens_details.audio_tokens",),
}


@dataclass(frozen=True)
class Pass:
    """One run of a model. Rates for a long context go by each pass's own input."""

    model: str
    input_tokens: int
    """All input, cached and cache-write tokens included."""
    output_tokens: int
    cached_input_tokens: int
    cache_write_tokens: int
    hour_cache_write_tokens: int
    """The part of `cache_write_tokens` that is kept for an hour."""
    extras: dict[str, int] = field(default_factory=dict)
    """What else has a price of its own, such as `web_searches`, with how many were used."""


@dataclass(frozen=True)
class Bill:
    """All that a call is charged for."""

    passes: list[Pass]
    """Most calls have one. Anthropic lists its passes as `iterations`."""
    tier: str | None
    """The service tier, such as `flex`. None is the standard tier."""
    is_sum: bool
    """Whether the counts add up several passes whose own sizes are unknown."""
    has_outside_charge: bool
    """Whether the user's own key was charged too, behind OpenRouter."""
    has_providers_cost: bool
    """Whether the provider stated the cost itself. Any other cost is a library's estimate."""

    @property
    def is_plain(self) -> bool:
        """Whether it has only one model's tokens, at the standard rates."""
        first = self.passes[0]
        return not (self.tier or first.extras or any(p.model != first.model for p in self.passes))


def bill_of(call: Generation) -> Bill | None:
    """What the call is charged for, or None if its model or some of its tokens are unknown."""
    if call.model is None or call.input_tokens is None or call.output_tokens is None:
        return None
    layers = _layers(Payload(call.raw))
    if any(layer.get("may_be_partial") is True for layer in layers):
        return None
    usages = [Payload(u) for layer in layers if (u := layer.object(*_USAGE_KEYS))]
    whole = Pass(
        call.model,
        call.input_tokens,
        call.output_tokens,
        call.cached_input_tokens or 0,
        call.cache_write_tokens or 0,
        min(max(map(_hour_writes, usages), default=0), call.cache_write_tokens or 0),
        _extras(call.model, layers, usages),
    )
    iterations = next((found for usage in usages if (found := usage.items("iterations"))), [])
    return Bill(
        passes=_passes(whole, iterations),
        tier=next(filter(None, map(_tier, layers)), None),
        is_sum=any("turn_usage" in layer for layer in layers),
        has_outside_charge=any(map(openai_chat.used_own_key, usages)),
        has_providers_cost=any(map(openai_chat.reported_cost, usages)),
    )


def _layers(raw: Payload) -> list[Payload]:
    """The payload's accounts of the call: the wire's, LiteLLM's, LangChain's and its own."""
    found = (raw.object("wire"), raw.object("litellm"), langchain.passed_on(raw), raw.value)
    return [Payload(layer) for layer in found if layer]


def _tier(layer: Payload) -> str | None:
    """The name of the tier, if it is not the standard one. Several are joined with `+`."""
    names = ((langchain.once(layer.text(path)) or "standard").lower() for path in _TIERS)
    special = {name.removeprefix("on_demand_") for name in names if name not in _STANDARD}
    return "+".join(sorted(special)) or None


def _hour_writes(usage: Payload) -> int:
    in_bedrock = (each for each in usage.items("cacheDetails") if each.get("ttl") == "1h")
    return usage.count(*_HOUR_WRITES) or sum(each.count("inputTokens") or 0 for each in in_bedrock)


def _extras(model: str, layers: list[Payload], usages: list[Payload]) -> dict[str, int]:
    """The counts of all that has a price of its own. Each layer may repeat another's count."""
    found: Counter[str] = Counter()
    for usage in usages:
        found |= Counter({name: usage.count(*paths) or 0 for name, paths in _EXTRAS.items()})
    for layer in layers:
        noted = Payload(layer.object(TOOL_USES))
        found |= Counter({name: noted.count(name) or 0 for name in noted.value})
        found |= tool_uses(layer.items("output"))
        found |= Counter(web_searches=_google_searches(model, layer))
    return dict(found)


def _google_searches(model: str, layer: Payload) -> int:
    """Gemini 3 is billed for each query, and earlier models once for each prompt."""
    keys = ("groundingMetadata", "grounding_metadata")
    grounding = Payload(layer.object(*keys, *(f"candidates.0.{key}" for key in keys)))
    queries = grounding.items("webSearchQueries") or grounding.items("web_search_queries")
    return min(len(queries), 1) if "gemini-2" in model or "gemini-1" in model else len(queries)


def _passes(whole: Pass, iterations: list[Payload]) -> list[Pass]:
    """Split a call into its iterations, and a first pass for whatever they don't account for."""
    passes = [_iteration(each, whole.model) for each in iterations]
    # An advisor is another model, whose tokens are billed but are in none of the call's counts.
    counted = [
        each
        for each, given in zip(passes, iterations, strict=True)
        if given.get("type") != "advisor_message"
    ]
    names = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_tokens")
    rest: dict[str, Any] = {
        name: getattr(whole, name) - sum(getattr(each, name) for each in counted) for name in names
    }
    if min(rest.values()) < 0:  # The caller gave counts of their own.
        return [whole]
    for_an_hour = min(whole.hour_cache_write_tokens, rest["cache_write_tokens"])
    return [
        Pass(whole.model, **rest, hour_cache_write_tokens=for_an_hour, extras=whole.extras),
        *passes,
    ]


def _iteration(usage: Payload, model: str) -> Pass:
    cached = usage.count("cache_read_input_tokens") or 0
    written = usage.count("cache_creation_input_tokens") or 0
    return Pass(
        usage.text("model") or model,
        (usage.count("input_tokens") or 0) + cached + written,
        usage.count("output_tokens") or 0,
        cached,
        written,
        min(_hour_writes(usage), written),
    )
