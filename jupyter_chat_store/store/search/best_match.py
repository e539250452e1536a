"""Finds and ranks the entries that have any of a query's words, for `match=best`.

Scoring every entry that has a common word is slow, so there are two passes. The first reads only
the index: it lists the newest `HOLDERS` entries that have each clue, and orders them by the summed
weights of their clues. The second scores them in full, a *group* at a time, as pages need them.

These entries are the first *window*. If a clue has more holders, further windows list those from
the newest to the oldest, so paging reaches every match. Entries that are newer than the first page
are ignored, also for the weights, so new messages don't shift the pages.
"""

from collections import defaultdict
from collections.abc import Sequence

from ..engine.transaction import Transaction
from . import stemming
from .question import Clue, Question
from .scope import Scope
from .scoring import Scorer, weight
from .words import Term

HOLDERS = 2000
GROUP = 200
# The first pass can't tell apart entries with the same clues, so a short query has larger groups.
_GROUP_FOR_ONE_CLUE = 1000
_MOST_PHRASES = 4
_FIRST_WINDOW = 0


class BestMatches:
    """One search. Making it does the first pass."""

    def __init__(self, tx: Transaction, scope: Scope, question: Question, end: int) -> None:
        """Only the entries whose `doc` is under `end` take part."""
        self._tx, self._scope, self._question = tx, scope, question
        self._end = min(end, scope.end)
        self._has_backlog = stemming.is_waiting(tx, "backlog")
        holders = {clue: self._holders(clue, self._end) for clue in question.clues}
        for clue in [c for c in holders if c.typed == question.open_word and not holders[c]]:
            del holders[clue]
            prefix = question.take_as_prefix(clue)
            holders[prefix] = self._holders(prefix, self._end)
        entries = _estimated_count(self._having([], self._end))
        self._weights = {
            clue: weight(clue, _estimated_count(docs), entries) for clue, docs in holders.items()
        }
        self._common = {clue: docs[-1] for clue, docs in holders.items() if len(docs) == HOLDERS}
        """The clues with more holders than were listed, each with the oldest that was listed."""
        self._add_older_holders(holders)
        self._first_window = self._roughly_ranked(holders, self._exact_matches())
        self._scorer = Scorer(question, self._weights)

    def page(
        self, limit: int, below: int = _FIRST_WINDOW, offset: int = 0
    ) -> tuple[list[int], tuple[int, int, int] | None]:
        """The `doc` of a page's entries, and the `end`, `below` and `offset` of any next page.

        The page begins at `offset` in the window that `below` names.
        """
        docs: list[int] = []
        size = max(GROUP, _GROUP_FOR_ONE_CLUE // len(self._weights))
        while True:
            window, next_below = self._window(below)
            while offset < len(window):
                if len(docs) == limit:
                    return docs, (self._end, below, offset)
                start = offset - offset % size
                group = self._scorer.ranked(self._tx, window[start : start + size], self._end)
                taken = group[offset - start :][: limit - len(docs)]
                docs += taken
                offset += len(taken)
            if next_below is None:
                return docs, None
            below, offset = next_below, 0

    def _window(self, below: int) -> tuple[list[int], int | None]:
        """A window's entries in rough order, and the `below` of the next window, if any."""
        if below == _FIRST_WINDOW:
            return self._first_window, max(self._common.values(), default=None)
        holders = {clue: self._holders(clue, min(below, self._end)) for clue in self._common}
        # Under this doc, the list of some clue's holders is incomplete.
        oldest = max((docs[-1] for docs in holders.values() if len(docs) == HOLDERS), default=0)
        seen = set(self._first_window)
        window = [d for d in self._roughly_ranked(holders) if d >= oldest and d not in seen]
        return window, oldest or None

    def _holders(self, clue: Clue, below: int) -> list[int]:
        """The newest entries that have the clue, the newest first."""
        if clue.is_prefix:
            return self._having([clue.typed], below)
        docs = self._scope.with_stems([clue.stem], below, HOLDERS)
        if self._has_backlog:  # Entries that have no stems yet can be found by their words.
            docs = sorted({*docs, *self._having([clue.typed], below)}, reverse=True)[:HOLDERS]
        return docs

    def _having(self, terms: Sequence[Term], below: int) -> list[int]:
        return [row[0] for row in self._scope.with_terms(terms, below, HOLDERS)]

    def _add_older_holders(self, holders: dict[Clue, list[int]]) -> None:
        """List the entries that have several of the common clues, however old they are.

        Clues are combined, the rarest first, until few enough entries have them all.
        """
        clues = [clue for clue in self._common if not (clue.is_minor or clue.is_prefix)]
        clues.sort(key=self._weights.__getitem__, reverse=True)
        for count in range(2, len(clues) + 1):
            docs = self._scope.with_stems([c.stem for c in clues[:count]], self._end, HOLDERS)
            for clue in clues[:count]:
                holders[clue] = list({*holders[clue], *docs})
            if len(docs) < HOLDERS:
                break

    def _exact_matches(self) -> list[int]:
        """The entries that have the whole query as typed, or one of its phrases."""
        question = self._question
        wanted = [tuple(question.terms), *((each,) for each in question.phrases[:_MOST_PHRASES])]
        return [doc for terms in dict.fromkeys(wanted) for doc in self._having(terms, self._end)]

    def _roughly_ranked(
        self, holders: dict[Clue, list[int]], exact: Sequence[int] = ()
    ) -> list[int]:
        """Order entries by the summed weights of their clues, and then the newest first."""
        scores: defaultdict[int, float] = defaultdict(float)
        bonus = sum(self._weights.values())
        for docs, amount in [*((holders[c], self._weights[c]) for c in holders), (exact, bonus)]:
            for doc in docs:
                scores[doc] += amount
        return sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)


def _estimated_count(newest: Sequence[int]) -> float:
    """How many entries there are, given the newest of them. Up to `HOLDERS`, this is exact.

    Beyond that, the older docs are assumed to have the same share of them as these have.
    """
    if len(newest) < HOLDERS:
        return len(newest)
    return HOLDERS * newest[0] / (newest[0] - newest[-1] + 1)
