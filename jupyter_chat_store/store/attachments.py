"""Attachments' records. Whoever changes one must change its message's list of them too."""

import re
from collections.abc import Sequence
from urllib.parse import quote

import msgspec
from msgspec.structs import replace
from sqlalchemy import ColumnElement, bindparam, exists, func, select

from ..errors import InvalidInputError, NotFoundError, UnavailableError
from ..ids import is_id, new_id
from ..records import Attachment
from .blobs.base import is_hash
from .schema import attachments, garbage
from .transaction import Transaction, encode, mine, within

decode = msgspec.json.Decoder(Attachment).decode

_a = attachments.c
_THIS = within(attachments) & (_a.id == bindparam("_id"))
_MIME_TYPE = re.compile(r"[a-z0-9][a-z0-9!#$&^_.+-]{0,126}/[a-z0-9][a-z0-9!#$&^_.+-]{0,126}")


def with_url(tx: Transaction, record: Attachment) -> Attachment:
    ids = (quote(id_, safe="") for id_ in (record.conversation_id or "", record.id))
    return replace(
        record, url="{}/conversations/{}/attachments/{}/content".format(tx.scope.url, *ids)
    )


def find(tx: Transaction, conversation_id: str, attachment_id: str) -> Attachment | None:
    if not is_id(attachment_id):
        return None
    stored = tx.run(select(_a.record).where(_THIS), conversation_id, _id=attachment_id).scalar()
    return with_url(tx, decode(stored)) if stored else None


def get(tx: Transaction, conversation_id: str, attachment_id: str) -> Attachment:
    found = find(tx, conversation_id, attachment_id)
    if found is None:
        raise NotFoundError(
            f"There is no attachment with the id {attachment_id[:200]!r}.", "attachment_not_found"
        )
    return found


def all_in(tx: Transaction, conversation_id: str) -> list[Attachment]:
    statement = select(_a.record).where(within(attachments)).order_by(_a.number)
    return [with_url(tx, decode(stored)) for stored in tx.run(statement, conversation_id).scalars()]


def put(tx: Transaction, conversation_id: str, record: Attachment) -> Attachment:
    """Add the record, or replace the one with its id."""
    mime_type = record.mime_type.partition(";")[0].strip().lower()
    record = replace(
        tx.scope.masker.mask(record),
        conversation_id=conversation_id,
        mime_type=mime_type if _MIME_TYPE.fullmatch(mime_type) else "application/octet-stream",
        url=None,
    )
    columns = {"message_id": record.message_id, "sha256": record.sha256, "record": encode(record)}
    change = attachments.update().where(_THIS)
    if not tx.run(change, conversation_id, _id=record.id, **columns).rowcount:
        last = tx.run(select(func.max(_a.number)).where(within(attachments)), conversation_id)
        number = (last.scalar() or 0) + 1
        tx.insert(
            attachments, conversation_id=conversation_id, id=record.id, number=number, **columns
        )
    return with_url(tx, record)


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
        if here and (here.message_id not in (None, message_id) or here.sha256 != record.sha256):
            record.id = new_id()
        assigned[record.id] = put(tx, conversation_id, replace(record, message_id=message_id))
    for record in had:
        if record.id not in assigned:
            put(tx, conversation_id, replace(record, message_id=None))
    return list(assigned.values())


def remove(tx: Transaction, conversation_id: str, *which: ColumnElement[bool]) -> None:
    """Delete records, and note their bytes for `collect`."""
    noted = exists().where(mine(garbage), garbage.c.sha256 == _a.sha256)
    hashes = select(_a.owner, _a.sha256).where(within(attachments), *which, ~noted).distinct()
    tx.run(garbage.insert().from_select(list(garbage.c), hashes), conversation_id)
    tx.run(attachments.delete().where(within(attachments), *which), conversation_id)


def noted(tx: Transaction) -> Sequence[str]:
    return tx.run(select(garbage.c.sha256).where(mine(garbage))).scalars().all()


def sizes(tx: Transaction) -> dict[str, int]:
    """Of all the bytes that the owner's records refer to, by their hashes."""
    records = map(decode, tx.run(select(_a.record).where(mine(attachments))).scalars())
    return {record.sha256: record.size for record in records}


def collect(tx: Transaction, hashes: Sequence[str]) -> bool:
    """Remove those of these bytes that nothing refers to. False if their storage is unavailable.

    Never in the commit that deleted their records: if that failed, the records would be back.
    """
    used = select(_a.id).where(mine(attachments), _a.sha256 == bindparam("_hash")).limit(1)
    done = garbage.delete().where(mine(garbage), garbage.c.sha256 == bindparam("_hash"))
    for sha256 in hashes:
        if is_hash(sha256) and not tx.run(used, _hash=sha256).first():
            try:
                tx.scope.blobs.remove(sha256)
            except UnavailableError:
                return False
        tx.run(done, _hash=sha256)
    return True
