"""Streams of Ollama's chat and generate APIs."""

from ...records import JsonObject
from .base import StreamReader, update


class OllamaStream(StreamReader):
    def __init__(self) -> None:
        super().__init__()
        self._response = {"done_reason": None}

    @staticmethod
    def knows(event: JsonObject) -> bool:
        return "done" in event and ("message" in event or "response" in event)

    def add(self, event: JsonObject) -> str:
        update(self._response, event, ("message", "response", "thinking"))
        self.is_whole = self.is_over = bool(event.get("done"))
        self._extend(self._response, "thinking", event.get("thinking"))
        if (piece := event.get("message")) is None:
            return self._extend(self._response, "response", event.get("response"))
        message = self._response.setdefault("message", {"role": "assistant"})
        self._extend(message, "thinking", piece.get("thinking"))
        if calls := piece.get("tool_calls"):
            self.has_output = True
            message.setdefault("tool_calls", []).extend(calls)
        return self._extend(message, "content", piece.get("content"))
