"""Finds the newest entries that pass a search's filters and have some words or stems.

Either side may be the narrow one: a filter that few entries pass, or a word that few entries have.
So the search goes in rounds of growing size. In each round it reads a filter's entries if they are
few enough, and otherwise checks the next entries from the index. Its cost follows the smaller side.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Integer,
    Text,
    bindparam,
    exists,
    func,
    literal_column,
    select,
    type_coerce,
)

from ...queries import SearchQuery, moment
from ..engine.backends.search_engine import Word
from ..engine.prepared import Among, Prepared, numbers
from ..engine.schema import MODEL_KEY, search_entries, search_stems, tags
from ..engine.sql_runner import mine
from ..engine.transaction import Transaction
from .words import Term

_GROWTH = 4
# Words are common if this many of the newest `_SAMPLE` entries have them.
_SAMPLE, _COMMON = 200, 10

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

    column: Literal["words", "stems"]
    patterns: int
    """How many LIKE patterns the column must match."""
    counted: int = 0
    """How many terms to count in each entry."""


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

    def with_terms(
        self, terms: Sequence[Term], below: int, count: int, counted: Sequence[Term] = ()
    ) -> list[tuple[int, ...]]:
        """The newest `count` entries under the `doc` `below` that have all the terms, if any.

        Each row begins with the `doc`. With `counted`, the entry's time and length follow, and then
        how often each of those terms occurs in it.
        """
        patterns = _patterns([term.start if term.is_prefix else f"{term.start} " for term in terms])
        starts = {f"start{n}": term.start for n, term in enumerate(counted)}
        check = _Check("words", len(terms), len(counted))
        look_up = partial(self._look_up_terms, terms, patterns)
        return self._newest(check, patterns | starts, look_up, below, count)

    def with_stems(self, stems: Sequence[str], below: int, count: int) -> list[int]:
        """The `doc` of the newest `count` entries under `below` that have all the stems."""
        look_up = partial(self._engine.with_stems, self._tx, stems)
        if not self._filters:
            return look_up(below, count)
        patterns = _patterns([f" {stem} " for stem in stems])
        found = self._newest(_Check("stems", len(stems)), patterns, look_up, below, count)
        return [row[0] for row in found]

    def _newest(
        self,
        check: _Check,
        values: dict[str, str],
        look_up: Callable[[int, int], list[int] | None],
        below: int,
        count: int,
    ) -> list[tuple[int, ...]]:
        """Do the rounds. If `look_up` gives None, a round reads all of the next entries."""
        found: list[tuple[int, ...]] = []

        def read(source: str, check: _Check, **more: Any) -> None:
            statement = _checking(source, check, *self._filters)
            more |= {"below": below, "limit": count - len(found)}
            found.extend(self._tx.execute_prepared(statement, **self._filters, **values, **more))

        below, size = min(below, self.end), 2 * count
        while below > 0 and len(found) < count:
            if narrow := self._narrow_filter(size):
                read(narrow, check)
                break
            docs = look_up(below, size)
            if docs is None:
                read("range", check, lowest=below - size)
                below -= size
            else:
                # The index knows which entries have a stem, but not where they have a phrase.
                rest = check._replace(patterns=0) if check.column == "stems" else check
                read("docs", rest, docs=numbers(docs))
                below = docs[-1] if len(docs) == size else 0
            size *= _GROWTH
        return found

    def _narrow_filter(self, size: int) -> str | None:
        """The name of a filter that at most `size` entries pass, if there is one."""
        if size not in self._narrow_filters:
            self._narrow_filters[size] = None
            for name, parameters in _FILTERS.items():
                given = {key: self._filters[key] for key in parameters if key in self._filters}
                if given and not (
                    self._tx.execute_prepared(_skipping(*given), skipped=size, **given).fetchall()
                ):
                    self._narrow_filters[size] = name
                    break
        return self._narrow_filters[size]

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
            sample = {"lowest": below - _SAMPLE, "below": below, "limit": _COMMON}
            statement = _checking("range", _Check("words", len(terms)))
            if (
                len(self._tx.execute_prepared(statement, **sample, **patterns).fetchall())
                == _COMMON
            ):
                return None
        words = [
            Word(word, term.is_prefix and n == len(term.words))
            for term in terms
            for n, word in enumerate(term.words, 1)
        ]
        return self._engine.with_words(self._tx, words, below, count)


def _patterns(parts: Sequence[str]) -> dict[str, str]:
    # They need no escaping: no word holds a wildcard or a backslash.
    return {f"pattern{n}": f"%{part}%" for n, part in enumerate(parts)}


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
        model = bindparam("model", type_=_e.model.type)
        return (literal_column(MODEL_KEY) == func.substr(model, 1, 200)) & (_e.model == model)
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
    statement = select(_e.doc).where(mine(search_entries), doc < bindparam("below"))
    if source == "range":
        statement = statement.where(doc >= bindparam("lowest"))
    elif source == "docs":
        statement = statement.where(Among(doc, bindparam("docs")))
    indexed = _FILTERS.get(source, ())
    statement = statement.where(*(_condition(p, by_index=p in indexed) for p in parameters))
    text: ColumnElement[str] = _e.words
    if check.column == "stems":
        text = select(_s.stems).where(_s.owner == _e.owner, _s.doc == _e.doc).scalar_subquery()
    statement = statement.where(
        *(text.like(bindparam(f"pattern{n}")) for n in range(check.patterns))
    )
    if check.counted:
        length = func.length(_e.words, type_=Integer)
        counts = (
            (length - func.length(func.replace(_e.words, start, "")))
            // func.length(start, type_=Integer)
            for start in (bindparam(f"start{n}", type_=Text) for n in range(check.counted))
        )
        statement = statement.add_columns(_e.created_at, length, *counts)
    return Prepared(statement.order_by(doc.desc()).limit(bindparam("limit")))
