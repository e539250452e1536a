"""Exports a conversation as Markdown, or as a notebook whose code blocks are code cells."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from .. import captions
from ..records import Conversation, Message

_OPENING = re.compile(r"( {0,3})(`{3,}(?!.*`)|~{3,})\s*(\S*).*")


def to_markdown(conversation: Conversation, messages: Sequence[Message]) -> str:
    parts = [_title(conversation)]
    for message in messages:
        body = (
            text if code is None else _fenced(text, code) for code, text in _blocks(message.body)
        )
        parts += [_heading(message), *_details(message), *body]
    return "\n\n".join(parts) + "\n"


def to_notebook(conversation: Conversation, messages: Sequence[Message]) -> str:
    from nbformat import v4, writes

    new: Any = v4
    cells = [new.new_markdown_cell(_title(conversation))]
    for message in messages:
        cells.append(new.new_markdown_cell("\n\n".join([_heading(message), *_details(message)])))
        for language, text in _blocks(message.body):
            if language is not None:
                cells.append(
                    new.new_code_cell(text, metadata={"language": language} if language else {})
                )
            elif cells[-1].cell_type == "markdown":
                cells[-1].source += f"\n\n{text}"
            else:
                cells.append(new.new_markdown_cell(text))
    write: Any = writes
    return str(write(new.new_notebook(cells=cells))) + "\n"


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
        for value in (call.arguments, call.result):
            if isinstance(value, str):
                yield _fenced(value, "")
            elif value is not None:
                yield _fenced(json.dumps(value, indent=2, ensure_ascii=False), "")


def _blocks(body: str) -> Iterator[tuple[str | None, str]]:
    """Split a body into prose and fenced code, and yield each piece as `(language, text)`.

    The language of prose is None. A fence that was left open ends with the body.
    """
    lines: list[str] = []
    opening = None
    for line in re.split(r"\r?\n", body):
        if opening is None and (opening := _OPENING.fullmatch(line)):
            if prose := "\n".join(lines).strip("\n"):
                yield None, prose
            lines = []
        elif (
            opening
            and line.strip().startswith(opening[2])
            and not line.strip().strip(opening[2][0])
        ):
            yield opening[3], "\n".join(lines)
            lines, opening = [], None
        else:
            lines.append(line.removeprefix(opening[1]) if opening else line)
    if rest := "\n".join(lines).strip("\n"):
        yield (opening[3] if opening else None), rest


def _fenced(text: str, language: str) -> str:
    """A code block, whose fence is longer than any run of backticks in the text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language.replace('`', '')}\n{text}\n{fence}"


def _plain(text: str) -> str:
    """The text on one line, escaped so that none of it is read as Markdown."""
    return re.sub(r"[\\`*_\[\]<>&$~|#]", lambda found: f"\\{found[0]}", " ".join(text.split()))
