"""Tells whether anything but an ordinary turn has happened in a chat since a memory was right."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..credentials.redaction import MASK
from ..records import Message
from .history import Exchange


class Bookmark(NamedTuple):
    """A moment just before a prompt, from which a chat's later changes can be listed."""

    conversation_id: str
    version: int
    edits: int
    """The open chat's own count of edits, since the store doesn't take every edit."""


@dataclass
class Past:
    """A persona's part of a chat, up to the prompt that it is working on."""

    exchanges: list[Exchange]
    shown: dict[str, str]
    """The panel's text of each message, by its id."""
    store_answered: bool
    bookmark: Bookmark | None
    """None unless the store had all of the chat."""


@dataclass
class LastLook:
    """The chat as it was when the persona's memory was last known to be right."""

    texts: dict[str, int]
    """A hash of each message's text, by its id."""
    prompt_id: str | None
    """The prompt whose turn was beginning."""
    changed: list[Message]
    """The edited and deleted messages, to go by while the store can't be read."""
    store_answered: bool
    bookmark: Bookmark | None

    @classmethod
    def at(cls, past: Past, prompt_id: str | None) -> "LastLook":
        messages = [message for exchange in past.exchanges for message in exchange]
        texts = {message.id: _text_hash(message) for message in messages}
        changed = [message for message in messages if message.edited or message.deleted]
        return cls(texts, prompt_id, changed, past.store_answered, past.bookmark)

    def is_followed_by(self, past: Past, now: "LastLook") -> bool:
        """Whether all that has happened since is one ordinary turn, which the persona remembers."""
        turn = [m for e in past.exchanges if e[0].id == self.prompt_id for m in e]
        if not all(map(_is_ordinary, turn)):
            return False
        added = {message.id: now.texts[message.id] for message in turn}
        return self.store_answered and now.texts == self.texts | added

    def move_on(self, changes: Sequence[Message], persona_id: str, prompt_id: str | None) -> bool:
        """Move this look to a new prompt, if only an ordinary turn lies between. Says if it did.

        This is the quick form of `is_followed_by`. It needs only the messages that have changed
        since the bookmark, and gives False in any doubt.
        """
        by_id = {message.id: message for message in changes}
        asked, prompt = by_id.pop(self.prompt_id or "", None), by_id.pop(prompt_id or "", None)
        new = [m for m in by_id.values() if self.texts.get(m.id) != _text_hash(m)]
        if not (self.bookmark and asked and prompt and new):
            return False
        for reply in new:
            is_own = reply.author is not None and reply.author.id == persona_id
            if not is_own or reply.reply_to != asked.id:
                return False
        turn = [asked, *new]
        # A masked text is not the one that the persona was given.
        if not all(_is_ordinary(message) and MASK not in message.body for message in turn):
            return False
        self.texts.update((message.id, _text_hash(message)) for message in turn)
        self.prompt_id = prompt.id
        self.bookmark = self.bookmark._replace(version=prompt.version - 1)
        return True


def _text_hash(message: Message) -> int:
    return hash((message.deleted, message.body))


def _is_ordinary(message: Message) -> bool:
    return message.status == "complete" and not (message.edited or message.deleted)
