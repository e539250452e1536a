"""Streams of Amazon Bedrock's Converse API. Each event has one key, which names its kind."""

from ...records import JsonObject
from ..shapes.openai_chat import tool_call
from .base import StreamReader, update

_KINDS = frozenset(
    {"messageStart", "contentBlockStart", "contentBlockDelta", "contentBlockStop", "messageStop"}
)
# Bedrock pads each event to hide its length.
_PADDING = ("p",)


class BedrockStream(StreamReader):
    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[int, JsonObject] = {}
        self._content: list[JsonObject] = []
        message = {"role": "assistant", "content": self._content}
        self._response = {"stopReason": None, "output": {"message": message}}

    @staticmethod
    def knows(event: JsonObject) -> bool:
        return not _KINDS.isdisjoint(event)

    def add(self, event: JsonObject) -> str:
        if more := event.get("contentBlockDelta"):
            return self._add_delta(self._block(more), more["delta"])
        if start := event.get("contentBlockStart"):
            self._block(start).update(start["start"])
        elif stop := event.get("messageStop"):
            update(self._response, stop, _PADDING)
            self.is_whole = True
        elif metadata := event.get("metadata"):
            update(self._response, metadata, _PADDING)
            self.is_over = self.is_whole
        return ""

    def response(self) -> JsonObject:
        response = super().response()
        for block in response["output"]["message"]["content"]:
            if use := block.get("toolUse"):
                use["input"] = tool_call(None, None, use.get("input") or {}).arguments
        return response

    def _block(self, event: JsonObject) -> JsonObject:
        """The content block that the event is about. It is added if it is new."""
        index = event.get("contentBlockIndex") or 0
        if index not in self._blocks:
            self._blocks[index] = {}
            self._content.append(self._blocks[index])
        return self._blocks[index]

    def _add_delta(self, block: JsonObject, delta: JsonObject) -> str:
        if use := delta.get("toolUse"):
            self._extend(block.setdefault("toolUse", {}), "input", use.get("input"))
        if piece := delta.get("reasoningContent"):
            thought = block.setdefault("reasoningContent", {"reasoningText": {}})["reasoningText"]
            for key in ("text", "signature"):
                self._extend(thought, key, piece.get(key))
        return self._extend(block, "text", delta.get("text"))
