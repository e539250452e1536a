"""Finds and writes Markdown's fenced code blocks."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

OPENING = re.compile(r"( {0,3})(`{3,}+(?!.*`)|~{3,}+)\s*+(\S*+).*")
"""A line that can open a block. The groups are its indent, its fence and its language."""
_LINE_BREAK = re.compile(r"\r?\n")


@dataclass
class CodeBlock:
    """A fenced block. Its `code` is without the fence's indent."""

    indent: str
    fence: str
    language: str
    code: str = ""
    is_closed: bool = False


def code_blocks(text: str) -> Iterator[CodeBlock]:
    """Yield the text's code blocks. A block that was left open ends with the text."""
    lines = _lines(text)
    for opening in filter(None, map(OPENING.fullmatch, lines)):
        block = CodeBlock(opening[1], opening[2], opening[3])
        # A list of short lines would take many times the memory of their text.
        code, separator = io.BytesIO(), b""
        for line in lines:
            if closes(line, block.fence):
                block.is_closed = True
                break
            code.write(separator + line.removeprefix(block.indent).encode(errors="surrogatepass"))
            separator = b"\n"
        block.code = code.getvalue().decode(errors="surrogatepass")
        yield block


def _lines(text: str) -> Iterator[str]:
    start = 0
    for found in _LINE_BREAK.finditer(text):
        yield text[start : found.start()]
        start = found.end()
    yield text[start:]


def closes(line: str, fence: str) -> bool:
    """Whether a line closes the block that was opened with `fence`."""
    return line.strip().startswith(fence) and not line.strip().strip(fence[0])


def fenced(text: str, language: str = "") -> str:
    """A code block, whose fence is longer than any run of backticks in the text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    label = re.sub(r"[`\s]", "", language)
    return f"{fence}{label}\n{text}\n{fence}"
