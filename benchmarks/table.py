"""The results as Markdown."""

import os
import platform
import sqlite3
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import psutil

from .result import FLOOR, OURS, Result

_HEAD = ("Measure", "Ours", "Compared with", "Ratio", "Must", "Goal", "Result", "Bare `sqlite3`")
_PACKAGES = (
    *("jupyter-chat-store", "sqlalchemy", "jupyter-server", "jupyter-ai", "jupyterlab-chat"),
    *("chainlit", "langchain-community", "openai-agents"),
)


def table(results: list[Result]) -> str:
    lines = [_HEAD, ("---",) * len(_HEAD), *map(_cells, results)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def figure(result: Result, name: str) -> str:
    value = result.figures[name]
    if result.kind == "memory":
        return f"{value:.1f} MB"
    return f"{1 / value:,.0f}/s" if result.kind == "rate" else f"{_rounded(value * 1000)} ms"


def machine(postgres: str | None) -> str:
    processor = platform.machine()
    with suppress(OSError, IndexError):
        after = Path("/proc/cpuinfo").read_text().split("model name")[1]
        processor = after.splitlines()[0].strip("\t :")
    memory = psutil.virtual_memory().total / 2**30
    packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    databases = f"SQLite {sqlite3.sqlite_version}" + (
        f", PostgreSQL {postgres}" if postgres else ""
    )
    return (
        f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}. "
        f"Python {platform.python_version()}, {databases}, {packages}."
    )


def _cells(result: Result) -> tuple[str, ...]:
    bound = "≤" if result.kind in ("time", "memory") else "≥"
    if result.kind == "memory":
        ratio, target = f"{result.ratio:+.1f} MB", "≤ +{:,g} MB"
    else:
        ratio = f"{_rounded(result.ratio)}x {'its time' if bound == '≤' else 'as fast'}"
        target = bound + " {:,g}x"
    return (
        result.measure,
        figure(result, OURS),
        f"{result.against}: {figure(result, result.against)}",
        ratio,
        *("" if limit is None else target.format(limit) for limit in (result.must, result.goal)),
        "**missed**" if result.verdict == "missed" else result.verdict,
        figure(result, FLOOR) if FLOOR in result.figures else "",
    )


def _rounded(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"
