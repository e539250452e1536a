"""Reads the docstrings under a class's fields. Python discards those, so this parses the source.

Keep colons out of a field's first line: Sphinx takes what comes before one for the field's type.
"""

import ast
import inspect
import re
import sys
from functools import cache
from itertools import pairwise

from msgspec import Struct


def field_docstrings(record: type[Struct]) -> dict[str, str]:
    """The docstring of each field that has one, including inherited fields, by the field's name."""
    found: dict[str, str] = {}
    for base in reversed(record.__mro__[: record.__mro__.index(Struct)]):
        found |= _classes_in(base.__module__)[base.__name__]
    return found


def unwrapped(docstring: str | None) -> str:
    """The docstring without its indentation, and with each paragraph on one line."""
    return re.sub(r"(?<!\n)\n(?!\n)", " ", inspect.cleandoc(docstring or "").strip())


@cache
def _classes_in(module: str) -> dict[str, dict[str, str]]:
    """The fields' docstrings for each class at the top level of a module."""
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: _fields_of(node) for node in tree.body if isinstance(node, ast.ClassDef)}


def _fields_of(definition: ast.ClassDef) -> dict[str, str]:
    found = {}
    for statements in pairwise(definition.body):
        match statements:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(docstring))):
                found[name] = unwrapped(docstring)
    return found
