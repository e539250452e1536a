"""Turns chosen replies into fine-tuning examples: lines of OpenAI-style messages."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from itertools import takewhile
from typing import Literal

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
    learns only from those that were chosen. A reply that says nothing gives no example. The
    default `extent` is "exchange" for a program's recorded calls, and otherwise "conversation".
    """
    conversation = await store.get_conversation(conversation_id)
    messages = await store.all_messages(conversation_id)
    extent = extent or ("exchange" if conversation.source in _RECORDED_CALLS else "conversation")
    # As in an export, imported OpenAI-style messages are written as they came.
    line, others = await asyncio.to_thread(line_of, conversation, messages, opener(store))
    imported = line["messages"]
    if extent == "exchange":
        imported, others = [], messages
    for place, item in enumerate(imported):
        if messages[place].id in reply_ids:
            yield line | {"messages": [*map(_unweighted, imported[:place]), item]}
    for earlier, reply in _with_context(others, reply_ids, extent):
        said = build_context([*earlier, *reply], ContextQuery())
        start = len(said) - len(in_openai_form(sendable(reply, reasoning=False)))
        before, own = imported + said[:start], said[start:]
        while own and own[-1]["role"] != "assistant":
            own.pop()
        if own:
            yield line | {"messages": [*map(_unweighted, before), *own]}


def _with_context(
    messages: Sequence[Message], reply_ids: Collection[str], extent: Extent
) -> Iterator[tuple[list[Message], list[Message]]]:
    """For each chosen reply: what led up to it, and the reply with its tools' results."""
    prompts: dict[str | None, int] = {}
    last_prompt, last_system = -1, -1
    for place, message in enumerate(messages):
        if message.role == "user":
            prompts[message.id] = last_prompt = place
        elif message.role == "system" and not message.notice:
            last_system = place
        elif message.id in reply_ids:
            asked = prompts.get(message.reply_to, last_prompt)
            since = [m for m in messages[asked + 1 : place] if _is_part_of(message, m, prompts)]
            if extent == "conversation":
                earlier = [*messages[: asked + 1], *since]
            else:
                system = _run_of("system", messages, range(last_system, -1, -1))[::-1]
                prompt = _run_of("user", messages, range(asked, -1, -1))[::-1]
                earlier = [*system, *prompt, *(m for m in since if m.role != "system")]
            results = _run_of("tool", messages, range(place + 1, len(messages)))
            yield earlier, [message, *results]


def _is_part_of(reply: Message, between: Message, prompts: Collection[str | None]) -> bool:
    """Whether a message between a reply and its prompt is a step toward that reply.

    Other prompts and their replies are not, and nor are other assistants' replies.
    """
    if between.role != "assistant":
        return between.role != "user"
    answered = {message.reply_to for message in (reply, between) if message.reply_to in prompts}
    return between.author == reply.author and len(answered) < 2


def _run_of(role: str, messages: Sequence[Message], places: range) -> list[Message]:
    """The messages at `places`, for as long as they have this role."""
    return list(takewhile(lambda m: m.role == role, (messages[place] for place in places)))


def _unweighted(message: JsonObject) -> JsonObject:
    return message | {"weight": 0} if message.get("role") == "assistant" else message
