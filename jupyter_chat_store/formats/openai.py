"""Lists of OpenAI-style messages, from chat completions or the Responses API.

They have no ids, so a conversation is known by its content.
"""

from typing import Any

from ..errors import InvalidInputError
from ..providers.payload import Payload
from ..providers.shapes.openai_chat import tool_call, tool_calls
from ..providers.shapes.openai_responses import function_calls
from ..records import Author, Message
from .transcript import FindFile, Transcript, conversation_from, digest, rest_of

SOURCE = "openai"

_ROLES = {"developer": "system", "function": "tool"} | {
    r: r for r in ("system", "user", "assistant", "tool")
}
_ITEM_ROLES = {
    "function_call": "assistant",
    "function_call_output": "tool",
    "reasoning": "assistant",
}
_USED = (
    *("role", "content", "name", "tool_calls", "function_call", "tool_call_id"),
    *("arguments", "output"),
)
_INLINE = (
    *("image_url.url", "image_url", "input_audio.data"),
    *("file.file_data", "file_data", "base64"),
)


def is_message(item: Payload) -> bool:
    return "role" in item or item.text("type") in _ITEM_ROLES


def matches(entry: Payload) -> bool:
    return any(map(is_message, entry.items("messages")[:5]))


def read(entry: Payload, find_file: FindFile) -> Transcript:
    host_id = digest(entry.get("messages"))
    metadata = rest_of(entry.value, "messages", "title")
    transcript = Transcript(
        conversation_from(SOURCE, host_id, title=entry.text("title"), metadata=metadata)
    )
    for number, item in enumerate(entry.items("messages"), 1):
        kind = item.text("type") or ""
        role: Any = _ROLES.get((item.text("role") or "").strip().lower()) or _ITEM_ROLES.get(kind)
        if role is None and kind and "role" not in item:
            transcript.messages.append(_other_item(transcript, f"{host_id}-{number}", item))
            continue
        if role is None:
            raise InvalidInputError(f"Its message {number} has no `role` that is known.")
        message = Message(id=f"{host_id}-{number}", role=role, metadata=rest_of(item.value, *_USED))
        add_content(
            transcript, message, item.get("content") or item.get("output") or item.get("refusal")
        )
        if kind == "reasoning":
            summary = "\n\n".join(part.text("text") or "" for part in item.items("summary"))
            message.body, message.reasoning = "", message.body or summary
        _add_tools(message, item, transcript.messages[-1:])
        transcript.messages.append(message)
    return transcript


def _other_item(transcript: Transcript, message_id: str, item: Payload) -> Message:
    """The Responses API has an item for each kind of tool. Each is kept whole."""
    kind, call_id = item.text("type") or "", item.text("call_id", "id")
    message = Message(id=message_id, role="assistant", metadata=item.value)
    if kind.endswith("_output"):
        message.role, message.tool_call_id = "tool", call_id
        add_content(transcript, message, item.get("output"))
    elif kind.endswith("_call"):
        arguments = item.get("arguments") or item.get("input") or item.get("action")
        message.tool_calls = [tool_call(call_id, item.text("name") or kind, arguments)]
        message.tool_calls[0].result = item.get("output")
    return message


def add_content(transcript: Transcript, message: Message, content: Any) -> None:
    """Text goes in the body and inline files become attachments. Other parts are kept whole."""
    texts = []
    if not isinstance(content, list):
        content = [] if content is None else [content]
    for part in content:
        text = part if isinstance(part, str) else Payload(part).get("text")
        if isinstance(text, str):
            texts.append(text)
        elif not _attach(transcript, message, Payload(part)):
            message.references.append(part if isinstance(part, dict) else {"value": part})
    message.body = "\n\n".join(texts)


def _attach(transcript: Transcript, message: Message, part: Payload) -> bool:
    """False if the part holds no file."""
    data, audio = part.text(*_INLINE), part.text("input_audio.format")
    name = part.text("file.filename", "filename", "type") or "attachment"
    mime_type = part.text("mime_type") or (audio and f"audio/{audio}")
    return data is not None and transcript.attach_inline(message, name, data, mime_type)


def _add_tools(message: Message, item: Payload, previous: list[Message]) -> None:
    message.tool_calls = function_calls(item) + tool_calls(item)
    if item.get("type") != "function_call" and (name := item.text("name")):
        message.author = Author(name=name)
    if name := item.text("function_call.name"):
        message.tool_calls.append(tool_call(message.id, name, item.get("function_call.arguments")))
    if message.role == "tool":
        # The old `function` role answers the call just before it.
        asked = [call.id for earlier in previous for call in earlier.tool_calls]
        message.tool_call_id = item.text("tool_call_id", "call_id") or next(iter(asked), None)
