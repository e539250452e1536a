"""Answers a search.

Ranking every match of a common word is slow. So matches are ranked in *windows* of a thousand,
beginning with the newest thousand. A cursor names a window and an offset in it, so paging still
reaches every match.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from sqlalchemy import Integer, Text, and_, bindparam, exists, func, select

from ...errors import InvalidInputError
from ...queries import SearchPage, SearchQuery, SearchResult, moment
from ...records import MAX_COUNT
from ..conversations import conversations, rows
from ..engine.backends.search_engine import Restriction, Word
from ..engine.prepared import Prepared, Utf8
from ..engine.schema import instant, messages, search_entries, tags
from ..engine.sql_runner import mine
from ..engine.stored_json import lenient
from ..engine.transaction import Transaction
from .indexing import text_of
from .snippets import snippet
from .words import Term, parse_query

WINDOW = 1000
_RANKED_TERMS = 8
_USUAL_LENGTH = 500

_e, _m = search_entries.c, messages.c
_FILTERS = {
    **{name: _e[name] == bindparam(name) for name in ("conversation_id", "role", "model")},
    "tag": exists().where(
        mine(tags), tags.c.conversation_id == _e.conversation_id, tags.c.tag == bindparam("tag")
    ),
    "since": _e.created_at >= bindparam("since"),
    "until": _e.created_at < bindparam("until"),
}
_ITS_MESSAGE = (_m.owner == _e.owner, _m.conversation_id == _e.conversation_id, _m.seq == _e.seq)
_ENTRY = Prepared(
    select(_e.conversation_id, _e.message_id, _e.seq, _e.role, _e.created_at)
    .add_columns(Utf8(_e.text), Utf8(_m.record))
    .outerjoin_from(search_entries, messages, and_(*_ITS_MESSAGE, _e.text.is_(None)))
    .where(mine(search_entries), _e.doc == bindparam("doc"))
)


def search(tx: Transaction, query: SearchQuery) -> SearchPage:
    terms, filters = parse_query(query.q), _filters(query)
    below, offset = _read_cursor(query.cursor)
    docs: list[int] = []
    while terms:
        found = _newest_matches(tx, terms, filters, below)
        ranked = sorted(found[:WINDOW], key=_rank)
        taken = ranked[offset : offset + query.limit - len(docs)]
        docs += [match[0] for match in taken]
        offset += len(taken)
        if offset < len(ranked):
            # The cursor fixes the window's newest entry, so that new messages don't shift the
            # pages.
            return SearchPage(_results(tx, docs, terms), f"{found[0][0] + 1}-{offset}")
        if len(found) <= WINDOW:
            break
        below, offset = found[WINDOW][0] + 1, 0
    return SearchPage(_results(tx, docs, terms), None)


def _filters(query: SearchQuery) -> dict[str, Any]:
    given = {name: value for name in _FILTERS if (value := getattr(query, name)) is not None}
    return given | {name: moment(given[name], name) for name in ("since", "until") if name in given}


def _newest_matches(
    tx: Transaction, terms: Sequence[Term], filters: dict[str, Any], below: int
) -> list[tuple[int, ...]]:
    """The newest entries below the `doc` `below` that match: a window of them, and one more.

    Each is its `doc`, its time, its length, and then how often each term occurs in it.
    """
    # With a filter or a phrase, few entries may match even if the words are common.
    is_plain = not filters and all(len(term.words) == 1 for term in terms)
    lookup = tx.context.search_engine.lookup(tx, _words(terms), below, WINDOW if is_plain else None)
    restrict, index_values = lookup or (None, {})
    starts = {f"start{n}": term.start for n, term in enumerate(terms[:_RANKED_TERMS])}
    # The LIKE patterns need no escaping: no word holds a wildcard or a backslash.
    patterns = {
        f"pattern{n}": f"%{term.start}{'' if term.is_prefix else ' '}%"
        for n, term in enumerate(t for t in terms if len(t.words) > 1 or not lookup)
    }
    statement = _matching(restrict, len(starts), len(patterns), *filters)
    values = filters | starts | patterns | index_values | {"below": below}
    return list(tx.execute_prepared(statement, limit=WINDOW + 1, **values))


def _words(terms: Sequence[Term]) -> list[Word]:
    """All the words of the terms. Only a term's last word can be a prefix."""
    return [
        Word(word, term.is_prefix and n == len(term.words))
        for term in terms
        for n, word in enumerate(term.words, 1)
    ]


@lru_cache(64)
def _matching(restrict: Restriction | None, starts: int, patterns: int, *filters: str) -> Prepared:
    """The statement for `_newest_matches`, with this many terms to count and patterns to match."""
    length = func.length(_e.words, type_=Integer)
    counts = (
        (length - func.length(func.replace(_e.words, start, "")))
        // func.length(start, type_=Integer)
        for start in (bindparam(f"start{n}", type_=Text) for n in range(starts))
    )
    statement = select(_e.doc, _e.created_at, length, *counts).where(
        mine(search_entries),
        *(_FILTERS[name] for name in filters),
        *(_e.words.like(bindparam(f"pattern{n}")) for n in range(patterns)),
    )
    statement, doc = restrict(statement) if restrict else (statement, _e.doc)
    newest = statement.where(doc < bindparam("below")).order_by(doc.desc())
    return Prepared(newest.limit(bindparam("limit")))


def _rank(match: Sequence[int]) -> tuple[float, int]:
    """The sort key of a match: the best score first, and then the newest.

    The score is BM25 without its weights for rare words, which would reveal something about other
    owners' messages.
    """
    damping = 0.3 + 0.9 * match[2] / _USUAL_LENGTH
    return -sum([count / (count + damping) for count in match[3:]]), -match[1]


def _results(tx: Transaction, docs: Sequence[int], terms: Sequence[Term]) -> list[SearchResult]:
    results, title_of = [], cache(lambda id_: conversations.get(tx, id_).title)
    for doc in docs:
        ((*place, role, created_at, text, record),) = tx.execute_prepared(
            _ENTRY, doc=doc
        ).fetchall()
        conversation_id, message_id, seq = place
        text = _text(tx, conversation_id, seq, text, record)
        if text is None:
            continue
        shown, matches = snippet(text, terms)
        results.append(
            SearchResult(
                conversation_id=conversation_id,
                message_id=message_id,
                seq=seq or None,
                title=title_of(conversation_id),
                role=role,
                created_at=instant(created_at),
                snippet=shown,
                matches=matches,
            )
        )
    return results


def _text(
    tx: Transaction, conversation_id: str, seq: int, kept: bytes | None, record: bytes
) -> str | None:
    """The text that the entry has `kept` a copy of, or else its message's.

    None if it is damaged.
    """
    if kept is None:
        message = rows.decode(tx, conversation_id, seq, record)
        return text_of(message) if message else None
    with suppress(*lenient.ERRORS):
        return lenient.decode(kept, str)
    tx.context.damage.report(conversation_id, f"search entry {seq}")
    return None


def _read_cursor(cursor: str | None) -> tuple[int, int]:
    """The `doc` that the cursor's window is below, and the offset in that window."""
    if not cursor:
        return MAX_COUNT, 0
    parts = re.fullmatch(r"([0-9]{1,18})-([0-9]{1,9})", cursor)
    if parts is None:
        raise InvalidInputError("Invalid `cursor`: pass a `next_cursor` as it was given.")
    return int(parts[1]), int(parts[2])
