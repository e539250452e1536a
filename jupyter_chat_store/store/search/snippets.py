"""Picks the piece of a text that shows best why it matched."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

from .words import Term, fold, parts_of, spans

LENGTH = 160
_LEAD = 40
_HITS_CONSIDERED = 50

Hit = tuple[int, int, Term]
"""The start and end of a place in the text where a term occurs, and the term."""


def snippet(text: str, terms: Sequence[Term]) -> tuple[str, list[tuple[int, int]]]:
    """A short piece of `text` on one line, and the start and end of each match in that piece."""
    hits = sorted(islice(_hits(text, terms), _HITS_CONSIDERED), key=lambda hit: hit[:2])

    def variety(first: Hit) -> int:
        """How many different terms a snippet that begins with this hit would show."""
        return len({term for at, end, term in hits if first[0] <= at < first[0] + LENGTH - _LEAD})

    at, reach, _ = max(hits, key=variety) if hits else (0, 0, None)
    start = max(0, min(at - _LEAD, len(text) - LENGTH))
    if start:
        start = text.find(" ", start, at) + 1 or start
    end = min(len(text), max(start + LENGTH, reach))
    lead = "…" if start else ""
    shown = lead + on_one_line(text[start:end]) + ("…" if end < len(text) else "")
    matches: list[tuple[int, int]] = []
    for hit_start, hit_end, _ in hits:
        if start <= hit_start < end:
            low, high = (min(n, end) - start + len(lead) for n in (hit_start, hit_end))
            if matches and low <= matches[-1][1]:
                low, high = matches[-1][0], max(high, matches.pop()[1])
            matches.append((low, high))
    return shown, matches


def on_one_line(text: str) -> str:
    """The text with a space in place of each line break, tab or other control character."""
    return re.sub(r"[^\S ]|[\x00-\x1f]", " ", text)


def _hits(text: str, terms: Sequence[Term]) -> Iterator[Hit]:
    """Where the terms occur, as whole words or as parts of compound words."""
    longest = max(len(term.words) for term in terms)
    recent: deque[tuple[str, int, int]] = deque(maxlen=longest)
    for found in _words_containing(text, terms) if longest == 1 and text.isascii() else spans(text):
        recent.append((fold(found[0]), *found.span()))
        yield from _ending_here(recent, terms)
        parts: list[tuple[str, int, int]] = []
        for part in parts_of(found[0]):
            start = parts[-1][2] if parts else found.start()
            parts.append((fold(part), start, start + len(part)))
            yield from _ending_here(parts, terms)
            if len(parts) > 1:
                (first, pair_start, _), (second, _, pair_end) = parts[-2:]
                pair = (first + second, pair_start, pair_end)
                yield from (
                    h for h in _ending_here([pair], terms) if len(h[2].words[0]) > len(first)
                )


def _words_containing(text: str, terms: Sequence[Term]) -> Iterator[re.Match[str]]:
    """The words of an ASCII text that contain any term. Checking every word is far slower."""
    lower = text.lower()
    # Where each term next occurs. Compiling a regular expression would take longer than this.
    ahead = {word: lower.find(word) for word in (term.words[0] for term in terms)}
    while places := [at for at in ahead.values() if at >= 0]:
        start = min(places)
        while start and lower[start - 1].isalnum():
            start -= 1
        found = next(spans(text, start))
        yield found
        for word, at in ahead.items():
            if 0 <= at < found.end():
                ahead[word] = lower.find(word, found.end())


def _ending_here(words: Sequence[tuple[str, int, int]], terms: Sequence[Term]) -> Iterator[Hit]:
    """The hits that end with the last of `words`. Each word is its folded text, start and end."""
    last, _, end = words[-1]
    for term in terms:
        size = len(term.words)
        ends = last.startswith(term.words[-1]) if term.is_prefix else last == term.words[-1]
        if ends and size <= len(words):
            before = tuple(words[n][0] for n in range(-size, -1))
            if before == term.words[:-1]:
                yield words[-size][1], end, term
