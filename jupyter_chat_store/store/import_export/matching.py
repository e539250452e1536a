"""Finds the stored conversation that an imported conversation continues.

If the two have diverged, as with a copied file or a prompt that was edited in ChatGPT, the import
becomes a fork. The fork's id is made from the first message that it doesn't share, so a later
import finds the same fork even if it has grown.
"""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlalchemy import ColumnElement, select

from ...ids import fit_id, is_distinctive
from ...records import Conversation, ForkedFrom, Message
from ..conversations import conversations, rows
from ..engine.schema import conversations as table
from ..engine.schema import messages
from ..engine.sql_runner import mine, within
from ..engine.transaction import Transaction

# In these sources, a conversation can lose or change its id, but its messages keep theirs.
_KNOWN_BY_MESSAGES = ("jupyter-chat", "jupyter-ai-2")


def place_exact(tx: Transaction, new: Conversation) -> tuple[Conversation, bool]:
    """Find where a conversation from the store's own export belongs.

    Returns the stored conversation and True, or the record to create and False. If another
    conversation has its id, it gets a new id that is the same at each import.
    """
    while (stored := conversations.find(tx, new.id)) and stored.created_at != new.created_at:
        new = replace(new, id=fit_id(f"{new.id} {new.created_at.timestamp()}"))
    return stored or new, stored is not None


def place(
    tx: Transaction, new: Conversation, incoming: Sequence[Message]
) -> tuple[Conversation, bool]:
    """Find where a conversation from another program belongs. `incoming` is its messages.

    Returns the stored conversation and True, or the record to create and False.
    """
    relatives = _with_host_id(tx, new) or _with_first_message(tx, new, incoming)
    passed = set()
    while relatives:
        divergences = [(relative, _divergence(tx, relative, incoming)) for relative in relatives]
        for relative, divergence in divergences:
            if divergence is None:
                return relative, True
        source, at = max(divergences, key=lambda pair: pair[1] or 0)
        assert at is not None
        host_id = fit_id(f"{source.id}:{incoming[at].id}")
        origin = ForkedFrom(
            conversation_id=source.id, message_id=incoming[at - 1].id if at else None
        )
        new = replace(new, id=host_id, host_id=host_id, forked_from=origin)
        passed.add(source.id)
        relatives = [found for found in _with_host_id(tx, new) if found.id not in passed]
    return new, False


def _divergence(tx: Transaction, stored: Conversation, incoming: Sequence[Message]) -> int | None:
    """The index of the first new message in `incoming`, if the stored conversation has diverged.

    Returns None if `incoming` has nothing new, or simply continues the stored conversation.
    """
    m = messages.c
    had = (
        tx.execute(select(m.id).where(within(messages)).order_by(m.seq), stored.id).scalars().all()
    )
    had_ids, incoming_ids = set(had), {message.id for message in incoming}
    at = next((n for n, message in enumerate(incoming) if message.id not in had_ids), None)
    if at is None:
        return None
    for message_id in reversed(had):
        if message_id in incoming_ids:
            break
        row = rows.find(tx, stored.id, message_id)
        # An empty reply is only ever in the store, so it is no sign that the two have diverged.
        if row and (row.message.body or row.message.deleted):
            return at
    return None


def _with_host_id(tx: Transaction, new: Conversation) -> list[Conversation]:
    return _where(tx, new, table.c.host_id == new.host_id)


def _with_first_message(
    tx: Transaction, new: Conversation, incoming: Sequence[Message]
) -> list[Conversation]:
    if new.source not in _KNOWN_BY_MESSAGES or not is_distinctive(incoming[0].id):
        return []
    having = select(messages.c.conversation_id).where(
        mine(messages), messages.c.id == incoming[0].id
    )
    return [found for found in _where(tx, new, table.c.id.in_(having)) if found.forked_from is None]


def _where(
    tx: Transaction, new: Conversation, condition: ColumnElement[bool]
) -> list[Conversation]:
    """The conversations from the same source as `new` that meet the condition, with forks last."""
    found = conversations.where(tx, table.c.source == new.source, condition)
    return sorted(found, key=lambda record: record.forked_from is not None)
