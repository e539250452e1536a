"""Finds and deletes the conversations that have expired."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, or_, select, true

from ...records import Conversation
from ..engine.prepared import Utf8
from ..engine.schema import conversations as table
from ..engine.sql_runner import mine
from ..engine.transaction import Transaction
from . import conversations


@dataclass(frozen=True)
class Retention:
    """The rules by which conversations expire.

    A conversation expires at its `expires_at`. If it has none and is not pinned, it expires `days`
    after its last message. Whatever it has, it expires `max_days` after its last message. None
    means no limit.
    """

    days: float | None
    max_days: float | None

    def next_expired(self, tx: Transaction) -> str | None:
        """The id of any one expired conversation, or None."""
        first = select(table.c.id).where(mine(table)).limit(1)
        return next(
            filter(None, (tx.execute(first.where(r)).scalar() for r in self._rules(tx))), None
        )

    def listing(self, tx: Transaction, all_owners: bool) -> dict[str | None, list[Conversation]]:
        """The expired conversations: by owner with `all_owners`, else under the key None."""
        c, found = table.c, defaultdict[str | None, list[Conversation]](list)
        statement = select(c.owner, c.id, Utf8(c.record)).where(or_(*self._rules(tx)))
        statement = statement.where(true() if all_owners else mine(table)).order_by(c.owner)
        rows: Any = tx.execute(statement)
        for owner, id_, stored in rows:
            # A user who spoils their own rows must not stop an admin's pruning.
            record = conversations.CODEC.decode(stored, id=id_) or Conversation(id=id_)
            found[owner if all_owners else None].append(record)
        return found

    def delete(self, tx: Transaction, conversation_id: str) -> bool:
        """Delete a conversation if it is still expired, and return whether it was.

        It may have been deleted, written to or pinned since it was listed.
        """
        if is_expired := self.is_expired(tx, conversation_id):
            conversations.delete(tx, conversation_id)
        return is_expired

    def is_expired(self, tx: Transaction, conversation_id: str) -> bool:
        this = select(table.c.id).where(mine(table), table.c.id == conversation_id)
        return tx.execute(this.where(or_(*self._rules(tx)))).first() is not None

    def _rules(self, tx: Transaction) -> list[ColumnElement[bool]]:
        c = table.c
        rules = [c.expires_at <= tx.now]
        if self.days is not None:
            old = c.retained_from < tx.now - timedelta(self.days)
            rules.append(old & ~c.pinned & c.expires_at.is_(None))
        if self.max_days is not None:
            rules.append(c.retained_from < tx.now - timedelta(self.max_days))
        return rules
