"""All that is particular to SQLite: its files, locks, pragmas and backups."""

import glob
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, QueuePool, create_engine, make_url
from sqlalchemy.exc import ArgumentError

from ..errors import UnavailableError

BACKUP_LIFETIME = 7 * 24 * 3600
_SMALLEST_DATABASE = 512


class SQLite:
    """One database file. Making this object touches nothing; `prepare` does."""

    def __init__(self, url: str | URL, timeout: float) -> None:
        self.path = _path_in(url)
        self._timeout = timeout
        self._inode: int | None = None
        # Before 3.51.3, a write that overlaps another process's checkpoint can corrupt the file.
        # It also makes writers queue in short steps, where SQLite's own wait backs off.
        self._lock = FileLock(self.sibling("lock"), mode=0o600)
        self._engine = create_engine(
            "sqlite://", creator=self._connect, poolclass=QueuePool, hide_parameters=True
        )

    def sibling(self, suffix: str) -> Path:
        return self.path.with_name(f"{self.path.name}-{suffix}")

    def prepare(self, may_create: bool) -> None:
        """Create the file, private, if there is none. Anything else at its path is left alone."""
        if not may_create and not self.path.exists():
            # Its disk may only be unmounted. What went into a new file would be lost on its return.
            raise UnavailableError(
                f"The database at {self.path} is gone. Put it back, or restart to begin a new one."
            )
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.path.is_dir():
            raise UnavailableError(f"`ChatStore.db_url` names a folder, {self.path}, not a file.")
        # Never open an existing file here: closing it would drop SQLite's locks in this process.
        with suppress(FileExistsError):
            os.close(os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        found = self.path.stat()
        if 0 < found.st_size < _SMALLEST_DATABASE:
            raise sqlite3.DatabaseError("file is not a database")
        self._inode = found.st_ino
        with self._engine.connect() as connection:
            if connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
                with self._locked():
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    def was_replaced(self) -> bool:
        """Open connections would go on writing to a file that has been deleted or moved."""
        try:
            return self.path.stat().st_ino != self._inode
        except OSError:
            return True

    def disconnect(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A snapshot, which waits for no writer."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that is synced to disk when the block ends."""
        with self._locked(), self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        """Like `writing`, but rebuilding a table doesn't delete the rows that refer to it."""
        with self._locked(), self._engine.connect() as connection:
            connection.detach()
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def back_up(self, revision: str) -> None:
        self.copy_to(self.sibling(f"backup-{revision}"))

    def copy_to(self, target: Path) -> None:
        """Copy the database, with what is still in its log, to a private file."""
        partial = target.with_name(f"{target.name}.partial")
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600)
        with closing(self._connect()) as source, closing(sqlite3.connect(partial)) as copy:
            source.backup(copy)
        partial.replace(target)

    def drop_old_backups(self) -> None:
        for backup in self.path.parent.glob(glob.escape(self.sibling("backup-").name) + "[0-9]*"):
            with suppress(FileNotFoundError):
                if time.time() - backup.stat().st_mtime > BACKUP_LIFETIME:
                    backup.unlink()

    def scrub(self) -> bool:
        """Empty the log, which still holds deleted text. False if a reader was in the way."""
        with self._locked(), self._engine.connect() as connection:
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self._lock.acquire(timeout=self._timeout, poll_interval=0.002)
        except Timeout:
            raise sqlite3.OperationalError("database is locked by another process") from None
        try:
            yield
        finally:
            self._lock.release()

    def _connect(self) -> sqlite3.Connection:
        # The driver begins no transaction before a SELECT or DDL, so they are all begun by hand.
        connection = sqlite3.connect(
            self.path, timeout=self._timeout, isolation_level=None, check_same_thread=False
        )
        try:
            for pragma in (
                "synchronous=FULL",
                "fullfsync=ON",
                "foreign_keys=ON",
                "secure_delete=ON",
            ):
                connection.execute(f"PRAGMA {pragma}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection


def _path_in(url: str | URL) -> Path:
    # The URL may hold a password, so no message repeats it.
    example = "such as sqlite:////home/me/chat.sqlite"
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        raise UnavailableError(f"`ChatStore.db_url` is not a database URL, {example}.") from None
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise UnavailableError(f"`ChatStore.db_url` must name an SQLite file, {example}.")
    return Path(parsed.database or "").expanduser().resolve()
