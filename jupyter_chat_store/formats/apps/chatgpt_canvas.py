"""Reads the calls with which ChatGPT writes and changes a canvas document."""

import json
import re
from contextlib import suppress
from functools import partial

from ...providers.payload import Payload
from ..transcript import Transcript, paragraphs
from .documents import Documents

_WILDCARD = re.compile(r"(?:(?<!\\)\.|\[\\s\\S\])[*+](\??)")
_ESCAPED = re.compile(r"\\.", re.DOTALL)
_CUT_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{0,3})?\Z")
_REPETITION = re.compile(r"[*+?|]|\{[\d,]")


class Canvas:
    """The canvas documents of one transcript."""

    def __init__(self, transcript: Transcript, documents: Documents) -> None:
        self._transcript, self._documents = transcript, documents
        self._current, self._count = "", 0

    def shown_for(self, tool: str, arguments: str, result: Payload) -> str:
        """If a call writes or changes a document, the text for its reply's body.

        Args:
            tool: The tool that was called.
            arguments: The call's arguments, as JSON text.
            result: The message that answers the call. Only that says which document it was.
        """
        if tool not in ("canmore.create_textdoc", "canmore.update_textdoc"):
            return ""
        given = _parsed(arguments)
        if not (given.text("content") or given.items("updates")):
            self._transcript.warnings[
                "A canvas could not be read. Its text is in the arguments of a tool call."
            ] += 1
            return ""
        key = result.text("metadata.canvas.textdoc_id")
        if tool == "canmore.create_textdoc" and (text := given.text("content")):
            self._count += 1
            self._current = key or str(self._count)
            kind = given.text("type") or ""
            language = kind.partition("/")[2] if kind.startswith("code") else None
            return self._documents.write(self._current, text, given.text("name"), language)
        self._current = key or self._current
        return paragraphs(self._update(update) for update in given.items("updates"))

    def _update(self, update: Payload) -> str:
        pattern = (update.text("pattern") or "").removeprefix("(?s)")
        new = update.text("replacement") or ""
        if _WILDCARD.fullmatch(pattern.removeprefix("^").removesuffix("$")):
            return self._documents.write(self._current, new)
        change = partial(_replaced, pattern=pattern, new=new, all_=update.get("multiple") is True)
        return self._documents.update(self._current, change, new)


def _parsed(arguments: str) -> Payload:
    """A call's arguments. The model writes them, so they can be cut off or have raw line breaks."""
    uncut = _CUT_ESCAPE.sub("", arguments)
    for text in (arguments, arguments + "}", arguments + '"}', uncut + '"}'):
        with suppress(ValueError, RecursionError):
            return Payload(json.loads(text, strict=False))
    return Payload(None)


def _replaced(text: str, pattern: str, new: str, all_: bool) -> str | None:
    """Replace what a regular expression matches. Returns None if it doesn't match, or isn't safe.

    A pattern from a file could take for ever to match, and Python can't interrupt it. So only two
    kinds are applied: one without repetition, and two of those with `.*` between them.
    """
    start, *rest = _WILDCARD.split(pattern)
    pieces = [start, *rest[1:]]
    if len(pieces) > 2 or any(_REPETITION.search(_ESCAPED.sub("", piece)) for piece in pieces):
        return None
    try:
        first, *last = (re.compile(piece, re.DOTALL | re.MULTILINE) for piece in pieces)
    except (re.error, RecursionError):
        return None
    if not pattern or (opening := first.search(text)) is None:
        return None
    if not last:
        matches = sum(1 for _ in first.finditer(text)) if all_ else 1
        return first.sub(lambda _: new, text, matches) if matches * len(new) < 2**24 else None
    ends = [found.end() for found in last[0].finditer(text, opening.end())]
    is_lazy = rest[0] == "?"
    if not ends or (all_ and is_lazy and len(ends) > 1):
        return None
    return text[: opening.start()] + new + text[ends[0 if is_lazy else -1] :]
