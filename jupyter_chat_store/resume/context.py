"""A conversation as the `messages` of an OpenAI chat request.

Providers refuse a tool call without its result and a result without its call. So the two are one
unit that trimming never parts, and either half that is alone is left out.
"""

import asyncio
import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import msgspec

from ..jsonsafe import as_text
from ..records import MAX_COUNT, Count, JsonObject, Message, ToolCall
from ..store import ChatStore

Unit = list[JsonObject]

_LONGEST_NAME = 64  # of a function, which providers also restrict to a few characters
_BYTES_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 4


class ContextQuery(msgspec.Struct, kw_only=True):
    """How much to keep, from the end. System messages are always kept."""

    last: Annotated[Count, msgspec.Meta(description="The most others to keep.")] | None = None
    max_tokens: Count | None = None


class Context(msgspec.Struct):
    """Messages in OpenAI's chat form, ready to send."""

    messages: list[JsonObject]


async def context_of(store: ChatStore, conversation_id: str, query: ContextQuery) -> Context:
    messages = await store.all_messages(conversation_id)
    return Context(await asyncio.to_thread(build_context, messages, query))


def build_context(messages: Sequence[Message], query: ContextQuery) -> list[JsonObject]:
    units = list(_units([m for m in messages if not (m.notice or m.status == "error")]))
    system = {n for n, unit in enumerate(units) if unit[0]["role"] == "system"}
    room = MAX_COUNT if query.last is None else query.last
    budget = MAX_COUNT if query.max_tokens is None else query.max_tokens
    budget -= sum(estimate_tokens(units[n]) for n in system)
    start = len(units)
    for n in reversed(range(len(units))):
        if n not in system:
            room, budget = room - len(units[n]), budget - estimate_tokens(units[n])
            if room < 0 or budget < 0:
                break
        start = n
    return [m for n, unit in enumerate(units) if n >= start or n in system for m in unit]


def _units(messages: Sequence[Message]) -> Iterator[Unit]:
    for message, results in _with_results(messages):
        apart = [(call, results[call.id]) for call in message.tool_calls if call.id in results]
        held = [
            (call, call.result)
            for call in message.tool_calls
            if call.result is not None and call.id not in results
        ]
        # A message that holds its results was written after them; any other, before.
        if held:
            yield _tool_unit(None, held)
        if apart:
            yield _tool_unit(message.body or None, apart)
        elif message.body.strip():
            yield [{"role": message.role, "content": message.body}]


def _with_results(messages: Sequence[Message]) -> list[tuple[Message, dict[str, str]]]:
    """Pair each tool message with the latest call of its id: some providers reuse ids."""
    paired: list[tuple[Message, dict[str, str]]] = []
    waiting: dict[str | None, dict[str, str]] = {}
    for message in messages:
        if message.role == "tool":
            if message.tool_call_id in waiting:
                waiting.pop(message.tool_call_id)[message.tool_call_id or ""] = message.body
        elif message.role == "assistant":
            paired.append((message, {}))
            waiting.update((call.id, paired[-1][1]) for call in message.tool_calls)
        else:
            paired.append((msgspec.structs.replace(message, tool_calls=[]), {}))
    return paired


def _tool_unit(content: str | None, answered: list[tuple[ToolCall, Any]]) -> Unit:
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {
                "name": re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:_LONGEST_NAME] or "tool",
                "arguments": as_text({} if call.arguments is None else call.arguments),
            },
        }
        for call, _ in answered
    ]
    return [
        {"role": "assistant", "content": content, "tool_calls": calls},
        *({"role": "tool", "tool_call_id": c.id, "content": as_text(r)} for c, r in answered),
    ]


def estimate_tokens(unit: Unit) -> int:
    texts = (as_text(m.get(key) or "") for m in unit for key in ("content", "tool_calls"))
    size = sum(len(text.encode()) for text in texts)
    return -(-size // _BYTES_PER_TOKEN) + _TOKENS_PER_MESSAGE * len(unit)
