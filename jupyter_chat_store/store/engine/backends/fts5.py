"""SQLite's search engine: an FTS5 index of the search entries' words, shared by all owners.

A trigger deletes an entry's row in the index when the entry is deleted.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Select, bindparam, column, literal_column, select, table

from ..prepared import Prepared
from ..schema import WORD_INDEX, search_entries, store_info
from ..sql_runner import SqlRunner
from .search_engine import IndexLookup, SearchEngine, Word

_PAGES_PER_STEP = 500
_ROWS_PER_MATCH = 10

_words = table(WORD_INDEX, column("rowid"), column("words"), column(WORD_INDEX), column("rank"))
_ADD = Prepared(_words.insert())
_HAS_WORDS = _words.c[WORD_INDEX].op("MATCH")(bindparam("words"))
_NTH_NEWEST = Prepared(
    select(_words.c.rowid)
    .where(_HAS_WORDS, _words.c.rowid < bindparam("below"))
    .order_by(_words.c.rowid.desc())
    .limit(1)
    .offset(bindparam("skipped"))
)


class Fts5Engine(SearchEngine):
    keeps_deleted_words = True

    def last_doc(self, sql: SqlRunner) -> int:
        """Counts the entries of every owner, because they share the index."""
        return int(sql.execute(select(store_info.c.last_doc)).scalar_one())

    def add(self, sql: SqlRunner, entries: Sequence[Mapping[str, Any]]) -> None:
        sql.execute(store_info.update().values(last_doc=entries[-1]["doc"]))
        for entry in entries:
            sql.execute_later(_ADD, rowid=entry["doc"], words=entry["words"])

    def lookup(
        self, sql: SqlRunner, words: Sequence[Word], below: int, enough: int | None
    ) -> IndexLookup | None:
        if enough is not None and self._are_common(sql, words, below, enough):
            return None
        return IndexLookup(_restrict, {"words": _match_query(words)})

    def purge_step(self, sql: SqlRunner, is_first: bool) -> bool:
        """Merge some of the index's segments. FTS5 drops deleted words only when it merges."""
        before = sql.driver.total_changes
        pages = -_PAGES_PER_STEP if is_first else _PAGES_PER_STEP
        sql.execute(_words.insert().values({WORD_INDEX: "merge", "rank": pages}))
        return bool(sql.driver.total_changes - before < 2)

    def _are_common(self, sql: SqlRunner, words: Sequence[Word], below: int, count: int) -> bool:
        """Whether so many of the newest entries have the words that reading them beats the index.

        The index is slow for a common prefix: FTS5 first merges every entry that has the prefix,
        however few are wanted. So this check itself looks only for whole words.
        """
        query = _match_query([Word(word.text, is_prefix=False) for word in words])
        nth = sql.execute_prepared(_NTH_NEWEST, words=query, below=below, skipped=count).fetchall()
        return bool(nth) and min(below, self.last_doc(sql)) - nth[0][0] < count * _ROWS_PER_MATCH


def _match_query(words: Sequence[Word]) -> str:
    """The FTS5 query for entries that have every word, in any order."""
    return " ".join(f'"{text}"{"*" * is_prefix}' for text, is_prefix in words)


def _restrict(entries: Select[Any]) -> tuple[Select[Any], Any]:
    # The plus sign makes SQLite read the index first, and not once for each entry.
    its_entry = search_entries.c.doc == literal_column(f"+{WORD_INDEX}.rowid")
    joined = entries.select_from(_words.join(search_entries, its_entry))
    return joined.where(_HAS_WORDS), _words.c.rowid
