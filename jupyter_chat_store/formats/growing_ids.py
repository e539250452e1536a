"""Ids for a list of messages that has none, such that the list keeps them when it grows.

The conversation's id is a hash of its *opening*: the messages through the first reply. A message's
id is a hash of it and of all that came before. So a longer copy of a list adds only its new
messages, and a list that opens alike and then goes another way becomes a fork.
"""

from collections.abc import Sequence

from ..records import Message
from .transcript import digest


def assign_ids(messages: Sequence[Message], extras: Sequence[object] = (), seed: str = "") -> str:
    """Give each message its id, and return the conversation's id.

    Args:
        messages: The messages, in order. They are changed in place.
        extras: For each message, any more JSON that tells it apart, such as its pictures.
        seed: Whatever tells this list from others that open in the same way.
    """
    latest, opening, was_asked = seed, None, False
    for number, message in enumerate(messages):
        calls = [(call.name, call.arguments) for call in message.tool_calls]
        extra = extras[number] if extras else None
        message.id = latest = digest(latest, message.role, message.body, calls, extra)
        was_asked |= message.role == "user"
        if opening is None and was_asked and message.role == "assistant":
            opening = latest
    return digest(opening or latest)
