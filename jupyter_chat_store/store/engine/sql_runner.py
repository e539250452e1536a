"""The three ways to run SQL.

- `execute` is the usual way. It takes any SQLAlchemy statement.
- `execute_prepared` is for hot paths. It takes a `Prepared` statement, and costs far less.
- `execute_later` is for loops that write many rows. It queues a `Prepared` statement, so that the
  rows go to the database together.

Statements always take effect in the order in which they were given, whichever way is used.
"""

from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import BindParameter, Connection, CursorResult, Executable, Table, bindparam
from sqlalchemy.sql import ColumnElement

from .prepared import Prepared

_LONGEST_QUEUE = 256

OWNER: BindParameter[str] = bindparam("_owner")
"""In a statement, stands for the owner of the `SqlRunner` that runs it."""
CONVERSATION: BindParameter[str] = bindparam("_conversation")
"""In a statement, stands for the conversation id that is passed along with it."""


class SqlRunner:
    """Runs statements on one connection, in a transaction that has already begun.

    Each method takes a statement, then the conversation id if the statement uses `within` or
    `CONVERSATION`, and then the values of its other parameters by name.

    Only code in `engine` may use the attributes `connection` and `driver`.
    """

    def __init__(self, connection: Connection, owner: str | None = None) -> None:
        self.connection = connection
        self.driver = driver_of(connection)
        self.owner = owner
        self._queue: list[tuple[str, list[Any]]] = []

    def execute(
        self, statement: Executable, conversation: str | None = None, /, **values: Any
    ) -> CursorResult[Any]:
        """Run a SQLAlchemy statement now, and return SQLAlchemy's result."""
        self.flush()
        if conversation is not None:
            values["_conversation"] = conversation
        return self.connection.execute(statement, {"_owner": self.owner, **values})

    def execute_prepared(
        self, statement: Prepared, conversation: str | None = None, /, **values: Any
    ) -> Any:
        """Run a prepared statement now, and return the driver's cursor.

        A query's cursor stays open until it is closed, or all its rows have been fetched.
        """
        if self._queue:
            self.flush()
        values["_owner"], values["_conversation"] = self.owner, conversation
        return self.driver.execute(*statement.bind(self.connection.dialect, values))

    def execute_later(
        self, statement: Prepared, conversation: str | None = None, /, **values: Any
    ) -> None:
        """Queue a prepared statement that returns no rows.

        The queue is sent before the next `execute` or `execute_prepared`, when it is full, and
        before the commit. If the statement fails, the error is raised there, and not here.
        """
        values["_owner"], values["_conversation"] = self.owner, conversation
        self._queue.append(statement.bind(self.connection.dialect, values))
        if len(self._queue) >= _LONGEST_QUEUE:
            self.flush()

    def flush(self) -> None:
        """Send the queue. Consecutive uses of one statement take one round trip on PostgreSQL."""
        queue, self._queue = self._queue, []
        for sql, uses in groupby(queue, itemgetter(0)):
            if len(rows := [parameters for _, parameters in uses]) == 1:
                self.driver.execute(sql, rows[0])
            else:
                self.driver.cursor().executemany(sql, rows)


def mine(table: Table) -> ColumnElement[bool]:
    """A WHERE condition for the rows of the current owner."""
    return table.c.owner == OWNER


def within(table: Table) -> ColumnElement[bool]:
    """A WHERE condition for the rows of one conversation of the current owner."""
    return mine(table) & (table.c.conversation_id == CONVERSATION)


def same_conversation(one: Table, other: Table) -> ColumnElement[bool]:
    """A WHERE condition for rows of two tables that belong to the same conversation."""
    return (one.c.owner == other.c.owner) & (one.c.conversation_id == other.c.conversation_id)


@cache
def insert_into(table: Table) -> Prepared:
    """An INSERT of one row for the current owner. The values passed with it name the columns."""
    return Prepared(table.insert().values(owner=OWNER))


def driver_of(connection: Connection) -> Any:
    """The `sqlite3` or `psycopg` connection inside a SQLAlchemy connection."""
    return connection.connection.dbapi_connection
