"""What the store needs from a kind of database, and the connection pool that both kinds use."""

import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct
from sqlalchemy import Connection, Engine, exc

from ..findings import Finding
from ..schema import VERSION_TABLE, WORD_INDEX, metadata
from ..sql_runner import SqlRunner, driver_of
from .search_engine import SearchEngine

if TYPE_CHECKING:  # That module needs psycopg, which is optional.
    from .logins import Logins

T = TypeVar("T")


class Address(Struct):
    """Where a database is. Its copies have the same store id, so only this tells them apart."""

    place: str
    """A file's path, or a server and the name of a database on it."""
    machine: str | None = None
    """The machine's name, if the same `place` means a different database on each machine."""
    inode: int | None = None

    def __str__(self) -> str:
        return f"{self.place} on {self.machine}" if self.machine else self.place


class Backend(ABC):
    """One database. Making this object touches nothing; `prepare` does.

    The backend begins transactions and pools connections itself, and SQLAlchemy does neither:
    taking a connection from SQLAlchemy's pool costs more than reading a page of messages. Methods
    that take or give a `Connection` are for the `engine` package only.
    """

    name: str
    """Where the database is, for messages. It has no password in it."""
    owner: str
    """Whose history is kept. It is known after `identify`."""
    search_engine: SearchEngine
    advice_if_unreadable: str
    """How `doctor` ends the sentence "If the URL is right, ..."."""
    has_logins = False
    """Whether each user can be given a database login, with `manage_logins`."""
    idle_interval: float | None = None
    """If set, an idle store closes its connections, and keeps house only this often (seconds)."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._idle: deque[Connection] = deque()

    @abstractmethod
    def prepare(self, may_create: bool) -> None:
        """Check that the database can be used. If `may_create`, a missing one may be created."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[Connection]:
        """A read transaction, which sees one state of the database throughout."""

    @abstractmethod
    def writing(self, writes: int = 1) -> AbstractContextManager[Connection]:
        """A write transaction, which is committed and synced to disk when the block ends.

        It overlaps no other write transaction of this owner. `writes` is how many callers share it.
        """

    @abstractmethod
    def migrating(self) -> AbstractContextManager[Connection]:
        """A transaction that overlaps no other migration."""

    @abstractmethod
    def before_migration(self, connection: Connection, revision: str | None, asked: bool) -> None:
        """Make it safe to migrate from `revision`, or raise. `asked` is true for `db upgrade`."""

    @abstractmethod
    def is_outage(self, error: BaseException) -> bool:
        """Whether the driver's error is the database's fault, rather than that of our SQL."""

    @abstractmethod
    def address(self, sql: SqlRunner) -> Address:
        """Where this database is."""

    @abstractmethod
    def may_have_store(self, sql: SqlRunner, place: str, store_id: str) -> bool:
        """Whether the database at another `place` may be the store with this id.

        Returns False only if it certainly is not.
        """

    @abstractmethod
    def writers_folder(self, store_id: str) -> Path:
        """The folder of lock files that shows which local processes are using the database."""

    @abstractmethod
    def examine(self, connection: Connection) -> Iterator[Finding]:
        """The findings of `doctor` that are particular to this kind of database."""

    @abstractmethod
    def back_up(self, folder: Path) -> "Backend":
        """Copy the database into a new or empty folder, and return the copy's backend."""

    @contextmanager
    def snapshot(self) -> Iterator[SqlRunner]:
        """A read transaction for code outside `engine` that has no store's `Transaction`.

        It neither creates nor migrates the database, and has no owner for `mine` and `within`.
        """
        with self.reading() as connection:
            yield SqlRunner(connection)

    def read(self, work: Callable[[SqlRunner], T]) -> T:
        """Call `work` in a `snapshot`, and return its result."""
        with self.snapshot() as sql:
            return work(sql)

    def is_missing(self) -> bool:
        """Whether it is plain, without connecting, that there is no database to read."""
        return False

    def awaits_creation(self) -> bool:
        """Whether nothing is in the database's place yet, so that `prepare` would create it."""
        return False

    def usual_places(self, folders: Sequence[Path]) -> list[str]:
        """The `Address.place` that a database with the default name would have in each folder.

        The list is empty for a kind of database that is not a file.
        """
        return []

    def manage_logins(self) -> "Logins":
        """The admin's operations on users' logins. Only for a backend that `has_logins`."""
        raise NotImplementedError

    def sees_all_owners(self, sql: SqlRunner) -> bool:
        """Whether the database lets this login read every owner's rows."""
        return True

    def after_migration(self, connection: Connection) -> None:  # noqa: B027
        """Finish a migration, inside its transaction."""

    def identify(self, connection: Connection) -> None:  # noqa: B027
        """Set `owner`, if that depends on the database login."""

    def tidy(self) -> None:  # noqa: B027
        """Look after the files beside the database: remove old backups, and top up the reserve."""

    def is_disk_full(self, error: BaseException) -> bool:
        """Whether an outage may be for lack of the space that `release_reserve` gives."""
        return False

    def release_reserve(self) -> None:  # noqa: B027
        """Free the disk space that is held back for deletions. This needs no connection."""

    def without_overwriting(self) -> AbstractContextManager[None]:
        """In this block, deletions need less disk space, but leave more for `rebuild` to erase.

        Use it only on the writer thread.
        """
        return nullcontext()

    def was_replaced(self) -> bool:
        """Whether the database has been deleted or replaced since `prepare`."""
        return False

    def rebuild(self) -> bool:
        """Rewrite the database without the remains of deleted rows. False if there is no room."""
        return True

    def scrub(self) -> bool:
        """Remove deleted text from the database's log. False if that must be tried again."""
        return True

    def cause_of_outage(self, error: BaseException) -> str | None:
        """A description of the error if it is an outage, else None."""
        if isinstance(error, exc.DBAPIError) and error.orig:
            error = error.orig
        return self.describe(error) if self.is_outage(error) else None

    def describe(self, error: BaseException) -> str:
        """The error's message on one line, and without any password."""
        return " ".join(str(error).split()).rstrip(".")

    def disconnect(self) -> None:
        """Close the idle connections now, and the others when their work is done."""
        idle, self._idle = self._idle, deque()
        while connection := _pop(idle):
            _discard(connection)

    @contextmanager
    def transaction(self, begin: str, *, reuse: bool = True) -> Iterator[Connection]:
        """Begin a transaction with the SQL `begin`. Commit at the end, or roll back on an error.

        With `reuse`, the connection is taken from the pool and returned to it.
        """
        idle = self._idle
        connection = self._connect_and_begin(_pop(idle) if reuse else None, begin)
        driver, is_sound = driver_of(connection), False
        try:
            try:
                yield connection
            except Exception as error:
                if self.cause_of_outage(error) is None:
                    driver.execute("ROLLBACK")
                    is_sound = True
                raise
            driver.execute("COMMIT")
            is_sound = True
        finally:
            if is_sound and reuse and idle is self._idle:
                idle.append(connection)
            else:
                _discard(connection)

    def _connect_and_begin(self, kept: Connection | None, begin: str) -> Connection:
        connection = kept or self._engine.connect()
        try:
            self._begin(driver_of(connection), begin)
        except Exception as error:
            _discard(connection)
            if kept and self._was_stale(error):
                return self._connect_and_begin(None, begin)
            raise
        return connection

    def _begin(self, driver: Any, begin: str) -> None:
        driver.execute(begin)

    def _was_stale(self, error: Exception) -> bool:
        """Whether a pooled connection may have failed only from age, so that a retry may work."""
        return False


def names_our_table(message: str) -> bool:
    """Whether a "no such table" message names one of our tables.

    If so, the database has lost the table, which is an outage. If not, our SQL has a wrong name.
    """
    return not {*metadata.tables, VERSION_TABLE, WORD_INDEX}.isdisjoint(re.findall(r"\w+", message))


def _pop(idle: deque[Connection]) -> Connection | None:
    try:
        return idle.pop()
    except IndexError:
        return None


def _discard(connection: Connection) -> None:
    """Close a connection. That rolls back, and needs no answer from a server that may be gone."""
    connection.invalidate()
    connection.close()
