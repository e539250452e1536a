"""What went to a model and what came back, as messages."""

from typing import Any

from msgspec.structs import replace

from ..credentials.redaction import redact
from ..ids import fit_id, is_distinctive
from ..jsonsafe import json_safe
from ..providers import langchain
from ..providers.generations import generation_info
from ..providers.payload import Payload
from ..providers.responses import source_of
from ..providers.shapes.openai_chat import tool_calls
from ..providers.shapes.openai_responses import function_calls
from ..records import Message, Role, Status
from .calls import Call

_ROLES: dict[object, Role] = {
    "ai": "assistant",
    "AIMessageChunk": "assistant",
    "assistant": "assistant",
    "developer": "system",
    "system": "system",
    "function": "tool",
    "function_call": "assistant",
    "function_call_output": "tool",
    "tool": "tool",
}


def prompt_of(prompt: object) -> list[Message]:
    """From a text, or a list of texts, OpenAI-style messages or LangChain's."""
    items = prompt if isinstance(prompt, list | tuple) else [prompt]
    # The Responses API also takes items that say nothing, such as encrypted reasoning.
    return [m for m in map(message_of, items) if m.body or m.role != "user" or m.metadata]


def message_of(item: Any) -> Message:
    if isinstance(item, str):
        return Message(role="user", body=item)
    if source_of(item) == "langchain":
        sent = Payload(vars(item))
        calls = langchain.content(item)[1]
    else:
        sent = Payload(item if isinstance(item, dict) else json_safe(item))
        listed = Payload({"tool_calls": json_safe(sent.get("tool_calls"))})
        calls = function_calls(sent) or tool_calls(listed)
    role = _ROLES.get(sent.text("role", "type"), "user")
    content = sent.get("content") or sent.get("output")
    parts = content if isinstance(content, list) else [content]
    texts = [p if isinstance(p, str) else Payload(p).text("text") for p in parts]
    omitted = [Payload(p).text("type") for p, t in zip(parts, texts, strict=True) if p and not t]
    return Message(
        role=role,
        # A reply's blocks are pieces of one text, and a prompt's are separate ones.
        body=("" if role == "assistant" else "\n").join(filter(None, texts)),
        tool_calls=calls,
        tool_call_id=sent.text("tool_call_id", "call_id") if role == "tool" else None,
        metadata={"omitted_parts": omitted} if omitted else {},
    )


def reply_of(call: Call) -> Message:
    generation = call.generation()
    if isinstance(call.library_id, str) and is_distinctive(call.library_id):
        # Usage counts an id once, and a call can be both overheard and recorded by hand.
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
    """The message in a client library's response. One of an unknown shape has only its payload."""
    call = Call(None, source_of(response), None, None)
    call.read(response)
    call.finish()
    return reply_of(call)
