"""Answers a search.

Ranking every match of a common word is slow, so matches are ranked a thousand at a time, the
newest thousand first. A cursor names a thousand and a place in it, and so reaches them all.
"""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import exists, func, select

from ...errors import InvalidInputError
from ...queries import SearchPage, SearchQuery, SearchResult, moment
from .. import conversations, rows
from ..schema import messages, search_entries, tags
from ..transaction import Transaction, mine
from . import fts5
from .indexing import text_of
from .snippets import snippet
from .words import Term, parse_query

WINDOW = 1000
_RANKED_TERMS = 8
_USUAL_LENGTH = 500

_e = search_entries.c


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
            # Bounded above, so that messages which arrive meanwhile don't shift the pages.
            return SearchPage(_results(tx, docs, terms), f"{found[0][0] + 1}-{offset}")
        if len(found) <= WINDOW:
            break
        below, offset = found[WINDOW][0] + 1, 0
    return SearchPage(_results(tx, docs, terms), None)


def _newest_matches(
    tx: Transaction, terms: Sequence[Term], filters: Sequence[Any], below: int | None
) -> list[Any]:
    """Each one's `doc`, its length, and how many of its words begin as each term does."""
    length = func.length(_e.words)
    counts = (
        (length - func.length(func.replace(_e.words, term.start, ""))) // len(term.start)
        for term in terms[:_RANKED_TERMS]
    )
    statement, doc = select(_e.doc, length, *counts).where(*filters), _e.doc
    if fts5.is_used(tx):
        statement, doc = fts5.having_all(statement, terms)
        terms = [term for term in terms if len(term.words) > 1]
    # No word holds a wildcard or an escape.
    has_all = (_e.words.like(f"%{t.start}{'' if t.is_prefix else ' '}%") for t in terms)
    statement = statement.where(*has_all, *([] if below is None else [doc < below]))
    return list(tx.run(statement.order_by(doc.desc()).limit(WINDOW + 1)))


def _rank(match: Sequence[int]) -> float:
    """BM25 without its weights for rare words, which would tell of other owners' messages."""
    damping = 0.3 + 0.9 * match[1] / _USUAL_LENGTH
    return -sum([count / (count + damping) for count in match[2:]])


def _filters(query: SearchQuery) -> list[Any]:
    wanted = {_e.conversation_id: query.conversation_id, _e.role: query.role, _e.model: query.model}
    filters = [
        mine(search_entries),
        *(c == value for c, value in wanted.items() if value is not None),
    ]
    if query.tag is not None:
        tagged = (mine(tags), tags.c.conversation_id == _e.conversation_id, tags.c.tag == query.tag)
        filters.append(exists().where(*tagged))
    if query.since is not None:
        filters.append(_e.created_at >= moment(query.since, "since"))
    if query.until is not None:
        filters.append(_e.created_at < moment(query.until, "until"))
    return filters


def _results(tx: Transaction, docs: Sequence[int], terms: Sequence[Term]) -> list[SearchResult]:
    m = messages.c
    its_message = (
        (m.owner == _e.owner) & (m.conversation_id == _e.conversation_id) & (m.seq == _e.seq)
    )
    statement = (
        select(*(column for column in _e if column is not _e.words), m.record)
        .select_from(search_entries)
        .outerjoin(messages, its_message & _e.text.is_(None))
        .where(mine(search_entries), _e.doc.in_(docs))
    )
    entries = {entry.doc: entry for entry in tx.run(statement)}
    ids = {entry.conversation_id for entry in entries.values()}
    titles = {id_: conversations.get(tx, id_).title for id_ in ids}
    results = []
    for entry in (entries[doc] for doc in docs):
        text = msgspec.json.decode(entry.text) if entry.text else text_of(rows.decode(entry.record))
        shown, matches = snippet(text, terms)
        results.append(
            SearchResult(
                conversation_id=entry.conversation_id,
                message_id=entry.message_id,
                seq=entry.seq or None,
                title=titles[entry.conversation_id],
                role=entry.role,
                created_at=entry.created_at,
                snippet=shown,
                matches=matches,
            )
        )
    return results


def _read_cursor(cursor: str | None) -> tuple[int | None, int]:
    if not cursor:
        return None, 0
    parts = re.fullmatch(r"([0-9]{1,18})-([0-9]{1,9})", cursor)
    if parts is None:
        raise InvalidInputError("Invalid `cursor`: pass a `next_cursor` as it was given.")
    return int(parts[1]), int(parts[2])
