"""Divides text into stretches that can be searched one by one.

A stretch is a longest run of the characters that a pattern mentions. No match can reach from one
stretch into the next, so if a stretch can't be searched, masking that stretch alone is enough.
"""

import re
from collections.abc import Iterator, Sequence
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

from .process import Range
from .skipping import ONE_CHARACTER

_IGNORES_CASE = re.compile(r"\(\?[a-z]*i")


def stretches(pattern: str, texts: Sequence[str]) -> list[Range]:
    """The stretches of each text, for a pattern whose flags are all written in it."""
    tree = _parser.parse(pattern)
    if "GROUPREF" in repr(tree) and _IGNORES_CASE.search(pattern):
        # Such a backreference can match characters that its group doesn't mention.
        return [(number, 0, len(text)) for number, text in enumerate(texts)]
    choices = [_parser.SubPattern(tree.state, [node]) for node in _characters(tree)]
    if not choices:
        return []
    any_choice = _parser.SubPattern(tree.state, [(_parser.BRANCH, (None, choices))])
    mentioned = "".join(filter(_compiler.compile(any_choice).match, set().union(*texts)))
    if not mentioned:
        return []
    run = re.compile(f"[{re.escape(mentioned)}]+")
    return [(n, *match.span()) for n, text in enumerate(texts) for match in run.finditer(text)]


def _characters(part: Any) -> Iterator[tuple[Any, Any]]:
    """The nodes in a parsed pattern that match one character, each with the flags it is under."""
    match part:
        case (operation, _) if any(operation is kind for kind in ONE_CHARACTER):
            yield part
        case (operation, (_, flags_on, flags_off, inner)) if operation is _parser.SUBPATTERN:
            for node in _characters(inner):
                only = _parser.SubPattern(inner.state, [node])
                yield operation, (None, flags_on, flags_off, only)
        case tuple() | list() | _parser.SubPattern():
            for item in part:
                yield from _characters(item)
