"""Reduces words to the stems that a best-match search compares.

Stems are English, from the Snowball stemmer. In scripts that are written without spaces, each
character is a stem, and so is each pair of neighbouring characters.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import snowballstemmer

from ..engine.backends.search_engine import stretches
from .words import GAP, is_unspaced

# A count is stored in a byte. Higher counts would add next to nothing to a score.
_HIGHEST_COUNT = 255
# How many characters are stemmed at once. The stemmer holds up every other thread while it works.
_STRETCH = 10_000


class StemCounts(NamedTuple):
    """The stems of a text and how often each occurs, as `search_stems` holds them."""

    stems: str
    """Each stem once, the most frequent first, with a space on both sides."""
    counts: bytes
    """The count of each stem that occurs more than once."""
    length: int
    """How many words the text has."""


def stems_of(words: Sequence[str]) -> list[str]:
    """The stem of each folded word."""
    # A stemmer must not be shared between threads, and is quick to make.
    stemmer = snowballstemmer.stemmer("english")
    stemmer.maxCacheSize = 0  # PyStemmer's cache costs more time than it saves.
    stems: list[str] = stemmer.stemWords(words)
    return stems


def character_pairs(words: Sequence[str]) -> list[str]:
    """Each two neighbouring characters of a script that is written without spaces, joined."""
    return [a + b for a, b in pairwise(words) if is_unspaced(a) and is_unspaced(b)]


def count_stems(indexed: str) -> StemCounts:
    """Count the stems in the output of `words.to_index`."""
    counts, length = Counter[str](), 0
    word_before: list[str] = []
    for part in stretches(indexed, _STRETCH):
        stretch = indexed[part]
        words = stretch.replace(f" {GAP} ", " ").split(" ")[1:-1]
        counts.update(stems_of(words))
        if not stretch.isascii():
            counts.update(character_pairs(word_before + words))
        length, word_before = length + len(words), words[-1:] or word_before
    repeated = [stem for stem, count in counts.items() if count > 1]
    repeated.sort(key=counts.__getitem__, reverse=True)
    once = [stem for stem, count in counts.items() if count == 1]
    their_counts = bytes(min(counts[stem], _HIGHEST_COUNT) for stem in repeated)
    return StemCounts(" ".join(["", *repeated, *once, ""]), their_counts, length)
