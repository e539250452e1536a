"""The attributes of a call's span and of a rating's event, other than those that hold text."""

from typing import Any

from ...providers.operations import is_embedding
from ...providers.payload import Payload
from ...records import Generation
from ...store import StoredCall, StoredRating

Attributes = dict[str, Any]

RATING_EVENT = "gen_ai.evaluation.result"

# The providers that the conventions name differently from the store.
PROVIDERS = {
    "azure": "azure.ai.openai",
    "azure_ai": "azure.ai.inference",
    "bedrock": "aws.bedrock",
    "gemini": "gcp.gemini",
    "mistral": "mistral_ai",
    "vertex_ai": "gcp.vertex_ai",
    "watsonx": "ibm.watsonx.ai",
    "xai": "x_ai",
}
_PARAMETERS = {"temperature": float, "top_p": float, "max_tokens": int, "seed": int}
_RATINGS = {1: "thumbs_up", -1: "thumbs_down", None: "withdrawn"}


def span_name(call: Generation) -> str:
    return f"{_operation(call)} {call.model or ''}".strip()


def of_call(stored: StoredCall) -> Attributes:
    call, first_token = stored.call, stored.call.first_token_ms
    attributes = {
        "gen_ai.operation.name": _operation(call),
        # The store keeps one name for the model: the response's if it has one, else the request's.
        "gen_ai.request.model": call.model,
        "gen_ai.response.finish_reasons": call.finish_reason and [call.finish_reason],
        "gen_ai.response.time_to_first_chunk": first_token and first_token / 1000,
        "gen_ai.usage.input_tokens": call.input_tokens,
        "gen_ai.usage.output_tokens": call.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": call.cached_input_tokens,
        "gen_ai.usage.cache_creation.input_tokens": call.cache_write_tokens,
        "gen_ai.usage.reasoning.output_tokens": call.reasoning_tokens,
        "error.type": _error_type(call) if stored.has_failed else None,
        "jupyter_chat_store.cost_usd": call.cost_usd,
    }
    return _known(_identity(stored) | _parameters(call) | attributes)


def of_rating(stored: StoredRating) -> Attributes:
    rating = stored.feedback.rating if stored.feedback else None
    attributes = {
        "gen_ai.evaluation.name": "user_feedback",
        "gen_ai.evaluation.score.value": rating and float(rating),
        "gen_ai.evaluation.score.label": _RATINGS[rating],
    }
    return _known(_identity(stored) | attributes)


def _identity(stored: StoredCall | StoredRating) -> Attributes:
    """What a span and its ratings have in common."""
    call = stored.call or Generation()
    return {
        "gen_ai.provider.name": PROVIDERS.get(call.provider or "", call.provider),
        "gen_ai.response.model": call.model,
        "gen_ai.response.id": call.response_id,
        "gen_ai.conversation.id": stored.conversation_id,
        "session.id": stored.conversation_id,
        "jupyter_chat_store.message.id": stored.message_id,
        "jupyter_chat_store.generation.id": stored.call and stored.call.id,
    }


def _operation(call: Generation) -> str:
    return "embeddings" if is_embedding(call) else "chat"


def _parameters(call: Generation) -> Attributes:
    """The request's numeric settings. A number beyond 64 bits can't be encoded for OTLP."""
    given = call.parameters or {}
    return {
        f"gen_ai.request.{name}": kind(value)
        for name, kind in _PARAMETERS.items()
        if type(value := given.get(name, "")) in (int, float) and abs(value) < 2**63
    }


def _error_type(call: Generation) -> str:
    """The exception's class. Its message is left out, because that may repeat the prompt."""
    name = Payload(call.raw).text("error.type") or ""
    return name if name.isidentifier() else "_OTHER"


def _known(attributes: Attributes) -> Attributes:
    return {name: value for name, value in attributes.items() if value is not None}
