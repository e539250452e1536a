"""Embeddings, from OpenAI, Azure, LiteLLM, Gemini and Ollama. They are billed, but say nothing."""

from typing import Any

from ..payload import Payload, total
from ..summary import Content, Reasoning, Summary

# The keys that hold the vectors: OpenAI's, and the two that Gemini and Ollama both use.
CONTENT_KEYS = frozenset({"data", "embedding", "embeddings"})


def matches(response: Payload) -> bool:
    if response.get("object") == "list":  # OpenAI's lists of models and files have none of these.
        return (
            "usage" in response
            or "model" in response
            or "embedding" in Payload(response.get("data.0"))
        )
    return any(isinstance(response.get(key), list | dict) for key in ("embedding", "embeddings"))


def summarize(response: Payload) -> Summary:
    sent = response.count(
        *("usage.prompt_tokens", "usage.total_tokens", "prompt_eval_count"),
        *("usageMetadata.promptTokenCount", "usage_metadata.prompt_token_count"),
    )
    # Vertex AI counts the tokens of each text beside its vector.
    each = [item.count("statistics.token_count") for item in response.items("embeddings")]
    if sent is None and each and None not in each:
        sent = total(*each)
    return Summary(
        provider="ollama" if "prompt_eval_count" in response else None,
        model=response.text("model"),
        response_id=response.text("id"),
        input_tokens=sent,
        output_tokens=None if sent is None else 0,
        cost_usd=response.cost("usage.cost"),
    )


def content(response: Payload) -> Content:
    return "", []


def reasoning(response: Payload) -> Reasoning:
    return None, []


def without_vectors(response: dict[str, Any]) -> dict[str, Any]:
    """A copy of a response whose vectors are empty. Counts that stood beside a vector are kept."""

    def emptied(vectors: Any) -> Any:
        items = Payload({"items": vectors}).items("items")
        counted = [{"statistics": i.get("statistics")} for i in items if i.get("statistics")]
        return {} if isinstance(vectors, dict) else counted

    return {key: emptied(v) if key in CONTENT_KEYS else v for key, v in response.items()}
