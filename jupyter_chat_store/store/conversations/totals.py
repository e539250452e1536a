"""Keeps up the fields that a conversation gets from its messages: count, usage, model, title."""

import re
from contextlib import suppress

from sqlalchemy import func, select

from ...records import Message, Usage, model_of
from ..engine.prepared import Prepared, Utf8
from ..engine.schema import messages
from ..engine.sql_runner import within
from ..engine.stored_json import Codec, lenient
from .conversations import ConversationEdit

TITLE_LENGTH = 80
_INLINE_DATA = re.compile(r"data:[\w.+/;=-]{0,200},[\w+/=%-]{64,}", re.ASCII)

_MESSAGE, _USAGE = Codec(Message), Codec(Usage)
_m = messages.c
_MODELS = select(Utf8(_m.model)).where(within(messages), _m.model.is_not(None))
_LAST_MODEL = Prepared(_MODELS.order_by(_m.seq.desc()).limit(1))


def update(edit: ConversationEdit, new: Message, old: Message | None) -> None:
    """Update the conversation after `new` has been saved, as a new message or in place of `old`."""
    record = edit.record
    record.message_count += (not new.deleted) - (old is not None and not old.deleted)
    record.last_message_at = max(record.last_message_at or new.created_at, new.created_at)
    if old is None:
        # A message dated in the future must not postpone the admin's retention limit.
        sent = min(new.created_at, edit.tx.now)
        is_first = new.seq == 1 and not edit.imported
        edit.retained_from = sent if is_first else max(edit.retained_from, sent)
        record.last_model = model_of(new) or record.last_model
    elif model_of(old) != model_of(new):
        record.last_model = _last_model(edit)
    if old and old.generations and old.usage != new.usage:
        # Sum afresh. Subtracting the old usage couldn't tell a sum of 0 from an unknown sum.
        record.usage = _usage(edit)
    elif new.generations and not (old and old.generations):
        record.usage += new.usage
    if edit.title_seq == new.seq:
        retitle(edit)
    elif record.title is None and new.role == "user":
        _take_title(edit, new)


def recount(edit: ConversationEdit) -> None:
    """Work the totals out afresh from the messages' columns."""
    count = select(func.count()).where(within(messages), ~_m.deleted)
    edit.record.message_count = edit.tx.execute(count, edit.id).scalar_one()
    edit.record.usage, edit.record.last_model = _usage(edit), _last_model(edit)


def retitle(edit: ConversationEdit) -> None:
    """Make the title from the first user message that has any text."""
    prompts = select(Utf8(_m.record)).where(within(messages), _m.role == "user", ~_m.deleted)
    edit.record.title = edit.title_seq = None
    with edit.tx.execute(prompts.order_by(_m.seq), edit.id) as found:
        for record in found.scalars():
            if (message := _MESSAGE.decode(record)) and _take_title(edit, message):
                return


def _take_title(edit: ConversationEdit, message: Message) -> bool:
    """Make the title from the start of the message. Returns False if the message has no text."""
    start = without_inline_data(message.body.lstrip()[: TITLE_LENGTH * 10])
    if words := " ".join(start.split()):
        cut = len(words) > TITLE_LENGTH
        edit.record.title = words[: TITLE_LENGTH - 1].rstrip() + "…" if cut else words
        edit.title_seq = message.seq
    return bool(words)


def without_inline_data(text: str) -> str:
    """The text with long `data:` URLs, such as embedded images, cut short."""
    return _INLINE_DATA.sub("data:…", text)


def _usage(edit: ConversationEdit) -> Usage:
    each = select(Utf8(_m.usage)).where(within(messages), _m.usage.is_not(None))
    found = edit.tx.execute(each, edit.id).scalars()
    return sum(filter(None, map(_USAGE.decode, found)), Usage())


def _last_model(edit: ConversationEdit) -> str | None:
    found = edit.tx.execute_prepared(_LAST_MODEL, edit.id).fetchall()
    with suppress(*lenient.ERRORS):
        return lenient.decode(found[0][0], str) if found else None
    return None
