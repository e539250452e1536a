"""What an admin does to the store as a whole: examine it and back it up. All of it blocks."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import URL, Connection, exc, func, select

from ..errors import ConflictError, UnavailableError
from . import attachments, migrate
from .blobs import Blobs
from .schema import attachments as attachments_table
from .schema import conversations, messages, store_info
from .settings import StoreSettings
from .sqlite import SQLite


class Finding(NamedTuple):
    """`remedy` is set if this is a fault."""

    subject: str
    detail: str
    remedy: str | None = None


def examine(settings: StoreSettings) -> Iterator[Finding]:
    """Changes nothing: a database that is missing or behind is left so."""
    try:
        backend = SQLite(settings.db_url, settings.timeout)
    except UnavailableError as error:
        yield Finding("database", str(error), "Correct it in Jupyter's config.")
        return
    if not backend.path.exists():
        yield Finding("database", f"{backend.path} does not exist yet. Its first use makes it.")
        return
    yield Finding("database", f"{backend.path}, for the owner {settings.owner!r}")
    if not all(os.access(path, os.W_OK) for path in (backend.path, backend.path.parent)):
        yield Finding(
            "permissions", "It can't be written.", "Give it and its folder to this account."
        )
    try:
        with backend.reading() as connection:
            yield from _examine_open(connection, settings)
    except UnavailableError as error:
        yield Finding("database", str(error), "Nothing was written. Do as it says.")
    except exc.DBAPIError as error:
        remedy = (
            "Check `ChatStore.db_url`. If it is right, stop Jupyter and put a backup in its place."
        )
        yield Finding("database", f"It can't be read: {error.orig}.", remedy)
    finally:
        backend.disconnect()


def _examine_open(connection: Connection, settings: StoreSettings) -> Iterator[Finding]:
    revision = migrate.revision_of(connection)
    if migrate.is_behind(revision):
        yield Finding("schema", f"It is at {revision}.", "Run `jupyter chat-store db upgrade`.")
        return
    migrate.check_release(connection)
    yield Finding("schema", f"revision {revision}")
    problems = [
        p for p in connection.exec_driver_sql("PRAGMA integrity_check").scalars() if p != "ok"
    ]
    orphans = connection.exec_driver_sql("PRAGMA foreign_key_check").all()
    problems += [f"A row of {orphan[0]} has lost its parent." for orphan in orphans[:1]]
    if problems:
        remedy = "Save what can be read with `jupyter chat-store export`, or go back to a backup."
        yield Finding("integrity", problems[0], remedy)
        return
    counts = [
        connection.scalar(select(func.count()).select_from(t)) for t in (conversations, messages)
    ]
    yield Finding("integrity", "ok: {:,} conversations and {:,} messages".format(*counts))
    files = list(_files(connection, settings.attachments_url))
    lost = [path for path, size in files if not path.is_file() or path.stat().st_size != size]
    if lost:
        remedy = "Check `ChatStore.attachments_url`, or copy the files back from a backup."
        yield Finding("attachments", f"{len(lost)} missing or cut short, such as {lost[0]}", remedy)
    else:
        yield Finding("attachments", f"{len(files):,} in {settings.attachments_url}")


def back_up(settings: StoreSettings, folder: Path, progress: Callable[[int, int], None]) -> int:
    """Copy the database and every owner's attachments. Gives how many of those were missing."""
    source = SQLite(settings.db_url, settings.timeout)
    if not source.path.is_file():
        raise UnavailableError(f"There is no database at {source.path}.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ConflictError(f"{folder} is not an empty folder.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        source.copy_to(folder / "chat.sqlite")
    except sqlite3.Error as error:
        raise UnavailableError(f"The database at {source.path} can't be copied: {error}.") from None
    copy = SQLite(URL.create("sqlite", database=str(folder / "chat.sqlite")), settings.timeout)
    with copy.reading() as connection:
        places = (settings.attachments_url, str(folder / "attachments"))
        pairs = dict(
            zip(*([path for path, _ in _files(connection, p)] for p in places), strict=True)
        )
    copy.disconnect()
    missing = 0
    for number, (original, target) in enumerate(pairs.items(), 1):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            shutil.copy(original, target)
        except FileNotFoundError:
            missing += 1
        progress(number, len(pairs))
    return missing


def _files(connection: Connection, url: str) -> Iterator[tuple[Path, int]]:
    store_id = connection.execute(select(store_info.c.id)).scalar_one()
    for row in connection.execute(select(attachments_table.c.owner, attachments_table.c.record)):
        record = attachments.decode(row.record)
        yield Blobs(url, store_id, row.owner).path(record.sha256), record.size
