"""Remembers the message ids of deleted conversations, so their chat files don't bring them back.

Each message leaves a *marker*, which has only ids and a hash of the file's location.
"""

import hashlib
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict
from sqlalchemy import bindparam, exists, literal, select, tuple_

from ...records import Id
from ..engine.schema import erased, messages
from ..engine.sql_runner import insert_into, mine, within
from ..engine.transaction import Transaction

_HOSTS = select(erased.c.host_id).where(mine(erased), erased.c.message_id == bindparam("_id"))
_THIS = within(erased) & (erased.c.message_id == bindparam("_id"))
_IS_MARKED_OR_STORED = select(
    exists().where(_THIS) | exists().where(within(messages), messages.c.id == bindparam("_id"))
)
_IDS_PER_QUERY = 500


class Marker(Struct, frozen=True):
    """What is left of one message of a deleted conversation, as it is exported and imported."""

    conversation_id: Id
    message_id: Id
    host_id: str
    location_hash: Annotated[str, Meta(pattern=r"^[0-9a-f]{32}$")]


_MARKERS = select(*(erased.c[name] for name in Marker.__struct_fields__)).where(mine(erased))


def remember(tx: Transaction, conversation_id: str, host_id: str, location: str | None) -> None:
    """Record the ids of a conversation's messages, just before it is deleted."""
    m = messages.c
    marked = exists().where(within(erased), erased.c.message_id == m.id)
    known = literal(host_id, erased.c.host_id.type), literal(location_hash(location))
    ids = select(m.owner, m.conversation_id, m.id, *known).where(within(messages), ~marked)
    tx.execute(erased.insert().from_select(list(erased.c), ids), conversation_id)


def clear(tx: Transaction, conversation_id: str) -> str | None:
    """Forget a conversation's deletion. Returns the host id that it had, if it was remembered."""
    host_id = tx.execute(
        select(erased.c.host_id).where(within(erased)).limit(1), conversation_id
    ).scalar()
    tx.execute(erased.delete().where(within(erased)), conversation_id)
    return host_id


def exists_for(tx: Transaction, conversation_id: str) -> bool:
    """Whether a deleted conversation with this id is remembered."""
    return bool(tx.execute(select(exists().where(within(erased))), conversation_id).scalar())


def hosts_of(tx: Transaction, message_id: str) -> Sequence[str]:
    """The host ids of the deleted conversations that had this message."""
    return tx.execute(_HOSTS, _id=message_id).scalars().all()


def was_deleted_at(tx: Transaction, location: str | None, message_ids: Sequence[str]) -> bool:
    """Whether any of these messages was in a deleted conversation whose file was at `location`."""
    here = erased.c.location_hash == location_hash(location), erased.c.message_id.in_(message_ids)
    return tx.execute(select(erased.c.message_id).where(mine(erased), *here)).first() is not None


def of_conversation(tx: Transaction, conversation_id: str) -> list[Marker]:
    return [
        Marker(**row._asdict())
        for row in tx.execute(_MARKERS.where(within(erased)), conversation_id)
    ]


def of_messages(tx: Transaction, message_ids: Sequence[str]) -> list[Marker]:
    found: list[Marker] = []
    for start in range(0, len(message_ids), _IDS_PER_QUERY):
        some = erased.c.message_id.in_(message_ids[start : start + _IDS_PER_QUERY])
        found += (Marker(**row._asdict()) for row in tx.execute(_MARKERS.where(some)))
    return found


def after(tx: Transaction, last: Marker | None, limit: int) -> list[Marker]:
    """Up to `limit` markers in order, beginning after `last`."""
    key = erased.c.conversation_id, erased.c.message_id
    start = (last.conversation_id, last.message_id) if last else ("", "")
    later = _MARKERS.where(tuple_(*key) > start).order_by(*key).limit(limit)
    return [Marker(**row._asdict()) for row in tx.execute(later)]


def add_missing(tx: Transaction, markers: Sequence[Marker]) -> list[Marker]:
    """Add the markers that are new, except those of messages that are stored. Returns them."""
    added = []
    for marker in markers:
        found = tx.execute(_IS_MARKED_OR_STORED, marker.conversation_id, _id=marker.message_id)
        if not found.scalar():
            tx.execute_prepared(insert_into(erased), **asdict(marker))
            added.append(marker)
    return added


def remove(tx: Transaction, markers: Sequence[Marker]) -> None:
    statement = erased.delete().where(_THIS)
    for marker in markers:
        tx.execute(statement, marker.conversation_id, _id=marker.message_id)


def location_hash(location: str | None) -> str:
    """Hash a location for storing, because a file's name can reveal as much as a title."""
    return hashlib.sha256((location or "").encode(errors="replace")).hexdigest()[:32]
