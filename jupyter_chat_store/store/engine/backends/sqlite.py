"""All that is particular to SQLite: its files, locks, pragmas and backups."""

import errno
import glob
import os
import shutil
import socket
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, NullPool, create_engine, exc
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from ....errors import ConflictError, UnavailableError
from ...settings import DEFAULT_OWNER, StoreSettings
from ..findings import Finding
from ..prepared import Among, Size, Utf8
from ..sql_runner import SqlRunner, driver_of
from .base import Address, Backend, names_our_table
from .fts5 import Fts5Engine
from .mounts import network_filesystem
from .reserve import Reserve
from .write_lock import WriteLock

BACKUP_LIFETIME = 7 * 24 * 3600
_USUAL_NAME = "chat.sqlite"
_SMALLEST_DATABASE = 512
_OUTAGE_CODES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_NOLFS,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
}
# SQLite reports an exceeded quota, or a full disk under NFS or the log's index, as an I/O error.
_FULL_CODES = {
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR_FSYNC,
    sqlite3.SQLITE_IOERR_SHMSIZE,
    sqlite3.SQLITE_IOERR_WRITE,
}
_BEGIN_WITHOUT_OVERWRITING = "PRAGMA secure_delete=FAST; BEGIN IMMEDIATE"
_BEGIN_MIGRATION = "PRAGMA foreign_keys=OFF; BEGIN IMMEDIATE"
_BYTES_IN_USE = (
    "SELECT (page_count - freelist_count) * page_size"
    " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)


@compiles(Utf8, "sqlite")
def _compile_utf8(element: Utf8, compiler: SQLCompiler, **options: Any) -> str:
    return f"CAST({compiler.process(element.clauses, **options)} AS BLOB)"


@compiles(Size, "sqlite")
def _compile_size(element: Size, compiler: SQLCompiler, **options: Any) -> str:
    return f"length({compiler.process(element.clauses, **options)})"


@compiles(Among, "sqlite")
def _compile_among(element: Among, compiler: SQLCompiler, **options: Any) -> str:
    column, numbers = (compiler.process(clause, **options) for clause in element.clauses)
    return f"{column} IN (SELECT value FROM json_each('[' || {numbers} || ']'))"


class SQLite(Backend):
    search_engine = Fts5Engine()
    advice_if_unreadable = "stop Jupyter and put a backup in its place."

    def __init__(self, path: str | Path, settings: StoreSettings) -> None:
        super().__init__(
            create_engine(
                "sqlite://", creator=self._connect, poolclass=NullPool, hide_parameters=True
            )
        )
        self.path = Path(path).expanduser().resolve()
        self.name, self.owner = str(self.path), settings.owner or DEFAULT_OWNER
        self._settings, self._timeout = settings, settings.timeout
        self._network = network_filesystem(self.path)
        self._journal: str = settings.journal_mode
        if self._journal == "auto":
            self._journal = "delete" if self._network else "wal"
        self._inode: int | None = None
        self._lock = WriteLock(self._sibling("lock"), settings.timeout)
        self._reserve = Reserve(self._sibling("reserve"), self.path)
        self._overwrites = True

    def prepare(self, may_create: bool) -> None:
        """Create the file, readable only by this account, if there is none.

        Anything else that is at its path is left alone.
        """
        if not may_create and not self.path.exists():
            # Its disk may only be unmounted. Whatever was written to a new file would be lost when
            # the disk came back.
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
            raise OSError("file is not a database")
        self._inode = found.st_ino
        try:
            self._set_journal_mode()
        except sqlite3.Error as error:
            if not self.is_disk_full(error):
                raise
            # Even reading needs room, for the index of the write-ahead log.
            self._reserve.release_a_little()
            self._set_journal_mode()

    def _set_journal_mode(self) -> None:
        with closing(self._connect()) as connection:
            if connection.execute("PRAGMA journal_mode").fetchone() != (self._journal,):
                with self._lock:
                    connection.execute(f"PRAGMA journal_mode={self._journal}")

    def is_missing(self) -> bool:
        return not self.path.is_file()

    def awaits_creation(self) -> bool:
        return not self.path.exists()

    def usual_places(self, folders: Sequence[Path]) -> list[str]:
        return [str((folder / _USUAL_NAME).resolve()) for folder in folders]

    def was_replaced(self) -> bool:
        """Check the file's inode.

        Open connections would go on writing to a deleted or moved file.
        """
        try:
            return self.path.stat().st_ino != self._inode
        except OSError:
            return True

    def is_outage(self, error: BaseException) -> bool:
        if not isinstance(error, sqlite3.Error):
            return isinstance(error, OSError)
        if str(error).startswith("no such table"):
            return names_our_table(str(error))
        # The low byte is the primary code. An error that Python's driver raised has no code.
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in _OUTAGE_CODES

    def is_disk_full(self, error: BaseException) -> bool:
        if isinstance(error, exc.DBAPIError) and error.orig:
            error = error.orig
        if isinstance(error, OSError):
            return error.errno in (errno.ENOSPC, errno.EDQUOT)
        return getattr(error, "sqlite_errorcode", 0) in _FULL_CODES

    def release_reserve(self) -> None:
        self._reserve.release()

    @contextmanager
    def without_overwriting(self) -> Iterator[None]:
        """Don't fill freed pages with zeros, which takes as much of the log as they hold."""
        self._overwrites = False
        try:
            yield
        finally:
            self._overwrites = True

    def address(self, sql: SqlRunner) -> Address:
        return Address(self.name, socket.gethostname(), self.path.stat().st_ino)

    def may_have_store(self, sql: SqlRunner, place: str, store_id: str) -> bool:
        try:
            Path(place).stat()  # SQLite reports a missing file as it does a forbidden one.
            with closing(sqlite3.connect(f"{Path(place).as_uri()}?mode=ro", uri=True)) as other:
                return (store_id,) in other.execute("SELECT id FROM chat_store_info").fetchall()
        except FileNotFoundError:
            return False
        except (OSError, ValueError, sqlite3.Error):
            return True

    def reading(self) -> AbstractContextManager[Connection]:
        return self.transaction("BEGIN")

    @contextmanager
    def writing(self, writes: int = 1) -> Iterator[Connection]:
        # With many writers, a long write-ahead log saves checkpoints. With few it is a loss,
        # because the log is slower to sync while it grows.
        pages = 4000 if writes > 8 else 500
        begin = "BEGIN IMMEDIATE" if self._overwrites else _BEGIN_WITHOUT_OVERWRITING
        with self._lock, self.transaction(begin, reuse=self._overwrites) as connection:
            if connection.info.get("log_pages") != pages:
                driver_of(connection).execute(f"PRAGMA wal_autocheckpoint={pages}")
                connection.info["log_pages"] = pages
            yield connection

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        """Foreign keys are off, or rebuilding a table would delete the rows that refer to it."""
        with self._lock, self.transaction(_BEGIN_MIGRATION, reuse=False) as connection:
            yield connection

    def before_migration(self, connection: Connection, revision: str | None, asked: bool) -> None:
        if revision is not None:
            self.copy_to(self._sibling(f"backup-{revision}"))

    def back_up(self, folder: Path) -> Backend:
        if self.is_missing():
            raise UnavailableError(f"There is no database at {self.path}.")
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise ConflictError(f"{folder} is not an empty folder.")
        folder.mkdir(0o700, parents=True, exist_ok=True)
        try:
            self.copy_to(folder / _USUAL_NAME)
        except sqlite3.Error as error:
            message = f"The database at {self.path} can't be copied: {error}."
            raise UnavailableError(message) from None
        return SQLite(folder / _USUAL_NAME, self._settings)

    def copy_to(self, target: Path) -> None:
        """Copy the database, with what is still in its log, to a private file."""
        partial = target.with_name(f"{target.name}.partial")
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600)
        with closing(self._connect()) as source, closing(sqlite3.connect(partial)) as copy:
            source.backup(copy)
        partial.replace(target)

    def writers_folder(self, store_id: str) -> Path:
        return self._sibling("writers")

    def tidy(self) -> None:
        for backup in self.path.parent.glob(glob.escape(self._sibling("backup-").name) + "[0-9]*"):
            with suppress(FileNotFoundError):
                if time.time() - backup.stat().st_mtime > BACKUP_LIFETIME:
                    backup.unlink()
        self._reserve.top_up()

    def rebuild(self) -> bool:
        """Run VACUUM.

        `secure_delete` alone misses the copy that a row can leave when it moves to another page.
        """
        with self._lock, closing(self._connect()) as connection:
            # VACUUM writes a temporary copy and a log. It must not fill the disk for Jupyter.
            [(in_use,)] = connection.execute(_BYTES_IN_USE)
            if shutil.disk_usage(self.path.parent).free < 2 * in_use:
                # Merging the word index has just filled the log.
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            if shutil.disk_usage(self.path.parent).free < 2 * in_use:
                return False
            try:
                connection.execute("VACUUM")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                    raise
                return False  # The temporary copy may be on another disk.
        return True

    def scrub(self) -> bool:
        """Empty the write-ahead log of deleted text, unless a reader prevents that."""
        with self._lock, closing(self._connect()) as connection:
            return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def examine(self, connection: Connection) -> Iterator[Finding]:
        if not all(os.access(path, os.W_OK) for path in (self.path, self.path.parent)):
            remedy = "Give it and its folder to this account."
            yield Finding("permissions", "It can't be written.", remedy)
        mode = connection.exec_driver_sql("PRAGMA journal_mode").scalar()
        disk = f"a network filesystem ({self._network})" if self._network else "a local disk"
        remedy = "WAL is unsafe there. Set `ChatStore.journal_mode` to auto, and restart Jupyter."
        is_unsafe = mode == "wal" and self._network
        yield Finding("journal", f"{mode}, on {disk}.", remedy if is_unsafe else None)
        found = connection.exec_driver_sql("PRAGMA integrity_check").scalars()
        problems = [problem for problem in found if problem != "ok"]
        orphans = connection.exec_driver_sql("PRAGMA foreign_key_check").all()
        problems += [f"A row of {orphan[0]} has lost its parent." for orphan in orphans[:1]]
        remedy = "Save what can be read with `jupyter chat-store export`, or go back to a backup."
        yield Finding("integrity", *((problems[0], remedy) if problems else ("ok", None)))

    def _sibling(self, suffix: str) -> Path:
        return self.path.with_name(f"{self.path.name}-{suffix}")

    def _begin(self, driver: Any, begin: str) -> None:
        for statement in begin.split("; "):
            driver.execute(statement)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=self._timeout, isolation_level=None, check_same_thread=False
        )
        try:
            for pragma in (
                # With a rollback journal, a commit is the deletion of the journal, and only EXTRA
                # syncs that.
                "synchronous=EXTRA",
                "fullfsync=ON",
                "foreign_keys=ON",
                "secure_delete=ON",
                "cache_size=-1000",  # In KiB, for each of up to four connections.
            ):
                connection.execute(f"PRAGMA {pragma}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection
