"""The first pass of a best-match search: lists the entries that have each clue, from the index.

Listing every *holder* of a common word is slow. So the rarest clues are listed in full, as far as a
budget allows, and for the other, *common* clues only the newest holders are listed. These entries
are the first *window*. Further windows list the rest of the common clues' holders, from the newest
to the oldest, so that paging reaches every match.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from .question import Clue, Question
from .scope import Scope
from .scoring import weight
from .words import Term

NEWEST = 100
"""How many holders are listed for a common clue."""
BUDGET = 6000
"""How many more holders may be listed to complete the lists of the rarest clues."""
WINDOW = 1000
"""How many holders of each clue a later window lists."""
FIRST_WINDOW = 0

_COUNTED_ENTRIES = 2000
_SAMPLE = 30
_MOST_PHRASES = 4
_SHORT_QUERY = 3

_Find = Callable[[int, int], list[int]]
"""Takes `below` and `count`, and gives the newest docs of some kind under `below`."""


class Candidates:
    """The entries that may answer a question, and the weights of its clues."""

    def __init__(self, scope: Scope, question: Question, end: int, *, has_backlog: bool) -> None:
        """Only the entries whose `doc` is under `end` take part, also in the weights."""
        self._scope, self._end, self._has_backlog = scope, end, has_backlog
        self._holders: dict[Clue, list[int]] = {}
        self._counts: dict[Clue, float] = {}
        self._common: dict[Clue, int] = {}
        """The clues with more holders than were listed, each with the oldest that was listed."""
        for clue in question.clues:
            self._list(clue, NEWEST)
            if clue.typed == question.open_word and not self._holders[clue]:
                del self._holders[clue], self._counts[clue]
                self._list(question.take_as_prefix(clue), NEWEST)
        self._complete_the_rarest()
        everything = partial(self._having, [])
        newest = everything(end, _COUNTED_ENTRIES)
        entries = _estimated_count(newest, _COUNTED_ENTRIES, everything)
        entries = max(entries, *self._counts.values())
        self.weights = {clue: weight(clue, count, entries) for clue, count in self._counts.items()}
        self._combine_the_common()
        self.exact = self._exact_matches(question)
        """Entries that have one of the query's phrases, or all of a short query, as typed."""
        self._first_window = self._roughly_ranked(self._holders, self.exact)

    def window(self, below: int) -> tuple[list[int], int | None]:
        """The entries of the window named `below` in rough order, and the next window's name."""
        if below == FIRST_WINDOW:
            return self._first_window, max(self._common.values(), default=None)
        holders = {clue: self._find(clue, min(below, self._end), WINDOW) for clue in self._common}
        # Under this doc, the list of some clue's holders is incomplete.
        oldest = max((docs[-1] for docs in holders.values() if len(docs) == WINDOW), default=0)
        seen = set(self._first_window)
        window = [doc for doc in self._roughly_ranked(holders) if doc >= oldest and doc not in seen]
        return window, oldest or None

    def _list(self, clue: Clue, count: int) -> None:
        """List up to `count` of the clue's holders, and note how many it has in all."""
        docs = self._holders[clue] = self._find(clue, self._end, count)
        self._counts[clue] = _estimated_count(docs, count, partial(self._find, clue))
        if len(docs) == count:
            self._common[clue] = docs[-1]
        else:
            self._common.pop(clue, None)

    def _complete_the_rarest(self) -> None:
        room = BUDGET
        for clue in sorted(self._common, key=lambda clue: (clue.is_minor, self._counts[clue])):
            if self._counts[clue] <= room:
                # Leave a margin, as the count is an estimate.
                self._list(clue, NEWEST + min(room, int(3 * self._counts[clue])))
                room -= len(self._holders[clue])

    def _combine_the_common(self) -> None:
        """Also list the entries that have several of the common clues, however old they are.

        Clues are combined, the rarest first, until few entries have them all.
        """
        clues = [clue for clue in self._common if not (clue.is_minor or clue.is_prefix)]
        clues.sort(key=self._counts.__getitem__)
        for count in range(2, len(clues) + 1):
            docs = self._scope.with_stems([clue.stem for clue in clues[:count]], self._end, NEWEST)
            for clue in clues[:count]:
                self._holders[clue] = list({*self._holders[clue], *docs})
            if len(docs) < NEWEST:
                break

    def _exact_matches(self, question: Question) -> set[int]:
        wanted = [[phrase] for phrase in question.phrases[:_MOST_PHRASES]]
        if len(question.terms) <= _SHORT_QUERY and [question.terms] != wanted:
            wanted.append(question.terms)
        return {doc for terms in wanted for doc in self._having(terms, self._end, WINDOW)}

    def _find(self, clue: Clue, below: int, count: int) -> list[int]:
        """The newest holders of a clue, the newest first."""
        if clue.is_prefix:
            return self._having([clue.typed], below, count)
        docs = self._scope.with_stems([clue.stem], below, count)
        if self._has_backlog:  # Entries that have no stems yet can be found by their words.
            docs = sorted({*docs, *self._having([clue.typed], below, count)}, reverse=True)[:count]
        return docs

    def _having(self, terms: Sequence[Term], below: int, count: int) -> list[int]:
        return [row[0] for row in self._scope.with_terms(terms, below, count)]

    def _roughly_ranked(
        self, holders: dict[Clue, list[int]], exact: Iterable[int] = ()
    ) -> list[int]:
        """Order entries by the summed weights of their clues, and then the newest first."""
        scores = defaultdict(float, dict.fromkeys(exact, sum(self.weights.values())))
        for clue, docs in holders.items():
            clue_weight = self.weights[clue]
            for doc in docs:
                scores[doc] += clue_weight
        return sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)


def _estimated_count(newest: Sequence[int], asked: int, find: _Find) -> float:
    """How many docs `find` can give, if it gave `newest` when it was `asked` for so many.

    Any older docs are estimated from a sample. It is taken from their middle, because a word is
    often common only for a while.
    """
    if len(newest) < asked:
        return len(newest)
    middle = newest[-1] // 2 + 1
    sample = find(middle, _SAMPLE)
    span = middle - sample[-1] if len(sample) == _SAMPLE else middle
    return asked + newest[-1] * len(sample) / span
