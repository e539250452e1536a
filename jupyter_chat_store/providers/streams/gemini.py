"""Streams of Google's Gemini API: camelCase over REST, snake_case from its Python client."""

from ...records import JsonObject
from ..payload import Payload
from ..shapes import gemini
from .base import StreamReader, at_index, update

_USAGE = ("usageMetadata", "usage_metadata")


class GeminiStream(StreamReader):
    def __init__(self) -> None:
        super().__init__()
        self._response = {"candidates": []}

    @staticmethod
    def knows(event: JsonObject) -> bool:
        return gemini.matches(Payload(event)) or any(key in event for key in _USAGE)

    def add(self, event: JsonObject) -> str:
        update(self._response, event, ("candidates", "sdk_http_response"))
        feedback = event.get("promptFeedback") or event.get("prompt_feedback") or {}
        if feedback.get("blockReason") or feedback.get("block_reason"):
            self.is_whole = True
        text = ""
        for chunk in event.get("candidates") or ():
            candidate = at_index(self._response["candidates"], chunk.get("index") or 0)
            update(candidate, chunk, ("content",))
            parts = candidate.setdefault("content", {"role": "model", "parts": []})["parts"]
            for part in (chunk.get("content") or {}).get("parts") or ():
                added = self._add_part(parts, part)
                text += "" if chunk.get("index") or part.get("thought") else added
            if chunk.get("finishReason") or chunk.get("finish_reason"):
                self.is_whole = True
        return text

    def response(self) -> JsonObject:
        response = super().response()
        if not self.is_whole:
            # Each event has the counts so far, and only the input's are final.
            for usage in filter(None, map(response.get, _USAGE)):
                for key in [key for key in usage if not key.startswith(("prompt", "cache"))]:
                    del usage[key]
        return response

    def _add_part(self, parts: list[JsonObject], part: JsonObject) -> str:
        """Add a part. Text continues the last part, unless only one of the two is a thought."""
        self.has_output = True
        is_text = part.get("text") is not None
        last = parts[-1] if parts else {}
        if not (is_text and "text" in last and last.get("thought") == part.get("thought")):
            parts.append({"text": ""} if is_text else {})
        update(parts[-1], part, ("text",))
        return self._extend(parts[-1], "text", part.get("text"))
