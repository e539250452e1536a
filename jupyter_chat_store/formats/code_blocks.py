"""Finds and writes Markdown's fenced code blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

OPENING = re.compile(r"( {0,3})(`{3,}+(?!.*`)|~{3,}+)\s*+(\S*+).*")
"""A line that can open a block. The groups are its indent, its fence and its language."""


@dataclass
class CodeBlock:
    """A fenced block. Its `lines` are without the fence's indent."""

    indent: str
    fence: str
    language: str
    lines: list[str] = field(default_factory=list)
    is_closed: bool = False


def code_blocks(text: str) -> Iterator[CodeBlock]:
    """Yield the text's code blocks. A block that was left open ends with the text."""
    block = None
    for line in re.split(r"\r?\n", text):
        if block is None:
            found = OPENING.fullmatch(line)
            block = CodeBlock(found[1], found[2], found[3]) if found else None
        elif closes(line, block.fence):
            block.is_closed = True
            yield block
            block = None
        else:
            block.lines.append(line.removeprefix(block.indent))
    if block:
        yield block


def closes(line: str, fence: str) -> bool:
    """Whether a line closes the block that was opened with `fence`."""
    return line.strip().startswith(fence) and not line.strip().strip(fence[0])


def fenced(text: str, language: str = "") -> str:
    """A code block, whose fence is longer than any run of backticks in the text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    label = re.sub(r"[`\s]", "", language)
    return f"{fence}{label}\n{text}\n{fence}"
