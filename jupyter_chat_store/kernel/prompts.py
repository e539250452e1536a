"""Picks the messages of a call's prompt that are to be stored.

A prompt has three parts. Its *system* messages are always passed on. Its *question* is all that
follows the last reply in it, such as a user's message or a tool's result. The rest is *history*.

History that this process has not heard is either an example that the program wrote, or something
that was said off the record. Nothing in a request tells the two apart. So it is kept only if it is
marked as an example or written out in the program, if the user asks for it, or if no call can have
gone unheard.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from ..records import Message
from ..spool.resent import print_of, unseen
from .outlines import Outline, Part
from .program import written_exchanges


@dataclass
class Prompt:
    """The messages to store for a prompt."""

    system: list[Message]
    history: list[Message]
    question: list[Message]
    asked: int | None
    """The hash of the last user message in the prompt."""
    omitted: int
    """How many of the prompt's messages are left out because they may be off the record."""
    reply_to: str | None = None
    """The id of the user's message that the reply will answer."""


class Prompts:
    """Remembers what this process has heard, by hashes that never leave its memory."""

    def __init__(self) -> None:
        self.may_have_missed_calls = False
        self._heard: set[int] = set()
        self._off_the_record: set[int] = set()
        self._examples: dict[str, set[int]] = {}
        # By conversation, tool call and hash of the user's message: the id of that message.
        self._askers: dict[tuple[str, str | None, int | None], str] = {}

    def select(self, prompt: object, conversation_id: str, *, keep_history: bool) -> Prompt:
        """Choose what to store of a prompt, and remember that it has been heard."""
        outline = Outline(prompt)
        parts = outline.parts
        system = [part for part in parts if part.print.role == "system"]
        history, question = _split([part for part in parts if part.print.role != "system"])
        asked = next((p.print.hash for p in reversed(parts) if p.print.role == "user"), None)
        # Examples are stored once in each conversation, and real exchanges only where they were.
        examples = self._examples.setdefault(conversation_id, set())
        history = _unseen(history, lambda hashed: hashed in self._heard or hashed in examples)
        unheard = {*history, *(part for part in question if part.print.hash not in self._heard)}
        if history and self.may_have_missed_calls and not keep_history:
            history = _known_examples(history)
        history = _unseen(history, self._off_the_record.__contains__)
        question = self._new_question(question, keep_history)
        omitted = len(unheard.difference(history, question))
        examples.update(part.print.hash for part in history)
        self._heard.update(part.print.hash for part in question)
        read = outline.messages
        chosen = Prompt(read(system), read(history), read(question), asked, omitted)
        chosen.reply_to = self._asker(chosen, conversation_id)
        return chosen

    def answered(self, prompt: Prompt, reply: Message, conversation_id: str) -> None:
        """Remember a reply, and which message its tool calls are working for."""
        self._heard.add(print_of(reply).hash)
        if prompt.reply_to:
            for call in reply.tool_calls:
                # A request that continues an earlier one by its id has no user message in it.
                for asked in (prompt.asked, None):
                    self._askers[conversation_id, call.id, asked] = prompt.reply_to

    def withhold(self, prompt: object) -> None:
        """Remember that a prompt was sent off the record."""
        self.may_have_missed_calls = True
        self._off_the_record.update(part.print.hash for part in Outline(prompt).parts)

    def _new_question(self, question: list[Part], keep_history: bool) -> list[Part]:
        """Leave out what was sent off the record before, by a call that got no reply.

        A user's last message and tools' results are what is asked now, even if they are repeats.
        """
        unsure = self.may_have_missed_calls and not keep_history

        def is_new(part: Part) -> bool:
            role, hashed, _ = part.print
            if role == "tool" or (role == "user" and part is question[-1]):
                return True
            if role == "assistant":
                return not (unsure or hashed in self._heard or hashed in self._off_the_record)
            return hashed not in self._off_the_record

        return [part for part in question if is_new(part)]

    def _asker(self, prompt: Prompt, conversation_id: str) -> str | None:
        """The id of the question's user message, or else of the one that began its tool calls."""
        users = [message.id for message in prompt.question if message.role == "user"]
        keys = ((conversation_id, m.tool_call_id, prompt.asked) for m in prompt.question)
        earlier = [self._askers[key] for key in keys if key in self._askers]
        return next(reversed(users or earlier or [m.id for m in prompt.question]), None)


def _unseen(history: list[Part], is_seen: Callable[[int], bool]) -> list[Part]:
    """The exchanges in `history` that have not been seen, judging by their messages' hashes."""
    return [history[n] for n in unseen([part.print for part in history], is_seen)]


def _known_examples(history: list[Part]) -> list[Part]:
    """The messages that are marked as examples, or that the program's source spells out."""
    exchanges = written_exchanges()
    pairs = (p for p in pairwise(history) if (p[0].print.hash, p[1].print.hash) in exchanges)
    written = {part for pair in pairs for part in pair}
    return [part for part in history if part.is_example or part in written]


def _split(parts: list[Part]) -> tuple[list[Part], list[Part]]:
    """Divide a prompt into history and question.

    A prompt may end with the first words of its own reply. Those belong to the question.
    """
    start = len(parts)
    while start and parts[start - 1].print.role == "assistant":
        start -= 1
    while start and parts[start - 1].print.role != "assistant":
        start -= 1
    return parts[:start], parts[start:]
