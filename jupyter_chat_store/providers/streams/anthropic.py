"""Streams of Anthropic's Messages API.

The SDK's `.stream()` helper adds events such as `text`, which repeat the others. They are skipped.
"""

from ...records import JsonObject
from ..shapes.openai_chat import tool_call
from .base import StreamReader, update

# The fields of a delta that continue the same field of its content block.
_TEXTS = ("text", "thinking", "signature", "content", "partial_json")


class AnthropicStream(StreamReader):
    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[int, JsonObject] = {}
        self._response = {"stop_reason": None, "content": [], "usage": {}}

    @staticmethod
    def knows(event: JsonObject) -> bool:
        kind = str(event.get("type"))
        return kind == "ping" or kind.startswith(("message_", "content_block_"))

    def add(self, event: JsonObject) -> str:
        match event.get("type"):
            case "content_block_delta":
                return self._add_delta(self._block(event), event["delta"])
            case "content_block_start":
                self._block(event).update(event["content_block"])
                return event["content_block"].get("text") or ""
            case "message_start":
                update(self._response, event["message"], ("content", "usage"))
                # The output's count is only a placeholder at this point.
                usage = event["message"].get("usage") or {}
                update(self._response["usage"], usage, ("output_tokens",))
            case "message_delta":
                # These counts are totals, but lack some details that the first event had.
                update(self._response["usage"], event.get("usage") or {})
                update(self._response, event.get("delta") or {})
                self.is_whole = True
            case "message_stop":
                self.is_whole = self.is_over = True
        return ""

    def response(self) -> JsonObject:
        response = super().response()
        for block in response["content"]:
            if "partial_json" in block:
                block["input"] = tool_call(None, None, block.pop("partial_json")).arguments
        return response

    def _block(self, event: JsonObject) -> JsonObject:
        """The content block that the event is about. It is added if it is new."""
        index = event.get("index") or 0
        if index not in self._blocks:
            self._blocks[index] = {"type": "text"}
            self._response["content"].append(self._blocks[index])
        return self._blocks[index]

    def _add_delta(self, block: JsonObject, delta: JsonObject) -> str:
        for key, piece in delta.items():
            if key in _TEXTS:
                self._extend(block, key, piece)
            elif key == "citation":
                block["citations"] = [*(block.get("citations") or ()), piece]
        return delta.get("text") or ""
