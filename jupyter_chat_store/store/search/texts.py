"""Decides what text of a message is searched."""

import re
from contextlib import closing

from sqlalchemy import bindparam, select

from ...records import Message
from ..conversations import rows, totals
from ..engine.prepared import Prepared, Utf8
from ..engine.schema import messages
from ..engine.sql_runner import within
from ..engine.transaction import Transaction

RECALL_TOOLS = ("search_chats", "read_chat")
"""The tools whose results quote older chats. Such copies would crowd out the originals."""
RECALL_NOTICE_START = "Quoted history from the user"
"""How the notice at the start of each of their answers begins."""

# An MCP client may put the server's name before the tool's, as in `mcp__server__search_chats`.
_is_recall_tool = re.compile(rf"(?:^|[\W_])(?:{'|'.join(RECALL_TOOLS)})$").search
_MOST_RESULTS_IN_A_ROW = 50

_m = messages.c
_EARLIER_REPLIES = Prepared(
    select(Utf8(_m.record))
    .where(within(messages), _m.role == "assistant")
    .where(_m.seq < bindparam("seq"), _m.seq >= bindparam("earliest"))
    .order_by(_m.seq.desc())
)


def text_of(tx: Transaction, message: Message) -> str:
    """The searchable text of a message: its body and tool calls, but no copies of older chats."""
    parts = [] if _answers_recall_tool(tx, message) else [message.body]
    for call in message.tool_calls:
        parts += [call.name, *_strings(call.arguments)]
        result = _strings(call.result)
        if not (_is_recall_tool(call.name) or any(map(is_recall_answer, result))):
            parts += result
    return totals.without_inline_data("\n".join(filter(None, parts)))


def is_recall_answer(result: str) -> bool:
    """Whether a tool's result holds an answer of one of `RECALL_TOOLS`.

    Agents rename tools and wrap their results, so an answer is recognised by its notice.
    """
    return RECALL_NOTICE_START in result


def _answers_recall_tool(tx: Transaction, message: Message) -> bool:
    """Whether the message is the result of an earlier message's call of one of `RECALL_TOOLS`."""
    if message.role != "tool":
        return False
    if is_recall_answer(message.body):
        return True
    if message.tool_call_id is None:
        return False
    span = {"seq": message.seq, "earliest": message.seq - _MOST_RESULTS_IN_A_ROW}
    with closing(tx.execute_prepared(_EARLIER_REPLIES, message.conversation_id, **span)) as replies:
        for (stored,) in replies:
            reply = rows.CODEC.decode(stored)
            for call in reply.tool_calls if reply else ():
                if call.id == message.tool_call_id:
                    return bool(_is_recall_tool(call.name))
    return False


def _strings(value: object) -> list[str]:
    """The text in a JSON value, without its escapes."""
    if isinstance(value, dict):
        value = [part for item in value.items() for part in item]
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [] if value is None else [str(value)]
