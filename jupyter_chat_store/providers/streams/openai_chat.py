"""Streams of OpenAI's chat completions, and of the many providers that use their layout."""

from typing import Any

from ...records import JsonObject
from .base import StreamReader, at_index, update

_TEXTS = ("reasoning_content", "reasoning", "refusal")
# The SDK's `.stream()` helper wraps each chunk in an event, and then repeats parts of it in these.
_REPEATING_EVENTS = ("content.", "refusal.", "tool_calls.", "logprobs.")
_NO_TIME = ("choices", "created")


class ChatStream(StreamReader):
    def __init__(self) -> None:
        super().__init__()
        self._choices: list[JsonObject] = []
        self._response = {"choices": self._choices}
        # Each tool call so far, by its choice's index and its own.
        self._tools: dict[tuple[int, object], JsonObject] = {}

    @staticmethod
    def knows(event: JsonObject) -> bool:
        kind = str(event.get("type"))
        return "choices" in event or kind == "chunk" or kind.startswith(_REPEATING_EVENTS)

    def add(self, event: JsonObject) -> str:
        if "type" in event and "choices" not in event:
            return self.add(event["chunk"]) if event["type"] == "chunk" else ""
        # Azure's first and last chunks have "" for the id and the model, and 0 for the time.
        update(self._response, event, ("choices",) if event.get("created") else _NO_TIME)
        text = ""
        for chunk in event.get("choices") or ():
            added = self._add_choice(at_index(self._choices, chunk.get("index") or 0), chunk)
            text += "" if chunk.get("index") else added
        return text

    def response(self) -> JsonObject:
        response = super().response()
        response["object"] = str(response.get("object", "chat.completion")).removesuffix(".chunk")
        return response

    def _add_choice(self, choice: JsonObject, chunk: JsonObject) -> str:
        update(choice, chunk, ("delta", "text", "logprobs", "message"))
        if chunk.get("finish_reason"):
            self.is_whole = all(other.get("finish_reason") for other in self._choices)
        if logprobs := (chunk.get("logprobs") or {}).get("content"):
            choice.setdefault("logprobs", {"content": []})["content"] += logprobs
        if "text" in chunk and not chunk.get("delta"):  # The older API, without messages.
            return self._extend(choice, "text", chunk["text"])
        message = choice.setdefault("message", {"role": "assistant"})
        text = ""
        for key, value in (chunk.get("delta") or {}).items():
            if not value:
                continue
            if key == "content":
                text += self._add_content(message, value)
            elif key in _TEXTS:
                added = self._extend(message, key, value)
                text += added if key == "refusal" else ""
            elif key == "tool_calls":
                for piece in value:
                    self._add_tool(choice, piece)
            elif key == "function_call":
                self._add_function(message.setdefault(key, {}), value)
            elif isinstance(value, list):  # Such as citations.
                message.setdefault(key, []).extend(value)
            else:
                message[key] = value
        return text

    def _add_content(self, message: JsonObject, content: Any, key: str = "content") -> str:
        """Add text, or Mistral's list of `text` and `thinking` parts. Returns the text."""
        if isinstance(content, str):
            return self._extend(message, key, content)
        text = ""
        for part in content:
            if part.get("type") == "thinking":
                self._add_content(message, part["thinking"], "reasoning_content")
            else:
                text += self._extend(message, key, part.get("text"))
        return text

    def _add_tool(self, choice: JsonObject, piece: JsonObject) -> None:
        place = (choice["index"], piece.get("index"))
        tool = self._tools.get(place)
        # Gemini gives its calls no index, or the same one. There, a new id means a new call.
        if tool is None or (piece.get("id") and tool.get("id", piece["id"]) != piece["id"]):
            tool = self._tools[place] = {"type": "function", "function": {}}
            choice["message"].setdefault("tool_calls", []).append(tool)
        update(tool, piece, ("index", "function"))
        self._add_function(tool["function"], piece.get("function") or {})

    def _add_function(self, function: JsonObject, piece: JsonObject) -> None:
        self.has_output = True
        update(function, piece, ("arguments",))
        if isinstance(arguments := piece.get("arguments"), dict):  # Mistral may send them whole.
            function["arguments"] = arguments
        else:
            self._extend(function, "arguments", arguments)
