"""Ranks the entries that have any of a query's words, for `match=best`.

Scoring every match in full is slow, so there are three passes, each over fewer entries than the
last. `candidates.py` orders the matches by which clues they have. A *shortlist* of those is ordered
by BM25, and a *group* of the shortlist by the full score. A later page that needs more takes the
next group, shortlist or window.

Entries that are newer than the first page are ignored, so new messages don't shift the pages.
"""

from collections.abc import Iterator
from itertools import islice

from ...records import MAX_COUNT
from ..engine.transaction import Transaction
from . import stemming
from .candidates import FIRST_WINDOW, Candidates
from .question import Question
from .scope import Scope
from .scoring import Scorer

SHORTLIST = 600
GROUP = 100


def page(
    tx: Transaction,
    scope: Scope,
    question: Question,
    limit: int,
    end: int = MAX_COUNT,
    below: int = FIRST_WINDOW,
    offset: int = 0,
) -> tuple[list[int], tuple[int, int, int] | None]:
    """The `doc` of a page's entries, and the `end`, `below` and `offset` of the next page, if any.

    The page begins at `offset` in the window that `below` names. Only docs under `end` take part.
    """
    end = min(end, scope.end)
    candidates = Candidates(scope, question, end, has_backlog=stemming.is_waiting(tx, "backlog"))
    scorer = Scorer(tx, question, candidates.weights, end)
    docs: list[int] = []
    while True:
        window, next_below = candidates.window(below)
        taken = list(islice(_ranked(scorer, window, candidates.exact, offset), limit - len(docs)))
        docs += taken
        offset += len(taken)
        if offset < len(window):
            return docs, (end, below, offset)
        if next_below is None:
            return docs, None
        below, offset = next_below, 0


def _ranked(scorer: Scorer, window: list[int], exact: set[int], offset: int) -> Iterator[int]:
    """Yield a window's docs in their final order from `offset` on, scoring no more than needed."""
    # A small window was quick to list, which leaves time to score more of it in full.
    size = 2 * GROUP if len(window) <= 2 * SHORTLIST else GROUP
    for start in range(offset - offset % SHORTLIST, len(window), SHORTLIST):
        shortlist = scorer.by_stems(window[start : start + SHORTLIST])
        shortlist.sort(key=exact.__contains__, reverse=True)
        skipped = max(offset - start, 0)
        for first in range(skipped - skipped % size, len(shortlist), size):
            yield from scorer.in_full(shortlist[first : first + size])[max(skipped - first, 0) :]
