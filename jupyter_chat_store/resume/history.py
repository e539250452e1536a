"""Selects what one persona should remember of a chat: the prompts sent to it, and its replies."""

from collections.abc import Collection, Sequence
from itertools import takewhile

from msgspec.structs import replace

from ..credentials.redaction import MASK
from ..formats.chat_file import PERSONA_PREFIX
from ..records import Message

Exchange = list[Message]
"""A prompt and the replies to it. Deleted messages keep their places, without their text."""


def merge(live: Sequence[Message], stored: Sequence[Message], is_current: bool) -> list[Message]:
    """The messages that the panel shows, with what only the store knows of them.

    The store adds their steps, tool calls and status, any edit or deletion made over REST, and the
    replies that showed nothing. If it is behind the chat, the panel's edits win over its text.
    """
    unshown = {message.id: message for message in stored}
    merged = []
    for shown in live:
        known = unshown.pop(shown.id, shown)
        if shown.deleted or known.deleted:
            merged.append(replace(shown, deleted=True, body="", reply_to=known.reply_to))
            continue
        # Masks keep text from the disk, not from the model. Steps only fit the masked body, though.
        is_masked = MASK in known.body and known.edited == shown.edited and not known.steps
        is_stale = not is_current and (shown.edited or not known.edited)
        if is_masked or is_stale:
            known = replace(known, body=shown.body, edited=known.edited or shown.edited)
        merged.append(known)
    prompts = {message.id for message in live}
    return merged + [m for m in unshown.values() if m.reply_to in prompts and not m.body]


def inherited(stored: Sequence[Message]) -> list[Exchange]:
    """What was said before a conversation from another source went on as a chat.

    No persona took part in it, so it is every persona's history.
    """
    before = [m for m in takewhile(lambda m: not _persona_of(m), stored) if not m.notice]
    while before and (before[-1].role == "user" or before[-1].deleted):
        before.pop()
    exchanges: list[Exchange] = []
    for message in before:
        if message.role == "user" or not exchanges:
            exchanges.append([])
        exchanges[-1].append(message)
    return exchanges


def exchanges_with(
    persona_id: str, messages: Sequence[Message], prompt_id: str | None, ignored: Collection[str]
) -> list[Exchange]:
    """Each prompt before `prompt_id` with its replies, in the order in which they were answered.

    Jupyter AI 3.0 sent a prompt that named nobody to a default persona. Such a prompt counts for
    the persona that spoke next, unless that persona was answering another prompt.
    """
    exchanges: dict[str, Exchange] = {}
    latest: Exchange | None = None
    unaddressed: Message | None = None
    reached = False
    for message in messages:
        reached |= message.id == prompt_id
        persona = _persona_of(message)
        if message.role == "user":
            is_unaddressed = persona is None and "to_persona" not in message.metadata
            unaddressed = message if is_unaddressed and not reached else None
            if persona == persona_id and not reached:
                latest = exchanges[message.id] = [message]
            continue
        if persona == persona_id and message.id not in ignored:
            owes_a_reply = latest is not None and latest[-1].role == "user"
            if message.reply_to in exchanges:
                exchanges[message.reply_to].append(message)
            elif unaddressed and message.reply_to in (None, unaddressed.id) and not owes_a_reply:
                latest = exchanges[unaddressed.id] = [unaddressed, message]
            elif latest is not None:
                latest.append(message)
            else:
                latest = exchanges[message.id] = [message]
        if persona:
            unaddressed = None
    return list(exchanges.values())


def _persona_of(message: Message) -> str | None:
    """Who wrote a reply, or was asked by a prompt. Before `to_persona`, a mention asked."""
    if message.role == "user":
        names = [message.metadata.get("to_persona")]
        names += [] if "to_persona" in message.metadata else message.mentions
    else:
        names = [message.author and message.author.id]
    return next((n for n in names if isinstance(n, str) and n.startswith(PERSONA_PREFIX)), None)
