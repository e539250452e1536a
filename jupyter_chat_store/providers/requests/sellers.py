"""Names the company that sells a call. Many sellers answer in OpenAI's or Anthropic's layout."""

# The end of a host's name, and LiteLLM's name for its seller.
_SELLERS = {
    "api.openai.com": "openai",
    "api.anthropic.com": "anthropic",
    "openai.azure.com": "azure",
    "cognitiveservices.azure.com": "azure",
    "services.ai.azure.com": "azure_ai",
    "generativelanguage.googleapis.com": "gemini",
    "aiplatform.googleapis.com": "vertex_ai",
    "amazonaws.com": "bedrock",
    "api.cerebras.ai": "cerebras",
    "api.deepseek.com": "deepseek",
    "api.fireworks.ai": "fireworks_ai",
    "api.groq.com": "groq",
    "api.mistral.ai": "mistral",
    "api.moonshot.ai": "moonshot",
    "api.perplexity.ai": "perplexity",
    "api.together.xyz": "together_ai",
    "api.together.ai": "together_ai",
    "api.x.ai": "xai",
    "githubcopilot.com": "github_copilot",
    "openrouter.ai": "openrouter",
    "router.huggingface.co": "huggingface",
}


def seller_at(host: str) -> str | None:
    """The seller whose API is at `host`, or None for any other host, such as a local server."""
    if host.endswith("amazonaws.com") and "bedrock" not in host:
        return None  # Anyone's server can run there.
    # Vertex AI puts its region before its name, with a hyphen.
    names = (f".{host}", f".{host.rpartition('-')[2]}")
    found = (
        seller for end, seller in _SELLERS.items() if any(n.endswith(f".{end}") for n in names)
    )
    return next(found, None)
