"""What LiteLLM adds to a response: a prefix on the model's name, and its hidden parameters."""

from .payload import Payload
from .shapes.openai_chat import reported_cost
from .summary import Summary

# Providers that LiteLLM puts before a model's name. A slash alone proves nothing:
# `meta-llama/Llama-3.1-8B` is one model's name.
_PREFIXES = frozenset(
    {"anthropic", "azure", "azure_ai", "bedrock", "bedrock_converse", "cohere", "deepseek"}
    | {"fireworks_ai", "gemini", "groq", "hosted_vllm", "huggingface", "litellm_proxy", "mistral"}
    | {"ollama", "ollama_chat", "openai", "openrouter", "together_ai", "vertex_ai", "xai"}
)
# LiteLLM has a second name for some providers, for another of their APIs.
_ROUTES = {"ollama_chat": "ollama", "bedrock_converse": "bedrock"}


def split_model(
    name: str | None, *, surely_prefixed: bool = False
) -> tuple[str | None, str | None]:
    """Split "provider/model" in two. The provider is None if the name doesn't start with one.

    Unless the name is `surely_prefixed`, only a known provider counts as a prefix.
    """
    prefix, _, rest = (name or "").partition("/")
    if rest and (surely_prefixed or prefix in _PREFIXES):
        return _ROUTES.get(prefix, prefix), rest.removeprefix("converse/")
    return None, name


def summarize(response: Payload) -> Summary:
    hidden = Payload(response.get("_hidden_params"))
    model = hidden.text("provider_response_model") or response.text("model")
    provider = hidden.text("custom_llm_provider")
    if provider is None or (model or "").startswith(f"{provider}/"):
        provider, model = split_model(model, surely_prefixed=provider is not None)
    return Summary(
        provider=_ROUTES.get(provider or "", provider),
        model=model,
        request_id=request_id(hidden),
        cost_usd=reported_cost(Payload(response.get("usage")), hidden.cost("response_cost")),
    )


def request_id(hidden: Payload) -> str | None:
    """The provider's id for the request, from a response's `_hidden_params`."""
    names = ("x-request-id", "request-id", "x-amzn-requestid")
    return hidden.text("request_id", *(f"additional_headers.llm_provider-{n}" for n in names))
