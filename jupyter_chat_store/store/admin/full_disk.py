"""Makes deletions work on a full disk, where every other write fails.

SQLite logs each page that a deletion changes, so a deletion needs free space first. It gets that
from the backend's reserve. A conversation that is too large even for the reserve is deleted a few
messages at a time, with the log emptied in between.
"""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext, suppress
from datetime import datetime
from functools import partial
from typing import TypeVar

from sqlalchemy import select

from ..conversations import conversations, deleted_ids
from ..engine import erasures, schema
from ..engine.commits import commit
from ..engine.connector import DiskFullError, OpenDatabase
from ..engine.database import Database
from ..engine.sql_runner import within
from ..engine.transaction import Transaction

T = TypeVar("T")

_MOST_MESSAGES_AT_ONCE = 256


async def delete(database: Database, deletion: Callable[[Transaction], T]) -> T:
    """Commit a deletion. If the disk is full, release the reserve and try once more."""
    with suppress(DiskFullError):
        return await database.write(deletion)
    await _make_room(database)
    return await database.write(deletion)


async def delete_conversation(
    database: Database,
    conversation_id: str,
    deletion: Callable[[Transaction], object],
    only_if: Callable[[Transaction], bool] = lambda _: True,
) -> None:
    """Like `delete`, for a deletion of this whole conversation, however large it is.

    If `deletion` checks a condition, pass that as `only_if` too. It is checked before the first of
    any slices.
    """
    with suppress(DiskFullError):
        await delete(database, deletion)
        return
    expiry = await delete(database, lambda tx: only_if(tx) and _expire(tx, conversation_id))
    if not expiry:
        return

    def finish(tx: Transaction) -> None:
        if _still_expires(tx, conversation_id, expiry):
            deletion(tx)

    await _delete_messages(database, conversation_id, expiry)
    await delete(database, finish)


async def _make_room(database: Database) -> None:
    """Release the reserve, and empty the database's log."""
    await asyncio.to_thread(database.connector.release_reserve)
    with suppress(DiskFullError):
        await database.use(lambda opened: opened.backend.scrub(), on_writer=True)


def _expire(tx: Transaction, conversation_id: str) -> datetime:
    """Make the conversation expired, so that housekeeping ends a deletion that is cut short.

    Returns its `expires_at`.
    """
    with conversations.editing(tx, conversation_id) as edit:
        expiry = edit.record.expires_at
        if expiry is None or expiry > tx.now:
            expiry = edit.record.expires_at = tx.now
            edit.next_version()
    return expiry


def _still_expires(tx: Transaction, conversation_id: str, expiry: datetime) -> bool:
    """False if housekeeping has finished the deletion, even if a new conversation has the id."""
    record = conversations.find(tx, conversation_id)
    return record is not None and record.expires_at == expiry


async def _delete_messages(database: Database, conversation_id: str, expiry: datetime) -> None:
    """Delete all the messages, as many at a time as there is room for."""
    count, overwrites = _MOST_MESSAGES_AT_ONCE, True
    while True:
        await _make_room(database)
        work = partial(_delete_oldest, conversation_id=conversation_id, expiry=expiry, count=count)
        try:
            if not await database.use(partial(_commit, work, overwrites), on_writer=True):
                return
            count, overwrites = min(2 * count, _MOST_MESSAGES_AT_ONCE), True
        except DiskFullError:
            if not overwrites:
                raise
            # If even one message is too large to overwrite, leave its text to the next rebuild.
            count, overwrites = max(count // 2, 1), count > 1


def _commit(work: Callable[[Transaction], bool], overwrites: bool, opened: OpenDatabase) -> bool:
    with nullcontext() if overwrites else opened.backend.without_overwriting():
        (answer,), _ = commit(opened, [work])
    return bool(answer)


def _delete_oldest(tx: Transaction, conversation_id: str, expiry: datetime, count: int) -> bool:
    """Delete the first `count` messages, and leave their markers. False if there were none."""
    if not _still_expires(tx, conversation_id, expiry):
        return False
    record, messages = conversations.get(tx, conversation_id), schema.messages
    oldest = select(messages.c.seq, messages.c.id).where(within(messages)).order_by(messages.c.seq)
    found = tx.execute(oldest.limit(count), conversation_id).all()
    if not found:
        return False
    for table in (schema.search_entries, messages):
        doomed = table.c.seq <= found[-1].seq
        tx.execute(table.delete().where(within(table), doomed), conversation_id)
    if record.host_id is not None:
        chat = record.host_id, deleted_ids.location_hash(conversations.location_of(record))
        deleted_ids.add_missing(tx, [deleted_ids.Marker(record.id, row.id, *chat) for row in found])
    erasures.note(tx)
    return True
