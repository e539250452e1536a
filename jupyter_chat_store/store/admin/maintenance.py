"""Upgrades, examines and backs up the store, for an admin's commands. Everything here blocks."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import func, select

from ...credentials.redaction import mask_passwords
from ...errors import UnavailableError
from ..attachments import attachments
from ..attachments.ownership import REMEDY, Ownership
from ..blobs import Folder, blobs_for, prefix_of
from ..engine import migrate
from ..engine.backends import Backend, backend_for
from ..engine.connector import Connector, OpenDatabase
from ..engine.findings import Finding
from ..engine.prepared import Utf8
from ..engine.schema import attachments as attachments_table
from ..engine.schema import conversations, messages, store_info
from ..engine.sql_runner import SqlRunner
from ..settings import StoreSettings
from . import damaged_rows


def upgrade(settings: StoreSettings) -> str | None:
    """Migrate the database, and return the revision that its schema is then at."""
    with closing(Connector(settings, upgrades=True)) as connector:
        return connector.use(lambda opened: opened.revision())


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
    """Yield the findings of `doctor`.

    Nothing is changed, even if the database is missing or old.
    """
    try:
        backend = backend_for(settings)
    except UnavailableError as error:
        yield Finding("database", str(error), "Correct it in Jupyter's config.")
        return
    if backend.awaits_creation():
        yield Finding("database", f"{backend.name} does not exist yet. Its first use makes it.")
        return
    yield Finding("database", backend.name)
    try:
        with backend.snapshot() as sql:
            yield from _examine_open(backend, sql, settings)
    except UnavailableError as error:
        yield Finding("database", str(error), "Nothing was written. Do as it says.")
    except Exception as error:
        if (cause := backend.cause_of_outage(error)) is None:
            raise
        remedy = f"Check `ChatStore.db_url`. If it is right, {backend.advice_if_unreadable}"
        yield Finding("database", f"It can't be read: {cause}.", remedy)
    finally:
        backend.disconnect()


def _examine_open(backend: Backend, sql: SqlRunner, settings: StoreSettings) -> Iterator[Finding]:
    is_up_to_date = yield from migrate.examine(backend, sql)
    if not is_up_to_date:
        return
    counts = [
        sql.execute(select(func.count()).select_from(t)).scalar() for t in (conversations, messages)
    ]
    yield Finding("contents", "{:,} conversations and {:,} messages".format(*counts))
    yield from damaged_rows.examine(sql)
    store_id, files = _files(sql)
    own = blobs_for(settings, store_id, backend.owner)
    if own.sizes():
        yield from _examine_ownership(
            Ownership(backend, lambda work: work(sql), store_id, backend.owner, own)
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
    """Copy the database and every owner's attachments.

    Returns how many attachments were missing.
    """
    source = backend_for(settings)
    copy = source.back_up(folder)
    store_id, files = copy.read(_files)
    copy.disconnect()
    done, missing, total = 0, 0, sum(map(len, files.values()))
    for owner, hashes in files.items():
        originals = blobs_for(settings, store_id, owner)
        copies = Folder(folder / "attachments" / prefix_of(store_id, owner))
        held = originals.sizes()
        # Mark the folder as the original's, so that the backup is never taken for its owner.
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


def _files(sql: SqlRunner) -> tuple[str, dict[str, dict[str, int]]]:
    """The store's id, and the size of each owner's attachments by their hashes."""
    files: defaultdict[str, dict[str, int]] = defaultdict(dict)
    a = attachments_table.c
    found: Any = sql.execute(select(a.owner, a.sha256, Utf8(a.record)))
    for owner, sha256, stored in found:
        record = attachments.CODEC.decode(stored)
        files[owner][sha256] = record.size if record else -1  # No file fits a damaged record.
    return sql.execute(select(store_info.c.id)).scalar_one(), files
