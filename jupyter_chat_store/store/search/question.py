"""Works out what a best-match search looks for, from the terms of its query."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..engine.backends.search_engine import stretches
from .stems import character_pairs, stems_of
from .words import Term, is_unspaced, to_index

# How many characters are split at once. A list of words takes many times their memory.
_STRETCH = 100_000

MOST_CLUES = 48

# English words that give a sentence its form, but say little of its subject.
_FUNCTION_WORDS = frozenset(
    """a an the this that these those some any each
    i me my we us our you your he him his she her it its they them their
    what which who whom whose when where why how
    am is are was were be been being do does did have has had
    can could will would shall should might must
    of in on at to for from by with about into as than
    and or but if so then not there s t d ll m re ve""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Clue:
    """One stem that a message may have. With `is_prefix`, it is the start of a word instead."""

    stem: str
    typed: Term
    """The word of the query that it came from, or the pair of characters."""
    is_minor: bool
    """Whether it is a word such as "the", in a query that has more telling words."""

    @property
    def is_prefix(self) -> bool:
        return self.typed.is_prefix


class Question:
    """A query's clues, and the runs of words that earn more if a message has them as typed."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = [Term(term.words) for term in terms]
        self.phrases = [term for term in self.terms if len(term.words) > 1]
        """The terms of several words: those in quotes, and code such as `pd.read_csv`."""
        self.pairs = [
            Term((first.words[-1], second.words[0])) for first, second in pairwise(self.terms)
        ]
        """Each two words that are next to each other in the query, outside any phrase."""
        typed = [part for term in terms for part in _parts(term.words)]
        are_minor = [part.words[0] in _FUNCTION_WORDS for part in typed]
        if all(are_minor):
            are_minor = [False] * len(typed)
        stems = stems_of(["".join(part.words) for part in typed])
        clues: dict[str, Clue] = {}
        for clue in sorted(map(Clue, stems, typed, are_minor), key=lambda clue: clue.is_minor):
            clues.setdefault(clue.stem, clue)
        self.clues = list(clues.values())[:MOST_CLUES]
        self.open_word = Term(terms[-1].words[-1:]) if terms[-1].is_prefix else None
        """The last word, unless a quote closes it. It may have been typed only in part."""

    def take_as_prefix(self, clue: Clue) -> Clue:
        """Replace a clue with one for any word that begins with what was typed, and return it."""
        prefix = Clue(clue.typed.words[0], Term(clue.typed.words, is_prefix=True), clue.is_minor)
        self.clues[self.clues.index(clue)] = prefix
        return prefix

    def terms_in(self, text: str) -> list[Term]:
        """The terms to mark in a text: those of its words that match a clue."""
        indexed = to_index(text)
        initials = {clue.stem[0] for clue in self.clues}
        every_word = (
            word for part in stretches(indexed, _STRETCH) for word in indexed[part].split()
        )
        words = list(dict.fromkeys(word for word in every_word if word[0] in initials))
        forms: dict[str, list[Term]] = {}
        for stem, word in zip(stems_of(words), words, strict=True):
            forms.setdefault(stem, []).append(Term((word,)))
        found: dict[bool, list[Term]] = {False: [], True: []}
        for clue in self.clues:
            if not clue.is_prefix and len(clue.typed.words) == 1:
                found[clue.is_minor] += forms.get(clue.stem, [])
            elif clue.typed.indexed in indexed:
                found[clue.is_minor].append(clue.typed)
        phrases = [phrase for phrase in self.phrases if phrase.indexed in indexed]
        return phrases + (found[False] or found[True])


def _parts(words: Sequence[str]) -> list[Term]:
    """Split a term into single words, or into pairs of characters if its script has no spaces."""
    parts = []
    for n, word in enumerate(words):
        if character_pairs(words[n : n + 2]):
            parts.append(Term((word, words[n + 1])))
        elif not (n and is_unspaced(word) and is_unspaced(words[n - 1])):
            parts.append(Term((word,)))
    return parts
