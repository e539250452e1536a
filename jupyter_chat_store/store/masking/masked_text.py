"""Masks one string, which may hold JSON, whose strings may hold JSON in turn.

A pattern must see the text both as it is written and as it reads: in `"SSN:\\n123-45-6789"` the
number follows the letter n until the escape is decoded. So a string is taken as a tree of
`Reading`s. All of them are searched, and each mask is carried back to its place in the original.
"""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ...credentials.redaction import MASK
from .patterns import Span

TIMEOUT_MASK = f"{MASK}[too slow to search]"

_MASKS = re.compile(f"{re.escape(TIMEOUT_MASK)}|{re.escape(MASK)}")
_ESCAPE = re.compile(
    r'\\(?:["\\/bfnrt]|u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4})'
)
_SHORT_ESCAPES = {f"\\{letter}": json.loads(f'"\\{letter}"') for letter in '"\\/bfnrt'}
_JSON_START = re.compile(r'\s*["\[{]')
# In valid JSON, these are the strings (as group 1), the numbers, and true, false and null.
_JSON_SCALAR = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"|[^\s"\[\]{}:,]+')
# Each level of JSON doubles the backslashes, so no real text is this deep.
_MAX_DEPTH = 32

Found = Mapping[str, Sequence[Span]]
"""The spans to mask, by the text that they were found in."""


class _Edit(NamedTuple):
    start: int
    end: int
    replacement: str


class Reading:
    """A text with its escapes decoded, and the texts nested inside it.

    If the text is JSON, the nested texts are its keys and values. Otherwise, if it still has
    escapes, the nested text is the same text with those decoded.
    """

    def __init__(self, written: str, depth: int = 0, *, is_escaped: bool = False) -> None:
        self._written = written
        self.text = _ESCAPE.sub(_decode, written) if is_escaped and "\\" in written else written
        self._is_escaped = len(self.text) != len(written)
        self._parts = _MASKS.split(self.text) if MASK in self.text else [self.text]
        self._is_too_deep = depth > _MAX_DEPTH
        """Whether this reading, or one inside it, is too deep to search and must be masked."""
        self._scalars: list[tuple[re.Match[str], Reading]] = []
        self._unescaped: Reading | None = None
        self._is_json = not self._is_too_deep and _is_json(self.text)
        if self._is_too_deep:
            return
        if self._is_json:
            for scalar in _JSON_SCALAR.finditer(self.text):
                content = scalar[0] if scalar[1] is None else scalar[1]
                self._scalars.append((scalar, Reading(content, depth + 1, is_escaped=True)))
        elif _ESCAPE.search(self.text):
            self._unescaped = Reading(self.text, depth + 1, is_escaped=True)
        self._is_too_deep = any(inner._is_too_deep for inner in self._inner_readings())

    def texts(self) -> Iterator[str]:
        """Every text that must be searched. Masks are left out, so that none is masked again."""
        yield from self._parts
        for inner in self._inner_readings():
            yield from inner.texts()

    def needs_masks(self, found: Found) -> bool:
        return self._is_too_deep or any(text in found for text in self.texts())

    def masked(self, found: Found) -> str:
        """The text with a mask for each span that was `found` in its `texts()`."""
        if not self.needs_masks(found):
            return self.text
        pieces: list[str] = []
        position = 0
        for start, end, replacement in self._edits(found, []):
            pieces += self.text[position:start], replacement
            position = end
        return "".join(pieces) + self.text[position:]

    def _inner_readings(self) -> list["Reading"]:
        return [self._unescaped] if self._unescaped else [inner for _, inner in self._scalars]

    def _edits(self, found: Found, from_outside: list[Span]) -> list[_Edit]:
        """The changes to `text`, in order. In JSON they touch only values, so it stays valid."""
        if not self._is_json:
            spans = _merged([*from_outside, *self._spans(found)])
            return [_Edit(span.start, span.end, _mask_for([span])) for span in spans]
        spans, edits = _merged([*from_outside, *self._own_spans(found)]), []
        for scalar, inner in self._scalars:
            is_string = scalar[1] is not None
            offset, stop = scalar.span(1 if is_string else 0)
            hits = [inner._as_read(span) for span in _within(spans, offset, stop)]
            if not (hits or inner.needs_masks(found)):
                continue
            if not is_string:  # A masked number becomes a string.
                mask = _mask_for([*hits, *inner._spans(found)])
                edits.append(_Edit(offset, stop, json.dumps(mask)))
                continue
            for start, end, replacement in inner._edits(found, hits):
                start, end = offset + inner._as_written(start), offset + inner._as_written(end)
                edits.append(_Edit(start, end, json.dumps(replacement)[1:-1]))
        return edits

    def _spans(self, found: Found) -> Iterator[Span]:
        """What to mask in `text`, whether it was found there or behind its escapes."""
        yield from self._own_spans(found)
        if inner := self._unescaped:
            for start, end, replacement in inner._edits(found, []):
                timed_out = TIMEOUT_MASK in replacement
                yield Span(inner._as_written(start), inner._as_written(end), timed_out)

    def _own_spans(self, found: Found) -> Iterator[Span]:
        """What to mask in `text` itself, leaving its nested texts aside."""
        if self._is_too_deep and not self._inner_readings():
            yield Span(0, len(self.text), timed_out=True)
        mask_ends = [0, *(mask.end() for mask in _MASKS.finditer(self.text))]
        for offset, part in zip(mask_ends, self._parts, strict=True):
            for start, end, timed_out in found.get(part, ()):
                yield Span(offset + start, offset + end, timed_out)

    @cached_property
    def _escapes(self) -> tuple[list[int], list[int]]:
        """The position just after each escape, in `text` and as written. Both begin with 0."""
        read, written = [0], [0]
        for escape in _ESCAPE.finditer(self._written if self._is_escaped else ""):
            read.append(read[-1] + escape.start() - written[-1] + 1)
            written.append(escape.end())
        return read, written

    def _as_written(self, position: int) -> int:
        """Convert a position in `text` to the position before its escapes were decoded."""
        read, written = self._escapes
        last = bisect_right(read, position) - 1
        return written[last] + position - read[last]

    def _as_read(self, span: Span) -> Span:
        """The characters of `text` that lie wholly in a span of what was written."""
        if not self._is_escaped:
            return span
        positions = range(len(self.text) + 1)
        start = bisect_left(positions, span.start, key=self._as_written)
        end = bisect_right(positions, span.end, key=self._as_written) - 1
        return Span(start, end, span.timed_out)


def _decode(escape: re.Match[str]) -> str:
    return str(_SHORT_ESCAPES.get(escape[0]) or json.loads(f'"{escape[0]}"'))


def _is_json(text: str) -> bool:
    """Whether the text is a JSON object, array or string. A bare number is ordinary text."""
    if not _JSON_START.match(text):
        return False
    try:
        json.loads(text, parse_int=str, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def _merged(spans: list[Span]) -> list[Span]:
    """The spans in order, with those that overlap joined and the empty ones left out."""
    merged: list[Span] = []
    for span in sorted(span for span in spans if span.start < span.end):
        if merged and span.start < merged[-1].end:
            last = merged.pop()
            span = Span(last.start, max(last.end, span.end), last.timed_out or span.timed_out)
        merged.append(span)
    return merged


def _within(spans: list[Span], start: int, end: int) -> list[Span]:
    """The parts of merged spans that lie between `start` and `end`, counted from `start`."""
    first = bisect_right(spans, start, key=lambda span: span.end)
    stop = bisect_left(spans, end, key=lambda span: span.start)
    return [
        Span(max(span.start, start) - start, min(span.end, end) - start, span.timed_out)
        for span in spans[first:stop]
    ]


def _mask_for(spans: Sequence[Span]) -> str:
    return TIMEOUT_MASK if any(span.timed_out for span in spans) else MASK
