"""Brings a database to this release's schema, or says why it can't be used.

Different releases may share one database. A migration that older releases can't work with must set
`store_info.oldest_writer` to the first release that can. Any other migration leaves that column
alone, and older releases carry on with the newer schema.
"""

from collections.abc import Generator
from functools import cache
from pathlib import Path

from packaging.version import Version
from sqlalchemy import Connection, column, inspect, select, table

from ..._version import __version__
from ...errors import UnavailableError
from .backends import Backend
from .findings import Finding
from .schema import VERSION_TABLE, store_info
from .sql_runner import SqlRunner, driver_of

MIGRATIONS = Path(__file__).with_name("migrations")

_OLDEST_WRITER = str(select(store_info.c.oldest_writer))


def upgrade(backend: Backend, asked: bool) -> None:
    """Run the migrations that the database lacks, in one transaction, if the backend allows it.

    `asked` is true if an admin ran `db upgrade`.
    """
    with backend.reading() as connection:
        if not is_behind(revision_of(connection)):
            check_release(connection)
            return
    with backend.migrating() as connection:
        # Another process may have done it while this one waited for the lock.
        revision = revision_of(connection)
        if is_behind(revision):
            backend.before_migration(connection, revision, asked)
            _run_alembic(connection)
            backend.after_migration(connection)
        check_release(connection)


def examine(backend: Backend, sql: SqlRunner) -> Generator[Finding, None, bool]:
    """Yield `doctor`'s findings on the schema, the owner and the database itself.

    Returns whether the schema is up to date, so that the tables can be read. Nothing is migrated.
    """
    revision = revision_of(sql.connection)
    if is_behind(revision):
        yield Finding("schema", f"It is at {revision}.", "Run `jupyter chat-store db upgrade`.")
        return False
    check_release(sql.connection)
    backend.identify(sql.connection)
    yield Finding("schema", f"revision {revision}")
    yield Finding("owner", backend.owner)
    yield from backend.examine(sql.connection)
    return True


def check_release(connection: Connection) -> None:
    """Raise `UnavailableError` if the database needs a newer release than this one."""
    ((oldest,),) = driver_of(connection).execute(_OLDEST_WRITER).fetchall()
    if _is_newer(oldest):
        raise UnavailableError(
            f"The database was upgraded by a newer release. It needs jupyter-chat-store {oldest} "
            f"or later, and this is {__version__}. Upgrade the package in this environment.",
            "database_too_new",
        )


@cache
def _is_newer(release: str) -> bool:
    return Version(release) > Version(__version__)


def revision_of(connection: Connection) -> str | None:
    """The number of the last migration that the database has had, or None if it is empty."""
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.scalar(select(table(VERSION_TABLE, column("version_num"))))


def is_behind(revision: str | None) -> bool:
    """Whether there is a migration later than `revision`.

    Each migration's file name begins with its number, so a usual start needn't import Alembic.
    """
    newest = max(file.name[:4] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))
    return revision is None or revision < newest


def _run_alembic(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
