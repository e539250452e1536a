"""Counts the deletions whose words may still be in the database's files.

On SQLite, deleted words stay in the word index and in free space until housekeeping removes them.
The count is stored with the deletion, so that housekeeping does this even after a crash.
"""

from sqlalchemy import func, select

from .schema import store_info
from .transaction import Transaction


def note(tx: Transaction) -> None:
    """Record that this transaction deletes text. Every deletion must call this."""
    tx.erased = True
    if tx.context.search_engine.keeps_deleted_words:
        tx.execute(store_info.update().values(erasures=store_info.c.erasures + 1))


def pending(tx: Transaction) -> int:
    """How many deletions the database's files may still hold words from."""
    return int(tx.execute(select(store_info.c.erasures)).scalar_one())


def purge_step(tx: Transaction, is_first: bool) -> bool:
    """Remove some deleted words from the word index. Returns True once they are all gone."""
    tx.erased = True
    return tx.context.search_engine.purge_step(tx, is_first)


def mark_done(tx: Transaction, count: int) -> None:
    """Record that the words of `count` deletions are no longer in the database's file."""
    tx.erased = True
    left = func.max(store_info.c.erasures - count, 0)
    tx.execute(store_info.update().values(erasures=left))
