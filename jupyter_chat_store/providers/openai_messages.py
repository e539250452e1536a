"""The one reader of OpenAI-style messages, whether they come from a file or from a library.

It reads the messages of the Chat Completions API and the items of the Responses API. What doesn't
fit in a `Message`, such as a picture, is handed back, and the caller decides whether to keep it.
"""

from dataclasses import dataclass
from typing import Any

from ..errors import InvalidInputError
from ..ids import new_id
from ..jsonsafe import as_text
from ..records import Author, JsonObject, Message, Role
from .payload import Payload
from .shapes.openai_chat import legacy_calls, tool_call, tool_calls
from .shapes.openai_responses import function_calls

_ROLES: dict[str, Role] = {
    "user": "user",
    "assistant": "assistant",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
    # LangChain's and Gemini's words, which people use in OpenAI-style messages too.
    "human": "user",
    "ai": "assistant",
    "model": "assistant",
}
# These items of the Responses API have a `type` and no `role`.
_ITEM_ROLES: dict[str, Role] = {
    "function_call": "assistant",
    "function_call_output": "tool",
    "reasoning": "assistant",
}
_KNOWN_FIELDS = (
    *("role", "content", "name", "tool_calls", "function_call", "tool_call_id"),
    *("arguments", "output", "reasoning_content"),
)
# Some providers put the model's thinking among a reply's parts, under a key of the same name.
_THINKING_PARTS = ("thinking", "reasoning")


class UnknownRoleError(InvalidInputError):
    """A message has no role, or a role that can't be stored."""


@dataclass
class ParsedMessage:
    """A message, and the rest of the item that it was read from."""

    message: Message
    other_parts: list[Any]
    """The parts of the content that are not text, such as pictures and files."""
    other_fields: JsonObject
    """The fields that have no place in a `Message`."""


def is_message(item: Payload) -> bool:
    """Whether a JSON value looks like an OpenAI-style message."""
    return "role" in item or item.text("type") in _ITEM_ROLES


def read_message(
    item: Payload, previous: Message | None = None, message_id: str | None = None
) -> ParsedMessage:
    """Read one OpenAI-style message.

    Args:
        item: The message, as JSON.
        previous: The message before it. A tool's result that names no call answers that message.
        message_id: The id to give the message. By default it gets a new one.

    Raises:
        UnknownRoleError: The item doesn't say who wrote it, in any word that is known.
    """
    kind = item.text("type") or ""
    spelling = (item.text("role") or kind).strip().lower()
    role = _ROLES.get(spelling) or _ITEM_ROLES.get(kind)
    if role is None and "role" not in item and kind not in ("", "message"):
        return _read_other_item(item, message_id or new_id())
    if role is None:
        raise UnknownRoleError("The message has no `role` that is known.")

    message = Message(id=message_id or new_id(), role=role)
    content = item.get("content") or item.get("output") or item.get("refusal")
    if kind == "reasoning":
        thoughts, other_parts = _split(content)
        message.reasoning = "\n\n".join(thoughts or _split(item.get("summary"))[0])
    elif role == "assistant":
        message.body, thinking, other_parts = read_reply_content(content)
        message.reasoning = item.text("reasoning_content", "reasoning") or thinking
    else:
        message.body, other_parts = read_content(content, role)
    if kind != "function_call" and (name := item.text("name")):
        message.author = Author(name=name)
    message.tool_calls = function_calls(item) + tool_calls(item) + legacy_calls(item, message_id)
    if role == "tool":
        asked = previous.tool_calls[0].id if previous and previous.tool_calls else None
        message.tool_call_id = item.text("tool_call_id", "call_id") or asked
    other_fields = {k: v for k, v in item.value.items() if k not in _KNOWN_FIELDS and v is not None}
    return ParsedMessage(message, other_parts, other_fields)


def read_content(content: Any, role: Role) -> tuple[str, list[Any]]:
    """The text of a message's `content`, and the parts of the content that are not text."""
    if role == "tool" and _is_plain_data(content):
        return as_text(content), []
    texts, other_parts = _split(content)
    # A reply's parts are pieces of one text, cut at each citation. A prompt's are separate texts.
    return ("" if role == "assistant" else "\n").join(texts), other_parts


def read_reply_content(content: Any) -> tuple[str, str | None, list[Any]]:
    """The text of a reply's `content`, the thinking in it, and its other parts."""
    thoughts, said = [], []
    for part in map(Payload, content if isinstance(content, list) else [content]):
        if (kind := part.text("type")) in _THINKING_PARTS:
            thoughts += _split(part.get(kind) or part.get("text") or part.get("summary"))[0]
        else:
            said.append(part.value)
    text, other_parts = read_content(said, "assistant")
    return text, "\n\n".join(thoughts) or None, other_parts


def text_key(part: Any) -> str | None:
    """The key under which a content part has its text, or None if it is not a part with text."""
    keys = (key for key in ("text", "refusal") if isinstance(Payload(part).get(key), str))
    return None if Payload(part).text("type") in _THINKING_PARTS else next(keys, None)


def _is_plain_data(content: Any) -> bool:
    """Whether a tool's output is a value of its own, such as a number, and not content parts."""
    parts = content if isinstance(content, list) else [content]
    return bool(parts) and not any(
        part is None or isinstance(part, str) or "type" in Payload(part) or text_key(part)
        for part in parts
    )


def _split(content: Any) -> tuple[list[str], list[Any]]:
    """Sort content into its texts and its other parts. Empty parts are left out."""
    texts, other_parts = [], []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, str):
            texts.append(part)
        elif key := text_key(part):
            texts.append(part[key])
        elif part not in (None, {}):
            other_parts.append(part)
    return [text for text in texts if text], other_parts


def _read_other_item(item: Payload, message_id: str) -> ParsedMessage:
    """Read any other item of the Responses API, which has a `type` for each kind of tool.

    Little is known of these items' fields, so all of them are handed back.
    """
    kind, call_id = item.text("type") or "", item.text("call_id", "id")
    message = Message(id=message_id, role="assistant")
    other_parts: list[Any] = []
    if kind.endswith("_output"):
        message.role, message.tool_call_id = "tool", call_id
        message.body, other_parts = read_content(item.get("output"), "tool")
    elif kind.endswith("_call"):
        arguments = item.get("arguments") or item.get("input") or item.get("action")
        message.tool_calls = [tool_call(call_id, item.text("name") or kind, arguments)]
        message.tool_calls[0].result = item.get("output")
    return ParsedMessage(message, other_parts, item.value)
