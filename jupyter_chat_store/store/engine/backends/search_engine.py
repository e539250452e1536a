"""The interface behind which the two kinds of database differ for search.

Both keep a *search entry* for each searchable message, in the table `search_entries`. An entry's
`words` column decides whether it matches, and its `doc` is a number that is higher for later
entries. The engines differ only in how they find the entries worth checking: `fts5.Fts5Engine`
asks an index, and `ScanEngine` reads them all.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Select, func, select

from ..schema import search_entries
from ..sql_runner import SqlRunner, mine

Restriction = Callable[[Select[Any]], tuple[Select[Any], Any]]
"""Takes a SELECT of entries. Returns it restricted, and the `doc` column to sort it by."""


class Word(NamedTuple):
    """A word to look for. With `is_prefix`, any word that begins with `text` will do."""

    text: str
    is_prefix: bool


class IndexLookup(NamedTuple):
    """How to restrict a SELECT to the entries that have all of some words, in any order."""

    restrict: Restriction
    values: dict[str, Any]
    """The values of the parameters that `restrict` adds."""


class SearchEngine(ABC):
    keeps_deleted_words: bool
    """Whether the words of a deleted entry stay in the database until `purge_step` removes them."""

    @abstractmethod
    def last_doc(self, sql: SqlRunner) -> int:
        """The number after which the `doc` of new entries must begin."""

    @abstractmethod
    def add(self, sql: SqlRunner, entries: Sequence[Mapping[str, Any]]) -> None:
        """Index entries that have just been inserted. They come in order of `doc`."""

    @abstractmethod
    def lookup(
        self, sql: SqlRunner, words: Sequence[Word], below: int, enough: int | None
    ) -> IndexLookup | None:
        """How to find the entries that have `words`, or None to read the newest entries instead.

        Args:
            sql: The transaction of the search.
            words: The words that an entry must all have.
            below: The search only wants entries whose `doc` is lower than this.
            enough: The search stops after this many entries that have the words. None if it has
                other conditions too, and so may need to see any number of them.
        """

    @abstractmethod
    def purge_step(self, sql: SqlRunner, is_first: bool) -> bool:
        """Do a short part of removing deleted words. Returns True once they are all gone."""


class ScanEngine(SearchEngine):
    """PostgreSQL's engine, which reads the owner's entries.

    It has no word index, because row-level security keeps the query planner from using one.
    """

    keeps_deleted_words = False

    def last_doc(self, sql: SqlRunner) -> int:
        highest = select(func.max(search_entries.c.doc)).where(mine(search_entries))
        return sql.execute(highest).scalar() or 0

    def add(self, sql: SqlRunner, entries: Sequence[Mapping[str, Any]]) -> None:
        pass

    def lookup(
        self, sql: SqlRunner, words: Sequence[Word], below: int, enough: int | None
    ) -> IndexLookup | None:
        return None

    def purge_step(self, sql: SqlRunner, is_first: bool) -> bool:
        return True
