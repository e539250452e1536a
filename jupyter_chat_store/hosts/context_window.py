"""How much history may be restored for a persona, going by its model's context window."""

import sys
from typing import Any

from ..providers.litellm import split_model

UNKNOWN_MODEL_BUDGET = 64_000
# The rest is for the system prompt, the tools, the new turn, and the error of our token estimate.
_SHARE_FOR_HISTORY = 0.75
# Jupyternaut asks Ollama for this window unless `num_ctx` is set, whatever the model could take.
_OLLAMA_WINDOW = 16_384


def history_budget(persona: Any) -> int:
    """In tokens."""
    resolve = getattr(persona, "_resolve_model", None)  # Only Jupyternaut has this.
    choice: tuple[str | None, dict[str, Any]] = resolve() if resolve else (persona.get_model(), {})
    model, arguments = choice
    provider, name = split_model(model)
    if provider == "ollama":
        window = arguments.get("num_ctx", _OLLAMA_WINDOW)
    else:
        # LiteLLM's table, not its `get_model_info`, which can ask the provider over the network.
        table = getattr(sys.modules.get("litellm"), "model_cost", {})
        window = (table.get(model) or table.get(name) or {}).get("max_input_tokens")
    if isinstance(window, int) and window > 0:
        return int(window * _SHARE_FOR_HISTORY)
    return UNKNOWN_MODEL_BUDGET
