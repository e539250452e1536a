"""Does the steps of `indexing.py` and `stemming.py` for a message that is too large for one commit.

Both steps stop at such a message. `split` then does the slow work on another thread, `begin` stores
the rows, and the words go into the index in slices, with a commit for each. The step's progress is
noted last, so searches wait for all of it. Each part is safe to repeat, after a crash or by several
callers at once, and does nothing if the message has changed in the meantime.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Table, bindparam, exists, func, select

from ..conversations import rows
from ..engine.backends.large_texts import release
from ..engine.backends.search_engine import NO_SLICES, SearchEngine, Slices
from ..engine.prepared import Utf8
from ..engine.schema import conversations, messages, search_entries, search_stems
from ..engine.sql_runner import CONVERSATION, insert_into, mine, within
from ..engine.transaction import Transaction, encode
from . import indexing, stemming
from .indexing import Entry, LargeMessage
from .texts import text_of
from .words import to_index

_c, _m, _e, _s = conversations.c, messages.c, search_entries.c, search_stems.c
_THIS_CONVERSATION = mine(conversations) & (_c.id == CONVERSATION)


class Source(NamedTuple):
    """What `split` needs from the database."""

    engine: SearchEngine
    entry: Entry
    """The stored entry's `doc` and words, or else a new entry's other columns."""
    text: str | None = None
    """The text of a new entry."""


class Split(NamedTuple):
    """The rows that a large message should have, and how to slice their words for the index."""

    entry: Entry
    """It has a `doc` if it is stored already."""
    word_slices: Slices
    stems: dict[str, Any]
    """Empty, unless the step is stemming."""
    stem_slices: Slices


def load(tx: Transaction, large: LargeMessage) -> Source | None:
    """Read the message's words or text. Returns None if it is damaged or has changed."""
    engine, conversation_id = tx.context.search_engine, large.conversation_id
    if large.file_text is not None:
        # With stems, it may be an entry that this step added, and has not finished indexing.
        has_stems = exists().where(mine(search_stems), _s.doc == _e.doc)
        its_entry = select(_e.doc, _e.role, Utf8(_e.words)).where(*_its_entry(large), ~has_stems)
        found: Any = tx.execute(its_entry, conversation_id).all()
        for doc, role, stored in found:
            words = stored.decode(errors="replace")
            if not stemming.may_quote_chats(role, words):
                return Source(engine, {"doc": doc, "words": words})
    record = tx.execute(select(Utf8(_m.record)).where(*_unchanged(large)), conversation_id).scalar()
    message = record and rows.decode(tx, conversation_id, large.seq, record)
    if not (record and message):
        return None
    text = text_of(tx, message)
    # A copy of the text makes a snippet quicker only if most of the record is something else.
    copy = encode(text) if len(text) < len(record) / 4 else None
    return Source(engine, indexing.columns_of(message) | {"text": copy}, text)


def split(large: LargeMessage, source: Source | None) -> Split | None:
    """Split the text and, when stemming, count its stems. None if there is nothing to index."""
    if source is None:
        return None
    engine, entry, text = source
    word_slices = stem_slices = NO_SLICES
    stems = {}
    if text is not None:
        entry = entry | {"words": to_index(text)}
        word_slices = engine.slices(entry["words"])
    if entry["words"].isspace() and not large.file_text:
        return None
    if large.file_text is not None:
        stems = stemming.stems_columns(entry["words"], large.file_text)
        stem_slices = engine.slices(stems["stems"])
    return Split(entry, word_slices, stems, stem_slices)


def begin(
    tx: Transaction, large: LargeMessage, wanted: Split | None
) -> list[Callable[[Transaction], bool]]:
    """Store the rows, and return the writes that are left.

    Commit them in order, one at a time, until one returns False.
    """
    if not _is_due(tx, large):
        return []
    if wanted is None:
        indexing.forget(tx, large.conversation_id, [large.seq])
        _note_progress(tx, large, large.version)
        return []
    # Above 0, so that whoever goes on after a crash knows that there may be an entry to replace.
    _note_progress(tx, large, large.version - 1)
    engine, (entry, word_slices, stems, stem_slices) = tx.context.search_engine, wanted
    doc = entry.get("doc") or _put_entry(tx, large, entry, word_slices.opening)
    if _doc_of(tx, large) != doc:
        return []
    if stems:
        _put_stems(tx, doc, stems, stem_slices.opening)
    release(tx, len(entry["words"]))

    def add_words(part: slice, tx: Transaction) -> None:
        engine.add_more_words(tx, doc, entry["words"][part])

    def add_stems(part: slice, tx: Transaction) -> None:
        engine.add_more_stems(tx, doc, stems["stems"][part])

    def if_still_wanted(write: Callable[[Transaction], None], tx: Transaction) -> bool:
        is_wanted = _is_due(tx, large) and _doc_of(tx, large) == doc
        if is_wanted and stems:
            # A server with other patterns to mask may have replaced the stems. Any that are in the
            # index but not in their row would never be erased.
            is_wanted = _has_stems(tx, doc, file_text=stems["file_text"])
        if is_wanted:
            write(tx)
        return is_wanted

    writes = [
        *(partial(add_words, part) for part in word_slices.rest),
        *(partial(add_stems, part) for part in stem_slices.rest),
        partial(_note_progress, large=large, version=large.version),
    ]
    return [partial(if_still_wanted, write) for write in writes]


def _put_entry(tx: Transaction, large: LargeMessage, entry: Entry, opening: str) -> int:
    """Store the entry, unless it is there, and return its `doc`."""
    # An entry that stemming meets is up to date, but release 0.1.0 may have chosen other words.
    compared = entry if large.file_text is None else ["words"]
    same = {name: entry[name] for name in compared}
    if _doc_of(tx, large) and (doc := _doc_of(tx, large, **same)):
        return doc
    indexing.forget(tx, large.conversation_id, [large.seq])
    engine = tx.context.search_engine
    doc = engine.last_doc(tx) + 1
    tx.execute_prepared(insert_into(search_entries), **entry, doc=doc)
    engine.add(tx, [{"doc": doc, "words": opening}])
    return doc


def _put_stems(tx: Transaction, doc: int, stems: dict[str, Any], opening: str) -> None:
    """Store the entry's stems, unless they are there."""
    stemming.admit_to_index(tx, [doc])
    if _has_stems(tx, doc) and _has_stems(tx, doc, **stems):
        return
    tx.execute(search_stems.delete().where(mine(search_stems), _s.doc == doc))
    tx.execute_prepared(insert_into(search_stems), **stems, doc=doc)
    tx.context.search_engine.add_stems(tx, [{"doc": doc, "stems": opening}])


def _has_stems(tx: Transaction, doc: int, /, **values: Any) -> bool:
    """Whether the entry has a row of stems with these values."""
    its_row = select(_s.doc).where(mine(search_stems), _s.doc == doc, *_same(search_stems, values))
    return tx.execute(its_row, **values).first() is not None


def _doc_of(tx: Transaction, large: LargeMessage, /, **values: Any) -> int | None:
    """The `doc` of the message's entry, if it has one with these values."""
    its_doc = select(_e.doc).where(*_its_entry(large), *_same(search_entries, values))
    return tx.execute(its_doc, large.conversation_id, **values).scalar()


def _same(table: Table, values: dict[str, Any]) -> list[ColumnElement[bool]]:
    """Conditions that take the values as parameters. SQLAlchemy's cache would keep literal ones."""
    return [
        table.c[name].is_(None) if value is None else table.c[name] == bindparam(name)
        for name, value in values.items()
    ]


def _its_entry(large: LargeMessage) -> list[ColumnElement[bool]]:
    return [within(search_entries), _e.seq == large.seq]


def _is_due(tx: Transaction, large: LargeMessage) -> bool:
    """Whether the message is as it was, and is still the next one for its step."""
    progress = select(func.coalesce(_c[_progress_column(large)], 0)).where(_THIS_CONVERSATION)
    is_next = progress.scalar_subquery().between(large.after, large.version - 1)
    found = select(_m.seq).where(*_unchanged(large), is_next)
    return tx.execute(found, large.conversation_id).first() is not None


def _unchanged(large: LargeMessage) -> list[ColumnElement[bool]]:
    is_same = _m.seq == large.seq, _m.version == large.version, _m.updated_at == large.updated_at
    return [within(messages), *is_same]


def _note_progress(tx: Transaction, large: LargeMessage, version: int) -> None:
    note = conversations.update().where(_THIS_CONVERSATION)
    tx.execute(note.values({_progress_column(large): version}), large.conversation_id)


def _progress_column(large: LargeMessage) -> str:
    return "indexed_version" if large.file_text is None else "stemmed_version"
