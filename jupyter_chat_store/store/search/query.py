"""Answers a search.

Ranking every match of a common word is slow, so matches are ranked a thousand at a time, the
newest thousand first. A cursor names a thousand and a place in it, and so reaches them all.
"""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import exists, select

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

_e = search_entries.c


def search(tx: Transaction, query: SearchQuery) -> SearchPage:
    terms, filters = parse_query(query.q), _filters(query)
    below, offset = _read_cursor(query.cursor)
    docs: list[int] = []
    while terms:
        found = tx.run(fts5.newest_matches(terms, below).where(*filters).limit(WINDOW + 1)).all()
        ranked = sorted(found[:WINDOW], key=lambda match: match.score)
        taken = ranked[offset : offset + query.limit - len(docs)]
        docs += [match.doc for match in taken]
        offset += len(taken)
        if offset < len(ranked):
            # Bounded above, so that messages which arrive meanwhile don't shift the pages.
            return SearchPage(_results(tx, docs, terms), f"{found[0].doc + 1}-{offset}")
        if len(found) <= WINDOW:
            break
        below, offset = found[WINDOW].doc + 1, 0
    return SearchPage(_results(tx, docs, terms), None)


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
        select(search_entries, m.record)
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
