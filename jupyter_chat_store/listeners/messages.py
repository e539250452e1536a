"""Turns a model call's prompt and its reply into the messages that are stored."""

from typing import Any

from msgspec.structs import replace

from ..credentials.redaction import redact
from ..ids import fit_id, is_distinctive
from ..jsonsafe import json_safe
from ..providers import langchain
from ..providers.generations import generation_info
from ..providers.openai_messages import UnknownRoleError, read_message
from ..providers.payload import Payload
from ..providers.responses import source_of
from ..records import JsonObject, Message, Status
from .calls import Call


def prompt_of(prompt: object) -> list[Message]:
    """The messages in a prompt: a text, or a list of texts, OpenAI-style or LangChain messages."""
    messages: list[Message] = []
    for item in prompt if isinstance(prompt, list | tuple) else [prompt]:
        message = message_of(item, messages[-1] if messages else None)
        if not _says_nothing(item, message):
            messages.append(message)
    return messages


def message_of(item: Any, previous: Message | None = None) -> Message:
    """One item of a prompt as a message. Parts that are not text are only named, in `metadata`."""
    fields = _in_openai_form(item)
    try:
        parsed = read_message(Payload(fields), previous)
    except UnknownRoleError:
        # The call has been made, so it can't be refused. Keep the text, and note the real role.
        parsed = read_message(Payload(fields | {"role": "user"}), previous)
        if fields.get("role"):
            parsed.message.metadata["role"] = fields["role"]
    message = parsed.message
    if source_of(item) == "langchain":
        message.tool_calls = langchain.content(item)[1]
    if parsed.other_parts:
        message.metadata["omitted_parts"] = [Payload(p).text("type") for p in parsed.other_parts]
    return message


def _in_openai_form(item: Any) -> JsonObject:
    """An item of a prompt as an OpenAI-style message, without LangChain's form of tool calls."""
    if isinstance(item, str):
        return {"role": "user", "content": item}
    if source_of(item) == "langchain":
        fields = Payload(vars(item))
        item = {
            "role": (fields.text("role", "type") or "").removesuffix("MessageChunk"),
            "content": fields.get("content"),
            "tool_call_id": fields.get("tool_call_id"),
        }
    copy = json_safe(item)
    return copy if isinstance(copy, dict) else {}


def _says_nothing(item: Any, message: Message) -> bool:
    """Whether this is an empty prompt, or a Responses item such as encrypted reasoning.

    An empty reply or an empty result of a tool does not count: it is a turn in the conversation.
    """
    if message.body or message.reasoning or message.tool_calls or message.metadata:
        return False
    is_reply = message.role == "assistant" and "role" in _in_openai_form(item)
    return not (is_reply or message.role in ("system", "tool"))


def reply_of(call: Call) -> Message:
    """The assistant's message for a call. If the call failed, its body is the error's text."""
    generation = call.generation()
    if isinstance(call.library_id, str) and is_distinctive(call.library_id):
        # A listener and `chat.record()` may both store this call. With one id, it counts once.
        generation = replace(generation, id=fit_id(f"call {call.library_id}"))
    status: Status = "complete" if call.answered else "error" if call.error else "interrupted"
    info = generation_info(generation)
    return Message(
        role="assistant",
        body=call.text or Payload(generation.raw).text("error.message") or "",
        reasoning=call.reasoning,
        status=status,
        metadata={"generation_info": info} if info else {},
        generations=[generation],
        tool_calls=[
            replace(tool, arguments=redact(json_safe(tool.arguments), call.secrets))
            for tool in call.tool_calls
        ],
    )


def reply_from(response: object) -> Message:
    """The assistant's message for a client library's response.

    If the response has an unknown shape, the message has no text but keeps the payload.
    """
    call = Call(None, source_of(response), None, None)
    call.read(response)
    call.finish()
    return reply_of(call)
