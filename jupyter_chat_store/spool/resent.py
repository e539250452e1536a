"""Tells which of the earlier messages in a prompt are new, and which are only being sent again."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..records import Message, Role

# A reply as short as "Yes" or "positive" is given to many prompts, so it identifies no exchange.
_SHORTEST_TELLING_REPLY = 30


class Print(NamedTuple):
    """What is needed to recognise a message when a later call sends it again."""

    role: Role
    hash: int
    is_telling: bool
    """Whether having seen this message means having seen the exchange that it is in."""


def print_of(message: Message) -> Print:
    text, calls = message.body.strip(), [call.id for call in message.tool_calls]
    is_telling = message.role == "assistant" and len(text) >= _SHORTEST_TELLING_REPLY
    return Print(
        message.role, hash_of(message.role, text, message.tool_call_id, *calls), is_telling
    )


def hash_of(role: Role, text: str, answers_call: str | None = None, *call_ids: str | None) -> int:
    return hash((role, text.strip(), answers_call, *call_ids))


def unseen(history: Sequence[Print], is_seen: Callable[[int], bool]) -> Iterator[int]:
    """The positions in `history` of the exchanges that have not been seen.

    An exchange is taken or left whole, since a program often resends one half of it in another
    form: a reply without its reasoning, or a question without the documents that came with it.
    """
    start, was_seen, previous = 0, False, None
    for n, (role, hashed, is_telling) in enumerate(history):
        if role == "user" and previous not in ("user", None):
            if not was_seen:
                yield from range(start, n)
            start = n
        # Of several user messages in a row, the last is the question.
        if role == "user" or previous is None or (is_telling and not was_seen):
            was_seen = is_seen(hashed)
        previous = role
    if not was_seen:
        yield from range(start, len(history))
