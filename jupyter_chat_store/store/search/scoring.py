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
from ..engine.sql_runner import mine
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
_NEAR = (_n.owner == _e.owner, _n.conversation_id == _e.conversation_id)
_AROUND = Prepared(
    union(
        select(_n.doc).where(*_chosen, *_NEAR, _n.seq.between(_e.seq - 1, _e.seq + 1)),
        select(_n.doc).where(*_chosen, *_NEAR, _n.seq <= TITLE),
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
    holders = min(holders, entries)
    rarity = math.log(1 + (entries - holders + 0.5) / (holders + 0.5))
    return rarity * MINOR_WORD if clue.is_minor else rarity


class Scorer:
    """Orders entries by how well they answer one question."""

    def __init__(self, question: Question, weights: Mapping[Clue, float]) -> None:
        self._clues = [
            (f" {clue.stem} ".encode(), _as_indexed(clue.typed), clue.is_prefix, clue_weight)
            for clue, clue_weight in weights.items()
        ]

        def weights_in(run: Term) -> list[float]:
            inside = f"{run.start} "
            return [each for clue, each in weights.items() if f"{clue.typed.start} " in inside]

        self._runs = [
            *((_as_indexed(run), PHRASE * sum(weights_in(run))) for run in question.phrases),
            *(
                (_as_indexed(run), PAIR * 2 * min(weights_in(run), default=0))
                for run in question.pairs
            ),
        ]
        self._only_term = _as_indexed(question.terms[0]) if len(question.terms) == 1 else None

    def ranked(self, tx: Transaction, docs: Sequence[int], below: int) -> list[int]:
        """Sort docs, the best first and then the newest. Entries from `below` on give no credit."""
        near = [doc for (doc,) in tx.execute_prepared(_AROUND, docs=numbers(docs)) if doc < below]
        entries = {
            row[0]: _entry(*row) for row in tx.execute_prepared(_ENTRIES, docs=numbers(near))
        }
        usual_length = fmean(entry.length for entry in entries.values()) or 1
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
        words, stems, counts = entry.words, entry.stems, entry.counts
        damping = K1 * (1 - B + B * entry.length / usual_length)
        score = exact = 0.0
        for stem, typed, is_prefix, clue_weight in self._clues:
            if is_prefix:
                count = words.count(typed)
            elif (position := stems.find(stem)) >= 0:
                number = stems.count(b" ", 0, position)
                count = counts[number] if number < len(counts) else 1
            else:
                continue
            score += clue_weight * count * (K1 + 1) / (count + damping)
            if typed in words:
                exact += clue_weight * EXACT_WORD
        if exact:
            exact += sum([bonus for run, bonus in self._runs if run in words])
        # A very long text has many words by chance, so its extra shrinks as its BM25 does.
        return score + exact * min(1, (K1 + 1) / (1 + damping))


def _as_indexed(term: Term) -> bytes:
    return (term.start if term.is_prefix else f"{term.start} ").encode()


def _entry(*row: Any) -> _Entry:
    """Make an entry from its row. If it is still in the backlog, its stems are worked out now."""
    entry = _Entry(*row)
    if row[-1] is None:
        stems, counts, length = count_stems(entry.words.decode(errors="replace"))
        entry = entry._replace(stems=stems.encode(), counts=counts, length=length)
    return entry
