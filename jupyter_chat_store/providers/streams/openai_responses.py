"""Streams of OpenAI's Responses API.

The last event holds the whole response. The deltas matter only if the stream ends before it.
"""

from ...records import JsonObject
from .base import StreamReader

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class ResponsesStream(StreamReader):
    def __init__(self) -> None:
        super().__init__()
        self._items: dict[int, JsonObject] = {}
        self._response = {"object": "response", "output": []}

    @staticmethod
    def knows(event: JsonObject) -> bool:
        return str(event.get("type")).startswith("response.")

    def add(self, event: JsonObject) -> str:
        kind = event.get("type")
        match kind:
            case "response.output_text.delta":
                return self._add_text(event, "message", "content", "output_text", "text")
            case "response.refusal.delta":
                return self._add_text(event, "message", "content", "refusal", "refusal")
            case "response.reasoning_summary_text.delta":
                self._add_text(event, "reasoning", "summary", "summary_text", "text")
            case "response.function_call_arguments.delta":
                self._extend(self._item(event, "function_call"), "arguments", event["delta"])
            case "response.output_item.added" | "response.output_item.done":
                self._item(event, event["item"]["type"]).update(event["item"])
            case _ if response := event.get("response"):
                # Some servers leave the output out of the last event.
                self._response |= response | {"output": response.get("output") or self._output}
                self.is_whole = self.is_over = kind in _LAST_EVENTS
        return ""

    def response(self) -> JsonObject:
        response = super().response()
        if not self.is_whole:
            response.pop("status", None)  # "in_progress" is no reason for a reply to end.
        return response

    @property
    def _output(self) -> list[JsonObject]:
        output: list[JsonObject] = self._response["output"]
        return output

    def _item(self, event: JsonObject, kind: str) -> JsonObject:
        """The item of the output that the event is about. It is added if it is new."""
        index = event.get("output_index") or 0
        if index not in self._items:
            self._items[index] = {"type": kind}
            self._output.append(self._items[index])
        return self._items[index]

    def _add_text(self, event: JsonObject, item_kind: str, group: str, kind: str, key: str) -> str:
        """Add a delta to the text under `key`, in a part of this `kind` in the item's `group`."""
        item = self._item(event, item_kind)
        parts = item[group] = item.get(group) or []
        if len(parts) <= (event.get(f"{group}_index") or 0):
            parts.append({"type": kind})
        return self._extend(parts[-1], key, event["delta"])
