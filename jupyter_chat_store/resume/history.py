"""What one persona should remember of a chat: the prompts sent to it, and its own replies."""

from collections.abc import Collection, Sequence
from itertools import takewhile

from msgspec.structs import replace

from ..formats.chat_file import PERSONA_PREFIX
from ..providers.redaction import MASK
from ..records import JsonObject, Message
from .context import ContextQuery, build_context, estimate_tokens

Exchange = list[Message]


def merge(live: Sequence[Message], stored: Sequence[Message], is_current: bool) -> list[Message]:
    """The messages that the panel shows, with what only the store knows of them.

    That is their tool calls, status and prompt, and any edit or deletion made over REST. A store
    that is behind the chat has no say in the text.
    """
    by_id = {message.id: message for message in stored}
    merged = []
    for shown in live:
        known = by_id.get(shown.id, shown)
        if not (shown.deleted or known.deleted):
            # What is masked is kept from the disk, not from the model that it was meant for.
            is_masked = MASK in known.body and known.edited == shown.edited
            merged.append(
                known if is_current and not is_masked else replace(known, body=shown.body)
            )
    return merged


def inherited(stored: Sequence[Message]) -> list[Message]:
    """What was said before a conversation from another source went on as a chat.

    No persona took part in it, so it is every persona's history.
    """
    before = [
        m for m in takewhile(lambda m: not _persona_of(m), stored) if not (m.deleted or m.notice)
    ]
    while before and before[-1].role == "user":
        before.pop()
    return before


def exchanges_with(
    persona_id: str, messages: Sequence[Message], prompt_id: str | None, ignored: Collection[str]
) -> list[Exchange]:
    """Each prompt before `prompt_id` with its replies, in the order in which they were answered."""
    exchanges: dict[str, Exchange] = {}
    latest: Exchange | None = None
    reached = False
    for message in messages:
        reached |= message.id == prompt_id
        if message.id in ignored or _persona_of(message) != persona_id:
            continue
        if message.role == "user":
            if not reached:
                latest = exchanges[message.id] = [message]
        elif (exchange := exchanges.get(message.reply_to or "", latest)) is not None:
            exchange.append(message)
        else:
            latest = exchanges[message.id] = [message]
    return list(exchanges.values())


def by_prompt(messages: Sequence[Message]) -> list[Exchange]:
    exchanges: list[Exchange] = []
    for message in messages:
        if message.role == "user" or not exchanges:
            exchanges.append([])
        exchanges[-1].append(message)
    return exchanges


def within_budget(exchanges: Sequence[Exchange], max_tokens: int) -> list[JsonObject]:
    """The newest exchanges that fit. One that is too long with its tool calls goes without."""
    kept: list[list[JsonObject]] = []
    for exchange in reversed(exchanges):
        context = build_context(exchange, ContextQuery())
        if estimate_tokens(context) > max_tokens:
            context = build_context([replace(m, tool_calls=[]) for m in exchange], ContextQuery())
        max_tokens -= estimate_tokens(context)
        if max_tokens < 0:
            break
        kept.append(context)
    return [message for context in reversed(kept) for message in context]


def _persona_of(message: Message) -> str | None:
    """Who wrote a reply, or was asked by a prompt. Before `to_persona`, a mention asked."""
    if message.role == "user":
        names = [message.metadata.get("to_persona")]
        names += [] if "to_persona" in message.metadata else message.mentions
    else:
        names = [message.author and message.author.id]
    return next((n for n in names if isinstance(n, str) and n.startswith(PERSONA_PREFIX)), None)
