"""What the store needs of a kind of database, and the connections that every kind keeps."""

import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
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
    """Where a database is, which is what tells it from its copies."""

    place: str
    """A file's path, or a server and the name of a database on it."""
    machine: str | None = None
    """The machine's name, if `place` would be another database on another machine."""
    inode: int | None = None

    def __str__(self) -> str:
        return f"{self.place} on {self.machine}" if self.machine else self.place


class Backend(ABC):
    """One database. Making this object touches nothing; `prepare` does.

    Its engine's connections begin no transaction by themselves, and the engine keeps none:
    taking one from SQLAlchemy's pool costs more than reading a page.
    """

    name: str
    """Where it is, without any password."""
    owner: str
    """Whose history is kept. It is known after `identify`."""
    search_engine: SearchEngine
    advice_if_unreadable: str
    """How `doctor` ends the sentence "If the URL is right, ..."."""
    has_logins = False
    """Whether each user can be given a database login, with `manage_logins`."""
    idle_interval: float | None = None
    """If set, an idle store lets go of its connections, and looks in only this often."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._idle: deque[Connection] = deque()

    @abstractmethod
    def prepare(self, may_create: bool) -> None: ...

    @abstractmethod
    def reading(self) -> AbstractContextManager[Connection]:
        """A snapshot."""

    @abstractmethod
    def writing(self, writes: int = 1) -> AbstractContextManager[Connection]:
        """A transaction that overlaps no other of this owner, and is synced when the block ends.

        `writes` is how many callers share it.
        """

    @abstractmethod
    def migrating(self) -> AbstractContextManager[Connection]:
        """A transaction that overlaps no other migration."""

    @abstractmethod
    def before_migration(self, connection: Connection, revision: str | None, asked: bool) -> None:
        """Make it safe to leave `revision`, or raise. `asked` is true for `db upgrade`."""

    @abstractmethod
    def is_outage(self, error: BaseException) -> bool:
        """Whether the driver's error is the database's fault, rather than that of our SQL."""

    @abstractmethod
    def address(self, sql: SqlRunner) -> Address: ...

    @abstractmethod
    def may_have_store(self, sql: SqlRunner, place: str, store_id: str) -> bool:
        """False only if it is certain that the store is not in the database at another `place`."""

    @abstractmethod
    def writers_folder(self, store_id: str) -> Path:
        """Where the processes of this machine that use the database make themselves known."""

    @abstractmethod
    def examine(self, connection: Connection) -> Iterator[Finding]:
        """What `doctor` should say of this kind of database."""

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

    def after_migration(self, connection: Connection) -> None:  # noqa: B027
        pass

    def identify(self, connection: Connection) -> None:  # noqa: B027
        pass

    def tidy(self) -> None:  # noqa: B027
        """Look after any files beside the database."""

    def was_replaced(self) -> bool:
        return False

    def rebuild(self) -> bool:
        """Rewrite the database without the remains of deleted rows. False if there is no room."""
        return True

    def scrub(self) -> bool:
        """Remove deleted text from the database's log. False if that must be tried again."""
        return True

    def cause_of_outage(self, error: BaseException) -> str | None:
        if isinstance(error, exc.DBAPIError) and error.orig:
            error = error.orig
        return self.describe(error) if self.is_outage(error) else None

    def describe(self, error: BaseException) -> str:
        """On one line, and without any password."""
        return " ".join(str(error).split()).rstrip(".")

    def disconnect(self) -> None:
        """Close the idle connections now, and the others when their work is done."""
        idle, self._idle = self._idle, deque()
        while connection := _pop(idle):
            _discard(connection)

    @contextmanager
    def transaction(self, begin: str, *, reuse: bool = True) -> Iterator[Connection]:
        """Commits when the block ends, and rolls back if it raises."""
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
        """Whether a connection that was kept may have failed only for its age."""
        return False


def names_our_table(message: str) -> bool:
    """Tells a table that the database has lost from a wrong name in our SQL."""
    return not {*metadata.tables, VERSION_TABLE, WORD_INDEX}.isdisjoint(re.findall(r"\w+", message))


def _pop(idle: deque[Connection]) -> Connection | None:
    try:
        return idle.pop()
    except IndexError:
        return None


def _discard(connection: Connection) -> None:
    """Closing rolls back, and needs no answer from a server that may be gone."""
    connection.invalidate()
    connection.close()
