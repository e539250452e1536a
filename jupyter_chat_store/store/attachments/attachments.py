"""Reads and writes attachments' records.

A message holds a copy of its attachments' records, so code that changes an attachment must update
that message too.
"""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace
from sqlalchemy import ColumnElement, bindparam, exists, func, select

from ...errors import DamagedError, InvalidInputError, NotFoundError, UnavailableError
from ...ids import is_id, new_id
from ...records import Attachment
from ..blobs.base import is_hash
from ..engine.prepared import Utf8
from ..engine.schema import attachments, garbage
from ..engine.sql_runner import insert_into, mine, within
from ..engine.stored_json import Codec
from ..engine.transaction import Transaction
from . import claims

CODEC = Codec(Attachment)

_a = attachments.c
_THIS = within(attachments) & (_a.id == bindparam("_id"))
_MIME_TYPE = re.compile(r"[a-z0-9][a-z0-9!#$&^_.+-]{0,126}/[a-z0-9][a-z0-9!#$&^_.+-]{0,126}")


def with_url(tx: Transaction, record: Attachment) -> Attachment:
    """A copy of the record with the URL that its bytes are served at."""
    ids = (quote(id_, safe="") for id_ in (record.conversation_id or "", record.id))
    return replace(
        record, url="{}/conversations/{}/attachments/{}/content".format(tx.context.url, *ids)
    )


def find(tx: Transaction, conversation_id: str, attachment_id: str) -> Attachment | None:
    stored = _stored(tx, conversation_id, attachment_id)
    if stored is None:
        return None
    if record := CODEC.decode(stored, id=attachment_id):
        return with_url(tx, record)
    raise _report(tx, conversation_id, attachment_id)


def get(tx: Transaction, conversation_id: str, attachment_id: str) -> Attachment:
    found = find(tx, conversation_id, attachment_id)
    if found is None:
        raise _not_found(attachment_id)
    return found


def message_of(tx: Transaction, conversation_id: str, attachment_id: str) -> str | None:
    """The id of the attachment's message, if it has one, even if its record is damaged."""
    if _stored(tx, conversation_id, attachment_id) is None:
        raise _not_found(attachment_id)
    return tx.execute(
        select(_a.message_id).where(_THIS), conversation_id, _id=attachment_id
    ).scalar()


def all_in(tx: Transaction, conversation_id: str) -> list[Attachment]:
    """The conversation's attachments, without any whose records are damaged."""
    statement = select(_a.id, Utf8(_a.record)).where(within(attachments)).order_by(_a.number)
    rows: Any = tx.execute(statement, conversation_id)
    found = []
    for attachment_id, stored in rows:
        if record := CODEC.decode(stored, id=attachment_id):
            found.append(with_url(tx, record))
        else:
            _report(tx, conversation_id, attachment_id)
    return found


def put(
    tx: Transaction, conversation_id: str, record: Attachment, original: bytes | None = None
) -> Attachment:
    """Add the record, or replace the one with its id. `original` is the JSON that it copies."""
    claims.refuse_if_claimed(tx, record.sha256)
    mime_type = record.mime_type.partition(";")[0].strip().lower()
    record = replace(
        tx.context.masker.mask(record),
        conversation_id=conversation_id,
        mime_type=mime_type if _MIME_TYPE.fullmatch(mime_type) else "application/octet-stream",
        url=None,
    )
    columns = {"message_id": record.message_id, "sha256": record.sha256}
    stored = _stored(tx, conversation_id, record.id)
    if stored is None:
        last = tx.execute(select(func.max(_a.number)).where(within(attachments)), conversation_id)
        tx.execute_prepared(
            insert_into(attachments),
            conversation_id=conversation_id,
            id=record.id,
            number=(last.scalar() or 0) + 1,
            record=CODEC.encode(record, over=original),
            **columns,
        )
    else:
        if CODEC.decode(stored, id=record.id):  # A damaged record is left as it is.
            columns["record"] = CODEC.encode(record, over=stored)
        tx.execute(attachments.update().where(_THIS), conversation_id, _id=record.id, **columns)
    return with_url(tx, record)


def copy(
    tx: Transaction, conversation_id: str, source: Attachment, **changes: str | None
) -> Attachment:
    """Put a stored attachment in a conversation, with any fields that a later release gave it."""
    stored = _stored(tx, source.conversation_id or "", source.id)
    original = stored if stored and CODEC.decode(stored) else None
    return put(tx, conversation_id, replace(source, **changes), original)


def assign(
    tx: Transaction,
    conversation_id: str,
    message_id: str,
    wanted: Sequence[Attachment],
    had: Sequence[Attachment] = (),
) -> list[Attachment]:
    """Give a message the stored attachments that `wanted` names, in place of those it `had`.

    One that belongs elsewhere is copied. One that it loses stays in the conversation.
    """
    assigned: dict[str, Attachment] = {}
    for number, named in enumerate(wanted):
        record = find(tx, named.conversation_id or conversation_id, named.id)
        record = record or find(tx, conversation_id, named.id)
        if record is None:
            raise InvalidInputError(
                f"Invalid `attachments[{number}]`: nothing with its `id` has been uploaded."
            )
        here = find(tx, conversation_id, record.id)
        is_taken = here and (
            here.message_id not in (None, message_id) or here.sha256 != record.sha256
        )
        id_ = new_id() if is_taken else record.id
        assigned[id_] = copy(tx, conversation_id, record, id=id_, message_id=message_id)
    for record in had:
        if record.id not in assigned:
            put(tx, conversation_id, replace(record, message_id=None))
    return list(assigned.values())


def remove(tx: Transaction, conversation_id: str, *which: ColumnElement[bool]) -> None:
    """Delete the attachments that meet the conditions, and list their bytes as garbage."""
    noted = exists().where(mine(garbage), garbage.c.sha256 == _a.sha256)
    hashes = select(_a.owner, _a.sha256).where(within(attachments), *which, ~noted).distinct()
    tx.execute(garbage.insert().from_select(["owner", "sha256"], hashes), conversation_id)
    tx.execute(attachments.delete().where(within(attachments), *which), conversation_id)


def garbage_hashes(tx: Transaction) -> Sequence[str]:
    """The hashes of deleted attachments whose bytes have not been dealt with yet."""
    return tx.execute(select(garbage.c.sha256).where(mine(garbage))).scalars().all()


def hashes(tx: Transaction) -> set[str]:
    """The hashes of all the bytes that the owner's records refer to."""
    return set(tx.execute(select(_a.sha256).where(mine(attachments))).scalars())


def collect(tx: Transaction, hashes: Sequence[str]) -> bool:
    """Remove local bytes with these hashes, except those that a record still refers to.

    Returns False if their storage is unavailable. Never call this in the commit that deletes their
    records: if that commit failed, the records would be back without their bytes.
    """
    used = select(_a.id).where(mine(attachments), _a.sha256 == bindparam("_hash")).limit(1)
    done = garbage.delete().where(mine(garbage), garbage.c.sha256 == bindparam("_hash"))
    for sha256 in hashes:
        if is_hash(sha256) and not tx.execute(used, _hash=sha256).first():
            try:
                tx.context.blobs.remove(sha256)
            except UnavailableError:
                return False
        tx.execute(done, _hash=sha256)
    return True


def _stored(tx: Transaction, conversation_id: str, attachment_id: str) -> bytes | None:
    """The attachment's stored JSON, or None if there is no such attachment."""
    if not is_id(attachment_id):
        return None
    return tx.execute(
        select(Utf8(_a.record)).where(_THIS), conversation_id, _id=attachment_id
    ).scalar()


def _not_found(attachment_id: str) -> NotFoundError:
    return NotFoundError(
        f"There is no attachment with the id {attachment_id[:200]!r}.", "attachment_not_found"
    )


def _report(tx: Transaction, conversation_id: str, attachment_id: str) -> DamagedError:
    return tx.context.damage.report(conversation_id, f"attachment {attachment_id!r}")
