"""Finds what to mask: the patterns' matches, and text that a pattern can't search in time."""

import threading
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from traitlets.log import get_logger

from .process import Range, Search, SearchProcess
from .stretches import stretches

# The parts of a request's time limit. Ordinary searches are tens of times quicker.
BASE_SECONDS = 0.5
_SECONDS_PER_CHARACTER = 2e-6
_SECONDS_PER_RANGE = 2e-5
# A longer pattern, such as a list of names, gets more time in proportion.
_USUAL_PATTERN_LENGTH = 2000
# After this many stretches have run out of time, the ones that are longer still are not tried.
_MAX_TIMEOUTS = 2
# A stretch (see `stretches.py`) that ran out of time is remembered by its first characters, unless
# it is as short as a word.
_REMEMBERED_STARTS = 64
_SHORTEST_START, _LONGEST_START = 24, 1000
_REMEMBERED_CLEAN, _LONGEST_CLEAN = 1000, 2000


class Span(NamedTuple):
    """A part of a text that must be masked."""

    start: int
    end: int
    timed_out: bool = False
    """True if this is no match, but text that could not be searched."""


class Finder:
    """Searches texts with the admin's patterns, within a time limit."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = list(dict.fromkeys(patterns))
        self._process = SearchProcess()
        self._lock = threading.Lock()
        # A record is masked several times, and a stream at every chunk. So short texts without a
        # match, and stretches that were too slow, are remembered (in memory only).
        self._clean: set[str] = set()
        self._slow_starts = {p: deque[str](maxlen=_REMEMBERED_STARTS) for p in patterns}

    def find(self, texts: Sequence[str]) -> dict[str, list[Span]]:
        """The spans to mask in each text that has any. They may overlap. This blocks."""
        found = defaultdict(list)
        with self._lock:
            new = [text for text in texts if text not in self._clean]
            for (number, start, end), timed_out in self._search(new) if new else ():
                found[new[number]].append(Span(start, end, timed_out))
            if len(self._clean) > _REMEMBERED_CLEAN:
                self._clean.clear()
            clean = (text for text in new if len(text) <= _LONGEST_CLEAN and text not in found)
            self._clean.update(islice(clean, _REMEMBERED_CLEAN))
        return dict(found)

    def _search(self, texts: Sequence[str]) -> Iterator[tuple[Range, bool]]:
        """Each range to mask, and whether that is because its search ran out of time."""
        whole = [(number, 0, len(text)) for number, text in enumerate(texts)]
        slow = [
            pattern
            for pattern, starts in self._slow_starts.items()
            if any(start in text for start in starts for text in texts)
        ]
        waiting = [pattern for pattern in self._patterns if pattern not in slow]
        while waiting:
            answers = self._run(texts, [(pattern, whole) for pattern in waiting])
            yield from ((match, False) for matches in answers for match in matches)
            unfinished = waiting[len(answers) :]
            slow, waiting = slow + unfinished[:1], unfinished[1:]
        for pattern in slow:
            yield from self._search_by_stretch(pattern, texts)

    def _search_by_stretch(
        self, pattern: str, texts: Sequence[str]
    ) -> Iterator[tuple[Range, bool]]:
        """Search the shortest stretches first, and give up only on those that take too long."""
        known_starts = tuple(self._slow_starts[pattern])
        waiting: list[Range] = []
        given_up: list[Range] = []
        for stretch in stretches(pattern, texts):
            number, start, stop = stretch
            if texts[number].startswith(known_starts, start, stop):
                yield stretch, True
            else:
                waiting.append(stretch)
        waiting.sort(key=_length)
        while waiting and len(given_up) < _MAX_TIMEOUTS:
            answers = self._run(texts, [(pattern, [stretch]) for stretch in waiting])
            yield from ((match, False) for matches in answers for match in matches)
            unfinished = waiting[len(answers) :]
            given_up, waiting = given_up + unfinished[:1], unfinished[1:]
        if given_up:
            get_logger().warning(
                "The pattern %r in `ChatStore.redact_patterns` is too slow for some text, so %d "
                "characters were masked without being searched.",
                pattern,
                sum(map(_length, given_up + waiting)),
            )
        for number, start, stop in given_up + waiting:
            if stop - start >= _SHORTEST_START:
                self._slow_starts[pattern].append(texts[number][start:stop][:_LONGEST_START])
            yield (number, start, stop), True

    def _run(self, texts: Sequence[str], searches: Sequence[Search]) -> list[list[Range]]:
        """Run searches in the child process, with a time limit that suits their size."""
        seconds = sum(map(len, texts)) * _SECONDS_PER_CHARACTER
        seconds *= 1 + max(len(pattern) for pattern, _ in searches) / _USUAL_PATTERN_LENGTH
        seconds += sum(len(ranges) for _, ranges in searches) * _SECONDS_PER_RANGE
        return self._process.run(texts, searches, BASE_SECONDS + seconds)


def _length(part: Range) -> int:
    _, start, stop = part
    return stop - start
