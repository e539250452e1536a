"""Imports ShareGPT's form, in which `conversations` lists the turns of one chat."""

import json
from typing import Any

from ...providers.openai_messages import ParsedMessage, UnknownRoleError, read_message
from ...providers.payload import Payload
from ...providers.shapes.openai_chat import tool_call
from ...records import Message, ToolCall
from ..growing_ids import assign_ids
from ..transcript import (
    FindFile,
    OtherFormatError,
    Transcript,
    conversation_from,
    digest,
    paragraphs,
    rest_of,
)
from .parsed import keep_rest, warn_of_unread_fields

SOURCE = "sharegpt"
NAME = "ShareGPT"

# ShareGPT's words for who spoke, where they are not OpenAI's.
_ROLES = dict.fromkeys(("gpt", "chatgpt", "bing", "bard", "function_call"), "assistant") | {
    "observation": "tool",
    "function_response": "tool",
}
_KNOWN_FIELDS = ("weight", "loss", "markdown", "text")


def is_turn(item: Payload) -> bool:
    """Whether an item of `conversations` is a turn. In other formats it is a whole conversation."""
    return ("from" in item and "value" in item) or ("role" in item and "content" in item)


def matches(entry: Payload) -> bool:
    is_bare_list = "from" in Payload(entry.get("messages.0"))
    return is_turn(Payload(entry.get("messages.0" if is_bare_list else "conversations.0")))


def read(entry: Payload, find_file: FindFile) -> Transcript:
    turns = entry.items("conversations") or entry.items("messages")
    if system := entry.text("system", "system_prompt"):
        turns.insert(0, Payload({"from": "system", "value": system}))
    listed = [_read_turn(turn, number) for number, turn in enumerate(turns, 1)]
    # Without an id, two examples of a training set that only open alike must stay apart.
    own_id = entry.get("id")
    seed = digest(SOURCE, entry.value if own_id is None else own_id)
    host_id = assign_ids([parsed.message for parsed in listed], seed=seed)
    metadata = rest_of(entry.value, "conversations", "messages", "system", "system_prompt", "title")
    conversation = conversation_from(SOURCE, host_id, title=entry.text("title"), metadata=metadata)
    transcript = Transcript(conversation, may_be_training_data=True)
    warn_of_unread_fields(transcript)
    open_calls: list[ToolCall] = []
    for parsed in listed:
        keep_rest(transcript, parsed, _KNOWN_FIELDS)
        if parsed.message.role == "tool":
            transcript.messages += _results(parsed.message, open_calls)
        else:
            open_calls = list(parsed.message.tool_calls)
            transcript.add_unless_blank(parsed.message)
    return transcript


def _read_turn(turn: Payload, number: int) -> ParsedMessage:
    speaker = (turn.text("from", "role") or "").strip().lower()
    value = turn.get("value" if "value" in turn else "content")
    fields = rest_of(turn.value, "from", "value") if isinstance(turn.value, dict) else {}
    try:
        parsed = read_message(
            Payload(fields | {"role": _ROLES.get(speaker, speaker), "content": value})
        )
    except UnknownRoleError:
        raise OtherFormatError(f"Its turn {number} has no `from` that is known.") from None
    message = parsed.message
    if message.role == "assistant" and message.body.lstrip().startswith("<think>"):
        thought, closed, rest = message.body.lstrip().removeprefix("<think>").partition("</think>")
        if closed:
            message.reasoning = paragraphs([message.reasoning, thought.strip()]) or None
            message.body = rest.lstrip()
    if speaker == "function_call":
        asked = _parsed(message.body) if isinstance(value, str) else value
        calls = [Payload(call) for call in (asked if isinstance(asked, list) else [asked])]
        if calls and all(call.text("name") for call in calls):
            message.body, parsed.other_parts = "", []
            message.tool_calls = [
                tool_call(f"call_{number}_{n}", call.text("name"), call.get("arguments"))
                for n, call in enumerate(calls, 1)
            ]
        elif message.body:
            parsed.other_fields["function_call"] = value
    return parsed


def _results(observation: Message, open_calls: list[ToolCall]) -> list[Message]:
    """Tie an observation to the first open call. A list may answer all the open calls at once."""
    values = _parsed(observation.body)
    if len(open_calls) > 1 and isinstance(values, list) and len(values) == len(open_calls):
        bodies = [v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
        observation.body, *more = bodies
        results = [observation] + [
            Message(id=f"{observation.id}-{number}", role="tool", body=body)
            for number, body in enumerate(more, 2)
        ]
    else:
        results = [observation]
    for result in results:
        if open_calls and result.tool_call_id is None:
            result.tool_call_id = open_calls.pop(0).id
    return results


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
