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

    def expired(self, tx: Transaction, limit: int | None = None) -> list[str]:
        c = table.c
        rules = [c.expires_at <= tx.now]
        if self.days is not None:
            old = c.retained_from < tx.now - timedelta(self.days)
            rules.append(old & ~c.pinned & c.expires_at.is_(None))
        if self.max_days is not None:
            rules.append(c.retained_from < tx.now - timedelta(self.max_days))
        found = (tx.run(select(c.id).where(mine(table), rule).limit(limit)) for rule in rules)
        return list(dict.fromkeys(id_ for ids in found for id_ in ids.scalars()))[:limit]

    def delete_next(self, tx: Transaction) -> None:
        """One in each commit, so that other writes wait for no more than that."""
        for conversation_id in self.expired(tx, limit=1):
            conversations.delete(tx, conversation_id)
