"""Commits many callers' writes as one transaction, in which a bad write fails alone."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Generic, TypeVar

from sqlalchemy import Connection

from . import migrate
from .connector import OpenDatabase
from .transaction import Transaction

R = TypeVar("R")
T = TypeVar("T")
Work = Callable[[Transaction], Any]


@dataclass(slots=True)
class BatchableWrite(Generic[R, T]):
    """A write that can be done in one call with the writes that are next to it in the queue.

    Consecutive writes with the same `do_all` are passed to it together. If that call fails, each is
    done again by itself. So `do_all` must change nothing but the database.
    """

    do_all: Callable[[Transaction, Sequence[R]], list[T]]
    request: R

    def __call__(self, tx: Transaction) -> T:
        return self.do_all(tx, [self.request])[0]


def commit(opened: OpenDatabase, works: Sequence[Work]) -> tuple[list[Any], list[Transaction]]:
    """Run the writes in order, and commit them.

    Returns what each write returned or raised, and the transactions of those that took effect. An
    outage is raised instead, and so is the error of a write that has the commit to itself.
    """
    groups = [list(group) for _, group in groupby(works, _batch_key)]
    if len(groups) == 1:
        # A single group needs no savepoint. That saves time, because in a savepoint SQLite copies
        # each page that changes to a file.
        try:
            with _writing(opened, len(works)) as connection:
                tx = Transaction(connection, opened.context)
                return _run_group(tx, works), [tx]
        except Exception as error:
            if len(works) == 1 or opened.backend.cause_of_outage(error):
                raise
        groups = [[work] for work in works]
    done: list[Transaction] = []

    def attempt(group: Sequence[Work]) -> list[Any]:
        """Run a group in a savepoint. If that fails, run each of its writes alone."""
        tx = Transaction(connection, opened.context)
        tx.driver.execute("SAVEPOINT work")
        try:
            answers = _run_group(tx, group)
            done.append(tx)
        except Exception as error:
            if opened.backend.cause_of_outage(error):
                raise
            tx.driver.execute("ROLLBACK TO SAVEPOINT work")
            answers = [error] if len(group) == 1 else [attempt([work])[0] for work in group]
        tx.driver.execute("RELEASE SAVEPOINT work")
        return answers

    with _writing(opened, len(works)) as connection:
        return [answer for group in groups for answer in attempt(group)], done


def _batch_key(work: Work) -> object:
    """A key that is equal only for writes that can be batched together."""
    return work.do_all if isinstance(work, BatchableWrite) else object()


def _run_group(tx: Transaction, group: Sequence[Any]) -> list[Any]:
    """Run one write, or several batchable ones in one call, and return the result of each."""
    first = group[0]
    answers = [first(tx)] if len(group) == 1 else first.do_all(tx, [w.request for w in group])
    tx.flush()
    return answers


@contextmanager
def _writing(opened: OpenDatabase, writes: int) -> Iterator[Connection]:
    with opened.backend.writing(writes) as connection:
        migrate.check_release(connection)
        yield connection
