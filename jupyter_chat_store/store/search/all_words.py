"""Ranks the entries that have all of a query's words, for `match=all`.

Ranking every match of a common word is slow. So matches are ranked in *windows* of a thousand,
beginning with the newest thousand. A cursor names a window and an offset in it, so paging still
reaches every match.
"""

from collections.abc import Sequence

from ...records import MAX_COUNT
from .scope import Scope
from .words import Term

WINDOW = 1000
_RANKED_TERMS = 8
_USUAL_LENGTH = 500


def page(
    scope: Scope, terms: Sequence[Term], limit: int, below: int = MAX_COUNT, offset: int = 0
) -> tuple[list[int], tuple[int, int] | None]:
    """The `doc` of a page's entries, and the `below` and `offset` of the next page, if any.

    The page begins at `offset` in the window of the newest matches whose `doc` is under `below`.
    """
    docs: list[int] = []
    while True:
        found = scope.with_terms(terms, below, WINDOW + 1, counted=terms[:_RANKED_TERMS])
        ranked = sorted(found[:WINDOW], key=_rank)
        taken = ranked[offset : offset + limit - len(docs)]
        docs += [match[0] for match in taken]
        offset += len(taken)
        if offset < len(ranked):
            # The cursor fixes the window's newest entry, so that new messages don't shift the
            # pages.
            return docs, (found[0][0] + 1, offset)
        if len(found) <= WINDOW:
            return docs, None
        below, offset = found[WINDOW][0] + 1, 0


def _rank(match: Sequence[int]) -> tuple[float, int]:
    """The sort key of a match: the best score first, and then the newest.

    The score is BM25 without its weights for rare words. Every match has all of the words.
    """
    damping = 0.3 + 0.9 * match[2] / _USUAL_LENGTH
    return -sum([count / (count + damping) for count in match[3:]]), -match[1]
