"""Turns chosen replies into fine-tuning examples: lines of OpenAI-style messages."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence

from ..formats.message_lists.openai_layout import line_of
from ..records import JsonObject, Message
from ..resume.context import ContextQuery, build_context, in_openai_form, sendable
from ..store import ChatStore
from .exporting import opener


async def examples(
    store: ChatStore, conversation_id: str, reply_ids: Collection[str]
) -> AsyncIterator[JsonObject]:
    """Yield an example for each of these replies, in order. The conversation is read once.

    An example ends with its reply. Earlier replies in it have the `weight` 0, so that a model
    learns only from those that were chosen. A reply that says nothing gives no example.
    """
    conversation = await store.get_conversation(conversation_id)
    messages = await store.all_messages(conversation_id)
    # As in an export, imported OpenAI-style messages are written as they came.
    line, others = await asyncio.to_thread(line_of, conversation, messages, opener(store))
    imported = line["messages"]
    for place, reply in enumerate(messages):
        if reply.id not in reply_ids:
            continue
        if place < len(imported):
            before, own = imported[:place], [imported[place]]
        else:
            before, own = _context_and_reply(others, place - len(imported))
            before = imported + before
        if own:
            yield line | {"messages": [*map(_unweighted, before), *own]}


def _context_and_reply(
    messages: Sequence[Message], place: int
) -> tuple[list[JsonObject], list[JsonObject]]:
    """What led up to the reply at `place`, and then the reply itself, both in OpenAI's form."""
    # A tool call is kept only if it has a result, which may be in a message after the reply.
    end = place + 1
    while end < len(messages) and messages[end].role == "tool":
        end += 1
    earlier = _leading_to(messages[place], messages[:place])
    whole = build_context([*earlier, *messages[place:end]], ContextQuery())
    start = len(whole) - len(in_openai_form(sendable(messages[place:end], reasoning=False)))
    before, own = whole[:start], whole[start:]
    while own and own[-1]["role"] != "assistant":
        own.pop()
    return before, own


def _leading_to(reply: Message, earlier: Sequence[Message]) -> Sequence[Message]:
    """The earlier messages, less any that came between the reply and its prompt by chance.

    Those are other prompts and their replies, and other assistants' replies to the same prompt.
    """
    prompts = {message.id: place for place, message in enumerate(earlier) if message.role == "user"}
    if reply.reply_to is None or reply.reply_to not in prompts:
        return earlier

    def belongs(message: Message) -> bool:
        if message.role != "assistant":
            return message.role != "user"
        answers_another = message.reply_to != reply.reply_to and message.reply_to in prompts
        return message.author == reply.author and not answers_another

    after_prompt = prompts[reply.reply_to] + 1
    return [*earlier[:after_prompt], *filter(belongs, earlier[after_prompt:])]


def _unweighted(message: JsonObject) -> JsonObject:
    return message | {"weight": 0} if message.get("role") == "assistant" else message
