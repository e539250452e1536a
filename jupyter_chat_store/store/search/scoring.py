"""Scores entries for a best-match search.

An entry's own score is BM25 over its stems, with extra for words and phrases that it has just as
they were typed. It also gets credit from the better of the two messages beside it, because a reply
seldom repeats the words of its question, and from its conversation's title and path.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from sqlalchemy import and_, bindparam, func, select, union

from ..engine.prepared import Among, Prepared, Utf8, numbers
from ..engine.schema import search_entries, search_stems
from ..engine.sql_runner import OWNER, mine
from ..engine.transaction import Transaction
from .indexing import TITLE
from .question import Clue, Question
from .stems import count_stems
from .words import Term

# BM25's usual constants: how soon repeats of a word stop counting, and how much length matters.
K1, B = 1.2, 0.75
# These are shares of the weights of the words concerned.
MINOR_WORD = 0.1
EXACT_WORD = 0.25
PAIR = 0.25
PHRASE = 1.0
# These are shares of another entry's own score.
NEIGHBOUR = 0.5
HEADING = 0.25
# Words as they were typed are looked for only in this many characters of an entry.
_EXACT_REACH = 100_000

_e, _s, _n = search_entries.c, search_stems.c, search_entries.alias("near").c
_chosen = (mine(search_entries), Among(_e.doc, bindparam("docs")))
# Under row-level security, PostgreSQL uses no index for a condition with arithmetic in it. So the
# bounds are worked out first.
_places = (
    select(_e.conversation_id, (_e.seq - 1).label("first"), (_e.seq + 1).label("last"))
    .where(*_chosen)
    .cte()
    .c
)
_nearby = select(_n.doc).where(_n.owner == OWNER, _n.conversation_id == _places.conversation_id)
_AROUND = Prepared(
    union(
        _nearby.where(_n.seq.between(_places.first, _places.last)), _nearby.where(_n.seq <= TITLE)
    )
)
_STEMS = Prepared(
    select(_s.doc, Utf8(_s.stems), _s.counts, _s.length).where(
        mine(search_stems), Among(_s.doc, bindparam("docs"))
    )
)
_ENTRIES = Prepared(
    select(_e.doc, _e.conversation_id, _e.seq, _e.created_at)
    .add_columns(Utf8(func.substr(_e.words, 1, _EXACT_REACH)), Utf8(_s.stems), _s.counts, _s.length)
    .outerjoin_from(search_entries, search_stems, and_(_s.owner == _e.owner, _s.doc == _e.doc))
    .where(*_chosen)
)


class _Entry(NamedTuple):
    """An entry with its stems. Text stays in UTF-8, which is quicker to fetch and to search."""

    doc: int
    conversation_id: str
    seq: int
    created_at: int
    words: bytes
    stems: bytes
    counts: bytes
    length: int


def weight(clue: Clue, holders: float, entries: float) -> float:
    """BM25's weight for a clue that this many of all the entries have. Rare clues weigh more."""
    rarity = math.log(1 + (entries - holders + 0.5) / (holders + 0.5))
    return rarity * MINOR_WORD if clue.is_minor else rarity


class Scorer:
    """Orders entries by how well they answer one question."""

    def __init__(
        self, tx: Transaction, question: Question, weights: Mapping[Clue, float], end: int
    ) -> None:
        """Entries whose `doc` is `end` or higher give no credit."""
        self._tx, self._end = tx, end
        self._stems = [
            (Term((clue.stem,), clue.is_prefix).indexed.encode(), each)
            for clue, each in weights.items()
        ]

        def weights_in(run: Term) -> list[float]:
            return [each for clue, each in weights.items() if clue.typed.indexed in run.indexed]

        extras = [
            *((clue.typed, EXACT_WORD * each) for clue, each in weights.items()),
            *((run, PHRASE * sum(weights_in(run))) for run in question.phrases),
            *((run, PAIR * 2 * min(weights_in(run), default=0)) for run in question.pairs),
        ]
        self._extras = [(term.indexed.encode(), bonus) for term, bonus in extras]
        self._only_term = question.terms[0].indexed.encode() if len(question.terms) == 1 else None

    def by_stems(self, docs: Sequence[int]) -> list[int]:
        """Sort docs by BM25 alone. Those that are still in the backlog come first, unsorted."""
        found = self._tx.execute_prepared(_STEMS, docs=numbers(docs)).fetchall()
        usual_length = sum([row[-1] for row in found]) / (len(found) or 1)
        scores = {
            doc: self._bm25(stems, counts, _damping(length, usual_length))
            for doc, stems, counts, length in found
        }
        return sorted(docs, key=lambda doc: scores.get(doc, math.inf), reverse=True)

    def in_full(self, docs: Sequence[int]) -> list[int]:
        """Sort docs by their full score, and then the newest first."""
        around = self._tx.execute_prepared(_AROUND, docs=numbers(docs))
        near = numbers(doc for (doc,) in around.fetchall() if doc < self._end)
        found = self._tx.execute_prepared(_ENTRIES, docs=near).fetchall()
        entries = {row[0]: _entry(*row) for row in found}
        usual_length = fmean(entry.length for entry in entries.values())
        own = {
            (entry.conversation_id, max(entry.seq, TITLE)): self._own_score(entry, usual_length)
            for entry in entries.values()
        }

        def key(doc: int) -> tuple[Any, ...]:
            entry = entries[doc]
            chat, seq = entry.conversation_id, entry.seq
            score = own.get((chat, TITLE), 0)
            if seq > TITLE:
                before = own.get((chat, seq - 1), 0) if seq > 1 else 0
                neighbour = max(before, own.get((chat, seq + 1), 0))
                score = own[chat, seq] + NEIGHBOUR * neighbour + HEADING * score
            # If the query is one word or phrase, nothing makes up for not having it as typed.
            is_exact = self._only_term is not None and self._only_term in entry.words
            return is_exact, round(score, 9), entry.created_at, doc

        return sorted(docs, key=key, reverse=True)

    def _own_score(self, entry: _Entry, usual_length: float) -> float:
        damping = _damping(entry.length, usual_length)
        score = self._bm25(entry.stems, entry.counts, damping)
        extra = sum([bonus for typed, bonus in self._extras if typed in entry.words])
        # A very long text has many words by chance, so its extra shrinks as its BM25 does.
        return score + extra * min(1, (K1 + 1) / (1 + damping))

    def _bm25(self, stems: bytes, counts: bytes, damping: float) -> float:
        score = 0.0
        for stem, stem_weight in self._stems:
            if (position := stems.find(stem)) >= 0:
                number = stems.count(b" ", 0, position)
                count = counts[number] if number < len(counts) else 1
                score += stem_weight * count / (count + damping)
        return score * (K1 + 1)


def _damping(length: int, usual_length: float) -> float:
    return K1 * (1 - B + B * length / (usual_length or 1))


def _entry(*row: Any) -> _Entry:
    """Make an entry from its row. If it is still in the backlog, its stems are worked out now."""
    entry = _Entry(*row)
    if row[-1] is None:
        stems, counts, length = count_stems(entry.words.decode(errors="replace"))
        entry = entry._replace(stems=stems.encode(), counts=counts, length=length)
    return entry
