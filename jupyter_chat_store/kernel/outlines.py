"""Outlines a prompt without reading all of it, since a long history is resent with every call.

A prompt is cut into pieces before each reply. Such a piece means the same alone as it does in the
whole prompt, so its outline can be cached, and it is read only if a message in it is to be stored.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from ..listeners.messages import prompt_of
from ..providers.requests.apis import Request
from ..records import Message
from ..spool.resent import Print, print_of

_MOST_CACHED = 50_000
_LISTS = ("messages", "contents", "input")
_REPLIES = ("assistant", "model", "ai", "function_call")
_EXAMPLES = ("example_user", "example_assistant")

# Makes a key for a piece. LangChain's and the SDKs' objects are taken by their fields.
_encode = msgspec.json.Encoder(enc_hook=vars).encode
_cache: dict[int, list[tuple[Print, bool]]] = {}


class Part(NamedTuple):
    """One message of a prompt, in outline."""

    piece: int
    offset: int
    print: Print
    is_example: bool


class Outline:
    """A prompt in any form that `prompt_of` takes. Use it only until the call has started."""

    def __init__(self, prompt: object) -> None:
        self._request = prompt if isinstance(prompt, Request) else None
        self._key: str | None = None
        items = prompt if isinstance(prompt, list | tuple) else [prompt]
        if self._request:
            body = self._request.body
            self._key = next((key for key in _LISTS if isinstance(body.get(key), list)), None)
            items = body[self._key] if self._key else []
        self._pieces = _pieces_of(items)
        self._read: dict[int, list[Message]] = {}
        self.parts = [
            Part(n, offset, *line)
            for n in range(len(self._pieces))
            for offset, line in enumerate(self._lines(n))
        ]

    def messages(self, parts: Sequence[Part]) -> list[Message]:
        """These parts in full."""
        return [self._messages_in(part.piece)[part.offset] for part in parts]

    def _messages_in(self, n: int) -> list[Message]:
        if n not in self._read:
            piece: object = self._pieces[n]
            if request := self._request:
                # The first piece has the rest of the request too, with its system prompt.
                body = (request.body if n == 0 else {}) | ({self._key: piece} if self._key else {})
                piece = Request(request.api, body, request.model)
            self._read[n] = prompt_of(piece)
        return self._read[n]

    def _lines(self, n: int) -> list[tuple[Print, bool]]:
        try:
            key = hash(_encode(self._pieces[n])) if n else None
        except (TypeError, ValueError, OverflowError, RecursionError):
            key = None
        if key is not None and (lines := _cache.get(key)):
            return lines
        lines = [
            (print_of(message), message.author is not None and message.author.name in _EXAMPLES)
            for message in self._messages_in(n)
        ]
        if len(_cache) > _MOST_CACHED:
            _cache.clear()
        if key is not None:
            _cache[key] = lines
        return lines


def _pieces_of(items: Sequence[Any]) -> list[list[Any]]:
    pieces: list[list[Any]] = [[]]
    was_reply = False
    for item in items:
        if isinstance(item, dict):
            is_reply = (item.get("role") or item.get("type")) in _REPLIES
        else:
            is_reply = (getattr(item, "type", None) or getattr(item, "role", None)) in _REPLIES
        if is_reply and not was_reply:
            pieces.append([])
        pieces[-1].append(item)
        was_reply = is_reply
    return pieces
