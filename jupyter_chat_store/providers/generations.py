"""Fills in a `Generation` from its provider's payload, and makes a message's `generation_info`."""

from typing import Any

from msgspec.structs import replace

from ..credentials.redaction import redact
from ..records import Generation, JsonObject
from . import langchain, litellm
from .payload import Payload
from .shapes import shape_of
from .shapes.openai_chat import used_own_key
from .shapes.openai_responses import TOOL_USES, tool_uses
from .summary import Summary, known

_PRIVATE_KEYS = frozenset(
    {"headers", "httpheaders", "response_headers", "_hidden_params", "_request_id"} | {"wire"}
)
# Lists of alternative replies, and the keys under which each holds its text.
_ALTERNATIVES = ("choices", "candidates")
_TEXT_KEYS = frozenset({"message", "delta", "text", "content", "logprobs"})
# The figures of an answer from a library's own cache. Its payload repeats the first call's.
_NOTHING_SPENT = Summary(
    input_tokens=0,
    output_tokens=0,
    cached_input_tokens=None,
    cache_write_tokens=None,
    reasoning_tokens=None,
    cost_usd=0.0,
)


def summarized(generation: Generation) -> Generation:
    """A copy of `generation` whose empty fields are filled in from its `raw` payload.

    `raw` must be JSON-safe. Its credentials are masked in the copy.
    """
    raw = redact(generation.raw)
    found = _summarize(generation.source, Payload(raw))
    gaps = {name: value for name, value in found.items() if getattr(generation, name) is None}
    filled = replace(generation, raw=raw, **gaps)
    if filled.cost_usd is not None and filled.cost_source is None:
        filled.cost_source = "library" if "cost_usd" in gaps else "caller"
    return filled


def is_cache_hit(raw: Any) -> bool:
    """Whether a payload is an answer from LiteLLM's or LangChain's own cache."""
    payload = Payload(raw)
    marks = (
        "_cache_hit",
        "generation_info._cache_hit",
        "_hidden_params.cache_hit",
        "litellm._hidden_params.cache_hit",
    )
    # LangChain marks a message from its cache only by giving it a cost of 0.
    return (
        any(payload.get(m) is True for m in marks) or payload.get("usage_metadata.total_cost") == 0
    )


def has_callers_cost(generation: Generation) -> bool:
    """Whether a posted generation's cost is its caller's own, rather than its library's.

    A notebook's recorder posts the library's cost, which the admin's prices must still overrule.
    """
    if generation.cost_usd is None or generation.cost_source != "library":
        return generation.cost_usd is not None
    reported = _summarize(generation.source, Payload(generation.raw)).get("cost_usd")
    return generation.cost_usd != reported


def from_generation_info(info: JsonObject, **fields: Any) -> Generation:
    """Make a generation for a message that has none, from its `metadata.generation_info`."""
    return summarized(Generation(source="langchain", raw={"generation_info": info}, **fields))


def generation_info(generation: Generation) -> JsonObject:
    """The provider's metadata for a message's `metadata.generation_info`.

    It has no reply, request or headers, because it is written to `.chat` files that people commit.
    """
    raw = generation.raw
    if generation.source == "langchain" and "error" not in Payload(raw):
        raw = langchain.generation_info(Payload(raw))
    info: JsonObject = _without(response_without_content(raw), _PRIVATE_KEYS)
    # A chat file may be imported elsewhere, where this is all that is known of the call.
    return info | {"_cache_hit": True} if is_cache_hit(generation.raw) else info


def response_without_content(response: Any) -> JsonObject:
    """A response without the reply, and without anything that repeats the request."""
    if not isinstance(response, dict):
        return {}
    shape = shape_of(Payload(response))
    rest = {k: v for k, v in response.items() if not shape or k not in shape.CONTENT_KEYS}
    for key in _ALTERNATIVES:
        if isinstance(rest.get(key), list):
            rest[key] = [_without(item, _TEXT_KEYS) for item in rest[key]]
    if uses := tool_uses(Payload(response).items("output")):
        rest[TOOL_USES] = dict(uses)
    return rest


def _without(value: Any, keys: frozenset[str]) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: _without(item, keys) for key, item in value.items() if key.lower() not in keys}


def _summarize(source: str, raw: Payload) -> Summary:
    summary = _as_reported(source, raw)
    if wire := raw.object("wire"):
        summary = _corrected(summary, Payload(wire))
    return summary | _NOTHING_SPENT if is_cache_hit(raw.value) else summary


def _corrected(library: Summary, wire: Payload) -> Summary:
    """Correct a library's account by the wire's, since it may make up ids or lose counts."""
    heard = _as_reported("other", wire)
    counts = heard.get("input_tokens"), heard.get("output_tokens")
    has_other_counts = counts != (library.get("input_tokens"), library.get("output_tokens"))
    if (None not in counts and has_other_counts) or used_own_key(Payload(wire.get("usage"))):
        library = library | Summary(cost_usd=None)  # It is the cost of something else.
    return known(
        library,
        heard,
        # A shape says less about the seller than a library does. And the wire's payload is kept
        # without its content, so it can't tell a tool call from a plain stop.
        Summary(
            provider=wire.text("_provider") or library.get("provider"),
            finish_reason=library.get("finish_reason"),
        ),
    )


def _as_reported(source: str, raw: Payload) -> Summary:
    """Summarize a payload as its library, or else its provider, gave it."""
    if source == "langchain":
        # LiteLLM has the ids, and the model that answered rather than the one that was asked for.
        inner = _as_reported("litellm", Payload(raw.get("litellm")))
        return known(langchain.summarize(raw), inner)
    shape = shape_of(raw)
    summary = shape.summarize(raw) if shape else Summary()
    if source == "litellm":
        return known(summary, litellm.summarize(raw))
    if shape is None:
        summary = langchain.summarize(Payload({"generation_info": raw.value}))
    by_source = source if shape and source != "other" else None
    return known(
        Summary(provider=by_source, request_id=raw.text("_request_id")),
        summary,
        Summary(provider=raw.text("_provider")),
    )
