"""Parses JSON values from a stream of text, holding only a little of the text at a time.

A small value is given to the standard library's decoder whole. A large one is put together from its
items, so that its text and its value are never both in memory, and it can be dropped halfway.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from .memory_budget import Budget

CHUNK = 2**20
LARGEST_VALUE = 256 * 2**20
_LONGEST_TOKEN = 16
_SPACE = re.compile(r"[\s\ufeff]*")
# Each repeated group is atomic, `(?>`. Before Python 3.11.5, a possessive repeat of a plain group
# keeps the text of a repetition that failed halfway.
_INSIDE_STRING = r'(?>[^"\\]++|\\.)*+'
_REST_OF_STRING = re.compile(_INSIDE_STRING, re.DOTALL)
# Text that has no brackets, except in strings.
_FLAT = rf'(?>[^"\[\]{{}}]++|"{_INSIDE_STRING}")'
# Text that leaves the depth of nesting as it is: flat text, and pairs of brackets around flat text.
_SAME_DEPTH = re.compile(rf"(?>{_FLAT}|[\[{{]{_FLAT}*+[\]}}])*+", re.DOTALL)
# Items of an array, each with its comma, that have at most one level of nesting.
_SIMPLE_ITEMS = re.compile(
    rf'(?>(?>[^"\[\]{{}},]++|"{_INSIDE_STRING}"|[\[{{]{_FLAT}*+[\]}}])++,)*+', re.DOTALL
)

decode = json.JSONDecoder(strict=False).raw_decode


class ValueTooLargeError(Exception):
    pass


def check_size(size: int) -> None:
    if size > LARGEST_VALUE:
        raise ValueTooLargeError


class Cursor:
    """A place in JSON text, which reads more as it needs to and drops what it has passed."""

    def __init__(
        self, read: Callable[[int], str], budget: Budget, start: str = "", lines_before: int = 0
    ) -> None:
        self.budget, self._read = budget, read
        self._buffer, self._at, self._lines_dropped = start, 0, lines_before
        self._dropped = self._value_began = 0

    @property
    def position(self) -> int:
        """How many characters have been passed."""
        return self._dropped + self._at

    def line(self, index: int) -> int:
        """The file's line number for the position that a `JSONDecodeError` gives."""
        return self._lines_dropped + self._buffer.count("\n", 0, index) + 1

    def peek(self) -> str:
        """The next character that isn't white space, or "" at the end of the file."""
        while True:
            self._pass(_SPACE)
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def value(self) -> Any:
        """Parse the next value. If the budget is over afterwards, only a part of it was kept."""
        self.peek()
        self._value_began = self.position
        return self._value()

    def items(self, closing: str) -> Iterator[None]:
        """Step through an array or an object. At each yield, the caller reads one item."""
        self._at += 1
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self.expect(",")
        self._at += 1

    def expect(self, character: str) -> None:
        if self.peek() != character:
            raise self._error(f"Expecting '{character}'")
        self._at += 1

    def _value(self) -> Any:
        """If the value may be cut off by the buffer's end, read more and retry."""
        first = self.peek()
        while True:
            try:
                value, end = decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                is_cut = (
                    error.msg.startswith("Unterminated")
                    or len(self._buffer) - error.pos < _LONGEST_TOKEN
                )
                if is_cut and first in ("[", "{", '"') and len(self._buffer) - self._at >= CHUNK:
                    break
                if not (is_cut and self._read_more()):
                    raise
            else:
                if len(self._buffer) - end >= _LONGEST_TOKEN or not self._read_more():
                    self._at = end
                    self.budget.add(value)
                    return value
        return self._long_string() if first == '"' else self._large_container(first)

    def _large_container(self, opening: str) -> Any:
        container: Any = [] if opening == "[" else {}
        for _ in self.items("]" if opening == "[" else "}"):
            if self.budget.is_over:
                self._skip_rest_of_container()
                break
            self._check_size()
            if opening == "[":
                container += self._simple_items()
                container.append(self._value())
            else:
                key = str(self._value())
                self.expect(":")
                container[key] = self._value()
        return container

    def _simple_items(self) -> Any:
        """Parse the simple items ahead in one step. Millions of them would be slow one by one."""
        start = self._at
        self._pass(_SIMPLE_ITEMS)
        if self._at == start:
            return []
        try:
            items = decode(f"[{self._buffer[start : self._at - 1]}]")[0]
        except json.JSONDecodeError as error:
            self._at = start + error.pos - 1
            raise self._error(error.msg) from None
        self.budget.add(items)
        return items

    def _skip_rest_of_container(self) -> None:
        depth = 1
        while depth:
            self._pass(_SAME_DEPTH)
            character = self.peek()
            if not character:
                raise self._error("Expecting a closing bracket")
            if character == '"':
                self._long_string()
            else:
                depth += (character in "[{") - (character in "]}")
                self._at += 1

    def _long_string(self) -> str:
        pieces, used, length, is_ascii = ['"'], self.budget.used, 0, True
        self._at += 1
        while True:
            start = self._at
            self._pass(_REST_OF_STRING)
            if not self.budget.is_over:
                self._check_size()
                pieces.append(piece := self._buffer[start : self._at])
                length += len(piece)
                is_ascii = is_ascii and piece.isascii() and "\\u" not in piece
                self.budget.used = used
                # It is copied as it is joined and decoded, and one emoji would widen all of it.
                self.budget.add_text(length * (2 if is_ascii else 4))
            if self._buffer.startswith('"', self._at):
                break
            if not self._read_more():
                raise self._error("Unterminated string")
        self._at += 1
        if self.budget.is_over:
            return ""
        text = "".join([*pieces, '"'])
        pieces.clear()
        try:
            text = str(decode(text)[0])
        except json.JSONDecodeError as error:
            raise self._error(error.msg) from None
        self.budget.used = used
        self.budget.add(text)
        return text

    def _pass(self, pattern: re.Pattern[str]) -> None:
        self._at = pattern.match(self._buffer, self._at).end()  # type: ignore[union-attr]

    def _error(self, message: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(message, self._buffer, self._at)

    def _check_size(self) -> None:
        check_size(self.position - self._value_began - CHUNK)

    def _read_more(self) -> bool:
        """Extend the buffer. Returns False at the end of the file."""
        held = len(self._buffer) - self._at
        check_size(held)
        more = self._read(max(CHUNK, held))
        if more:
            self._dropped += self._at
            self._lines_dropped += self._buffer.count("\n", 0, self._at)
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)
