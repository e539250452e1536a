"""The interface behind which the two kinds of database differ for search.

Both keep a *search entry* for each searchable message, in the table `search_entries`, and the
entry's stems in `search_stems`. An entry's `doc` is a number that is higher for later entries. An
engine only looks up which entries have some words or stems, in its database's own kind of index.
Filtering and ranking are the same code for both, in `store/search/`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..sql_runner import SqlRunner


class Word(NamedTuple):
    """A word to look for. With `is_prefix`, any word that begins with `text` will do."""

    text: str
    is_prefix: bool


class SearchEngine(ABC):
    keeps_deleted_words: bool
    """Whether the words of a deleted entry stay in the database until `purge_step` removes them."""

    @abstractmethod
    def last_doc(self, sql: SqlRunner) -> int:
        """The number after which the `doc` of new entries must begin."""

    @abstractmethod
    def with_words(
        self, sql: SqlRunner, words: Sequence[Word], below: int, count: int
    ) -> list[int] | None:
        """The highest `count` docs under `below` whose entries have all the words, highest first.

        The docs may include other owners'. Returns None if the index is not complete yet.
        """

    @abstractmethod
    def with_stems(self, sql: SqlRunner, stems: Sequence[str], below: int, count: int) -> list[int]:
        """Like `with_words`, for stems. It finds only this owner's entries."""

    def add(self, sql: SqlRunner, entries: Sequence[Mapping[str, Any]]) -> None:  # noqa: B027
        """Index new entries, unless the database does that itself. They are in order of `doc`."""

    def add_stems(self, sql: SqlRunner, rows: Sequence[Mapping[str, Any]]) -> None:  # noqa: B027
        """Like `add`, for new rows of `search_stems`."""

    def purge_step(self, sql: SqlRunner, is_first: bool) -> bool:
        """Do a short part of removing deleted words. Returns True once they are all gone."""
        return True
