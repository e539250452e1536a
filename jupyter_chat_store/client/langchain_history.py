"""A conversation as LangChain's message history.

LangChain's messages have more fields than ours. Those are kept in `metadata.langchain`, so that a
message comes back as it went in.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from langchain_core.chat_history import BaseChatMessageHistory
from langchain_core.messages import message_chunk_to_message, message_to_dict, messages_from_dict

from ..credentials.redaction import redact
from ..jsonsafe import as_text, json_safe
from ..listeners.messages import message_of, reply_from
from ..providers.payload import Payload
from ..records import JsonObject, Message, MessageBatch, Usage
from .connection import Connection

_TYPES = {"user": "human", "assistant": "ai", "system": "system", "tool": "tool"}


class History(BaseChatMessageHistory):  # type: ignore[misc]
    """A conversation as a `BaseChatMessageHistory`. Get it from `Chat.langchain_history()`."""

    def __init__(self, connection: Connection, conversation_id: str) -> None:
        self._connection, self._id = connection, conversation_id
        self._route = f"/conversations/{conversation_id}/messages"

    @property
    def messages(self) -> Any:
        """All of the conversation's messages, as LangChain's message objects."""
        stored = self._connection.messages(self._id)
        return messages_from_dict([one for message in stored for one in _loaded(message)])

    def add_messages(self, messages: Sequence[Any]) -> None:
        """Add LangChain's messages to the conversation. Either all are stored or none is."""
        if batch := [_stored(message_chunk_to_message(message)) for message in messages]:
            self._connection.request("POST", self._route, MessageBatch(batch))

    def clear(self) -> None:
        """Erase the conversation's messages. The conversation itself stays."""
        for message in self._connection.messages(self._id):
            self._connection.request("DELETE", f"{self._route}/{message.id}")


def _stored(original: Any) -> Message:
    """The record to store for one of LangChain's messages."""
    kept = json_safe(message_to_dict(original))
    data = kept["data"]
    was_generated = kept["type"] == "ai" and (data["response_metadata"] or data["usage_metadata"])
    message = reply_from(original) if was_generated else message_of(original)
    data["response_metadata"] = redact(data["response_metadata"])
    if isinstance(data["content"], str):
        del data["content"]
    message.metadata.pop("omitted_parts", None)
    message.metadata["langchain"] = kept
    return message


def _loaded(message: Message) -> Iterator[JsonObject]:
    """Yield a stored message in the form that `messages_from_dict` reads.

    A notice or an error yields nothing, and a reply that holds its tools' results yields several.
    """
    kept = Payload(message.metadata.get("langchain"))
    if kept.text("type"):
        edit = {"content": message.body} if message.edited else {}
        yield {
            "type": kept.get("type"),
            "data": {"content": message.body} | kept.object("data") | edit,
        }
        return
    if message.notice or message.status == "error" or message.role not in _TYPES:
        return
    info = Payload(message.metadata).object("generation_info")
    data: JsonObject = {"id": message.id, "content": message.body, "response_metadata": info}
    if message.role == "tool":
        data["tool_call_id"] = message.tool_call_id or ""
    if message.role == "assistant":
        data["usage_metadata"] = _usage(message.usage)
        yield from _tool_use(message, data)
    if message.body or message.role == "tool" or data.get("tool_calls"):
        yield {"type": _TYPES[message.role], "data": data}


def _usage(usage: Usage) -> JsonObject | None:
    sent, got = usage.input_tokens, usage.output_tokens
    if sent is None or got is None:
        return None
    return {"input_tokens": sent, "output_tokens": got, "total_tokens": sent + got}


def _tool_use(message: Message, data: JsonObject) -> Iterator[JsonObject]:
    """Yield a call and a result for each tool that has answered, and add the others to `data`.

    A captured reply holds its tools' results. LangChain wants those as messages before the reply.
    """
    for call in message.tool_calls:
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        asked = {"id": call.id, "name": call.name, "args": arguments}
        if call.result is None:
            data.setdefault("tool_calls", []).append(asked)
            continue
        yield {"type": "ai", "data": {"content": "", "tool_calls": [asked]}}
        yield {"type": "tool", "data": {"content": as_text(call.result), "tool_call_id": call.id}}
