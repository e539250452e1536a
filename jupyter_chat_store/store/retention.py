"""Which conversations have outlived their time."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select

from . import conversations
from .schema import conversations as table
from .transaction import Transaction, mine


@dataclass(frozen=True)
class Retention:
    days: float | None
    max_days: float | None

    def next_expired(self, tx: Transaction) -> str | None:
        c = table.c
        rules = [c.expires_at <= tx.now]
        if self.days is not None:
            old = c.retained_from < tx.now - timedelta(self.days)
            rules.append(old & ~c.pinned & c.expires_at.is_(None))
        if self.max_days is not None:
            rules.append(c.retained_from < tx.now - timedelta(self.max_days))
        found = (tx.run(select(c.id).where(mine(table), rule).limit(1)).scalar() for rule in rules)
        return next(filter(None, found), None)

    def delete_next(self, tx: Transaction) -> None:
        """One in each commit, so that other writes wait for no more than that."""
        if expired := self.next_expired(tx):
            conversations.delete(tx, expired)
