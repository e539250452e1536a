"""What an admin does to the store as a whole: upgrade, examine and back it up. All of it blocks."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import Connection, func, select

from ...credentials.redaction import mask_passwords
from ...errors import ConflictError, InvalidInputError, UnavailableError
from ..attachments import attachments
from ..attachments.ownership import REMEDY, Ownership
from ..blobs import Folder, blobs_for, prefix_of
from ..engine import migrate
from ..engine.backends import Backend, SQLite, backend_for
from ..engine.connector import Connector, OpenDatabase
from ..engine.findings import Finding
from ..engine.prepared import Utf8
from ..engine.schema import attachments as attachments_table
from ..engine.schema import conversations, messages, store_info
from ..settings import StoreSettings
from . import damaged_rows


def upgrade(settings: StoreSettings) -> str | None:
    """Gives the revision that the schema is then at."""
    with closing(Connector(settings, upgrades=True)) as connector:
        return connector.use(
            lambda opened: opened.read(lambda tx: migrate.revision_of(tx.connection))
        )


def claim_attachments(settings: StoreSettings, *, all_owners: bool) -> None:
    """Make this database the one that removes files from the attachments' folder."""

    def claim(opened: OpenDatabase) -> None:
        backend = opened.backend
        store_id, files = backend.read(_files)
        for owner in files if all_owners else [backend.owner]:
            blobs = blobs_for(settings, store_id, owner)
            if owner == backend.owner or blobs.sizes():
                Ownership(backend, backend.read, store_id, owner, blobs).claim()

    with closing(Connector(settings)) as connector:
        connector.use(claim)


def examine(settings: StoreSettings) -> Iterator[Finding]:
    """Changes nothing: a database that is missing or behind is left so."""
    try:
        backend = backend_for(settings)
    except UnavailableError as error:
        yield Finding("database", str(error), "Correct it in Jupyter's config.")
        return
    if isinstance(backend, SQLite) and not backend.path.exists():
        yield Finding("database", f"{backend.name} does not exist yet. Its first use makes it.")
        return
    yield Finding("database", backend.name)
    try:
        with backend.reading() as connection:
            yield from _examine_open(backend, connection, settings)
    except UnavailableError as error:
        yield Finding("database", str(error), "Nothing was written. Do as it says.")
    except Exception as error:
        if (cause := backend.cause_of_outage(error)) is None:
            raise
        remedy = "Check `ChatStore.db_url`. If it is right, " + (
            "stop Jupyter and put a backup in its place."
            if isinstance(backend, SQLite)
            else "tell the database's admin."
        )
        yield Finding("database", f"It can't be read: {cause}.", remedy)
    finally:
        backend.disconnect()


def _examine_open(
    backend: Backend, connection: Connection, settings: StoreSettings
) -> Iterator[Finding]:
    revision = migrate.revision_of(connection)
    if migrate.is_behind(revision):
        yield Finding("schema", f"It is at {revision}.", "Run `jupyter chat-store db upgrade`.")
        return
    migrate.check_release(connection)
    backend.identify(connection)
    yield Finding("schema", f"revision {revision}")
    yield Finding("owner", backend.owner)
    yield from backend.examine(connection)
    counts = [
        connection.scalar(select(func.count()).select_from(t)) for t in (conversations, messages)
    ]
    yield Finding("contents", "{:,} conversations and {:,} messages".format(*counts))
    yield from damaged_rows.examine(connection)
    store_id, files = _files(connection)
    own = blobs_for(settings, store_id, backend.owner)
    if own.sizes():
        yield from _examine_ownership(
            Ownership(backend, lambda work: work(connection), store_id, backend.owner, own)
        )
    lost, elsewhere = [], []
    for owner, wanted in files.items():
        held = blobs_for(settings, store_id, owner).sizes()
        if not held and owner != backend.owner:
            elsewhere.append(owner)
            continue
        lost += [f"{prefix_of(store_id, owner)}/{h}" for h in wanted if held.get(h) != wanted[h]]
    if elsewhere:
        yield Finding("attachments", f"Not checked for {len(elsewhere):,} owners with none here.")
    if lost:
        remedy = "Check `ChatStore.attachments_url`, or copy the files back from a backup."
        yield Finding("attachments", f"{len(lost)} missing or cut short, such as {lost[0]}", remedy)
    else:
        place = mask_passwords(settings.attachments_url)
        count = sum(len(files[owner]) for owner in files.keys() - elsewhere)
        yield Finding("attachments", f"{count:,} in {place}")


def _examine_ownership(ownership: Ownership) -> Iterator[Finding]:
    if objection := ownership.objection():
        detail = f"{objection} This database doesn't own them, and erases none."
        yield Finding("attachments", detail, REMEDY)
    elif ownership.is_shared() and (unknown := ownership.unknown_files()):
        detail = (
            f"Files without a record here: {len(unknown):,}. They may be another database's, so "
            "they are kept until `jupyter chat-store db claim-attachments` is run."
        )
        yield Finding("attachments", detail)


def back_up(settings: StoreSettings, folder: Path, progress: Callable[[int, int], None]) -> int:
    """Copy the database and every owner's attachments. Gives how many of those were missing."""
    source = backend_for(settings)
    if not isinstance(source, SQLite):
        raise InvalidInputError(
            "`backup` is for SQLite. Back PostgreSQL up with pg_dump, or one owner with `export`."
        )
    if not source.path.is_file():
        raise UnavailableError(f"There is no database at {source.path}.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ConflictError(f"{folder} is not an empty folder.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        source.copy_to(folder / "chat.sqlite")
    except sqlite3.Error as error:
        raise UnavailableError(f"The database at {source.path} can't be copied: {error}.") from None
    copy = SQLite(folder / "chat.sqlite", settings)
    with copy.reading() as connection:
        store_id, files = _files(connection)
    copy.disconnect()
    done, missing, total = 0, 0, sum(map(len, files.values()))
    for owner, hashes in files.items():
        originals = blobs_for(settings, store_id, owner)
        copies = Folder(folder / "attachments" / prefix_of(store_id, owner))
        held = originals.sizes()
        # From now on there is a copy, which must not be taken for the original.
        with suppress(UnavailableError):
            Ownership(source, source.read, store_id, owner, originals).take_if_free()
        for sha256 in hashes:
            if sha256 in held:
                with copies.fetching(originals, sha256) as upload:
                    copies.keep(upload)
            missing += sha256 not in held
            progress(done := done + 1, total)
    source.disconnect()
    return missing


def _files(connection: Connection) -> tuple[str, dict[str, dict[str, int]]]:
    """The store's id, and the size of each owner's attachments by their hashes."""
    files: defaultdict[str, dict[str, int]] = defaultdict(dict)
    a = attachments_table.c
    for owner, sha256, stored in connection.execute(select(a.owner, a.sha256, Utf8(a.record))):
        record = attachments.CODEC.decode(stored)
        files[owner][sha256] = record.size if record else -1  # No file fits a damaged record.
    return connection.execute(select(store_info.c.id)).scalar_one(), files
