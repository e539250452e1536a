"""Exports a conversation as Markdown or as a notebook. Each body is kept exactly as it is."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, count
from typing import Any

from .. import captions
from ..providers.payload import Payload
from ..records import Conversation, Message
from .code_blocks import code_blocks, fenced
from .json_pieces import Fields, in_utf8, indented

_CHARACTERS_PER_SPLIT = 2**16
# Without this, JupyterLab asks which kernel to use when the notebook is opened.
_KERNELSPEC = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}


def to_markdown(conversation: Conversation, messages: Iterable[Message]) -> Iterator[bytes]:
    """Yield the file a piece at a time."""
    texts = chain.from_iterable(map(_section, messages))
    return in_utf8(chain([_title(conversation)], texts, ["\n"]))


def _section(message: Message) -> Iterator[str]:
    for paragraph in chain([_heading(message)], _details(message)):
        yield from ("\n\n", paragraph)
    if message.body:
        yield from ("\n\n", body := _body(message))
        # Close a code block that a body left open, or it would swallow the messages that follow.
        # A tool's output is always in a closed block.
        for block in code_blocks(body) if message.role != "tool" else ():
            if not block.is_closed:
                yield f"\n{block.indent}{block.fence}"


def to_notebook(conversation: Conversation, messages: Iterable[Message]) -> Iterator[bytes]:
    """Yield the file a piece at a time, laid out as `nbformat` would write it.

    Each body is one Markdown cell. Its code blocks follow as code cells, ready to run.
    """
    from nbformat import v4

    cells = chain(
        [_markdown_cell(_title(conversation))], chain.from_iterable(map(_cells, messages))
    )
    notebook = Fields(
        cells=map(_numbered, cells, count(1)),
        metadata={"kernelspec": _KERNELSPEC},
        nbformat=v4.nbformat,
        nbformat_minor=v4.nbformat_minor,
    )
    return chain(indented(notebook, 1, sort_keys=True, ensure_ascii=False), [b"\n"])


def _cells(message: Message) -> Iterator[dict[str, Any]]:
    yield _markdown_cell("\n\n".join([_heading(message), *_details(message)]))
    if message.body:
        yield _markdown_cell(_body(message))
    for block in code_blocks(message.body) if message.role != "tool" else ():
        yield {
            "cell_type": "code",
            "execution_count": None,
            "metadata": {"language": block.language} if block.language else {},
            "outputs": [],
            "source": _lines(block.code),
        }


def _markdown_cell(text: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "metadata": {}, "source": _lines(text)}


def _numbered(cell: dict[str, Any], number: int) -> Fields:
    """The cell with an id, and with its keys in order."""
    return Fields(sorted((cell | {"id": f"{number:08x}"}).items()))


def _lines(text: str) -> Iterator[str]:
    """Yield the lines with their ends. A list of them all could take many times the memory."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _CHARACTERS_PER_SPLIT) + 1 or len(text)
        yield from text[start:end].splitlines(keepends=True)
        start = end


def _body(message: Message) -> str:
    """A tool's output is not Markdown, so it goes in a code block."""
    return fenced(message.body) if message.role == "tool" else message.body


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
