"""Turns a model call's prompt and its reply into the messages that are stored."""

from typing import Any

from msgspec.structs import replace

from ..credentials.redaction import redact
from ..errors import InvalidInputError
from ..jsonsafe import json_safe
from ..providers import langchain
from ..providers.generations import generation_info, is_cache_hit
from ..providers.openai_messages import ParsedMessage
from ..providers.payload import Payload
from ..providers.requests.apis import Request
from ..providers.requests.prompts import read_sent_message, read_sent_messages
from ..providers.responses import source_of
from ..records import Message, Status
from . import heard
from .calls import Call


def prompt_of(prompt: object) -> list[Message]:
    """The messages in a prompt.

    The prompt is a `Request`, a text, or a list of texts, OpenAI-style or LangChain messages.
    """
    if isinstance(prompt, Request):
        return [_with_parts_named(parsed) for parsed in prompt.prompt]
    items = prompt if isinstance(prompt, list | tuple) else [prompt]
    return [_with_parts_named(p) for p in read_sent_messages([*map(_in_openai_form, items)])]


def message_of(item: Any) -> Message:
    """One item of a prompt as a message."""
    return _with_parts_named(read_sent_message(_in_openai_form(item)))


def _with_parts_named(parsed: ParsedMessage) -> Message:
    """The message, whose `metadata` names the parts that are not text, and so are not stored."""
    if parts := [Payload(part) for part in parsed.other_parts]:
        # Gemini's parts have no `type`. Their key, such as `inlineData`, says what they are.
        kinds = [part.text("type") or _first_key(part.value) for part in parts]
        parsed.message.metadata["omitted_parts"] = kinds
    return parsed.message


def _first_key(value: Any) -> str | None:
    return next(iter(value), None) if isinstance(value, dict) else None


def _in_openai_form(item: Any) -> Any:
    """An item of a prompt as JSON: a text, or an OpenAI-style message."""
    if source_of(item) == "langchain":
        fields = Payload(vars(item))
        item = {
            "role": (fields.text("role", "type") or "").removesuffix("MessageChunk"),
            "content": fields.get("content"),
            "name": fields.get("name"),
            "tool_call_id": fields.get("tool_call_id"),
            "tool_calls": [
                {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}
                for call in langchain.content(item)[1]
            ],
        }
    return json_safe(item)


def reply_of(call: Call) -> Message:
    """The assistant's message for a call. If the call failed, its body is the error's text."""
    generation = replace(call.generation(), id=_generation_id(call))
    status: Status = "complete" if call.answered else "error" if call.error else "interrupted"
    info = generation_info(generation)
    refusal = Payload(call.original).text("additional_kwargs.refusal")  # LangChain keeps it apart.
    return Message(
        role="assistant",
        body=call.text or refusal or Payload(generation.raw).text("error.message") or "",
        reasoning=call.reasoning,
        status=status,
        notice=call.is_embedding,
        metadata={"generation_info": info} if info else {},
        generations=[generation],
        tool_calls=[
            replace(tool, arguments=redact(json_safe(tool.arguments), call.secrets))
            for tool in call.tool_calls
        ],
    )


def _generation_id(call: Call) -> str:
    """A listener and `chat.record()` may both store a call. With one id, it counts once."""
    generation = call.generation()
    if is_cache_hit(generation.raw):  # It repeats the first call's ids, but is a call of its own.
        return generation.id
    if shared_id := call.same_as or call.shared_id:
        return shared_id
    is_handed_in = call.recorder is None
    return (is_handed_in and heard.id_when_heard(generation, call.text)) or generation.id


def reply_from(response: object) -> Message:
    """The assistant's message for a client library's response.

    Raises:
        InvalidInputError: The response is of no kind that can be read.
    """
    call = Call(None, source_of(response), None, None)
    if not call.read(response):
        raise InvalidInputError(
            f"Can't read this {type(response).__name__} as a model's response. Use add() for text, "
            "stream() for a stream's chunks, and add(generations=[...]) for any other payload."
        )
    call.finish()
    return reply_of(call)
