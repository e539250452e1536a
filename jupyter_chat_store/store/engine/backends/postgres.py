"""All that is particular to PostgreSQL: its connections, timeouts and locks.

Behind a pooler such as PgBouncer, each transaction may run in a different session of the server.
So nothing may outlast its transaction: use `SET LOCAL`, and only locks that end at the commit.
"""

import hashlib
import math
import socket
import time
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

import psycopg
from sqlalchemy import URL, Connection, NullPool, create_engine, event
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from ....errors import InvalidInputError, UnavailableError
from ...settings import DEFAULT_OWNER, StoreSettings, local_folder
from ..findings import Finding
from ..prepared import Among, Size, Utf8
from ..sql_runner import SqlRunner, driver_of
from . import logins
from .base import Address, Backend, names_our_table
from .gin import GinEngine

# Writers lock their owner's row. An advisory lock won't do, as any other user could take it.
_LOCK_OWNER = (
    "INSERT INTO chat_owners VALUES (%s, 0) "
    "ON CONFLICT (owner) DO UPDATE SET probes = 0 WHERE false"
)
_MAY_LOCK_STORE = "SELECT has_table_privilege(to_regclass('chat_store_info'), 'UPDATE')"
_LOCK_STORE = "SELECT FROM chat_store_info FOR UPDATE"
_LOCK_EMPTY_DATABASE = "SELECT pg_advisory_xact_lock(1784899699)"
# SQLSTATE codes, or their first two characters. Any other is a fault in our SQL or its values.
_OUTAGE_CODES = (
    *("08", "28", "3D"),  # connection, login, missing database
    *("25006", "25P03", "25P04"),  # a standby that can't be written, a transaction's timeouts
    *("3F", "42501"),  # missing schema, missing privilege
    *("40", "55", "72"),  # deadlock, lock timeout, old snapshot
    *("53", "57", "58", "F0", "XX"),  # resources, shutdown, system, configuration, corruption
)
_THIS_MACHINE = ("/", "@", "localhost", "127.", "::1")


@compiles(Utf8, "postgresql")
def _compile_utf8(element: Utf8, compiler: SQLCompiler, **options: Any) -> str:
    return f"convert_to({compiler.process(element.clauses, **options)}, 'UTF8')"


@compiles(Size, "postgresql")
def _compile_size(element: Size, compiler: SQLCompiler, **options: Any) -> str:
    return f"octet_length({compiler.process(element.clauses, **options)})"


@compiles(Among, "postgresql")
def _compile_among(element: Among, compiler: SQLCompiler, **options: Any) -> str:
    column, numbers = (compiler.process(clause, **options) for clause in element.clauses)
    return f"{column} = ANY ((SELECT string_to_array({numbers}, ','))::bigint[])"


class _Silence(psycopg.OperationalError):
    """The server has not answered within the time allowed."""


class _Connection(psycopg.Connection[Any]):
    """A connection that gives up when the server has been silent for `patience` seconds.

    TCP's own timeouts don't notice a server that is frozen but still connected.
    """

    patience = math.inf
    is_pooled = False

    def adapt_to_pooler(self) -> None:
        """Stop preparing statements if there is a pooler, since they belong to one session.

        At login a server tells the client its process id, whereas a pooler makes one up.
        """
        session = self.execute("SELECT pg_backend_pid()").fetchone()
        self.is_pooled = session != (self.info.backend_pid,)
        if self.is_pooled:
            self.prepare_threshold = None

    def wait(self, gen: Generator[Any, Any, Any], *args: Any, **kwargs: Any) -> Any:
        return super().wait(self._watched(gen), *args, **kwargs)

    def _watched(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        heard = time.monotonic()
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > self.patience:
                    self.pgconn.finish()
                    raise _Silence(f"it has said nothing for {self.patience:g} seconds")
                wanted = steps.send(ready)
        except StopIteration as done:
            return done.value


class PostgreSQL(Backend):
    search_engine = GinEngine()
    advice_if_unreadable = "tell the database's admin."
    has_logins = True
    idle_interval = 300.0

    def __init__(self, url: URL, settings: StoreSettings) -> None:
        if "@" in f"{url.host}{url.database}":
            # Otherwise the rest of the password would be read as the host, and shown in errors.
            raise UnavailableError("In `ChatStore.db_url`, write a password's @ as %40.")
        self._url = url.set(drivername="postgresql+psycopg")
        self.name = self.url_of(url.username, None).partition("?")[0]
        self._wanted_owner = settings.owner
        self._timeout, self._patience = settings.timeout, settings.reply_timeout
        engine = create_engine(
            self._url,
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
            paramstyle="format",
            use_native_hstore=False,
            hide_parameters=True,
        )
        event.listen(engine, "do_connect", self._connect)
        super().__init__(engine)
        # Set for each transaction, as a connection pooler requires.
        self._begin_writing = (
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = on;"
            f"SET LOCAL lock_timeout = {max(1, round(self._timeout * 1000))};"
            # A frozen Jupyter server must not block its owner's other servers for ever.
            "SET LOCAL idle_in_transaction_session_timeout = '5min'"
        )

    def url_of(self, role: str | None, password: str | None) -> str:
        """This database's URL for another login, without any of the current login's credentials."""
        own = ("user", "password", "passfile", "sslpassword", "sslcert", "sslkey")
        url, query = self._url, self._url.difference_update_query(own).query
        other = URL.create("postgresql", role, password, url.host, url.port, url.database, query)
        return other.render_as_string(hide_password=False)

    def prepare(self, may_create: bool) -> None:
        with self.reading() as connection:
            encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding != "UTF8":
            raise UnavailableError(f"The database at {self.name} is in {encoding}. It needs UTF8.")

    def identify(self, connection: Connection) -> None:
        wanted = self._wanted_owner
        if logins.is_swapped(connection):
            raise UnavailableError(
                f"The connection pooler at {self.name} replaces this login with another, and so "
                "keeps no users apart. Its admin must remove `user=` from the database's entry."
            )
        if logins.is_admin(connection):
            self.owner = wanted or DEFAULT_OWNER
            return
        self.owner = logins.own_owner(connection)
        if wanted and wanted != self.owner:
            raise UnavailableError(
                f"`ChatStore.owner` is {wanted!r}, but this database login belongs to "
                f"{self.owner!r}. Unset it."
            )

    def sees_all_owners(self, sql: SqlRunner) -> bool:
        return logins.is_admin(sql.connection)

    def is_outage(self, error: BaseException) -> bool:
        if not isinstance(error, psycopg.Error):
            return isinstance(error, OSError)
        if error.sqlstate is None:  # The server has not answered.
            return isinstance(error, psycopg.OperationalError)
        if error.diag.source_function == "parserOpenTable":  # There is no such table.
            return names_our_table(error.diag.message_primary or "")
        return error.sqlstate.startswith(_OUTAGE_CODES)

    def address(self, sql: SqlRunner) -> Address:
        info = sql.driver.info
        schema = sql.connection.exec_driver_sql("SELECT current_schema()").scalar()
        machine = socket.gethostname() if info.host.startswith(_THIS_MACHINE) else None
        return Address(f"{info.host}:{info.port}/{info.dbname} ({schema})", machine)

    def may_have_store(self, sql: SqlRunner, place: str, store_id: str) -> bool:
        """Only this server is asked. A database on another server is assumed to be still there."""
        if sql.driver.is_pooled:  # A pooler has its own names for databases, on any servers.
            return True
        info = sql.driver.info
        server = f"{info.host}:{info.port}/"
        names = sql.connection.exec_driver_sql("SELECT datname FROM pg_database").scalars().all()
        is_listed = any(place.startswith(f"{server}{name} (") for name in names)
        return is_listed or not place.startswith(server)

    def describe(self, error: BaseException) -> str:
        # Use only the primary message: an error's details can quote a statement or a row.
        brief = error.diag.message_primary if isinstance(error, psycopg.Error) else None
        return super().describe(Exception(brief) if brief else error)

    def reading(self) -> AbstractContextManager[Connection]:
        return self.transaction("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    @contextmanager
    def writing(self, writes: int = 1) -> Iterator[Connection]:
        with self.transaction(self._begin_writing) as connection:
            driver_of(connection).execute(_LOCK_OWNER, [self.owner])
            yield connection

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        waiting = max(1, round(self._patience * 1000))
        begin = f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {waiting}"
        with self.transaction(begin, reuse=False) as connection:
            driver = driver_of(connection)
            driver.patience = math.inf
            (is_admin,) = driver.execute(_MAY_LOCK_STORE).fetchone()
            if is_admin is None:
                driver.execute(_LOCK_EMPTY_DATABASE)
            elif is_admin:
                # Once the tables exist there may be users, so take a lock that they can't take.
                driver.execute(_LOCK_STORE)
            yield connection

    def before_migration(self, connection: Connection, revision: str | None, asked: bool) -> None:
        """Only an empty database is migrated unasked.

        Any other may be shared, and has no backup.
        """
        if revision is None:
            allowed = logins.may_create_tables(connection)
        else:
            allowed = asked and logins.is_admin(connection)
        if not allowed:
            state = "has no tables yet" if revision is None else "has an older release's schema"
            raise UnavailableError(
                f"The database at {self.name} {state}. Its admin must run `jupyter chat-store db "
                "upgrade`, with a login that owns it.",
                "database_needs_upgrade",
            )

    def after_migration(self, connection: Connection) -> None:
        logins.grant(connection)

    def back_up(self, folder: Path) -> Backend:
        raise InvalidInputError(
            "`backup` is for SQLite. Back PostgreSQL up with pg_dump, or one owner with `export`."
        )

    def manage_logins(self) -> logins.Logins:
        with self.reading() as connection:
            if not logins.is_admin(connection):
                raise UnavailableError("Only the login that owns the database manages its users.")
        return logins.Logins(self.migrating, self.url_of)

    def writers_folder(self, store_id: str) -> Path:
        # Each owner has a folder. A process removes a dead writer's file once it has interrupted
        # that writer's streams, and it can do that only for its own owner.
        return local_folder() / f"writers-{store_id}-{_digest(self.owner)}"

    def examine(self, connection: Connection) -> Iterator[Finding]:
        if logins.is_admin(connection):
            yield Finding("isolation", "This is an admin's login, which sees every owner.")
        else:
            yield Finding("isolation", "The database confines this login to its owner.")
        if exposed := logins.unconfined_tables(connection):
            detail = f"Row-level security is off for {', '.join(exposed)}."
            yield Finding("isolation", detail, "Have the admin turn it on with ALTER TABLE.")

    def _was_stale(self, error: Exception) -> bool:
        """After the server restarts, every pooled connection is dead."""
        return not isinstance(error, _Silence)

    def _connect(self, _dialect: Any, _record: Any, args: Any, given: dict[str, Any]) -> Any:
        options: dict[str, Any] = {
            "connect_timeout": max(2, math.ceil(self._timeout)),
            "application_name": "jupyter-chat-store",
            **given,
            "client_encoding": "utf8",
            "autocommit": True,
        }
        try:
            with ExitStack() as on_failure:
                connection = _Connection.connect(*args, **options)
                on_failure.callback(connection.close)
                connection.patience = self._patience
                connection.adapt_to_pooler()
                on_failure.pop_all()
        except psycopg.Error as error:
            raise psycopg.OperationalError(self.describe(error)) from None
        return connection


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
