"""Displays a conversation in a notebook cell. Stored text is escaped, so it is never markup."""

import json
from collections.abc import Sequence
from html import escape

from .. import captions
from ..records import Conversation, Message

# How many messages are shown, and how many characters of each body or tool call.
SHOWN = 100
_LONGEST = 10_000

_BLOCK = "margin:.6em 0;padding-left:.7em;border-left:3px solid"
_TEXT = "white-space:pre-wrap;overflow-wrap:anywhere;text-align:left"
# JupyterLab typesets what stands between dollar signs, except under these CSS classes.
_NO_MATH = "tex2jax_ignore mathjax_ignore"


def bundle(conversation: Conversation, messages: Sequence[Message]) -> dict[str, str]:
    """The transcript as plain text and as HTML, by MIME type."""
    title = conversation.title or conversation.id
    count = captions.counted(conversation.message_count, "message")
    if len(messages) < conversation.message_count:
        count = f"the last {len(messages)} of {count}"
    parts = [(message.role == "user", _heading(message), _text(message)) for message in messages]
    blocks = "".join(
        f'<div style="{_BLOCK} {"#1976d2" if by_user else "#9e9e9e"}">'
        f'<small style="opacity:.7">{escape(heading)}</small>'
        f'<div style="{_TEXT}">{escape(text)}</div></div>'
        for by_user, heading, text in parts
    )
    return {
        "text/plain": "\n\n".join([f"{title} ({count})", *(f"{h}\n{t}" for _, h, t in parts)]),
        "text/html": f'<div class="{_NO_MATH}"><b>{escape(title)}</b> ({count}){blocks}</div>',
    }


def _heading(message: Message) -> str:
    time = f"{message.created_at:%Y-%m-%d %H:%M} UTC"
    return " · ".join([captions.speaker(message), time, *captions.facts(message)])


def _text(message: Message) -> str:
    lines = [message.body] if message.body else []
    for call in message.tool_calls:
        result = "" if call.result is None else f" → {call.result}"
        lines.append(f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)}){result}")
    lines += [f"Attached: {file.name}" for file in message.attachments]
    return "\n".join(line if len(line) <= _LONGEST else line[:_LONGEST] + "…" for line in lines)
