"""Notes calls and ratings in their transaction, for telemetry to hear of after the commit.

Only the writes that store something as it happens call this. Forks, imports and the reading of a
chat's earlier messages don't, so they add nothing to telemetry.
"""

from collections.abc import Sequence

from ...records import Generation, Message, last_call
from ..engine.activity import StoredCall, StoredRating
from ..engine.transaction import Transaction
from . import rows


def note_calls(
    tx: Transaction,
    saved: Message,
    earlier: Sequence[Generation] = (),
    *,
    is_from_listener: bool = False,
) -> Message:
    """Note the calls that saving a message has just written to the ledger, and return the message.

    `earlier` is the calls that the message had before.
    """
    before = {old.id: old for old in earlier}
    for call in saved.generations:
        if call.id not in tx.entered_calls or call == before.get(call.id):
            continue
        ledger_id = tx.entered_calls.pop(call.id)
        is_new = ledger_id is None and call.id not in before
        replaced = _replaced_id(call, saved, earlier) if is_new and is_from_listener else None
        earlier_id = ledger_id or replaced or call.id
        tx.activity.append(_stored(saved, call, is_new, earlier_id, is_from_listener))
    return saved


def note_unheard_calls(tx: Transaction, reply: Message) -> None:
    """Note the calls of a reply whose persona gave `generation_info`, but made no audible call.

    Such a call is in the ledger before its turn ends, and until then it looks just like a call in
    an old chat file.
    """
    prompt = rows.find(tx, reply.conversation_id, reply.reply_to or "")
    if prompt and prompt.message.seq < reply.seq:  # Or else the persona edited an old message.
        tx.activity += [_stored(reply, call, True, call.id, False) for call in reply.generations]


def note_calls_of_deleted(
    tx: Transaction, conversation_id: str, message_id: str, calls: list[Generation]
) -> None:
    """Note the calls of a reply that was deleted before it ended, which only the ledger has."""
    masked = tx.context.masker.mask(calls)
    reply = Message(
        id=message_id, conversation_id=conversation_id, role="assistant", generations=masked
    )
    note_calls(tx, reply, is_from_listener=True)


def note_rating(tx: Transaction, saved: Message, old: Message) -> Message:
    """Note that a message's feedback has changed, and return the message."""
    call = last_call(saved) if saved.generations else None
    earlier = old.feedback.rating if old.feedback else None
    tx.activity.append(StoredRating(saved.conversation_id, saved.id, call, saved.feedback, earlier))
    return saved


def _replaced_id(call: Generation, saved: Message, earlier: Sequence[Generation]) -> str | None:
    """The id of an earlier record of the same call, which the message has dropped for this one.

    A persona may hand a call in before its library reports it. Only the library's record is kept.
    """
    kept, tokens = {c.id for c in saved.generations}, (call.input_tokens, call.output_tokens)
    dropped = (old for old in earlier if old.id not in kept)
    return next(
        (old.id for old in dropped if (old.input_tokens, old.output_tokens) == tokens), None
    )


def _stored(
    message: Message, call: Generation, is_new: bool, earlier_id: str, is_from_listener: bool
) -> StoredCall:
    # A last call that doesn't say how it ended has the status of its message.
    is_open = call.finish_reason is None and call is message.generations[-1]
    return StoredCall(
        message.conversation_id,
        message.id,
        call,
        is_new,
        earlier_id,
        call.finish_reason == "error" or (is_open and message.status == "error"),
        is_open and message.status == "streaming" and call.output_tokens is None,
        is_from_listener,
    )
