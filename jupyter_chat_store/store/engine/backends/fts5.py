"""SQLite's index of the search entries' words. A trigger deletes a row of it with its entry.

It only narrows a search down: the entries' own `words` decide, as they do on PostgreSQL. That has
no such index, since row-level security keeps the planner from using one. It reads the owner's
entries instead.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Select, bindparam, column, func, literal_column, select, table

from ..engine.prepared import Prepared
from ..engine.schema import WORD_INDEX, search_entries, store_info
from ..engine.transaction import Transaction
from .words import Term

NAME = WORD_INDEX
_PAGES_PER_STEP = 500
_ROWS_PER_MATCH = 10

_words = table(NAME, column("rowid"), column("words"), column(NAME), column("rank"))
_ADD = Prepared(_words.insert())
_HAS_WORDS = _words.c[NAME].op("MATCH")(bindparam("words"))
_NTH_NEWEST = Prepared(
    select(_words.c.rowid)
    .where(_HAS_WORDS, _words.c.rowid < bindparam("below"))
    .order_by(_words.c.rowid.desc())
    .limit(1)
    .offset(bindparam("skipped"))
)


def is_used(tx: Transaction) -> bool:
    return tx.connection.dialect.name == "sqlite"


def last_doc(tx: Transaction) -> int:
    """Of any owner, as they share the index."""
    return int(tx.connection.execute(select(store_info.c.last_doc)).scalar_one())


def add(tx: Transaction, entries: Sequence[Mapping[str, Any]]) -> None:
    tx.connection.execute(store_info.update().values(last_doc=entries[-1]["doc"]))
    for entry in entries:
        tx.write(_ADD, rowid=entry["doc"], words=entry["words"])


def query_for(terms: Sequence[Term]) -> str:
    """Asks for every word, in any order."""
    return " ".join(
        f'"{word}"{"*" * (term.is_prefix and n == len(term.words))}'
        for term in terms
        for n, word in enumerate(term.words, 1)
    )


def is_common(tx: Transaction, terms: Sequence[Term], below: int, count: int) -> bool:
    """Whether the whole words are in so many of the newest entries that to read those is quicker.

    For a prefix, FTS5 first merges every entry that has it, however few are wanted.
    """
    words = query_for([Term(term.words) for term in terms])
    found = tx.quick(_NTH_NEWEST, words=words, below=below, skipped=count).fetchall()
    return bool(found) and min(below, last_doc(tx)) - found[0][0] < count * _ROWS_PER_MATCH


def narrowed(entries: Select[Any]) -> tuple[Select[Any], Any]:
    """Those of `entries` that match the parameter `words`, and the `doc` to sort them by."""
    # The plus sign makes SQLite read the index first, and not once for each entry.
    its_entry = search_entries.c.doc == literal_column(f"+{NAME}.rowid")
    joined = entries.select_from(_words.join(search_entries, its_entry))
    return joined.where(_HAS_WORDS), _words.c.rowid


def note_erasure(tx: Transaction) -> None:
    """Have housekeeping clear deleted words out of the database's files, even after a crash."""
    tx.erased = True
    if is_used(tx):
        tx.connection.execute(store_info.update().values(erasures=store_info.c.erasures + 1))


def erasures(tx: Transaction) -> int:
    """How many deletions the database's files may still hold words from."""
    return int(tx.connection.execute(select(store_info.c.erasures)).scalar_one())


def merge_step(tx: Transaction, is_first: bool) -> bool:
    """Deleted words stay in FTS5 until its segments are merged. True once they all have been."""
    before = tx.driver.total_changes
    pages = -_PAGES_PER_STEP if is_first else _PAGES_PER_STEP
    tx.connection.execute(_words.insert(), {NAME: "merge", "rank": pages})
    tx.erased = True
    return bool(tx.driver.total_changes - before < 2)


def forget_erasures(tx: Transaction, count: int) -> None:
    """Note that the words of `count` deletions have left the database's file."""
    tx.erased = True
    left = func.max(store_info.c.erasures - count, 0)
    tx.connection.execute(store_info.update().values(erasures=left))
