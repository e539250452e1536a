"""Lists and calls the tools, in the forms that MCP gives to a tool and to its result."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from ..errors import ChatStoreError
from ..records import JsonObject
from ..validation import parse
from . import read_chat, search_chats
from .scope import Scope

_SCHEMA_KEYWORDS = ("type", "description", "minimum", "maximum", "minLength", "maxLength")


@dataclass(frozen=True)
class Tool:
    """A read-only tool."""

    name: str
    description: str
    arguments: type[msgspec.Struct]
    run: Callable[[Scope, Any], Awaitable[str]]

    def listing(self) -> JsonObject:
        """The tool's entry in the answer to `tools/list`."""
        schema = msgspec.json.schema(self.arguments)["$defs"][self.arguments.__name__]
        properties = {name: _plain(field) for name, field in schema["properties"].items()}
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": {
                "type": "object",
                "properties": properties,
                "required": schema["required"],
            },
            "annotations": {"readOnlyHint": True, "openWorldHint": False},
        }

    async def call(self, scope: Scope, arguments: JsonObject) -> JsonObject:
        """The answer to `tools/call`. A failure is a result too, so that the model can read it."""
        # Models often send null or "" for an argument that they mean to leave out, and "5" for 5.
        given = {name: value for name, value in arguments.items() if value not in (None, "")}
        try:
            text = await self.run(scope, parse(given, self.arguments, from_text=True))
        except ChatStoreError as error:
            return {"content": [{"type": "text", "text": self._explain(error)}], "isError": True}
        return {"content": [{"type": "text", "text": text}], "isError": False}

    def _explain(self, error: ChatStoreError) -> str:
        if error.status >= 500:  # The cause may name the database, and the model can't mend it.
            return "The chat history can't be read now. Go on without it, or try again later."
        if error.reason == "unknown_field":
            return f"{error} The arguments are: {', '.join(self.arguments.__struct_fields__)}."
        return str(error)


def _plain(schema: JsonObject) -> JsonObject:
    """An argument's schema with only the keywords that every model provider accepts."""
    merged = schema.get("anyOf", [{}])[0] | schema
    if merged.get("default") is not None:
        merged["description"] += f" The default is {merged['default']}."
    return {keyword: merged[keyword] for keyword in _SCHEMA_KEYWORDS if keyword in merged}


TOOLS = {
    tool.name: tool
    for tool in (
        Tool("search_chats", search_chats.DESCRIPTION, search_chats.Arguments, search_chats.run),
        Tool("read_chat", read_chat.DESCRIPTION, read_chat.Arguments, read_chat.run),
    )
}
