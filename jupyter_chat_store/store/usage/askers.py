"""The SQL that finds who asked for a call or a rated reply: the author of the reply's prompt."""

from sqlalchemy import ColumnElement, Table, select

from ..engine.schema import messages, replies
from ..engine.sql_runner import same_conversation


def asker_of(table: Table) -> ColumnElement[str]:
    """The asker, for a query of `ledger`, `feedback` or `conversation_sums`."""
    if "asker" in table.c:
        return table.c.asker
    its_reply = same_conversation(replies, table), replies.c.seq == seq_of(table)
    return select(replies.c.asker).where(*its_reply).scalar_subquery()


def seq_of(table: Table) -> ColumnElement[int]:
    """The position of the row's message, for a query of `ledger` or `feedback`."""
    if "seq" in table.c:
        return table.c.seq
    its_message = same_conversation(messages, table), messages.c.id == table.c.message_id
    return select(messages.c.seq).where(*its_message).correlate(table).scalar_subquery()
