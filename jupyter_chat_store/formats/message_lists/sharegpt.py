"""Imports ShareGPT's form, in which `conversations` lists the turns of one chat."""

import json
import re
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
# ShareGPT's own site used `items`.
_TURNS_KEYS = ("conversations", "conversation", "items", "messages")


def is_turn(item: Payload) -> bool:
    """Whether an item of `conversations` is a turn. In other formats it is a whole conversation."""
    return ("from" in item and "value" in item) or ("role" in item and "content" in item)


def matches(entry: Payload) -> bool:
    return _turns_key(entry) is not None


def _turns_key(entry: Payload) -> str | None:
    """The key of the turns. Only under `conversations` may they have OpenAI's keys."""
    for key in _TURNS_KEYS:
        first = Payload(entry.get(f"{key}.0"))
        if is_turn(first) and (key == "conversations" or "from" in first):
            return key
    return None


def read(entry: Payload, find_file: FindFile) -> Transcript:
    key = _turns_key(entry) or ""
    turns = entry.items(key)
    if system := entry.text("system", "system_prompt"):
        turns.insert(0, Payload({"from": "system", "value": system}))
    listed = [_read_turn(turn, number) for number, turn in enumerate(turns, 1)]
    # Without an id, two examples of a training set that only open alike must stay apart.
    own_id = entry.get("id")
    seed = digest(SOURCE, entry.value if own_id is None else own_id)
    host_id = assign_ids([parsed.message for parsed in listed], seed=seed)
    metadata = rest_of(entry.value, key, "system", "system_prompt", "title")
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
        if calls := _calls(asked if isinstance(asked, list) else [asked], number):
            message.body, message.tool_calls, parsed.other_parts = "", calls, []
        elif message.body:
            parsed.other_fields["function_call"] = value
    elif message.role == "assistant" and not message.tool_calls:
        said, tagged = _split_tagged(message.body, "tool_call")
        if calls := _calls([_parsed(text) for text in tagged], number):
            message.body, message.tool_calls = said, calls
    return parsed


def _calls(asked: list[Any], turn_number: int) -> list[ToolCall]:
    """The calls that these JSON values describe, or none if one of them is not a call."""
    calls = [
        tool_call(f"call_{turn_number}_{n}", call.text("name"), call.get("arguments"))
        for n, call in enumerate(map(Payload, asked), 1)
    ]
    return calls if all(call.name for call in calls) else []


def _split_tagged(text: str, tag: str) -> tuple[str, list[str]]:
    """The text outside the elements with this tag, and the text inside each one.

    Sets in the style of Hermes put each call and each result in such an element.
    """
    pieces = re.split(f"</?{tag}>", text)
    if len(pieces) % 2 == 0:
        return text, []
    return paragraphs(piece.strip() for piece in pieces[::2]), [p.strip() for p in pieces[1::2]]


def _results(observation: Message, open_calls: list[ToolCall]) -> list[Message]:
    """Tie an observation to the first open call. It may also hold the results of several calls."""
    values = _parsed(observation.body)
    outside, bodies = _split_tagged(observation.body, "tool_response")
    if len(open_calls) > 1 and isinstance(values, list) and len(values) == len(open_calls):
        bodies = [v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
    elif outside or not bodies:
        bodies = [observation.body]
    observation.body, *more = bodies
    results = [observation] + [
        Message(id=f"{observation.id}-{number}", role="tool", body=body)
        for number, body in enumerate(more, 2)
    ]
    for result in results:
        if open_calls and result.tool_call_id is None:
            result.tool_call_id = open_calls.pop(0).id
    return results


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
