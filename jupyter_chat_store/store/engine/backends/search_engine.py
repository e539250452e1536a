"""The interface behind which the two kinds of database differ for search.

Both keep a *search entry* for each searchable message, in the table `search_entries`, and the
entry's stems in `search_stems`. An entry's `doc` is a number that is higher for later entries. An
engine only looks up which entries have some words or stems, in its database's own kind of index.
Filtering and ranking are the same code for both, in `store/search/`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..sql_runner import SqlRunner


class Word(NamedTuple):
    """A word to look for. With `is_prefix`, any word that begins with `text` will do."""

    text: str
    is_prefix: bool


class Slices(NamedTuple):
    """The words or stems of one large entry, to be indexed in several commits."""

    opening: str
    """For `add` or `add_stems`, in place of the whole text."""
    rest: list[slice]
    """Parts of the text. Each is for `add_more_words` or `add_more_stems`, in a later commit."""


NO_SLICES = Slices("", [])


def stretches(words: str, size: int) -> Iterator[slice]:
    """Where to cut words into parts of about `size` characters, each with a space at both ends."""
    start, last = 0, len(words) - 1
    while start < last:
        end = words.index(" ", min(start + size, last))
        yield slice(start, end + 1)
        start = end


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

    def slices(self, words: str) -> Slices:
        """Cut up an entry's `words` or `stems`, unless the database indexes them itself."""
        return NO_SLICES

    def add_more_words(self, sql: SqlRunner, doc: int, words: str) -> None:  # noqa: B027
        """Index a slice of an entry's words. It is harmless to add a slice twice."""

    def add_more_stems(self, sql: SqlRunner, doc: int, stems: str) -> None:
        """Like `add_more_words`, for stems."""
        self.add_stems(sql, [{"doc": doc, "stems": stems}])

    def purge_step(self, sql: SqlRunner, is_first: bool) -> bool:
        """Do a short part of removing deleted words. Returns True once they are all gone."""
        return True
