"""Lets bytes be removed from a bucket without the write lock, which a silent bucket would hold.

The remover first commits a *claim* on each hash that no record refers to. While a claim lasts, no
process can add a record with that hash, so the removal can't take the bytes of a new upload. A
claim ends when the bucket has answered, or after `LIFETIME` if its remover never learns of that.
"""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import exists, select

from ..blobs.base import is_hash, unavailable
from ..engine.schema import attachments, garbage
from ..engine.sql_runner import insert_into, mine
from ..engine.transaction import Transaction

LIFETIME = timedelta(minutes=5)

_g = garbage.c


def take(tx: Transaction, hashes: Sequence[str]) -> list[str]:
    """Claim the hashes that no record refers to and nobody else has claimed, and return them."""
    taken = []
    for sha256 in hashes:
        if is_claimed(tx, sha256):
            continue
        tx.execute(garbage.delete().where(mine(garbage), _g.sha256 == sha256))
        is_used = exists().where(mine(attachments), attachments.c.sha256 == sha256)
        if is_hash(sha256) and not tx.execute(select(is_used)).scalar():
            until = tx.now + LIFETIME
            tx.execute_prepared(insert_into(garbage), sha256=sha256, claimed_until=until)
            taken.append(sha256)
    return taken


def end(tx: Transaction, removed: Sequence[str], left: Sequence[str]) -> None:
    """End claims. The bytes that are `left` stay listed as garbage, for another try."""
    tx.execute(garbage.delete().where(mine(garbage), _g.sha256.in_(removed)))
    tx.execute(garbage.update().where(mine(garbage), _g.sha256.in_(left)), claimed_until=None)


def is_claimed(tx: Transaction, sha256: str) -> bool:
    claim = exists().where(mine(garbage), _g.sha256 == sha256, _g.claimed_until > tx.now)
    return bool(tx.execute(select(claim)).scalar())


def refuse_if_claimed(tx: Transaction, sha256: str) -> None:
    """Call this before storing a record that refers to these bytes."""
    if tx.context.blobs.is_remote and is_claimed(tx, sha256):
        raise unavailable(
            "The same bytes are still being removed from the attachments' storage. Try again later."
        )
