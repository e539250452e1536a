"""SQLite's search engine: one FTS5 index of the entries' words and stems, shared by all owners.

Triggers delete a row of the index with its entry or its stems. Stems share the index with words so
that release 0.1.0, which knows only this index, erases deleted stems too. A stem is kept apart from
the words by a prefix that names its owner, and its row by a negative `rowid`.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import bindparam, column, func, select, table

from ..prepared import Prepared
from ..schema import WORD_INDEX, store_info
from ..sql_runner import SqlRunner
from .search_engine import SearchEngine, Slices, Word, stretches

_PAGES_PER_STEP = 500
_SLICE = 2**17  # characters
# The `rowid` of an entry's stems is its `doc` plus this. Migration 0002's trigger must agree.
_STEMS_OFFSET = -(2**60)

_words = table(WORD_INDEX, column("rowid"), column("words"), column(WORD_INDEX), column("rank"))
_ADD = Prepared(_words.insert())
_LAST_DOC = Prepared(select(store_info.c.last_doc))
_newest = (
    select((_words.c.rowid - bindparam("offset")).label("doc"))
    .where(_words.c[WORD_INDEX].op("MATCH")(bindparam("query")))
    .where(_words.c.rowid < bindparam("below"))
    .order_by(_words.c.rowid.desc())
    .limit(bindparam("count"))
    .subquery()
)
_FIND = Prepared(select(func.json_group_array(_newest.c.doc)))


class Fts5Engine(SearchEngine):
    keeps_deleted_words = True

    def last_doc(self, sql: SqlRunner) -> int:
        """Counts the entries of every owner, because they share the index."""
        return int(sql.execute_prepared(_LAST_DOC).fetchall()[0][0])

    def with_words(
        self, sql: SqlRunner, words: Sequence[Word], below: int, count: int
    ) -> list[int]:
        query = " ".join(f'"{text}"{"*" * is_prefix}' for text, is_prefix in words)
        return _find(sql, query, 0, below, count)

    def with_stems(self, sql: SqlRunner, stems: Sequence[str], below: int, count: int) -> list[int]:
        query = " ".join(f'"{_stem_prefix(sql)}{stem}"' for stem in stems)
        return _find(sql, query, _STEMS_OFFSET, below, count)

    def add(self, sql: SqlRunner, entries: Sequence[Mapping[str, Any]]) -> None:
        sql.execute(store_info.update().values(last_doc=entries[-1]["doc"]))
        for entry in entries:
            sql.execute_later(_ADD, rowid=entry["doc"], words=entry["words"])

    def add_stems(self, sql: SqlRunner, rows: Sequence[Mapping[str, Any]]) -> None:
        for row in rows:
            prefixed = row["stems"].rstrip(" ").replace(" ", f" {_stem_prefix(sql)}")
            sql.execute_later(_ADD, rowid=row["doc"] + _STEMS_OFFSET, words=prefixed)

    def slices(self, words: str) -> Slices:
        """The index keeps no text, so it accepts more words for a `rowid` that it has.

        An entry may be deleted before all its slices are in. FTS5 then subtracts all its words from
        a running total, and reports corruption if that falls below zero. So the opening is the
        shortest word, once for each word of the text, which takes little time to index.
        """
        rest = list(stretches(words, _SLICE))
        # A word can be empty, and FTS5 would not count that.
        every_word = (word for part in rest for word in words[part].split(" ") if word)
        shortest = min(every_word, key=len, default="")
        return Slices(f" {shortest}" * (words.count(" ") - 1) + " ", rest)

    def add_more_words(self, sql: SqlRunner, doc: int, words: str) -> None:
        sql.execute_later(_ADD, rowid=doc, words=words)

    def purge_step(self, sql: SqlRunner, is_first: bool) -> bool:
        """Merge some of the index's segments. FTS5 drops deleted words only when it merges."""
        before = sql.driver.total_changes
        pages = -_PAGES_PER_STEP if is_first else _PAGES_PER_STEP
        sql.execute(_words.insert().values({WORD_INDEX: "merge", "rank": pages}))
        return bool(sql.driver.total_changes - before < 2)


def _stem_prefix(sql: SqlRunner) -> str:
    """It begins with a character that no word begins with. Migration 0002's trigger must agree."""
    return f"\u00b7{(sql.owner or '').encode().hex()}x"


def _find(sql: SqlRunner, query: str, offset: int, below: int, count: int) -> list[int]:
    # One JSON array is several times as quick to fetch as a row for each number.
    ((docs,),) = sql.execute_prepared(
        _FIND, query=query, offset=offset, below=below + offset, count=count
    ).fetchall()
    return sorted(json.loads(docs), reverse=True)
