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
    return Print(message.role, hash((message.role, text, message.tool_call_id, *calls)), is_telling)


def unseen(history: Sequence[Print], is_seen: Callable[[int], bool]) -> Iterator[int]:
    """The positions in `history` of the exchanges that have not been seen.

    An exchange is taken or left whole, since a program often resends one half of it in another
    form: a reply without its reasoning, or a question without the documents that came with it.
    """
    for exchange in _exchanges(history):
        asked = [n for n in exchange if history[n].role == "user"][-1:] or exchange[:1]
        telling = [n for n in exchange if history[n].is_telling]
        if not any(is_seen(history[n].hash) for n in (*asked, *telling)):
            yield from exchange


def _exchanges(history: Sequence[Print]) -> Iterator[list[int]]:
    """The positions of each run of user messages, with all that follows up to the next run."""
    exchange: list[int] = []
    for n, message in enumerate(history):
        if exchange and message.role == "user" and history[n - 1].role != "user":
            yield exchange
            exchange = []
        exchange.append(n)
    if exchange:
        yield exchange
