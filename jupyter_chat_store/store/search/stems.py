"""Reduces words to the stems that a best-match search compares.

Stems are English, from the Snowball stemmer. In scripts that are written without spaces, each
character is a stem, and so is each pair of neighbouring characters.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import snowballstemmer

from .words import GAP, is_unspaced

# A count is stored in a byte. Higher counts would add next to nothing to a score.
_HIGHEST_COUNT = 255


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
    stems: list[str] = snowballstemmer.stemmer("english").stemWords(words)
    return stems


def character_pairs(words: Sequence[str]) -> list[str]:
    """Each two neighbouring characters of a script that is written without spaces, joined."""
    return [a + b for a, b in pairwise(words) if is_unspaced(a) and is_unspaced(b)]


def count_stems(indexed: str) -> StemCounts:
    """Count the stems in the output of `words.to_index`."""
    words = indexed.replace(f" {GAP} ", " ").split(" ")[1:-1]
    counts = Counter(stems_of(words))
    if not indexed.isascii():
        counts.update(character_pairs(words))
    stems = sorted(counts, key=counts.__getitem__, reverse=True)
    repeated = bytes(min(counts[stem], _HIGHEST_COUNT) for stem in stems if counts[stem] > 1)
    return StemCounts(" ".join(["", *stems, ""]), repeated, len(words))
