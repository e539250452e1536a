"""Imports LangChain's messages, as `messages_to_dict` or `dumpd` writes them.

They are read as plain data. No LangChain object is built from a file.
"""

from typing import Any

from ...errors import InvalidInputError
from ...providers.generations import generation_info, summarized
from ...providers.openai_messages import read_content
from ...providers.payload import Payload
from ...providers.shapes.openai_chat import tool_call
from ...records import Author, Generation, Message
from .openai import keep_parts
from ..transcript import FindFile, Transcript, conversation_from, digest, rest_of

SOURCE = "langchain"

_ROLES = {"human": "user", "ai": "assistant", "function": "tool", "developer": "system"} | {
    role: role for role in ("user", "assistant", "system", "tool")
}
_USED = (
    *("type", "content", "name", "role", "tool_calls", "invalid_tool_calls", "tool_call_id"),
    *("response_metadata", "usage_metadata", "example"),
)


def is_message(item: Payload) -> bool:
    return bool(item.text("type") and ("content" in Payload(item.object("data", "kwargs"))))


def matches(entry: Payload) -> bool:
    return any(map(is_message, entry.items("messages")[:5]))


def read(entry: Payload, find_file: FindFile) -> Transcript:
    host_id = digest(entry.get("messages"))
    transcript = Transcript(conversation_from(SOURCE, host_id))
    for number, item in enumerate(entry.items("messages"), 1):
        data, kind = Payload(item.object("data", "kwargs")), _kind(item)
        if kind == "remove":
            transcript.messages = [
                m for m in transcript.messages if m.metadata.get("id", "") != data.get("id")
            ]
            continue
        role: Any = (
            _ROLES.get(data.text("role") or "", "user") if kind == "chat" else _ROLES.get(kind)
        )
        if role is None:
            raise InvalidInputError(f"Its message {number} has no `type` that is known.")
        message = Message(
            id=f"{host_id}-{number}",
            role=role,
            author=Author(name=name) if (name := data.text("name", "role")) else None,
            metadata={
                key: value for key, value in rest_of(data.value, *_USED).items() if value != {}
            },
            tool_call_id=data.text("tool_call_id"),
            tool_calls=[
                tool_call(call.text("id"), call.text("name"), call.get("args"))
                for call in (*data.items("tool_calls"), *data.items("invalid_tool_calls"))
            ],
        )
        message.body, other_parts = read_content(data.get("content"), role)
        keep_parts(transcript, message, other_parts)
        raw = {part: data.get(part) for part in ("response_metadata", "usage_metadata")}
        if any(raw.values()):
            # The call's id comes from LangChain's id for the message, if there is one, so that
            # importing a longer version of this history doesn't count the call again.
            call_id = digest(data.text("id") or message.id, raw)
            message.generations = [Generation(id=call_id, source="langchain", raw=raw)]
            message.metadata["generation_info"] = generation_info(
                summarized(message.generations[0])
            )
        transcript.messages.append(message)
    return transcript


def _kind(item: Payload) -> str:
    """The message's type in its short form: `ai` for `ai`, `AIMessage` and `AIMessageChunk`."""
    path = item.items("id")
    name = (
        str(path[-1].value)
        if item.get("type") == "constructor" and path
        else item.text("type") or ""
    )
    return name.lower().removesuffix("chunk").removesuffix("message")
