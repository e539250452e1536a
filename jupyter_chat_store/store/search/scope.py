"""Finds the newest entries that pass a search's filters and have some words or stems.

Either side may be the narrow one: a filter that few entries pass, or a word that few entries have.
So the search goes in rounds of growing size. In each round it reads a filter's entries if they are
few enough, and otherwise checks the next entries from the index. Its cost follows the smaller side.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Integer,
    Text,
    bindparam,
    exists,
    func,
    literal_column,
    select,
    text,
    type_coerce,
)

from ...queries import SearchQuery, moment
from ...records import MAX_COUNT
from ..engine.backends.search_engine import Word
from ..engine.prepared import Among, Prepared, Utf8, numbers
from ..engine.schema import (
    HAS_INDEXED_MODEL,
    LONGEST_INDEXED_MODEL,
    search_entries,
    search_stems,
    tags,
)
from ..engine.sql_runner import mine
from ..engine.transaction import Transaction
from .words import Term

_GROWTH = 4
# Words are common if `_COMMON` of `_SAMPLE` entries have them. The sample is spread over the next
# entries, as many as `_SAMPLED_ROUNDS` rounds of the present size would read.
_SAMPLE, _COMMON, _SAMPLED_ROUNDS = 50, 5, 5

_e, _s = search_entries.c, search_stems.c
# The filters that can be read through an index, the usually narrower first, and their parameters.
_FILTERS = {
    "conversation_id": ("conversation_id",),
    "tag": ("tag",),
    "period": ("since", "until"),
    "model": ("model",),
    "role": ("role",),
}


class _Check(NamedTuple):
    """The shape of a statement that checks entries."""

    patterns: int = 0
    """How many LIKE patterns an entry's words must match."""
    counted: int = 0
    """How many terms to count in each entry."""
    with_stems: bool = False


class Scope:
    """The entries that pass one search's filters."""

    def __init__(self, tx: Transaction, query: SearchQuery) -> None:
        self._tx, self._engine = tx, tx.context.search_engine
        self.end = self._engine.last_doc(tx) + 1
        """A number above the `doc` of every entry."""
        self._filters: dict[str, Any] = {
            name: moment(value, name) if name in _FILTERS["period"] else value
            for names in _FILTERS.values()
            for name in names
            if (value := getattr(query, name)) is not None
        }
        self._narrow_filters: dict[int, str | None] = {}
        self._stems: list[tuple[int, bytes]] | None = None
        """The `doc` and stems of every entry, once a narrow filter's entries have been read."""

    def with_terms(
        self, terms: Sequence[Term], below: int, count: int, counted: Sequence[Term] = ()
    ) -> list[tuple[int, ...]]:
        """The newest `count` entries under the `doc` `below` that have all the terms, if any.

        Each row begins with the `doc`. With `counted`, the entry's time and length follow, and then
        how often each of those terms occurs in it.
        """
        # The patterns need no escaping: no word holds a wildcard or a backslash.
        patterns = {f"pattern{n}": f"%{term.indexed}%" for n, term in enumerate(terms)}
        starts = {f"start{n}": term.start for n, term in enumerate(counted)}
        look_up = partial(self._look_up_terms, terms, patterns)
        read = partial(self._read, _Check(len(terms), len(counted)), **patterns, **starts)
        return self._in_rounds(look_up, read, below, count)

    def with_stems(self, stems: Sequence[str], below: int, count: int) -> list[int]:
        """The `doc` of the newest `count` entries under `below` that have all the stems."""
        look_up = partial(self._engine.with_stems, self._tx, stems)
        if not self._filters:
            return look_up(below, count)

        def read(source: str, below: int, limit: int, **values: Any) -> list[Any]:
            if source not in _FILTERS:
                return self._read(_Check(), source, below, limit, **values)
            self._stems = self._read(_Check(with_stems=True), source, self.end, MAX_COUNT)
            return _having(self._stems, stems, below)[:limit]

        if self._stems is None:
            found = self._in_rounds(look_up, read, below, count)
        else:
            found = _having(self._stems, stems, below)[:count]
        return [row[0] for row in found]

    def _in_rounds(
        self,
        look_up: Callable[[int, int], list[int] | None],
        read: Callable[..., list[tuple[int, ...]]],
        below: int,
        count: int,
    ) -> list[tuple[int, ...]]:
        """Gather the newest `count` rows under `below`.

        `look_up` asks the index for the next docs, or gives None to have all the next entries read.
        `read` gives the rows that match from one source, as `_read` does.
        """
        found: list[tuple[int, ...]] = []
        below, size = min(below, self.end), 2 * count
        while below > 0 and (wanted := count - len(found)):
            if narrow := self._narrow_filter(size):
                return found + read(narrow, below, wanted)
            docs = look_up(below, size)
            if docs is None:
                found += read("range", below, wanted, lowest=below - size)
                below -= size
            else:
                found += read("docs", below, wanted, docs=numbers(docs))
                below = docs[-1] if len(docs) == size else 0
            size *= _GROWTH
        return found

    def _read(
        self, check: _Check, source: str, below: int, limit: int, /, **values: Any
    ) -> list[Any]:
        """Run the statement of `_checking`."""
        statement = _checking(source, check, *self._filters)
        values |= self._filters | {"below": below, "limit": limit}
        return list(self._tx.execute_prepared(statement, **values))

    def _narrow_filter(self, size: int) -> str | None:
        """The name of a filter that at most `size` entries pass, if there is one."""
        if size not in self._narrow_filters:
            narrow = (name for name in _FILTERS if self._is_narrow(name, size))
            self._narrow_filters[size] = next(narrow, None)
        return self._narrow_filters[size]

    def _is_narrow(self, name: str, size: int) -> bool:
        given = {key: self._filters[key] for key in _FILTERS[name] if key in self._filters}
        if not given or len(given.get("model", "")) > LONGEST_INDEXED_MODEL:
            return False
        return not self._tx.execute_prepared(_skipping(*given), skipped=size, **given).fetchall()

    def _look_up_terms(
        self, terms: Sequence[Term], patterns: dict[str, str], below: int, count: int
    ) -> list[int] | None:
        """Ask the index, unless the terms are so common that reading the entries is quicker.

        The index is slow for a common prefix: it first gathers every entry that has the prefix,
        however few are wanted.
        """
        if not terms:
            return None
        if any(term.is_prefix for term in terms):
            reach = min(below, _SAMPLED_ROUNDS * count)
            sample = numbers(range(below - reach, below, 1 + reach // _SAMPLE))
            statement = _checking("docs", _Check(len(terms)))
            hits = self._tx.execute_prepared(statement, docs=sample, limit=_COMMON, **patterns)
            if len(hits.fetchall()) == _COMMON:
                return None
        words = [
            Word(word, term.is_prefix and n == len(term.words))
            for term in terms
            for n, word in enumerate(term.words, 1)
        ]
        return self._engine.with_words(self._tx, words, below, count)


def _having(entries: Sequence[tuple[int, bytes]], stems: Sequence[str], below: int) -> list[Any]:
    """Those of the entries that are under `below` and have all the stems."""
    found = [entry for entry in entries if entry[0] < below]
    for stem in (f" {stem} ".encode() for stem in stems):
        found = [entry for entry in found if stem in entry[1]]
    return found


def _column(name: str, *, by_index: bool) -> ColumnElement[Any]:
    """A column of the entries. Unless `by_index`, it is in an expression that no index serves."""
    column = _e[name]
    if by_index:
        return column
    if name in ("doc", "created_at"):
        return type_coerce(column.op("+")(literal_column("0")), column.type)
    return type_coerce(column.op("||")(literal_column("''")), column.type)


def _condition(parameter: str, *, by_index: bool) -> ColumnElement[bool]:
    """The condition that a filter's parameter sets."""
    if parameter == "tag":
        tagged = (mine(tags), tags.c.tag == bindparam("tag"))
        if by_index:
            return _e.conversation_id.in_(select(tags.c.conversation_id).where(*tagged))
        its_own = tags.c.conversation_id == _column("conversation_id", by_index=False)
        return exists().where(*tagged, its_own)
    if parameter == "since":
        return _column("created_at", by_index=by_index) >= bindparam("since")
    if parameter == "until":
        return _column("created_at", by_index=by_index) < bindparam("until")
    if parameter == "model" and by_index:
        return (_e.model == bindparam("model")) & text(HAS_INDEXED_MODEL)
    return _column(parameter, by_index=by_index) == bindparam(parameter)


@lru_cache(16)
def _skipping(*parameters: str) -> Prepared:
    """A statement that gives a row if more than `skipped` entries pass one filter."""
    conditions = (_condition(name, by_index=True) for name in parameters)
    passing = select(_e.owner).where(mine(search_entries), *conditions)
    return Prepared(passing.limit(1).offset(bindparam("skipped")))


@lru_cache(128)
def _checking(source: str, check: _Check, *parameters: str) -> Prepared:
    """A statement that gives the newest entries that pass the check and the filters.

    It reads only the entries of one `source`: a filter, a "range" of docs, or a list of "docs".
    """
    doc = _column("doc", by_index=source not in _FILTERS)
    if source == "docs":
        conditions: list[ColumnElement[bool]] = [Among(doc, bindparam("docs"))]
    else:
        conditions = [doc < bindparam("below")]
    if source == "range":
        conditions.append(doc >= bindparam("lowest"))
    # The index by role is in order of `doc`, so it serves a range or a list too.
    indexed = _FILTERS.get(source, ["role"])
    conditions += (_condition(name, by_index=name in indexed) for name in parameters)
    conditions += (_e.words.like(bindparam(f"pattern{n}")) for n in range(check.patterns))
    statement = select(_e.doc).where(mine(search_entries), *conditions)
    if check.with_stems:
        its_own = select(_s.stems).where(_s.owner == _e.owner, _s.doc == _e.doc).scalar_subquery()
        statement = statement.add_columns(Utf8(func.coalesce(its_own, "")))
    if check.counted:
        length = func.length(_e.words, type_=Integer)
        counts = (
            (length - func.length(func.replace(_e.words, start, "")))
            // func.length(start, type_=Integer)
            for start in (bindparam(f"start{n}", type_=Text) for n in range(check.counted))
        )
        statement = statement.add_columns(_e.created_at, length, *counts)
    return Prepared(statement.order_by(doc.desc()).limit(bindparam("limit")))
