"""Puts a stream's events together into the response that the call would have had unstreamed.

There is a module for each API, and its result is read by the same module in `../shapes/` as any
other response. The events may come from the wire or from an SDK's chunk objects.

To add an API, write a subclass of `StreamReader` and add it to `READERS`.
"""

from ...records import JsonObject
from .anthropic import AnthropicStream
from .base import StreamReader
from .bedrock import BedrockStream
from .gemini import GeminiStream
from .ollama import OllamaStream
from .openai_chat import ChatStream
from .openai_responses import ResponsesStream

__all__ = ["StreamReader", "reader_for"]

READERS: list[type[StreamReader]] = [
    ChatStream,
    ResponsesStream,
    AnthropicStream,
    GeminiStream,
    OllamaStream,
    BedrockStream,
]


def reader_for(event: JsonObject) -> StreamReader | None:
    """A new reader for the stream that this event comes from, or None if its API is unknown."""
    return next((reader() for reader in READERS if reader.knows(event)), None)
