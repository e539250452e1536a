"""Imports LangChain's messages, as `messages_to_dict`, `dumpd` or `model_dump` writes them.

They are read as plain data. No LangChain object is built from a file.
"""

from ...providers.generations import generation_info, summarized
from ...providers.openai_messages import read_content, read_message, read_reply_content
from ...providers.payload import Payload
from ...providers.shapes.openai_chat import tool_call
from ...records import Author, Generation, Message, Role, ToolCall
from ..growing_ids import assign_ids
from ..parts import keep_parts
from ..transcript import (
    FindFile,
    OtherFormatError,
    Transcript,
    conversation_from,
    digest,
    rest_of,
    with_numbers,
)

SOURCE = "langchain"
NAME = "LangChain messages"

_ROLES: dict[str, Role] = {
    "human": "user",
    "user": "user",
    "ai": "assistant",
    "assistant": "assistant",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
}
_USED = (
    *("type", "content", "name", "role", "tool_calls", "invalid_tool_calls", "tool_call_id"),
    *("response_metadata", "usage_metadata", "example"),
)
# The content blocks in which integrations repeat a message's `tool_calls`.
_CALL_BLOCKS = ("tool_use", "tool_call", "tool_call_chunk", "invalid_tool_call", "function_call")
_REASONING_PATHS = (
    *("additional_kwargs.reasoning_content", "additional_kwargs.reasoning"),
    *("additional_kwargs.reasoning.summary.0.text", "content.0.reasoning_content.text"),
)


def is_message(item: Payload) -> bool:
    return bool(item.text("type")) and "content" in _data(item)


def matches(entry: Payload) -> bool:
    return any(map(is_message, entry.items(_messages_path(entry))[:5]))


def _messages_path(entry: Payload) -> str:
    """A snapshot of a graph has its state under `values`."""
    return "messages" if "messages" in entry else "values.messages"


def read(entry: Payload, find_file: FindFile) -> Transcript:
    path = _messages_path(entry)
    items = entry.items(path)
    # A `remove` is no message, but an instruction to drop the earlier message that has its id.
    removed_at = {_data(i).text("id"): n for n, i in enumerate(items, 1) if _kind(i) == "remove"}
    removed_at.pop(None, None)
    kept = {
        number: item
        for number, item in enumerate(items, 1)
        if _kind(item) != "remove" and removed_at.get(_data(item).text("id"), 0) < number
    }
    messages: list[Message] = []
    other_parts = []
    for number, item in kept.items():
        message, parts = _read_item(item, number, messages[-1] if messages else None)
        messages.append(message)
        other_parts.append(parts)
    if any(item.object("data", "kwargs") for item in items):
        # Release 0.1.0 gave these ids to this form. Others would copy the files that it imported.
        host_id = digest(entry.get(path))
        for number, message in zip(kept, messages, strict=True):
            message.id = f"{host_id}-{number}"
    else:
        own_ids = [_data(item).get("id") for item in kept.values()]
        host_id = assign_ids(messages, list(zip(own_ids, other_parts, strict=True)), SOURCE)
    metadata = rest_of(entry.value, "messages")
    if path != "messages":
        metadata["values"] = rest_of(entry.object("values"), "messages")
    transcript = Transcript(conversation_from(SOURCE, host_id, metadata=metadata))
    for item, message, parts in zip(kept.values(), messages, other_parts, strict=True):
        keep_parts(transcript, message, parts)
        _add_generation(message, _data(item))
        transcript.add_unless_blank(message)
    return transcript


def _read_item(
    item: Payload, number: int, previous: Message | None
) -> tuple[Message, list[object]]:
    """A message without its id, and the parts of its content that are not text."""
    data, kind = _data(item), _kind(item)
    role = _ROLES.get(data.text("role") or "", "user") if kind == "chat" else _ROLES.get(kind)
    if role is None:
        raise OtherFormatError(f"Its message {number} has no `type` that is known.")
    message = Message(
        role=role,
        author=Author(name=name) if (name := data.text("name", "role")) else None,
        metadata={key: value for key, value in rest_of(data.value, *_USED).items() if value != {}},
        tool_call_id=data.text("tool_call_id"),
        tool_calls=[
            tool_call(call.text("id"), call.text("name"), call.get("args"))
            for call in (*data.items("tool_calls"), *data.items("invalid_tool_calls"))
        ],
    )
    if role != "assistant":
        if kind == "function" and previous and previous.tool_calls:
            message.tool_call_id = previous.tool_calls[0].id
        message.body, parts = read_content(data.get("content"), role)
        return message, parts
    if not message.tool_calls:  # Before `tool_calls`, LangChain passed OpenAI's fields on.
        passed_on = data.object("additional_kwargs") | {"role": role}
        message.tool_calls = read_message(Payload(passed_on)).message.tool_calls
    message.body, thinking, parts = read_reply_content(data.get("content"))
    message.reasoning = thinking or data.text(*_REASONING_PATHS)
    repeated = (*(_CALL_BLOCKS if message.tool_calls else ()), "reasoning_content")
    parts = [part for part in parts if Payload(part).text("type") not in repeated]
    return message, _take_server_calls(message, parts)


def _take_server_calls(message: Message, parts: list[object]) -> list[object]:
    """Add the calls of the tools that the provider ran itself, and return the other parts."""
    calls: dict[str | None, ToolCall] = {}
    others = []
    for part in map(Payload, parts):
        if part.get("type") == "server_tool_call":
            call = tool_call(part.text("id"), part.text("name"), part.get("args"))
            calls[call.id] = call
        elif part.get("type") == "server_tool_result" and part.text("tool_call_id") in calls:
            calls[part.text("tool_call_id")].result = part.get("output") or part.get("status")
        else:
            others.append(part.value)
    message.tool_calls += calls.values()
    return others


def _add_generation(message: Message, data: Payload) -> None:
    raw = {part: data.get(part) for part in ("response_metadata", "usage_metadata")}
    if message.role == "assistant" and any(raw.values()):
        # The call's id comes from LangChain's id for the message, if there is one, so that
        # importing a longer version of this history doesn't count the call again.
        call_id = digest(data.text("id") or message.id, raw)
        raw["usage_metadata"] = with_numbers(raw["usage_metadata"])
        message.generations = [summarized(Generation(id=call_id, source="langchain", raw=raw))]
        message.metadata["generation_info"] = generation_info(message.generations[0])


def _data(item: Payload) -> Payload:
    """The message's own fields. `model_dump` gives them with nothing around them."""
    is_bare = "additional_kwargs" in item or "response_metadata" in item
    if "content" in item and "role" not in item:  # `exclude_defaults` leaves those two fields out.
        is_bare |= item.text("type") in ("human", "ai", "system", "tool")
    return item if is_bare else Payload(item.object("data", "kwargs"))


def _kind(item: Payload) -> str:
    """The message's type in its short form: `ai` for `ai`, `AIMessage` and `AIMessageChunk`."""
    path = item.items("id")
    name = (
        str(path[-1].value)
        if item.get("type") == "constructor" and path
        else item.text("type") or ""
    )
    return name.lower().removesuffix("chunk").removesuffix("message")
