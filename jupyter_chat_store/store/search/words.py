"""Splits text, and queries, into the words that the index holds.

Words are *folded*: case and accents are dropped. In scripts that are written without spaces, each
character counts as a word, and a run of them is looked for as a phrase.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar and Khmer
    "\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9d"  # kana
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff\uac00-\ud7a3"  # Han and Hangul
    "\u2600-\u27bf\U0001f000-\U0001faff"  # emoji
)
_VOICING = "\u3099\u309a\uff9e\uff9f"
# Latin, Greek and Cyrillic accents, and the vowel points of Hebrew and Arabic.
_ACCENTS = "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u065f\u0670"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # whose vowel signs are not `\w`
_JAMO_SYLLABLE = "[\u1100-\u115f][\u1160-\u11ff]*"
# The patterns with `_UNSPACED` take long to compile, so that waits until they are first used.
_compiled = cache(re.compile)
_WORD = f"[{_UNSPACED}][{_VOICING}]?|{_JAMO_SYLLABLE}|(?:[^\\W_{_UNSPACED}]|[{_ACCENTS}{_INDIC}])+"
_UNSPACED_CHARACTER = f"[{_UNSPACED}]"
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_ASCII_SEPARATOR = re.compile(r"[\x00-/:-@\[-`{-\x7f]")  # all of ASCII but letters and digits
_OUTSIDE_WORD = f"{_ASCII_SEPARATOR.pattern}|[{_UNSPACED}]"
_TO_SPACES = bytes(c if chr(c).isalnum() else ord(" ") for c in range(256))
_ACCENT = re.compile(f"[{_ACCENTS}]")
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "\u0131": "i"})
_PART_BOUNDARY = re.compile(
    r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)"
)
_QUERY_PART = re.compile(r'["“”„]([^"“”„]*)(["“”„]?)|([^\s"“”„]+)')
_LONGEST_WORD = 64
# How many characters are split at once. A list of words takes thirty times the text's memory.
_STRETCH = 100_000
GAP = "\u00b7"
"""Put between the parts of different compound words, so that a phrase can't match across them. No
query can contain it."""


@dataclass(frozen=True)
class Term:
    """Words that must occur together.

    With `is_prefix`, the last may be just the start of a word.
    """

    words: tuple[str, ...]
    is_prefix: bool = False

    @property
    def start(self) -> str:
        """The text that a match begins with, in the output of `to_index`."""
        return " " + " ".join(self.words)

    @property
    def indexed(self) -> str:
        """What the output of `to_index` contains if, and only if, its text has this term."""
        return self.start if self.is_prefix else f"{self.start} "


def is_unspaced(word: str) -> bool:
    """Whether a word is a character of a script that is written without spaces."""
    return not word.isascii() and bool(_compiled(_UNSPACED_CHARACTER).match(word))


def fold(word: str) -> str:
    """The word as the index holds it: in lower case, without accents, and not too long."""
    if not word.isascii():
        bare = _ACCENT.sub("", unicodedata.normalize("NFKD", word)).casefold()
        word = unicodedata.normalize("NFC", _ACCENT.sub("", bare)).translate(_STROKES)
        # Normalizing turns some characters into punctuation or spaces.
        word = _ASCII_SEPARATOR.sub("", word)
    return word.lower()[:_LONGEST_WORD]


def spans(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    """The words of `text` from the position `start` on, as regular expression matches."""
    return (_ASCII_WORD if text.isascii() else _compiled(_WORD)).finditer(text, start)


def parts_of(word: str) -> list[str]:
    """Split a compound word, such as `DataFrame` into `Data` and `Frame`.

    Empty for a plain word.
    """
    if len(word) > _LONGEST_WORD or (word.isalpha() and word[1:].islower()):
        return []
    parts = _PART_BOUNDARY.split(word)
    return parts if len(parts) > 1 else []


def to_index(text: str) -> str:
    """The `words` column for a text: its words, and then the parts of its compound words.

    Each has a space on both sides.
    """
    words, parts, start = [], [], 0
    while start < len(text):
        cut = _compiled(_OUTSIDE_WORD).search(text, start + _STRETCH)
        end = cut.start() if cut else len(text)
        written, folded = _split(text[start:end])
        words.append(" ".join(folded))
        parts.append(" ".join(_parts(written)))
        start = end
    return " ".join(["", *filter(None, words + parts), ""])


def _split(text: str) -> tuple[list[str], list[str]]:
    """The words of a text as they are written, and the same words folded."""
    if text.isascii():
        spaced = text.encode().translate(_TO_SPACES).decode()
        written = spaced.split()
        if max(map(len, written), default=0) < _LONGEST_WORD:
            return written, spaced.lower().split()
    else:
        written = _compiled(_WORD).findall(text)
    return written, list(filter(None, map(fold, written)))


def _parts(written: list[str]) -> Iterator[str]:
    """The folded parts of each compound word, and each two neighbouring parts joined."""
    for word in written:
        if not (word.isalpha() and word.islower()) and (pieces := parts_of(word)):
            pieces = [fold(piece) for piece in pieces]
            yield from (GAP, *pieces)
            for first, second in pairwise(pieces) if len(pieces) > 2 else ():
                yield from (GAP, first + second)


def parse_query(query: str) -> list[Term]:
    """Split a query into terms. It never fails: what is neither a word nor a quote is ignored."""
    terms = []
    for phrase, closing, bare in _QUERY_PART.findall(query):
        if words := tuple(filter(None, (fold(found[0]) for found in spans(phrase or bare)))):
            terms.append((words, not closing))
    last = len(terms) - 1
    return list(
        dict.fromkeys(Term(w, is_open and n == last) for n, (w, is_open) in enumerate(terms))
    )
