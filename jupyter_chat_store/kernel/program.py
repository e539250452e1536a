"""Reads the source of the notebook or script, to tell few-shot examples from real exchanges.

A request doesn't show who wrote the earlier messages in it. The program's source sometimes does.
"""

import ast
import linecache
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..spool.resent import hash_of

_FILE_NAME = "<source read by jupyter_chat_store>"
_ROLES = ("user", "human", "assistant", "ai", "model", "text")
_BEGINS_RECORDING = (
    "get_ipython().run_line_magic('load_ext', 'jupyter_chat_store')",
    "with recording(",
    "with jupyter_chat_store.recording(",
)
_HARMLESS_MAGICS = tuple(f"get_ipython().run_line_magic('{n}'" for n in ("pip", "matplotlib"))


def written_exchanges() -> set[tuple[int, int | None]]:
    """The hashes of each question and answer that stand side by side in a list in the source.

    A question that is also written anywhere without that answer is left out: it may have been
    asked there.
    """
    pairs = {pair for source in _sources() for pair in _texts_and_next(source)}
    times = Counter(question for question, _ in pairs)
    return {pair for pair in pairs if times[pair[0]] == 1}


def only_imported_before_recording() -> bool:
    """Whether all that ran before recording first began was imports and plain definitions."""
    for source in _sources():
        for statement in _parse(source).body:
            code = ast.unparse(statement)
            if code.startswith(_BEGINS_RECORDING):
                return True
            if not code.startswith(_HARMLESS_MAGICS) and _may_call_a_model(statement):
                return False
    return False


def _sources() -> list[str]:
    """The cells that have been run, or the script. There are none if only some are known."""
    ipython: Any = sys.modules.get("IPython")
    if shell := ipython and ipython.get_ipython():
        cells = list(shell.history_manager.input_hist_parsed)
        return cells if len(cells) >= shell.execution_count else []  # `%reset` forgets cells.
    return ["".join(linecache.getlines(getattr(sys.modules["__main__"], "__file__", None) or ""))]


def _parse(source: str) -> ast.Module:
    """The source's syntax tree. A cell that can't be parsed has not run, and so is empty."""
    # Python has warned of this source already. `catch_warnings` would not be safe among threads.
    warnings.filterwarnings("ignore", module=_FILE_NAME)
    try:
        return ast.parse(source, _FILE_NAME)
    except (SyntaxError, ValueError):
        return ast.parse("")


@lru_cache(4096)
def _texts_and_next(source: str) -> set[tuple[int, int | None]]:
    """Each string's hash as a question, with the hash of the next string in its list, if any."""
    tree = _parse(source)
    lists = (node for node in ast.walk(tree) if isinstance(node, ast.List | ast.Tuple))
    following = {
        text: hash_of("assistant", str(answer.value))
        for node in lists
        for text, answer in pairwise(_texts_in(node))
    }
    return {(hash_of("user", str(text.value)), following.get(text)) for text in _texts_in(tree)}


def _texts_in(node: ast.AST) -> Iterator[ast.Constant]:
    """The strings in some code, in order, apart from dictionaries' keys and roles' names."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value not in _ROLES:
        yield node
    for child in node.values if isinstance(node, ast.Dict) else ast.iter_child_nodes(node):
        yield from _texts_in(child)


def _may_call_a_model(node: ast.AST) -> bool:
    if isinstance(node, ast.Import):
        return not all(_is_installed(alias.name) for alias in node.names)
    if isinstance(node, ast.ImportFrom):
        return bool(node.level) or not _is_installed(node.module or "")
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):  # Its body has not run.
        return bool(node.decorator_list) or _may_call_a_model(node.args)
    return isinstance(node, ast.Call) or any(map(_may_call_a_model, ast.iter_child_nodes(node)))


def _is_installed(module: str) -> bool:
    """Whether a module is a library. One of the user's own may call a model as it is imported."""
    if module.partition(".")[0] in (*sys.stdlib_module_names, "jupyter_chat_store"):
        return True
    loaded = sys.modules.get(module)
    file = getattr(loaded, "__file__", None) or next(iter(getattr(loaded, "__path__", ())), "")
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
