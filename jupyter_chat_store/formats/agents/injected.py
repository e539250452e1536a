"""Tells what the user typed from the context that an agent put into the user's message."""

import re
from datetime import datetime

from ...records import Message
from ..transcript import paragraphs

_OPENING_TAG = re.compile(r"\s*<([\w-]{1,60})(?: [^<>]{0,500})?>")


def split_injected(text: str, tags: re.Pattern[str]) -> tuple[str, list[str]]:
    """Take the agent's own elements off the start and the end of a text.

    An element in the middle of the text stays, since the user may be writing about it.

    Args:
        text: One text of a user's message.
        tags: Matches the names of the elements that the agent adds.

    Returns:
        What is left of the text, and the elements.
    """
    leading, trailing, start, end = [], [], 0, len(text.rstrip())
    while (tag := _OPENING_TAG.match(text, start)) and tags.fullmatch(tag[1]):
        closing = f"</{tag[1]}>"
        if (at := text.find(closing, tag.end())) < 0:
            break
        leading.append(text[start : at + len(closing)].strip())
        start = at + len(closing)
    while text.endswith(">", start, end):
        name = text[text.rfind("</", start, end) + 2 : end - 1]
        if not tags.fullmatch(name) or (at := text.rfind(f"\n<{name}>", start, end)) < 0:
            break
        trailing.append(text[at:end].strip())
        end = at
        while end > start and text[end - 1].isspace():
            end -= 1
    if not (leading or trailing):
        return text, []
    return text[start:end].strip(), leading + trailing[::-1]


def notice(message_id: str, texts: list[str], time: datetime) -> Message:
    """A message for text that the agent wrote itself. It is shown, but never sent to a model."""
    return Message(
        id=message_id, role="system", body=paragraphs(texts), notice=True, created_at=time
    )
