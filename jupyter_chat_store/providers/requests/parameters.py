"""Reads a request's settings, under the same names for every provider."""

from ...records import JsonObject
from ..payload import Payload

# Where Gemini, Ollama and Bedrock keep their settings. The others keep them at the top.
_GROUPS = ("generationConfig", "generation_config", "options", "inferenceConfig")
# Our name for each setting, and the providers' names for it.
_NAMES = {
    "temperature": ("temperature",),
    "top_p": ("top_p", "topP"),
    "max_tokens": (
        *("max_tokens", "max_completion_tokens", "max_output_tokens"),
        *("maxOutputTokens", "maxTokens", "num_predict"),
    ),
    "seed": ("seed", "random_seed"),
    "response_format": (
        *("response_format", "text.format", "output_config.format", "output_format", "format"),
        *("responseJsonSchema", "responseSchema", "responseMimeType", "response_mime_type"),
        "outputConfig.textFormat",
    ),
    "reasoning_effort": ("reasoning_effort", "reasoning.effort", "output_config.effort"),
}


def parameters_of(request: JsonObject) -> JsonObject:
    """The settings that a request gives, and its tools' names as `tools`.

    Only named fields are taken, because a library's arguments can hold keys and headers.
    """
    settings = Payload(request | Payload(request).object(*_GROUPS))
    found: JsonObject = {}
    for name, spellings in _NAMES.items():
        values = (value for value in map(settings.get, spellings) if value not in (None, ""))
        if (value := next(values, None)) is not None:
            found[name] = value
    tools = settings.items("tools") or settings.items("functions")
    if tools := tools or settings.items("toolConfig.tools"):
        found["tools"] = [name for tool in tools for name in _names_in(tool)]
    return found


def _names_in(tool: Payload) -> list[str]:
    """A tool's name, or its type if the provider runs it. Gemini groups several in one tool."""
    if declared := tool.items("functionDeclarations") or tool.items("function_declarations"):
        return [name for function in declared for name in _names_in(function)]
    if name := tool.text("function.name", "custom.name", "toolSpec.name", "name", "type"):
        return [name]
    return (
        [key for key in tool.value if key != "cachePoint"] if isinstance(tool.value, dict) else []
    )
