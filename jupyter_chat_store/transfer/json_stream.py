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
from itertools import islice, takewhile
from typing import IO, Any

from ..formats.message_lists.sharegpt import is_turn
from ..providers.payload import Payload
from .json_cursor import CHUNK, LARGEST_VALUE, Cursor, ValueTooLargeError, check_size, decode
from .memory_budget import Budget

_BAD_BYTE = re.compile("[\udc80-\udcff]")
_LIST_OF_OBJECTS = re.compile(r"\s*\[\s*\{")


@dataclass(frozen=True)
class Unreadable:
    """Takes the place of a value that could not be parsed, and says why."""

    reason: str


@dataclass(frozen=True)
class OverBudget(Unreadable):
    """Takes the place of a value that was passed over, because it needs too much memory."""

    title: str | None = None


END_OF_LIST = object()
TOO_LARGE = Unreadable(f"It holds a conversation of over {LARGEST_VALUE // 2**20} MiB.")


def values(stream: IO[bytes], budget: Budget) -> Iterator[Any]:
    """Yield each value in the file, or an `Unreadable` for what isn't JSON.

    The items of an outer array are yielded one by one, and are followed by `END_OF_LIST`. Each
    value is added to the `budget`, or is an `OverBudget` if it doesn't fit in what is left.
    """
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    start = _start_of(stream, encoding)
    stream.seek(0)
    try:
        if not _is_lines(start):
            yield from _values_in(Cursor(io.TextIOWrapper(stream, encoding).read, budget))
            return
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        for number, start in enumerate(iter(lambda: text.readline(CHUNK), "")):
            line = _Line(start, text)
            try:
                yield from _values_in_line(line, number, budget)
            except _BadByteError:
                yield Unreadable(f"Its line {number + 1} is not text in UTF-8.")
            line.skip_rest()
            if _LIST_OF_OBJECTS.match(start):
                yield END_OF_LIST  # Even a damaged list ends with its line.
    except UnicodeError:
        yield Unreadable("It is not text in UTF-8 or UTF-16.")


def _start_of(stream: IO[bytes], encoding: str) -> str:
    """The file's first lines. If the first is a very long object, its middle is left out."""
    chunks = codecs.iterdecode(iter(partial(stream.read, CHUNK), b""), encoding, "ignore")
    start = next(chunks, "")
    if start.startswith("{") and "\n" not in start:
        for chunk in islice(chunks, LARGEST_VALUE // CHUNK):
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


class _BadByteError(Exception):
    pass


class _Line:
    """One line of JSON Lines. If it is long, only its start has been read from the file."""

    def __init__(self, start: str, file: IO[str]) -> None:
        self._start, self._file = start, file
        self.has_ended = start.endswith("\n") or len(start) < CHUNK

    def read(self, size: int) -> str:
        """The next part of the line, or "" at its end."""
        part, self._start = self._start or self._more(size), ""
        if _BAD_BYTE.search(part):
            raise _BadByteError
        return part.rstrip() if self.has_ended else part

    def skip_rest(self) -> None:
        while self._more(CHUNK):
            pass

    def _more(self, size: int) -> str:
        part = "" if self.has_ended else self._file.readline(size)
        self.has_ended = part.endswith("\n") or not part
        return part


def _values_in_line(line: _Line, lines_before: int, budget: Budget) -> Iterator[Any]:
    """Most lines are one plain object, which is much quicker to parse in one step."""
    start, value, end, used = line.read(CHUNK), None, -1, budget.used
    if line.has_ended and start.startswith("{"):
        with suppress(ValueError, RecursionError):
            value, end = decode(start)
    if end == len(start) and "conversations" not in Payload(value):
        budget.add(value)
        yield _unless_over(value, budget, used)
    else:
        yield from _values_in(Cursor(line.read, budget, start, lines_before))


def _values_in(text: Cursor) -> Iterator[Any]:
    used = 0
    try:
        while first := text.peek():
            used = text.budget.used
            if first == "[":
                yield from _array(text)
            elif first == "{":
                yield from _outer_object(text)
            else:
                yield _value(text)
        return
    except UnicodeError:
        raise
    except json.JSONDecodeError as error:
        reason = f"It is not JSON at line {text.line(error.pos)}: {error.msg.removesuffix(' at')}."
    except RecursionError:
        reason = "It is nested too deeply."
    except ValueTooLargeError:
        reason = TOO_LARGE.reason
    except ValueError as error:
        reason = f"It can't be read: {error}."
    text.budget.used = min(text.budget.used, used)
    yield Unreadable(reason)


def _value(text: Cursor) -> Any:
    used = text.budget.used
    return _unless_over(text.value(), text.budget, used)


def _unless_over(value: Any, budget: Budget, used_before: int) -> Any:
    """The value that was just added to the budget or, if it didn't fit, an `OverBudget`."""
    if not budget.is_over:
        return value
    budget.used = used_before
    return OverBudget(budget.refusal, title_of(value))


def title_of(entry: Any) -> str | None:
    return Payload(entry).text("title", "name", "conversation.title")


def _array(text: Cursor) -> Iterator[Any]:
    for _ in text.items("]"):
        yield _value(text)
    yield END_OF_LIST


def _outer_object(text: Cursor) -> Iterator[Any]:
    """Yield the next object or, if it has `conversations`, each of those."""
    budget, used = text.budget, text.budget.used
    fields: dict[str, Any] = {}
    size, is_wrapper = 0, False
    for _ in text.items("}"):
        began, key = text.position, str(text.value())
        text.expect(":")
        if key != "conversations" or text.peek() != "[":
            fields[key] = text.value()
        elif is_turn(Payload((taken := [next(items := _array(text))])[0])):
            # In ShareGPT's form, the key lists the turns of one conversation.
            fields[key] = taken
            for turn in takewhile(lambda item: item is not END_OF_LIST, items):
                if isinstance(turn, OverBudget):
                    budget.use_up()
                else:
                    taken.append(turn)
                    check_size(size + text.position - began)
            del taken
        else:
            is_wrapper, fields = True, {}
            yield taken.pop()  # Popped, so that the caller can free it.
            yield from items
            continue
        if budget.is_over:
            fields.pop(key)
        else:
            check_size(size := size + text.position - began)
    if not is_wrapper:
        # Hand the object over without keeping it here, so that the caller can free it.
        handed, fields = [_unless_over(fields, budget, used)], {}
        yield handed.pop()
