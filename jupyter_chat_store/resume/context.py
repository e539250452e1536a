"""A conversation as the `messages` of an OpenAI chat request that providers accept."""

import asyncio
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, dropwhile

from msgspec import Struct, json, structs

from ..jsonsafe import as_text
from ..providers.payload import Payload
from ..providers.shapes.openai_chat import tool_call
from ..records import MAX_COUNT, Count, JsonObject, Message, ToolCall
from ..store import ChatStore, PageBuffer, Spill
from .trimming import loaded, newest, set_aside
from .utterances import NO_TEXT, Utterance, by_prompt, each_utterance, with_opening_prompt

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


async def context_of(store: ChatStore, conversation_id: str, query: ContextQuery) -> PageBuffer:
    """The JSON of a `Context`, made in bounded memory. The caller must close it."""
    # If only `last` is given, read more and more of the end, until its whole exchanges fill that.
    last = query.last if query.last is not None and query.max_tokens is None else MAX_COUNT
    count = last + 1
    while True:
        count *= 2
        with Spill() as spill:
            _, messages, is_whole = await store.archive.excerpt(conversation_id, spill, count)
            needed = 0 if is_whole else last
            if page := await asyncio.to_thread(_page_of, messages, query, spill, needed):
                return page


def _page_of(
    messages: Sequence[Message], query: ContextQuery, spill: Spill, needed: int
) -> PageBuffer | None:
    """The context, or None if there are fewer than `needed` messages from the first prompt on."""
    said = _set_aside(messages, query, spill)
    from_first_prompt = dropwhile(lambda u: u.role != "user", said)
    if sum(1 + len(u.calls) for u in from_first_prompt if u.role != "system") < needed:
        return None
    page = PageBuffer(is_bounded=True)
    try:
        page.write_records("messages", map(json.encode, _each_message(_trimmed(said, query))))
        page.end()
    except BaseException:
        page.close()
        raise
    return page


def build_context(messages: Sequence[Message], query: ContextQuery) -> list[JsonObject]:
    return in_openai_form(_trimmed(sendable(messages, reasoning=query.reasoning), query))


def each_of_context(
    messages: Sequence[Message], query: ContextQuery, spill: Spill
) -> Iterator[JsonObject]:
    """Like `build_context`, but in bounded memory."""
    return _each_message(_trimmed(_set_aside(messages, query, spill), query))


def _set_aside(messages: Sequence[Message], query: ContextQuery, spill: Spill) -> list[Utterance]:
    return list(map(partial(set_aside, spill), _each_sendable(messages, query.reasoning)))


def _trimmed(said: Sequence[Utterance], query: ContextQuery) -> list[Utterance]:
    said = with_opening_prompt(said)
    if (query.last, query.max_tokens) != (None, None):
        last = MAX_COUNT if query.last is None else query.last
        max_tokens = MAX_COUNT if query.max_tokens is None else query.max_tokens
        said = newest(by_prompt(said), last, max_tokens)
    return said


def sendable(messages: Sequence[Message], *, reasoning: bool) -> list[Utterance]:
    """The utterances of `messages`, none of them empty: providers refuse an empty message."""
    return list(_each_sendable(messages, reasoning))


def _each_sendable(messages: Sequence[Message], reasoning: bool) -> Iterator[Utterance]:
    for utterance in each_utterance(messages):
        if utterance.role == "user" and _is_blank(utterance.text):
            names = ", ".join(utterance.files)
            yield replace(utterance, text=f"[Attached: {names}]" if names else NO_TEXT)
        elif utterance.calls or not _is_blank(utterance.text):
            yield utterance if reasoning else _without_reasoning(utterance)
        del utterance  # Free it before the next is loaded.


def _is_blank(text: str) -> bool:
    """Unlike `strip`, this makes no copy."""
    return not text or text.isspace()


def _without_reasoning(utterance: Utterance) -> Utterance:
    """LiteLLM keeps Gemini's signature in a tool call's id, making it too long for OpenAI."""
    calls = [structs.replace(c, id=c.id.partition("__thought__")[0]) for c in utterance.calls]
    return replace(utterance, reasoning=None, original=None, calls=calls)


def in_openai_form(said: Sequence[Utterance]) -> list[JsonObject]:
    return list(_each_message(said))


def _each_message(said: Iterable[Utterance]) -> Iterator[JsonObject]:
    used_ids: dict[str, int] = {}
    return chain.from_iterable(_messages_of(loaded(utterance), used_ids) for utterance in said)


def _messages_of(utterance: Utterance, used_ids: dict[str, int]) -> Iterator[JsonObject]:
    text = None if _is_blank(utterance.text) else utterance.text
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
