"""Keeps the `replies` table in step with the messages, in commits separate from theirs.

This step follows `search/indexing.py`. A trigger sets a conversation's `uncatalogued` column
whenever that has worked on it, so the table also follows what release 0.1.0 writes.
"""

import hashlib

from sqlalchemy import bindparam, select

from ...ids import is_distinctive
from ...providers.operations import is_embedding
from ...records import Message, finish_reason_of, last_call, model_of
from ..conversations import rows
from ..engine.prepared import Among, Prepared, Utf8, numbers
from ..engine.schema import conversations, messages, replies
from ..engine.sql_runner import CONVERSATION, insert_into, mine, within
from ..engine.transaction import Transaction, encode
from ..search import indexing
from .prompts import prompt_of

_c, _m, _r = conversations.c, messages.c, replies.c
_WAITING = Prepared(
    select(_c.id, _c.source, _c.catalogued_version, _c.indexed_version)
    .where(mine(conversations), _c.uncatalogued.is_not(None))
    .limit(bindparam("limit"))
)
_CHANGED = Prepared(
    select(_m.seq, Utf8(_m.record))
    .where(within(messages), _m.version > bindparam("since"), _m.version <= bindparam("upto"))
    .order_by(_m.seq)
)
_FORGET = Prepared(replies.delete().where(within(replies), Among(_r.seq, bindparam("seqs"))))
_ANY_SOURCE = Prepared(select(_r.source).where(within(replies)).limit(1))
_UPDATE_ALL = Prepared(replies.update().where(within(replies)))
_UPDATE_ANSWERS = Prepared(
    replies.update().where(
        within(replies), _r.seq > bindparam("_prompt"), _r.prompt_seq == bindparam("_prompt")
    )
)
_NOTE = Prepared(conversations.update().where(mine(conversations), _c.id == CONVERSATION))


def is_behind(tx: Transaction) -> bool:
    """Whether the table may lack any change to the messages."""
    return indexing.is_behind(tx) or bool(tx.execute_prepared(_WAITING, limit=1).fetchall())


def catch_up(tx: Transaction) -> bool:
    """Enter one batch of the changes that search has indexed. True if there are no more."""
    room: float = indexing.BATCH
    waiting = tx.execute_prepared(_WAITING, limit=indexing.BATCH).fetchall()
    for conversation_id, source, catalogued, indexed in waiting:
        since = catalogued or 0
        upto, room = indexing.fit_into_batch(tx, conversation_id, since, room)
        if since:
            _follow_source(tx, conversation_id, source)
        _enter_changes(tx, conversation_id, source, since, upto)
        is_left = room <= 0 and upto < indexed
        progress = {"catalogued_version": upto, "uncatalogued": is_left or None}
        tx.execute_later(_NOTE, conversation_id, **progress)
        if (room := room - 1) <= 0:
            break
    return room > 0


def _follow_source(tx: Transaction, conversation_id: str, source: str) -> None:
    if tx.execute_prepared(_ANY_SOURCE, conversation_id).fetchall() not in ([], [(source,)]):
        tx.execute_prepared(_UPDATE_ALL, conversation_id, source=source)


def _enter_changes(
    tx: Transaction, conversation_id: str, source: str, since: int, upto: int
) -> None:
    """Replace the rows of the messages that changed between two versions of a conversation."""
    found = tx.execute_prepared(_CHANGED, conversation_id, since=since, upto=upto).fetchall()
    changed = [m for seq, stored in found if (m := rows.decode(tx, conversation_id, seq, stored))]
    answered = [(message, prompt_of(tx, message)) for message in changed if _is_reply(message)]
    if since and found:
        tx.execute_later(_FORGET, conversation_id, seqs=numbers(seq for seq, _ in found))
        for message in changed:
            if message.role == "user":
                asker = _name_of_author(message)
                tx.execute_later(_UPDATE_ANSWERS, conversation_id, _prompt=message.seq, asker=asker)
    for reply, prompt in answered:
        call = last_call(reply)
        tx.execute_later(
            insert_into(replies),
            conversation_id=conversation_id,
            seq=reply.seq,
            created_at=reply.created_at,
            fingerprint=_fingerprint(reply),
            rating=reply.feedback and reply.feedback.rating,
            model=model_of(reply),
            provider=call.provider,
            finish_reason=finish_reason_of(reply),
            status=reply.status,
            source=source,
            prompt_seq=prompt and prompt.seq,
            asker=prompt and _name_of_author(prompt),
        )


def _is_reply(message: Message) -> bool:
    """A notice counts only if it reports a failure, or has a call that isn't for embeddings."""
    if message.role != "assistant" or message.deleted:
        return False
    if not message.notice or message.status == "error":
        return True
    return any(not is_embedding(call) for call in message.generations)


def _fingerprint(reply: Message) -> int:
    """A number that a reply shares with its unedited copies in forks."""
    identity = [reply.id, reply.body]
    if not is_distinctive(reply.id):  # Unrelated conversations may each have an `a1` saying "Yes".
        identity += [call.id for call in reply.generations[:1]]
    digest = hashlib.blake2b(encode(identity).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _name_of_author(message: Message) -> str | None:
    return (message.author.name or message.author.id) if message.author else None
