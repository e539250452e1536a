"""Rewrites a pattern so that `re` finds the same matches, but searches a long word only once.

It works on the tree that `re` itself parses a pattern into, so nothing is read differently. The
child process loads this file by its path, so it imports only the standard library.
"""

import re
from collections.abc import Iterator
from functools import cache
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

Node = tuple[Any, Any]
"""An operation and its argument, in the tree that `re` parses a pattern into."""

ONE_CHARACTER = (_parser.LITERAL, _parser.NOT_LITERAL, _parser.IN, _parser.ANY)
_REPEATS = (_parser.MAX_REPEAT, _parser.MIN_REPEAT, _parser.POSSESSIVE_REPEAT)
_ASSERTIONS = (_parser.AT, _parser.ASSERT, _parser.ASSERT_NOT)
# A shorter run of characters is quicker to search again than to skip.
SHORTEST_SKIP = 6


class _Run(NamedTuple):
    """The start of a pattern like `\\b[a-z]+@`: what comes first, and the repeated character."""

    before: list[Node]
    character: Node


def matches(
    compiled: re.Pattern[str], text: str, start: int, stop: int
) -> Iterator[tuple[int, int]]:
    """The spans of the matches in `text[start:stop]` that are not empty.

    `compiled` comes from `compile_with_skips`.
    """
    # `\b` looks one character past a match, and `$` two.
    for match in compiled.finditer(text, start, stop + 2):
        is_skip = match.start(compiled.groups) >= 0
        if not is_skip and match.start() < match.end() <= stop:
            yield match.span()


@cache
def compile_with_skips(pattern: str) -> re.Pattern[str]:
    """Compile `pattern|(skip)`, where `skip` matches text in which no match can begin.

    Many patterns begin with a run of characters, as `[a-z]+@` does. If such a pattern fails at the
    start of a long word, it fails everywhere in that word. `re` would try each position all the
    same, in time that grows with the square of the word's length.
    """
    tree = _parser.parse(pattern)
    state = tree.state
    # With a backreference, a match may depend on where its run began.
    skips = [] if "GROUPREF" in repr(tree) else list(_skips(state, list(tree)))
    group = state.opengroup()
    skip = _sequence(state, (_parser.BRANCH, (None, skips)) if skips else (_parser.FAILURE, ()))
    state.closegroup(group, skip)
    either = [tree, _sequence(state, (_parser.SUBPATTERN, (group, 0, 0, skip)))]
    compiled: re.Pattern[str] = _compiler.compile(
        _sequence(state, (_parser.BRANCH, (None, either)))
    )
    return compiled


def _skips(state: Any, nodes: list[Node]) -> Iterator[Any]:
    """Patterns for what can be passed over, from a position where `nodes` have just failed."""
    ways = list(_alternatives(state, nodes))
    runs = {n: run for n, way in enumerate(ways) if (run := _leading_run(state, way))}
    # In `[a-z]+@x|[a-z0-9]+@y`, each alternative begins with a run of characters. First try to skip
    # characters that are in all such runs, and then those of each run alone.
    together = {n: run for n, run in runs.items() if _width(state, run.before) == 0}
    for chosen in [together] * (len(together) > 1) + [{n: run} for n, run in runs.items()]:
        *also_in, character = (run.character for run in chosen.values())
        step = [(_parser.ASSERT, (1, _sequence(state, other))) for other in also_in]
        # Stop where one of the other alternatives matches.
        others = (way for n, way in enumerate(ways) if n not in chosen)
        step += [(_parser.ASSERT_NOT, (1, _sequence(state, *way))) for way in others]
        repeat = (SHORTEST_SKIP, _parser.MAXREPEAT, _sequence(state, *step, character))
        before = (node for run in chosen.values() for node in run.before)
        yield _sequence(state, *before, (_parser.MAX_REPEAT, repeat))


def _alternatives(state: Any, nodes: list[Node]) -> Iterator[list[Node]]:
    """The ways a pattern can match, with the groups, `|` and `?` at its start spelled out."""
    match nodes:
        case [(_parser.SUBPATTERN, (_, 0, 0, inner)), *rest]:
            yield from _alternatives(state, [*inner, *rest])
        case [(_parser.BRANCH, (_, branches)), *rest]:
            for branch in branches:
                yield from _alternatives(state, [*branch, *rest])
        case [(operation, _) as first, *rest] if operation in _ASSERTIONS:
            yield from ([first, *way] for way in _alternatives(state, rest))
        case [(_parser.MAX_REPEAT, (least, most, inner)) as first, *rest] if (
            most and _width(state, inner) and not _repeated_character(first)
        ):
            fewer = max(least - 1, 0), most if most == _parser.MAXREPEAT else most - 1
            again = [(_parser.MAX_REPEAT, (*fewer, inner))] if most > 1 else []
            yield from _alternatives(state, [*inner, *again, *rest])
            if least == 0:
                yield from _alternatives(state, rest)
        case _:
            yield nodes


def _leading_run(state: Any, nodes: list[Node]) -> _Run | None:
    """The run that a pattern begins with, after any assertions and at most one character."""
    for position, node in enumerate(nodes):
        if character := _repeated_character(node):
            return _Run(nodes[:position], character)
        if node[0] not in ONE_CHARACTER + _ASSERTIONS or _width(state, nodes[: position + 1]) > 1:
            break
    return None


def _repeated_character(node: Node) -> Node | None:
    """The `[a-z]` of `[a-z]+`, `([a-z])*` or any other repeat of one character without limit."""
    operation, argument = node
    if operation in _REPEATS and argument[1] == _parser.MAXREPEAT:
        inner = list(argument[2])
        while len(inner) == 1 and inner[0][0] is _parser.SUBPATTERN and inner[0][1][1:3] == (0, 0):
            inner = list(inner[0][1][3])
        if len(inner) == 1 and inner[0][0] in ONE_CHARACTER:
            character: Node = inner[0]
            return character
    return None


def _sequence(state: Any, *nodes: Node) -> Any:
    return _parser.SubPattern(state, list(nodes))


def _width(state: Any, nodes: list[Node]) -> int:
    """The fewest characters that the nodes can match."""
    return int(_sequence(state, *nodes).getwidth()[0])
