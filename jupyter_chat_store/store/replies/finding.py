"""Finds the newest rows of the `replies` table that pass a query's filters.

Each filter has an index that gives its rows, the newest first. Which filter is the rarest is not
known beforehand, so they take turns. Each reads a few rows from where the last one stopped, and
checks them against all the filters. The rarest filter covers the most time in its turn, so the cost
follows that filter, and not the size of the store.
"""

import heapq
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, partial
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, bindparam, case, select, text, true, tuple_

from ...queries import ReplyQuery, moment
from ..conversations.conversations import location
from ..engine.prepared import Prepared
from ..engine.schema import (
    IN_CONVERSATION_INDEX,
    IN_TIME_INDEX,
    REPLY_FILTERS,
    conversations,
    instant,
    replies,
    tags,
)
from ..engine.sql_runner import mine, within
from ..engine.transaction import Transaction

Position = tuple[datetime, int]
"""A place in the order of replies: a time, and a fingerprint to order replies of the same time."""

_LOWEST_FINGERPRINT = -(2**63)
_MOST_ROWS_IN_A_TURN = 4096
# Looking into one conversation costs about as much as reading this many rows.
_ROWS_PER_CONVERSATION = 8

_r = replies.c
# For each filter that whole conversations pass, the ids of those conversations.
_CONVERSATIONS = {
    "tag": select(tags.c.conversation_id).where(mine(tags), tags.c.tag == bindparam("tag")),
    "location": select(conversations.c.id).where(
        mine(conversations), conversations.c.location == bindparam("location")
    ),
}


class Found(NamedTuple):
    """A row of the `replies` table."""

    position: Position
    conversation_id: str
    seq: int
    is_rated: bool
    passes: bool


_position_of = attrgetter("position")
_Reader = Callable[[Position | None, int], list[Found] | None]
"""Reads some number of rows from before a position. It gives None to pass up its turn."""


def find(
    tx: Transaction, query: ReplyQuery, root: str, before: Position | None
) -> Iterator[list[Found]]:
    """The replies that pass the filters, the newest first, each as the list of its copies."""
    if query.until is not None:
        end = moment(query.until, "until"), _LOWEST_FINGERPRINT
        before = min(before or end, end)
    readers = _Search(tx, query, root).readers()
    count = min(query.limit + 2, _MOST_ROWS_IN_A_TURN)
    while True:
        start = before
        for read in readers:
            if (rows := read(before, count)) is None:
                continue
            is_last = len(rows) < count
            groups = [list(copies) for _, copies in groupby(rows, _position_of)]
            # The last reply that was read may have more copies, so it is left for the next turn.
            for copies in groups if is_last else groups[:-1]:
                before = copies[0].position
                if passing := [copy for copy in copies if copy.passes]:
                    yield passing
            if is_last:
                return
        if count < _MOST_ROWS_IN_A_TURN or before == start:
            count *= 2


class _Search:
    """The ways to read the rows that may pass one query's filters."""

    def __init__(self, tx: Transaction, query: ReplyQuery, root: str) -> None:
        self._tx = tx
        given = {name: getattr(query, name) for name in (*REPLY_FILTERS, "tag")}
        given["location"] = None if query.path is None else location(root, query.path)
        given["since"] = None if query.since is None else moment(query.since, "since")
        self._filters = {name: value for name, value in given.items() if value is not None}
        self._rows_offered = 0

    def readers(self) -> list[_Reader]:
        own = [name for name in self._filters if name in REPLY_FILTERS]
        shared = [name for name in self._filters if name in _CONVERSATIONS]
        return [
            *(partial(self._read_conversations, name) for name in shared),
            *(partial(self._read, name, None) for name in own or ["created_at"]),
        ]

    def _read(
        self, index: str, conversation_id: str | None, before: Position | None, count: int
    ) -> list[Found]:
        values = self._filters | ({"time": before[0], "fingerprint": before[1]} if before else {})
        statement = _statement(index, *values)
        found = self._tx.execute_prepared(statement, conversation_id, count=count, **values)
        return [
            Found((instant(time), fingerprint), place, seq, rating is not None, bool(passes))
            for time, fingerprint, place, seq, rating, passes in found.fetchall()
        ]

    def _read_conversations(
        self, name: str, before: Position | None, count: int
    ) -> list[Found] | None:
        """Merge the replies of the conversations that pass a filter, unless those are too many.

        The longer the other readers have been at work, the more conversations are worth merging.
        """
        self._rows_offered += count
        most = self._rows_offered // _ROWS_PER_CONVERSATION + 1
        found = self._tx.execute_prepared(_ids(name), count=most + 1, **self._filters).fetchall()
        if len(found) > most:
            return None
        each = [self._in_conversation(conversation_id, before) for (conversation_id,) in found]
        return list(islice(heapq.merge(*each, key=_position_of, reverse=True), count))

    def _in_conversation(self, conversation_id: str, before: Position | None) -> Iterator[Found]:
        count = 2
        while rows := self._read("conversation_id", conversation_id, before, count):
            yield from rows
            if len(rows) < count:
                return
            before, count = rows[-1].position, count * 4


@cache
def _ids(name: str) -> Prepared:
    return Prepared(_CONVERSATIONS[name].limit(bindparam("count")))


@cache
def _statement(index: str, *given: str) -> Prepared:
    """The query that reads through the index of one column, with the `given` parameters.

    The other filters are in a column, and not in WHERE. So the database can't choose another index,
    and reads no more than `count` rows.
    """
    rules: list[Any]
    if index == "conversation_id":
        rules = [within(replies), text(IN_CONVERSATION_INDEX)]
    else:
        rules = [mine(replies), text(IN_TIME_INDEX) if index == "created_at" else _condition(index)]
    if "since" in given:
        rules.append(_r.created_at >= bindparam("since"))
    if "time" in given:
        place = [
            bindparam("time", type_=_r.created_at.type),
            bindparam("fingerprint", type_=_r.fingerprint.type),
        ]
        rules.append(tuple_(_r.created_at, _r.fingerprint) < tuple_(*place))
    filters = [_condition(name) for name in given if name in (*REPLY_FILTERS, *_CONVERSATIONS)]
    passes = case((and_(true(), *filters), true()))
    columns: Any = _r.created_at, _r.fingerprint, _r.conversation_id, _r.seq, _r.rating, passes
    newest = select(*columns).where(*rules).order_by(_r.created_at.desc(), _r.fingerprint.desc())
    return Prepared(newest.limit(bindparam("count")))


def _condition(name: str) -> ColumnElement[bool]:
    if name in REPLY_FILTERS:
        return _r[name] == bindparam(name)
    ids = _CONVERSATIONS[name]
    # A scalar subquery is looked up for each row. With EXISTS, PostgreSQL might read all the ids.
    return ids.where(ids.selected_columns[0] == _r.conversation_id).scalar_subquery().is_not(None)
