"""Reads the conversations whose titles, tags and paths label a report's rows."""

from collections.abc import Collection, Iterator
from typing import Any

from sqlalchemy import select

from ...records import Conversation
from ..engine.prepared import Utf8
from ..engine.schema import conversations
from ..engine.sql_runner import mine
from ..engine.stored_json import Codec
from ..engine.transaction import Transaction

_IDS_PER_QUERY = 500
_CODEC = Codec(Conversation)
_c = conversations.c


def conversations_among(tx: Transaction, ids: Collection[str]) -> Iterator[Conversation]:
    """The conversations with these ids, apart from any that are deleted or damaged."""
    wanted, records = list(ids), select(_c.id, Utf8(_c.record)).where(mine(conversations))
    for start in range(0, len(wanted), _IDS_PER_QUERY):
        found: Any = tx.execute(records.where(_c.id.in_(wanted[start : start + _IDS_PER_QUERY])))
        for conversation_id, stored in found.all():
            if record := _CODEC.decode(stored, id=conversation_id):
                yield record
