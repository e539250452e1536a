"""Finds out whose histories a database holds, and where those owners keep their files."""

from typing import NamedTuple

from sqlalchemy import Select, Table, func, select, union

from ..conversations.conversations import location
from ..engine.connector import OpenDatabase
from ..engine.schema import conversations, ledger, logins
from ..engine.sql_runner import mine
from ..engine.transaction import Transaction
from ..usage.labels import labels_of


class Owners(NamedTuple):
    """The owners that a database login can see."""

    own: str
    """The owner whose history the login's own store keeps. It may not be in `names`."""
    names: list[str]
    """Those that have a login, a conversation or a model call, sorted by code point."""
    is_admin: bool
    """Whether the login can see every owner."""


def find(opened: OpenDatabase) -> Owners:
    backend = opened.backend
    statement = union(select(logins.c.owner), _owners_in(conversations), _owners_in(ledger))
    with backend.snapshot() as sql:
        names = sorted(sql.execute(statement).scalars())
        return Owners(opened.context.owner, names, backend.sees_all_owners(sql))


def roots_of(tx: Transaction, path: str) -> set[str]:
    """The root folders of the conversations whose files are at `path` under their own roots."""
    has_file = conversations.c.location.is_not(None)
    ids = tx.execute(select(conversations.c.id).where(mine(conversations), has_file))
    return {
        one.root
        for one in labels_of(tx, ids.scalars().all())
        if one.root and one.path and location(one.root, one.path) == location(one.root, path)
    }


def _owners_in(table: Table) -> Select[str]:
    """Step from one owner to the next in the table's key. A DISTINCT would read every row."""
    first = select(func.min(table.c.owner).label("owner"))
    found = first.cte(f"owners_in_{table.name}", recursive=True)
    following = first.where(table.c.owner > found.c.owner).scalar_subquery()
    found = found.union_all(select(following).where(found.c.owner.is_not(None)))
    return select(found.c.owner).where(found.c.owner.is_not(None))
