"""The tool `read_chat`."""

import asyncio
from typing import Annotated

from msgspec import Meta, Struct

from ..errors import NotFoundError
from ..records import MAX_COUNT, Id, JsonObject, Message
from .quoting import MAX_ANSWER_BYTES, clipped, quoted, readable_text, size_of
from .scope import Scope

DESCRIPTION = (
    "Read a few messages of one of the user's earlier chats, around a result of search_chats. "
    "To read on, call it again with `earlier_seq` or `later_seq` as `seq`. For the rest of a "
    "message that was cut short, pass its `seq`, and its `next_offset` as `offset`."
)

_TITLE_BYTES = 200
_FIELDS_BYTES = 160
"""Room for a message's fields other than its text."""


class Arguments(Struct, kw_only=True, forbid_unknown_fields=True):
    conversation_id: Annotated[Id, Meta(description="From a result of search_chats.")]
    seq: Annotated[
        int, Meta(ge=1, lt=MAX_COUNT, description="The position of the message to read around.")
    ] = 1
    before: Annotated[int, Meta(ge=0, le=10, description="How many earlier messages.")] = 2
    after: Annotated[int, Meta(ge=0, le=10, description="How many later messages.")] = 4
    offset: Annotated[
        int, Meta(ge=0, description="How many characters of the message at `seq` to skip.")
    ] = 0


async def run(scope: Scope, arguments: Arguments) -> str:
    """Give the message at `seq` and its neighbours, cutting long ones short."""
    conversation = await scope.offered(arguments.conversation_id)
    if conversation is None:
        # The same words whether or not it exists, so that they give nothing away.
        raise NotFoundError(
            "No conversation with this `conversation_id` is available. Use one from search_chats."
        )
    # Each page has one message more than was asked for, which tells where to read on.
    read, seq = scope.store.list_messages, arguments.seq
    earlier = (await read(conversation.id, before=seq, limit=arguments.before + 1)).messages
    onward = (await read(conversation.id, after=seq - 1, limit=arguments.after + 2)).messages
    fields: JsonObject = {
        "conversation_id": conversation.id,
        "seq": seq,
        "title": clipped(conversation.title or "", _TITLE_BYTES),
    }
    if len(earlier) > arguments.before:
        fields["earlier_seq"] = earlier.pop(0).seq
    if len(onward) > arguments.after + 1:
        fields["later_seq"] = onward.pop().seq
    room = MAX_ANSWER_BYTES - len(quoted(fields | {"messages": []}).encode())
    shown = [message for message in earlier + onward if await scope.shows(message)]
    return quoted(fields | {"messages": await asyncio.to_thread(_fitted, shown, arguments, room)})


def _fitted(messages: list[Message], arguments: Arguments, room: int) -> list[JsonObject]:
    """Describe the messages in at most `room` bytes."""
    starts = {m.seq: arguments.offset if m.seq == arguments.seq else 0 for m in messages}
    # No more than `room` characters of a text can fit. One more shows that it was cut short.
    texts = {m.seq: readable_text(m)[starts[m.seq] :][: room + 1] for m in messages}
    fitted = _share_room(texts, arguments.seq, room - _FIELDS_BYTES * len(messages))
    described = []
    for message in messages:
        seq, text = message.seq, fitted[message.seq]
        fields = {"seq": seq, "role": message.role, "date": message.created_at.date(), "text": text}
        if text != texts[seq]:
            fields["next_offset"] = starts[seq] + len(text)
        described.append(fields)
    return described


def _share_room(texts: dict[int, str], first: int, room: int) -> dict[int, str]:
    """Cut texts short to fit in `room` bytes together. The text with the key `first` may use half.

    The others share the rest equally, and what a short text doesn't need goes to the longer ones.
    """
    fitted = {}
    waiting = sorted(texts, key=lambda seq: size_of(texts[seq]), reverse=True)
    while waiting:
        seq = waiting.pop()
        if not waiting:
            share = room
        elif seq == first:
            share = room // 2
        else:
            share = room // (2 * len(waiting) if first in waiting else len(waiting) + 1)
        fitted[seq] = clipped(texts[seq], share)
        room -= size_of(fitted[seq])
    return fitted
