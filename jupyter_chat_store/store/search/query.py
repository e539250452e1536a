"""Answers a search: has the entries found and ranked, and makes a page of results from them."""

import re
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from typing import Any

from sqlalchemy import and_, bindparam, select

from ...errors import InvalidInputError
from ...queries import SearchPage, SearchQuery, SearchResult
from ..conversations import conversations, large_records, rows
from ..engine.backends.large_texts import Utf8UnlessLarge
from ..engine.prepared import Among, Prepared, Utf8, numbers
from ..engine.schema import conversations as table
from ..engine.schema import instant, messages, search_entries, search_stems
from ..engine.sql_runner import mine
from ..engine.stored_json import lenient
from ..engine.transaction import Transaction
from . import all_words, best_match
from .question import Question
from .scope import Scope
from .snippets import snippet
from .texts import text_of
from .words import parse_query

_Snippet = tuple[str, list[tuple[int, int]]]
_RESULTS_PER_QUERY = 20

_c, _e, _m, _s = table.c, search_entries.c, messages.c, search_stems.c
_ITS_MESSAGE = (_m.owner == _e.owner, _m.conversation_id == _e.conversation_id, _m.seq == _e.seq)
_ENTRIES = Prepared(
    select(_e.doc, _e.conversation_id, _e.message_id, _e.seq, _e.role, _e.created_at)
    .add_columns(Utf8(_e.text), Utf8UnlessLarge(_m.record), Utf8(_s.file_text), Utf8(_c.record))
    .join_from(search_entries, table, and_(_c.owner == _e.owner, _c.id == _e.conversation_id))
    .outerjoin(messages, and_(*_ITS_MESSAGE, _e.text.is_(None)))
    .outerjoin(search_stems, and_(_s.owner == _e.owner, _s.doc == _e.doc))
    .where(mine(search_entries), Among(_e.doc, bindparam("docs")))
)


def search(tx: Transaction, query: SearchQuery) -> SearchPage:
    terms, scope = parse_query(query.q), Scope(tx, query)
    position = _read_cursor(query.cursor, 2 if query.match == "all" else 3)
    if not terms:
        return SearchPage([], None)
    next_position: Sequence[int] | None
    if query.match == "all":
        docs, next_position = all_words.page(scope, terms, query.limit, *position)
        results = _results(tx, docs, lambda text, _file_text: snippet(text, terms))
    else:
        question = Question(terms)
        docs, next_position = best_match.page(tx, scope, question, query.limit, *position)
        results = _results(tx, docs, lambda *texts: _best_snippet(question, texts))
    return SearchPage(results, "-".join(map(str, next_position)) if next_position else None)


def _best_snippet(question: Question, texts: Sequence[str]) -> _Snippet:
    """A snippet of whichever text has the most of the question's words."""
    each = [(text, question.terms_in(text)) for text in texts if text] or [("", [])]
    text, terms = max(each, key=lambda pair: len(pair[1]))
    return snippet(text, terms or question.terms)


def _results(
    tx: Transaction, docs: Sequence[int], make_snippet: Callable[[str, str], _Snippet]
) -> list[SearchResult]:
    """The results for these docs. `make_snippet` is given an entry's own text and its file text."""
    results = {}
    with closing(_entries(tx, docs)) as entries:
        for row in entries:
            doc, conversation_id, message_id, seq, role, created_at, *stored = row
            kept, record, file_text, conversation_record = stored
            if kept is not None:
                text = _decode(tx, conversation_id, seq, kept)
            else:
                text = _text_of_message(tx, conversation_id, seq, record)
            if text is None:
                continue
            file_text = file_text and _decode(tx, conversation_id, seq, file_text)
            shown, matches = make_snippet(text, file_text or "")
            del text  # Free it before the next is loaded.
            conversation = conversations.CODEC.decode(conversation_record, id=conversation_id)
            conversation = conversation or conversations.get(tx, conversation_id)
            results[doc] = SearchResult(
                conversation_id=conversation_id,
                message_id=message_id,
                seq=seq if message_id else None,
                title=conversation.title,
                role=role,
                created_at=instant(created_at),
                snippet=shown,
                matches=matches,
                pinned=conversation.pinned,
                archived=conversation.archived,
                forked_from=conversation.forked_from,
            )
    return [results[doc] for doc in docs if doc in results]


def _entries(tx: Transaction, docs: Sequence[int]) -> Generator[Any, None, None]:
    """Yield the docs' rows one at a time, as each may have a huge message."""
    for start in range(0, len(docs), _RESULTS_PER_QUERY):
        some = numbers(docs[start : start + _RESULTS_PER_QUERY])
        with closing(tx.execute_prepared(_ENTRIES, docs=some, largest=large_records.SIZE)) as found:
            yield from found


def _text_of_message(
    tx: Transaction, conversation_id: str, seq: int, stored: bytes | None
) -> str | None:
    """None if the message is damaged. `stored` is None if its record was too large to fetch."""
    stored = rows.stored_at(tx, conversation_id, seq) if stored is None else stored
    message = rows.decode(tx, conversation_id, seq, stored)
    return text_of(tx, message) if message else None


def _decode(tx: Transaction, conversation_id: str, seq: int, stored: bytes) -> str | None:
    """A text that an entry has a copy of, or None if the copy is damaged."""
    with suppress(*lenient.ERRORS):
        return lenient.decode(stored, str)
    tx.context.damage.report(conversation_id, f"search entry {seq}")
    return None


def _read_cursor(cursor: str | None, count: int) -> list[int]:
    """The numbers in a cursor, of which there must be `count`. None are in an empty cursor."""
    if not cursor:
        return []
    if not re.fullmatch("-".join(["[0-9]{1,18}"] * (count - 1) + ["[0-9]{1,9}"]), cursor):
        raise InvalidInputError("Invalid `cursor`: pass a `next_cursor` as it was given.")
    return [int(number) for number in cursor.split("-")]
