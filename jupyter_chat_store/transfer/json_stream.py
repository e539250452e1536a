"""Splits a file of JSON into its conversations, with only one in memory at a time.

The file may hold an array of conversations, an object with that array under `conversations`, a
conversation on each line, or a single conversation. The standard library's decoder does the
parsing: unlike the streaming parsers, it takes NaN and half a surrogate pair, and can go on after a
bad line.
"""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, takewhile
from typing import IO, Any

from ..formats.message_lists.sharegpt import is_turn
from ..providers.payload import Payload

_CHUNK = 2**20
LARGEST_VALUE = 256 * 2**20
_SPACE = re.compile(r"[\s\ufeff]*")
_BAD_BYTE = re.compile("[\udc80-\udcff]")
_LONGEST_TOKEN = 16
_decode = json.JSONDecoder(strict=False).raw_decode


@dataclass(frozen=True)
class Unreadable:
    """Takes the place of a value that could not be parsed, and says why."""

    reason: str


END_OF_LIST = object()
TOO_LARGE = Unreadable(f"It holds a conversation of over {LARGEST_VALUE // 2**20} MiB.")


def values(stream: IO[bytes]) -> Iterator[Any]:
    """Yield each value in the file, or an `Unreadable` for what isn't JSON.

    The items of an outer array are yielded one by one, and are followed by `END_OF_LIST`.
    """
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    start = _start_of(stream, encoding)
    stream.seek(0)
    try:
        if not _is_lines(start):
            yield from _values_in(_Text(io.TextIOWrapper(stream, encoding)))
            return
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        for number, line in enumerate(iter(lambda: text.readline(LARGEST_VALUE), "")):
            if _BAD_BYTE.search(line):
                yield Unreadable(f"Its line {number + 1} is not text in UTF-8.")
            else:
                yield from _values_in_line(line.rstrip(), number)
    except UnicodeError:
        yield Unreadable("It is not text in UTF-8 or UTF-16.")


def _start_of(stream: IO[bytes], encoding: str) -> str:
    """The file's first lines. If the first is a very long object, its middle is left out."""
    chunks = codecs.iterdecode(iter(partial(stream.read, _CHUNK), b""), encoding, "ignore")
    start = next(chunks, "")
    if start.startswith("{") and "\n" not in start:
        for chunk in islice(chunks, LARGEST_VALUE // _CHUNK):
            if "\n" in chunk:
                return start + chunk + next(chunks, "")
    return start


def _is_lines(start: str) -> bool:
    """Whether a file that begins with `start` is JSON Lines, rather than one value over many lines.

    In JSON Lines, a later line begins a value in its first column. In one value over many lines,
    either the first line opens an array, or the next lines are indented or begin with keys.
    """
    lines = [line.rstrip() for line in start.lstrip("\ufeff").split("\n") if line.strip()]
    first, *rest = lines[:4] or [""]
    begins_values = any(line[0] in "{[" and len(line) > 1 for line in rest)
    opens_array = first.endswith("[") or (
        first.endswith(",") and re.match(r'\[|.*"conversations"', first)
    )
    return begins_values and len(first) > 1 and not opens_array


def _values_in_line(line: str, lines_before: int) -> Iterator[Any]:
    """Most lines are one plain object, which is much quicker to parse in one step."""
    value, end = None, -1
    if line.startswith("{"):
        with suppress(ValueError, RecursionError):
            value, end = _decode(line)
    if end == len(line) and "conversations" not in Payload(value):
        yield value
    else:
        yield from _values_in(_Text(io.StringIO(), line, lines_before))


def _values_in(text: "_Text") -> Iterator[Any]:
    try:
        while first := text.peek():
            yield from text.array() if first == "[" else text.outer_value()
    except UnicodeError:
        raise
    except json.JSONDecodeError as error:
        yield Unreadable(
            f"It is not JSON at line {text.line(error.pos)}: {error.msg.removesuffix(' at')}."
        )
    except RecursionError:
        yield Unreadable("It is nested too deeply.")
    except _TooLargeError:
        yield TOO_LARGE
    except ValueError as error:
        yield Unreadable(f"It can't be read: {error}.")


class _TooLargeError(Exception):
    pass


def _check_size(size: int) -> None:
    if size > LARGEST_VALUE:
        raise _TooLargeError


class _Text:
    """A cursor in JSON text, which reads more as it needs to and drops what it has passed."""

    def __init__(self, stream: IO[str], start: str = "", lines_before: int = 0) -> None:
        self._stream = stream
        self._buffer, self._at, self._lines_dropped = start, 0, lines_before
        self._dropped = 0

    def line(self, position: int) -> int:
        """The file's line number for a position in the buffer."""
        return self._lines_dropped + self._buffer.count("\n", 0, position) + 1

    def peek(self) -> str:
        """The next character that isn't white space, or "" at the end of the file."""
        while True:
            self._at = _SPACE.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def value(self) -> Any:
        """Parse the next value. If it may be cut off by the buffer's end, read more and retry."""
        self.peek()
        while True:
            try:
                value, end = _decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                is_cut = (
                    error.msg.startswith("Unterminated")
                    or len(self._buffer) - error.pos < _LONGEST_TOKEN
                )
                if not (is_cut and self._read_more()):
                    raise
            else:
                if len(self._buffer) - end >= _LONGEST_TOKEN or not self._read_more():
                    self._at = end
                    return value

    def array(self) -> Iterator[Any]:
        for _ in self._items("]"):
            yield self.value()
        yield END_OF_LIST

    def outer_value(self) -> Iterator[Any]:
        """Yield the next value or, if it is an object with `conversations`, each of those."""
        if self.peek() != "{":
            yield self.value()
            return
        fields, size, is_wrapper = {}, 0, False
        for _ in self._items("}"):
            began, key = self._dropped + self._at, str(self.value())
            self._expect(":")
            if key != "conversations" or self.peek() != "[":
                fields[key] = self.value()
            elif is_turn(Payload(first := next(items := self.array()))):
                # In ShareGPT's form, the key lists the turns of one conversation.
                fields[key] = [first]
                for turn in takewhile(lambda item: item is not END_OF_LIST, items):
                    fields[key].append(turn)
                    _check_size(size + self._dropped + self._at - began)
            else:
                is_wrapper = True
                yield from chain([first], items)
                continue
            _check_size(size := size + self._dropped + self._at - began)
        if not is_wrapper:
            yield fields

    def _items(self, closing: str) -> Iterator[None]:
        """Step through an array or an object. At each yield, the caller reads one item."""
        self._at += 1
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self._at += 1

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise json.JSONDecodeError(f"Expecting '{character}'", self._buffer, self._at)
        self._at += 1

    def _read_more(self) -> bool:
        """Extend the buffer. Returns False at the end of the file."""
        held = len(self._buffer) - self._at
        _check_size(held)
        more = self._stream.read(max(_CHUNK, min(held, LARGEST_VALUE - held)))
        if more:
            self._dropped += self._at
            self._lines_dropped += self._buffer.count("\n", 0, self._at)
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)
