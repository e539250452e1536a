"""The word index, in SQLite's FTS5. A trigger deletes a row of it with its search entry."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Select, column, func, literal_column, select, table

from ..schema import search_entries, store_info
from ..transaction import Transaction
from .words import Term

NAME = "chat_search_words"
_PAGES_PER_STEP = 500

_words = table(
    NAME, column("rowid"), column("words"), column("parts"), column(NAME), column("rank")
)


def add(tx: Transaction, words: str, parts: str) -> int:
    """Index a text, and give its number. Later texts get higher ones."""
    return tx.connection.execute(_words.insert(), {"words": words, "parts": parts}).lastrowid


def newest_matches(terms: Sequence[Term], below: int | None) -> Select[Any]:
    """The `doc` and `score` of the search entries that match, newest first. Lower is better."""
    phrases = (
        f'"{" ".join(term.words).replace(chr(34), "")}"{"*" * term.is_prefix}' for term in terms
    )
    # The plus sign makes SQLite read the index first, and not once for each entry.
    statement = (
        select(search_entries.c.doc, func.bm25(literal_column(NAME), 1.0, 0.5).label("score"))
        .select_from(_words)
        .join(search_entries, search_entries.c.doc == literal_column(f"+{NAME}.rowid"))
        .where(_words.c[NAME].op("MATCH")(" ".join(phrases)))
        .order_by(_words.c.rowid.desc())
    )
    return statement if below is None else statement.where(_words.c.rowid < below)


def erasures(tx: Transaction) -> int:
    """How many deletions the index may still hold words from."""
    return int(tx.connection.execute(select(store_info.c.erasures)).scalar_one())


def merge_step(tx: Transaction, is_first: bool, erased: int) -> bool:
    """Deleted words stay in FTS5 until its segments are merged. True once they all have been."""
    before = _changes(tx.connection)
    pages = -_PAGES_PER_STEP if is_first else _PAGES_PER_STEP
    tx.connection.execute(_words.insert(), {NAME: "merge", "rank": pages})
    tx.erased = True
    if _changes(tx.connection) - before >= 2:
        return False
    left = func.max(store_info.c.erasures - erased, 0)
    tx.connection.execute(store_info.update().values(erasures=left))
    return True


def _changes(connection: Connection) -> int:
    return int(connection.execute(select(func.total_changes())).scalar_one())
