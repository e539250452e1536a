"""Puts a stream's chunks together into the response that the call would have had unstreamed."""

from typing import Any

from ..errors import InvalidInputError
from ..providers import langchain
from ..providers.payload import Payload
from ..providers.responses import payload_of, source_of
from ..providers.shapes.openai_chat import tool_call
from ..records import JsonObject, Source
from .calls import Call


class Assembly:
    """Collects one stream from OpenAI (chat or Responses), Anthropic, LiteLLM or LangChain."""

    def __init__(self) -> None:
        self._source: Source | None = None
        self._sum: Any = None
        self._response: JsonObject = {}
        self._text: list[str] = []
        self._tools: dict[object, dict[str, str]] = {}

    def add(self, chunk: Any) -> str:
        """Take in the next chunk, and return the text that it adds."""
        source = source_of(chunk)
        if source == "langchain":
            self._sum = chunk if self._sum is None else self._sum + chunk
            text = langchain.content(chunk)[0]
        elif "choices" in (event := Payload(payload_of(chunk))):
            text = self._add_chat_chunk(event)
        elif event.text("type"):
            text = self._add_event(event)
        else:
            raise InvalidInputError(
                "Expected text, or a chunk from OpenAI, Anthropic, LiteLLM or LangChain, "
                f"not {type(chunk).__name__}."
            )
        self._source = source
        self._text.append(text)
        return text

    def call(self) -> Call | None:
        """The call that the chunks so far describe, or None if there has been no chunk."""
        if self._source is None:
            return None
        call = Call(None, self._source, None, None)
        call.library_id = self._response.get("id") if self._source == "litellm" else None
        call.read(self._response if self._sum is None else self._sum)
        call.text = "".join(self._text)
        call.tool_calls = call.tool_calls or [
            tool_call(tool["id"], tool["name"], tool["arguments"] or {})
            for tool in self._tools.values()
        ]
        return call

    def _add_chat_chunk(self, chunk: Payload) -> str:
        """Take in a chunk of OpenAI's chat completions. Only the first choice is read."""
        choices = self._response.get("choices", [])
        self._response |= _given(chunk.value) | {"choices": choices}
        choice = next((c for c in chunk.items("choices") if not c.get("index")), Payload({}))
        if reason := choice.text("finish_reason"):
            self._response["choices"] = [{"index": 0, "finish_reason": reason}]
        for tool in choice.items("delta.tool_calls"):
            pieces = tool.text("id"), tool.text("function.name"), tool.text("function.arguments")
            self._add_tool(tool.get("index"), *pieces)
        return choice.text("delta.content") or ""

    def _add_event(self, event: Payload) -> str:
        """Take in an event of OpenAI's Responses API or of Anthropic's Messages API."""
        index = event.get("index")
        match event.text("type"):
            case "response.output_text.delta":
                return event.text("delta") or ""
            case "message_start":
                self._response = {"stop_reason": None} | event.object("message")
            case "message_delta":
                usage = Payload(self._response).object("usage") | _given(event.object("usage"))
                self._response |= event.object("delta") | {"usage": usage}
            case "content_block_start" if event.get("content_block.type") == "tool_use":
                block = Payload(event.object("content_block"))
                self._add_tool(index, block.text("id"), block.text("name"), None)
            case "content_block_delta":
                if index in self._tools:
                    self._add_tool(index, None, None, event.text("delta.partial_json"))
                return event.text("delta.text") or ""
            case _:
                self._response = event.object("response") or self._response
        return ""

    def _add_tool(self, index: object, id_: str | None, name: str | None, more: str | None) -> None:
        """Take in a piece of the tool call at `index`. `more` continues its arguments."""
        tool = self._tools.setdefault(index, {"id": "", "name": "", "arguments": ""})
        tool["id"], tool["name"] = id_ or tool["id"], name or tool["name"]
        tool["arguments"] += more or ""


def _given(fields: JsonObject) -> JsonObject:
    return {name: value for name, value in fields.items() if value is not None}
