"""Describes where a run took place, and which code it measured."""

import os
import platform
import sqlite3
import subprocess
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import psutil

_PACKAGES = (
    *("sqlalchemy", "jupyter-server", "jupyter-ai", "jupyterlab-chat"),
    *("chainlit", "langchain-community", "openai-agents"),
)


def commit() -> str:
    command = ["git", "describe", "--always", "--dirty"]
    return subprocess.check_output(command, cwd=Path(__file__).parent, text=True).strip()


def machine(postgres_version: str | None) -> str:
    processor = platform.machine()
    with suppress(OSError, IndexError):
        after = Path("/proc/cpuinfo").read_text().split("model name")[1]
        processor = after.splitlines()[0].strip("\t :")
    memory = psutil.virtual_memory().total / 2**30
    packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    postgres = f", PostgreSQL {postgres_version}" if postgres_version else ""
    return (
        f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}. "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}{postgres}, "
        f"{packages}."
    )
