"""PostgreSQL's search engine: GIN indexes of the entries' words and stems.

Row-level security keeps the query planner from using a GIN index. So the indexes are read by two
functions that run with the admin's rights, and that check the caller's owner themselves. Migration
0002 defines them.
"""

from collections.abc import Sequence

from sqlalchemy import bindparam, func, select

from ..prepared import Prepared
from ..schema import conversations, search_entries
from ..sql_runner import OWNER, SqlRunner, mine
from .search_engine import SearchEngine, Word

_ARGUMENTS = (OWNER, *map(bindparam, ("words", "prefixes", "below", "count")))
_WITH_WORDS = Prepared(select(func.chat_search_find_words(*_ARGUMENTS)))
_WITH_STEMS = Prepared(select(func.chat_search_find_stems(*_ARGUMENTS)))
_LAST_DOC = Prepared(select(func.max(search_entries.c.doc)).where(mine(search_entries)))
_IS_REINDEXING = Prepared(
    select(conversations.c.id)
    .where(mine(conversations), conversations.c.unstemmed == "backlog")
    .limit(1)
)


class GinEngine(SearchEngine):
    keeps_deleted_words = False

    def last_doc(self, sql: SqlRunner) -> int:
        return sql.execute_prepared(_LAST_DOC).fetchone()[0] or 0

    def with_words(
        self, sql: SqlRunner, words: Sequence[Word], below: int, count: int
    ) -> list[int] | None:
        if sql.execute_prepared(_IS_REINDEXING).fetchall():
            return None
        return _find(sql, _WITH_WORDS, words, below, count)

    def with_stems(self, sql: SqlRunner, stems: Sequence[str], below: int, count: int) -> list[int]:
        words = [Word(stem, is_prefix=False) for stem in stems]
        return _find(sql, _WITH_STEMS, words, below, count)


def _find(
    sql: SqlRunner, function: Prepared, words: Sequence[Word], below: int, count: int
) -> list[int]:
    whole = [word.text for word in words if not word.is_prefix]
    prefixes = [word.text for word in words if word.is_prefix]
    found = sql.execute_prepared(function, words=whole, prefixes=prefixes, below=below, count=count)
    docs: list[int] = found.fetchone()[0]
    return docs
