"""Remembers the message ids of deleted conversations, so their chat files don't bring them back.

Only ids are kept, with a hash of the file's location.
"""

import hashlib
from collections.abc import Sequence

from sqlalchemy import bindparam, exists, literal, select

from ..engine.schema import erased, messages
from ..engine.sql_runner import mine, within
from ..engine.transaction import Transaction

_HOSTS = select(erased.c.host_id).where(mine(erased), erased.c.message_id == bindparam("_id"))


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


def location_hash(location: str | None) -> str:
    """Hash a location for storing, because a file's name can reveal as much as a title."""
    return hashlib.sha256((location or "").encode(errors="replace")).hexdigest()[:32]
