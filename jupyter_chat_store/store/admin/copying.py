"""Copies one owner's history from one store into another, row for row. Everything here blocks.

Each conversation is one commit, and the source is only read, so a copy is safe to run again.
"""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Table, select

from ...errors import InvalidInputError
from ..attachments import attachments, claims
from ..blobs import Upload
from ..conversations import conversations, deleted_ids
from ..engine import schema
from ..engine.backends import backend_for
from ..engine.commits import commit
from ..engine.connector import Connector
from ..engine.sql_runner import CONVERSATION, insert_into, mine, within
from ..engine.transaction import Transaction
from ..import_export import dump_and_load
from ..live_chats import chat_files
from ..settings import StoreSettings

T = TypeVar("T")
Rows = list[dict[str, Any]]

# A table comes before those that refer to it. Search entries are not copied, but rebuilt.
_PARTS = (
    *(schema.tags, schema.messages, schema.revisions, schema.feedback, schema.attachments),
    schema.former_locations,
)
_OUTLIVE_CONVERSATIONS = (
    *(schema.ledger, schema.erased),
    *(schema.imports, schema.import_entries, schema.flags),
)


@dataclass
class CopyResult:
    """What became of the source's conversations."""

    copied: int = 0
    unchanged: int = 0
    conflicts: list[str] = field(default_factory=list)
    """Ids that the target has with other content. They are left as they are in both."""


def copy(
    origin: StoreSettings,
    settings: StoreSettings,
    progress: Callable[[int, int], None],
    *,
    force: bool,
) -> CopyResult:
    """Copy the conversations that the target lacks, with the ledger and the deleted ids.

    Args:
        origin: The store to read.
        settings: The store to write.
        progress: Called after each conversation, with the number done and the total.
        force: Go on even if the bytes of some attachments are missing.
    """
    backend = backend_for(origin)
    if backend.is_missing():
        raise InvalidInputError(f"There is no database at {backend.name}.")
    result = CopyResult()
    with closing(Connector(origin)) as source, closing(Connector(settings)) as target:
        old, new = (connector.use(lambda opened: opened.context) for connector in (source, target))
        if (old.store_id, old.owner) == (new.store_id, new.owner):
            raise InvalidInputError("The source is the store in use. Set `ChatStore.db_url` first.")
        wanted, held = _read(source, attachments.hashes), old.blobs.sizes()
        if (missing := wanted - held.keys()) and not force:
            raise InvalidInputError(
                f"The source lacks the bytes of {len(missing):,} attachments. Say where they are "
                "with --attachments, or go on without them with --force."
            )
        ids = _read(source, dump_and_load.all_ids)
        if not ids and (others := _read(source, _owners)):
            raise InvalidInputError(
                f"The source has nothing of {old.owner!r}. Pass --owner: it has {others[:5]}."
            )
        for number, conversation_id in enumerate(ids, 1):
            tables = _read(source, partial(_rows_of, conversation_id))
            there = _read(target, partial(_rows_of, conversation_id))
            was_erased = partial(deleted_ids.exists_for, conversation_id=conversation_id)
            if there and _comparable(there) != _comparable(tables):
                result.conflicts.append(conversation_id)
            elif bool(there) or _read(target, was_erased):
                result.unchanged += 1
            elif tables:
                hashes = {row["sha256"] for row in tables[schema.attachments]} & held.keys()
                with ExitStack() as stack:
                    files = [stack.enter_context(new.blobs.fetching(old.blobs, h)) for h in hashes]
                    _write(target, partial(_insert, tables, files))
                result.copied += 1
            progress(number, len(ids))
        for table in _OUTLIVE_CONVERSATIONS:
            _write(target, partial(_add_missing, table, _read(source, partial(_all_of, table))))
    return result


def _rows_of(conversation_id: str, tx: Transaction) -> dict[Table, Rows]:
    """All of a conversation's rows, by table. Empty if there is no such conversation."""
    table = schema.conversations
    found = {table: _rows(tx, table, mine(table) & (table.c.id == CONVERSATION), conversation_id)}
    if not found[table]:
        return {}
    return found | {part: _rows(tx, part, within(part), conversation_id) for part in _PARTS}


def _comparable(tables: dict[Table, Rows]) -> list[Any]:
    """A conversation's rows for comparing two stores, without its search progress."""
    records = [row["record"] for row in tables.get(schema.conversations, ())]
    return [records, *(tables.get(part) for part in _PARTS)]


def _owners(tx: Transaction) -> list[str]:
    return sorted(tx.execute(select(schema.conversations.c.owner).distinct()).scalars())


def _all_of(table: Table, tx: Transaction) -> Rows:
    return _rows(tx, table, mine(table))


def _rows(tx: Transaction, table: Table, rule: Any, conversation_id: str | None = None) -> Rows:
    columns = (column for column in table.c if column.name != "owner")
    statement = select(*columns).where(rule).order_by(*table.primary_key)
    return [dict(row) for row in tx.execute(statement, conversation_id).mappings()]


def _insert(tables: dict[Table, Rows], files: list[Upload], tx: Transaction) -> None:
    """Write a conversation's rows and its attachments' bytes to the target."""
    (row,) = tables[schema.conversations]
    row |= {"indexed_version": 0, "unindexed": True, "stemmed_version": 0, "unstemmed": None}
    row |= {"catalogued_version": 0, "uncatalogued": None}
    # If the target has since got a conversation in the same slot or file, that one keeps it.
    if row["slot"] and chat_files.in_slot(tx, row["slot"]):
        row["slot"] = None
    record = conversations.CODEC.decode(row["record"].encode())
    place = conversations.location_of(record) if record else row["location"]
    rivals = chat_files.at(tx, place) if place else []
    for table, rows in tables.items():
        for row in rows:
            tx.execute_later(insert_into(table), **row)
    if place and rivals:
        chat_files.unlink(tx, place, sparing=rivals[0].id)
    for upload in files:
        claims.refuse_if_claimed(tx, upload.sha256)
        tx.context.blobs.keep(upload)


def _add_missing(table: Table, rows: Rows, tx: Transaction) -> None:
    key = [column for column in table.primary_key if column.name != "owner"]
    had = set(map(tuple, tx.execute(select(*key).where(mine(table)))))
    for row in rows:
        if tuple(row[column.name] for column in key) not in had:
            tx.execute_later(insert_into(table), **row)


def _read(connector: Connector, work: Callable[[Transaction], T]) -> T:
    return connector.use(lambda opened: opened.read(work))


def _write(connector: Connector, work: Callable[[Transaction], None]) -> None:
    connector.use(lambda opened: commit(opened, [work]))
