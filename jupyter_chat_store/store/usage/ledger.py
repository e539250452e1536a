"""Writes the ledger: one row for each model call. It has no text, and outlives conversations."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import bindparam, select

from ...records import Amount, Generation, Id, Time, Tokens
from ..engine.prepared import Prepared
from ..engine.schema import ledger
from ..engine.sql_runner import insert_into, mine
from ..engine.transaction import Transaction

_THIS = mine(ledger) & (ledger.c.generation_id == bindparam("_id"))
_PLACE = Prepared(select(ledger.c.conversation_id, ledger.c.message_id).where(_THIS))
_WITHDRAW = Prepared(ledger.delete().where(_THIS))
_FIGURES = [name for name in Generation.__struct_fields__ if name in ledger.c]


class LedgerEntry(Struct):
    """A row of the ledger, as it is exported and imported."""

    generation_id: Id
    conversation_id: Id
    message_id: Id
    created_at: Time
    provider: str | None
    model: str | None
    input_tokens: Tokens | None
    output_tokens: Tokens | None
    cached_input_tokens: Tokens | None
    cache_write_tokens: Tokens | None
    reasoning_tokens: Tokens | None
    cost_usd: Amount | None


Accounting = Callable[[Transaction, str, str, list[Generation], Sequence[Generation]], None]
"""`enter` or `amend`. Takes a conversation's and a message's id, its calls, and its old calls."""


def enter(
    tx: Transaction,
    conversation_id: str,
    message_id: str,
    calls: list[Generation],
    replacing: Sequence[Generation] = (),
) -> None:
    """Record a message's calls, and remove the rows of the calls that they are `replacing`.

    A call counts for the conversation that first had it, and not for a fork.
    """
    changed = {call.id: call for call in calls}
    for call in {old.id: old for old in replacing}.values():
        if tx.execute_prepared(_PLACE, _id=call.id).fetchall() != [(conversation_id, message_id)]:
            continue
        if changed.get(call.id) == call:
            # A long turn is saved at each tool call. Its earlier calls' rows can stay as they are.
            del changed[call.id]
        else:
            tx.execute_prepared(_WITHDRAW, _id=call.id)
    for call in changed.values():
        if places := tx.execute_prepared(_PLACE, _id=call.id).fetchall():
            if places[0][0] != conversation_id:
                continue
            tx.execute_prepared(_WITHDRAW, _id=call.id)
        tx.entered_calls[call.id] = call.id if places else None
        figures = {name: getattr(call, name) for name in _FIGURES}
        place = {"conversation_id": conversation_id, "message_id": message_id}
        tx.execute_prepared(insert_into(ledger), generation_id=call.id, **place, **figures)


def amend(
    tx: Transaction,
    conversation_id: str,
    message_id: str,
    calls: list[Generation],
    earlier: Sequence[Generation],
) -> None:
    """Record a caller's edit of a message's calls. A call that was only removed stays recorded."""
    corrected = _corrections(calls, earlier)
    for call in calls:
        if (old := corrected.get(call.id)) is None:
            enter(tx, conversation_id, message_id, [call])
        elif call != old:
            places = tx.execute_prepared(_PLACE, _id=old.id).fetchall()
            # If the call counts for another conversation, this is a fork, which spent nothing.
            if places and places[0][0] == conversation_id:
                enter(tx, conversation_id, message_id, [call], replacing=[old])
                tx.entered_calls[call.id] = old.id


def _corrections(calls: list[Generation], earlier: Sequence[Generation]) -> dict[str, Generation]:
    """For each call that corrects an earlier call, map its id to the earlier call."""
    positions: dict[Hashable, deque[int]] = defaultdict(deque)
    for n, old in enumerate(earlier):
        is_derived = isinstance(old.raw, dict) and list(old.raw) == ["generation_info"]
        keys = _match_keys(old, is_identified=False)
        if is_derived or old.response_id is None:  # Nothing shows that it is another call.
            keys += _match_keys(old, is_identified=True)[2:]  # By tokens, and by order.
        for key in keys:
            positions[key].append(n)
    found: dict[str, Generation] = {}
    unmatched = dict(enumerate(earlier))
    wanted = [_match_keys(call, is_identified=call.response_id is not None) for call in calls]
    for same_rank in zip(*wanted, strict=True):
        for call, key in zip(calls, same_rank, strict=True):
            while key and positions[key] and call.id not in found:
                if match := unmatched.pop(positions[key].popleft(), None):
                    found[call.id] = match
    return found


def _match_keys(call: Generation, is_identified: bool) -> list[Hashable]:
    """What a call may share with the call that it corrects, from the surest sign to the weakest.

    The last two keys go by tokens and by order. With `is_identified` they are for a call that has
    a provider's id, and so can't correct a call that has another.
    """
    return [
        ("id", call.id),
        None if call.response_id is None else ("response", call.response_id),
        ("tokens", call.input_tokens, call.output_tokens, is_identified),
        ("order", is_identified),
    ]


def entry_of(conversation_id: str, message_id: str, call: Generation) -> LedgerEntry:
    figures = {name: getattr(call, name) for name in _FIGURES}
    return LedgerEntry(call.id, conversation_id, message_id, **figures)


def after(tx: Transaction, generation_id: str, limit: int) -> list[LedgerEntry]:
    """Up to `limit` entries in order of id, beginning after `generation_id`."""
    ids, columns = ledger.c.generation_id, (ledger.c[n] for n in LedgerEntry.__struct_fields__)
    later = select(*columns).where(mine(ledger), ids > generation_id).order_by(ids).limit(limit)
    return [LedgerEntry(**row._asdict()) for row in tx.execute(later)]


def add_missing(tx: Transaction, entries: Sequence[LedgerEntry]) -> None:
    """Insert the entries whose ids the ledger doesn't have yet."""
    ids, by_id = ledger.c.generation_id, {entry.generation_id: entry for entry in entries}
    had = set(tx.execute(select(ids).where(mine(ledger), ids.in_(by_id))).scalars())
    for entry in by_id.values():
        if entry.generation_id not in had:
            tx.execute_later(insert_into(ledger), **asdict(entry))
