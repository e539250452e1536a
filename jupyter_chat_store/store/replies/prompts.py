"""Finds the prompt that a reply answers."""

from sqlalchemy import bindparam, select

from ...records import Message
from ..conversations import rows
from ..engine.prepared import Prepared, Utf8
from ..engine.schema import messages
from ..engine.sql_runner import within
from ..engine.transaction import Transaction

_m = messages.c
_LAST_FROM_USER = Prepared(
    select(_m.seq, Utf8(_m.record))
    .where(within(messages), _m.role == "user", _m.seq < bindparam("before"))
    .order_by(_m.seq.desc())
    .limit(1)
)


def prompt_of(tx: Transaction, reply: Message) -> Message | None:
    """The user's message that `reply_to` names, or else the last one before the reply.

    Returns None if there is none, or if it has been deleted. An earlier prompt never stands in.
    """
    conversation_id, before = reply.conversation_id, reply.seq
    if reply.reply_to:
        answered = rows.find(tx, conversation_id, reply.reply_to)
        if answered is None:
            return None
        if answered.message.role == "user":
            return None if answered.message.deleted else answered.message
        # The reply answers a tool's result or another assistant, so look back from there.
        before = answered.message.seq
    while found := tx.execute_prepared(_LAST_FROM_USER, conversation_id, before=before).fetchall():
        [(before, stored)] = found
        prompt = rows.decode(tx, conversation_id, before, stored)
        if prompt is None or prompt.deleted:
            return None
        if not prompt.notice:
            return prompt
    return None
