"""Exports a conversation as Markdown or as a notebook. Each body is kept exactly as it is."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from .. import captions
from ..providers.payload import Payload
from ..records import Conversation, Message
from .code_blocks import code_blocks, fenced

# Without this, JupyterLab asks which kernel to use when the notebook is opened.
_KERNELSPEC = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}


def to_markdown(conversation: Conversation, messages: Sequence[Message]) -> str:
    parts = [_title(conversation)]
    for message in messages:
        parts += [_heading(message), *_details(message)]
        if message.body:
            parts.append(_with_blocks_closed(_body(message)))
    return "\n\n".join(parts) + "\n"


def to_notebook(conversation: Conversation, messages: Sequence[Message]) -> str:
    """Each body is one Markdown cell. Its code blocks follow as code cells, ready to run."""
    from nbformat import v4, writes

    new: Any = v4
    cells = [new.new_markdown_cell(_title(conversation))]
    for message in messages:
        cells.append(new.new_markdown_cell("\n\n".join([_heading(message), *_details(message)])))
        if message.body:
            cells.append(new.new_markdown_cell(_body(message)))
        for block in code_blocks(message.body) if message.role != "tool" else ():
            metadata = {"language": block.language} if block.language else {}
            cells.append(new.new_code_cell("\n".join(block.lines), metadata=metadata))
    write: Any = writes
    return str(write(new.new_notebook(cells=cells, metadata={"kernelspec": _KERNELSPEC}))) + "\n"


def _body(message: Message) -> str:
    """A tool's output is not Markdown, so it goes in a code block."""
    return fenced(message.body) if message.role == "tool" else message.body


def _with_blocks_closed(body: str) -> str:
    """Close a code block that a body left open, or it would swallow the messages that follow."""
    open_blocks = [block for block in code_blocks(body) if not block.is_closed]
    return body + "".join(f"\n{block.indent}{block.fence}" for block in open_blocks)


def _title(conversation: Conversation) -> str:
    return f"# {_plain(conversation.title or 'Untitled')}"


def _heading(message: Message) -> str:
    facts = ", ".join([f"{message.created_at:%Y-%m-%d %H:%M} UTC", *captions.facts(message)])
    return f"## {_plain(captions.speaker(message))}\n\n*{_plain(facts)}*"


def _details(message: Message) -> Iterator[str]:
    """Yield paragraphs for a message's attachments and tool calls."""
    for attachment in message.attachments:
        yield f"Attached: {_plain(attachment.name)}"
    for call in message.tool_calls:
        yield f"Called {_plain(call.name)}:"
        if call.arguments is not None:
            yield _as_block(call.arguments)
        if isinstance(call.result, list) and any(Payload(p).text("text") for p in call.result):
            # A result can be a list of content parts. JSON would escape their text.
            yield from (_as_block(Payload(part).text("text") or part) for part in call.result)
        elif call.result is not None:
            yield _as_block(call.result)


def _as_block(value: Any) -> str:
    is_text = isinstance(value, str)
    return fenced(value if is_text else json.dumps(value, indent=2, ensure_ascii=False))


def _plain(text: str) -> str:
    """The text on one line, escaped so that none of it is read as Markdown."""
    return re.sub(r"[\\`*_\[\]<>&$~|#]", lambda found: f"\\{found[0]}", " ".join(text.split()))
