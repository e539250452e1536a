"""A conversation as the `messages` of an OpenAI chat request that providers accept."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile

from msgspec import Struct, structs

from ..jsonsafe import as_text
from ..providers.payload import Payload
from ..providers.shapes.openai_chat import tool_call
from ..records import MAX_COUNT, Count, JsonObject, Message, ToolCall
from ..store import ChatStore
from .trimming import newest
from .utterances import NO_TEXT, Utterance, by_prompt, utterances, with_opening_prompt

_LONGEST_NAME = 64  # of a function, which providers also restrict to a few characters
_THINKING_KEYS = ("type", "thinking", "signature", "data")


class ContextQuery(Struct, kw_only=True):
    """How much to keep, from the end. System messages are always kept."""

    last: Count | None = None
    """The most messages to keep from the end, not counting system messages."""
    max_tokens: Count | None = None
    """About how many tokens to keep from the end, at four bytes each."""
    reasoning: bool = False
    """Add `reasoning_content`, and Claude's signed `thinking_blocks`."""


class Context(Struct):
    """A conversation as a model is to be given it."""

    messages: list[JsonObject]
    """The `messages` of an OpenAI chat request, ready to send."""


async def context_of(store: ChatStore, conversation_id: str, query: ContextQuery) -> Context:
    if query.last is not None and query.max_tokens is None:
        messages = await _enough_for(store, conversation_id, query.last)
    else:
        messages = await store.all_messages(conversation_id)
    return Context(await asyncio.to_thread(build_context, messages, query))


async def _enough_for(store: ChatStore, conversation_id: str, last: int) -> list[Message]:
    """The system messages, and an end of the conversation whose whole exchanges fill `last`."""
    limit = last + 1
    while True:
        limit = min(limit * 2, MAX_COUNT)
        page = await store.list_messages(conversation_id, limit=limit)
        if not page.has_more:
            return page.messages
        if await asyncio.to_thread(_count_from_first_prompt, page.messages) >= last:
            before = page.messages[0].seq
            return await store.live_chats.system_messages(conversation_id, before) + page.messages


def _count_from_first_prompt(messages: Sequence[Message]) -> int:
    """How many messages of a request these make, apart from system messages."""
    said = dropwhile(lambda u: u.role != "user", sendable(messages, reasoning=False))
    return sum(1 + len(utterance.calls) for utterance in said if utterance.role != "system")


def build_context(messages: Sequence[Message], query: ContextQuery) -> list[JsonObject]:
    said = with_opening_prompt(sendable(messages, reasoning=query.reasoning))
    if (query.last, query.max_tokens) != (None, None):
        last = MAX_COUNT if query.last is None else query.last
        max_tokens = MAX_COUNT if query.max_tokens is None else query.max_tokens
        said = newest(by_prompt(said), last, max_tokens)
    return in_openai_form(said)


def sendable(messages: Sequence[Message], *, reasoning: bool) -> list[Utterance]:
    """The utterances of `messages`, none of them empty: providers refuse an empty message."""
    said = []
    for utterance in utterances(messages):
        if utterance.role == "user" and not utterance.text.strip():
            names = ", ".join(utterance.files)
            said.append(replace(utterance, text=f"[Attached: {names}]" if names else NO_TEXT))
        elif utterance.calls or utterance.text.strip():
            said.append(utterance if reasoning else _without_reasoning(utterance))
    return said


def _without_reasoning(utterance: Utterance) -> Utterance:
    """LiteLLM keeps Gemini's signature in a tool call's id, making it too long for OpenAI."""
    calls = [structs.replace(c, id=c.id.partition("__thought__")[0]) for c in utterance.calls]
    return replace(utterance, reasoning=None, original=None, calls=calls)


def in_openai_form(said: Sequence[Utterance]) -> list[JsonObject]:
    used_ids: dict[str, int] = {}
    return [message for utterance in said for message in _messages_of(utterance, used_ids)]


def _messages_of(utterance: Utterance, used_ids: dict[str, int]) -> Iterator[JsonObject]:
    text = utterance.text if utterance.text.strip() else None
    message: JsonObject = {"role": utterance.role, "content": text}
    if utterance.reasoning:
        message["reasoning_content"] = utterance.reasoning
    original = Payload(utterance.original)
    blocks = original.items("thinking_blocks") or original.items(
        "additional_kwargs.thinking_blocks"
    )
    if blocks:
        message["thinking_blocks"] = [
            {key: block.get(key) for key in _THINKING_KEYS if key in block} for block in blocks
        ]
    calls = {_unique(call.id, used_ids): call for call in utterance.calls}
    if calls:
        message["tool_calls"] = [
            {"id": call_id, "type": "function", "function": _function_of(call)}
            for call_id, call in calls.items()
        ]
    yield message
    for call_id, call in calls.items():
        yield {"role": "tool", "tool_call_id": call_id, "content": as_text(call.result)}


def _unique(call_id: str, used_ids: dict[str, int]) -> str:
    """Some providers use one id for many tool calls, and Anthropic refuses such a request."""
    stem = unique = call_id or "call"
    while unique in used_ids:
        used_ids[stem] += 1
        unique = f"{stem}_{used_ids[stem]}"
    used_ids[unique] = 1
    return unique


def _function_of(call: ToolCall) -> JsonObject:
    """Arguments must be a JSON object. Any others that a model wrote are put under `input`."""
    arguments = call.arguments
    if arguments is None or arguments == "":
        arguments = {}
    elif not isinstance(tool_call(None, None, arguments).arguments, dict):
        arguments = {"input": arguments}
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:_LONGEST_NAME] or "tool"
    return {"name": name, "arguments": as_text(arguments)}
