"""Turns chosen replies into fine-tuning examples: lines of OpenAI-style messages."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Literal

from msgspec.structs import replace

from ..formats.message_lists.openai_layout import line_of
from ..records import JsonObject, Message
from ..resume.context import ContextQuery, build_context, in_openai_form, sendable
from ..store import ChatStore
from .exporting import opener

Extent = Literal["conversation", "exchange"]
"""What comes before a reply: the conversation so far, or only its system prompt and its prompt."""

# A conversation from these sources is a log of a program's calls, which are often unrelated.
_RECORDED_CALLS = ("kernel", "recording")


async def examples(
    store: ChatStore, conversation_id: str, reply_ids: Collection[str], extent: Extent | None
) -> AsyncIterator[JsonObject]:
    """Yield an example for each of these replies, in order. The conversation is read once.

    An example ends with its reply. Earlier replies in it have the `weight` 0, so that a model
    learns only from those that were chosen. A reply gives no example if it says nothing, or was
    imported with the `weight` 0. The default `extent` is "exchange" for a program's recorded calls,
    and otherwise "conversation".
    """
    conversation = await store.get_conversation(conversation_id)
    # Tombstones show where an exchange began, and that its system prompt is gone.
    with_tombstones = await store.all_messages(conversation_id, include_deleted=True)
    messages = [message for message in with_tombstones if not message.deleted]
    chosen = {m.id for m in messages if m.id in reply_ids and m.metadata.get("weight") != 0}
    extent = extent or ("exchange" if conversation.source in _RECORDED_CALLS else "conversation")
    # As in an export, imported OpenAI-style messages are written as they came.
    line, others = await asyncio.to_thread(line_of, conversation, messages, opener(store))
    imported = line["messages"]
    if extent == "exchange":
        imported, others = [], with_tombstones
    for place, (message, item) in enumerate(zip(messages, imported, strict=False)):
        if message.id in chosen and (message.body.strip() or message.tool_calls):
            yield line | {"messages": [*map(_unweighted, imported[:place]), item]}
    for earlier, reply in _with_context(others, chosen, extent):
        said = build_context([*earlier, *reply], ContextQuery())
        start = len(said) - len(in_openai_form(sendable(reply, reasoning=False)))
        before, own = imported + said[:start], said[start:]
        while own and own[-1]["role"] == "tool":
            own.pop()
        if own:
            yield line | {"messages": [*map(_unweighted, before), *own]}


def _with_context(
    messages: Sequence[Message], reply_ids: Collection[str], extent: Extent
) -> Iterator[tuple[list[Message], list[Message]]]:
    """For each chosen reply: what led up to it, and the reply with its tools' results."""
    # For each message's id, the place of the latest prompt at or before that message.
    prompts: dict[str | None, int] = {}
    last_prompt, last_system = -1, -1
    for place, message in enumerate(messages):
        if message.role == "user" and not message.notice:
            last_prompt = place
        elif message.role == "system" and not message.notice:
            last_system = place
        elif message.id in reply_ids:
            asked = prompts.get(message.reply_to, last_prompt)
            since = _steps_toward(message, messages[asked + 1 : place], prompts)
            if extent == "conversation":
                earlier = [*messages[: asked + 1], *since]
            else:
                system = _run_of("system", messages, range(last_system, -1, -1))[::-1]
                prompt = _run_of("user", messages, range(asked, -1, -1))[::-1]
                earlier = [*system, *prompt, *(m for m in since if m.role != "system")]
            results = _run_of("tool", messages, range(place + 1, len(messages)))
            yield earlier, _with_final_calls_answered(message, results)
        prompts[message.id] = last_prompt


def _steps_toward(
    reply: Message, between: Sequence[Message], prompts: Mapping[str | None, int]
) -> list[Message]:
    """Of the messages between a reply and its prompt, those that led to that reply.

    Other prompts and their replies did not, and nor did other assistants' replies.
    """
    steps: list[Message] = []
    answered_calls: set[str | None] = set()
    for message in reversed(between):
        if message.role == "assistant":
            asked = {prompts[m.reply_to] for m in (reply, message) if m.reply_to in prompts}
            if message.author == reply.author and len(asked) < 2:
                steps.append(message)
                answered_calls.clear()
        elif message.role == "tool":
            # Calls that run side by side may share an id. A result is stored just before the reply
            # that read it, so the latest one is ours.
            if message.tool_call_id not in answered_calls:
                steps.append(message)
                answered_calls.add(message.tool_call_id)
        elif message.role == "system":
            steps.append(message)
    return steps[::-1]


def _with_final_calls_answered(reply: Message, results: Sequence[Message]) -> list[Message]:
    """The reply, with an empty result for each tool call that it ends on.

    `build_context` drops a call that has no result, but an example must teach that call. The empty
    results are never written, since an example is cut off after its reply. `results` are the tools'
    messages that follow the reply.
    """
    if reply.steps:
        final = reply.steps[-1].tool_call_ids
        calls = [
            replace(call, result="") if call.id in final and call.result is None else call
            for call in reply.tool_calls
        ]
        return [replace(reply, tool_calls=calls)]
    asks_for_tools = any(call.finish_reason == "tool_calls" for call in reply.generations[-1:])
    if reply.body.strip() and not (asks_for_tools or results):
        return [reply]  # Its text is an agent's answer, which came after the calls.
    unanswered = (call.id for call in reply.tool_calls if call.result is None)
    return [reply, *(Message(role="tool", tool_call_id=call_id) for call_id in unanswered)]


def _run_of(role: str, messages: Sequence[Message], places: range) -> list[Message]:
    """The messages at `places`, for as long as they have this role."""
    return list(takewhile(lambda m: m.role == role, (messages[place] for place in places)))


def _unweighted(message: JsonObject) -> JsonObject:
    return message | {"weight": 0} if message.get("role") == "assistant" else message
