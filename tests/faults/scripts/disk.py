"""Real faults of a store's folder. Each lasts for as long as its block."""

import errno
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from .checks import UnsupportedError
from .server import MIB, PATIENCE


def small_disk(folder: Path) -> AbstractContextManager[None]:
    folder.mkdir()
    return _mounted(folder, "-t", "tmpfs", "-o", "size=256m", "tmpfs")


@contextmanager
def filled(folder: Path) -> Iterator[None]:
    """Only for a `small_disk`."""
    assert folder.is_mount()
    filler = folder / "filler"
    try:
        with filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(MIB))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
    yield
    filler.unlink()


def read_only(folder: Path) -> AbstractContextManager[None]:
    """By a mount, since permissions don't bind root. Files that are open stay writable."""
    return _mounted(folder, "--bind", "-o", "ro", str(folder))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    with closing(sqlite3.connect(folder / "chat.sqlite", timeout=PATIENCE)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def _mounted(folder: Path, *source: str) -> Iterator[None]:
    command = ["mount", *source, str(folder)]
    if sys.platform != "linux" or subprocess.run(command, capture_output=True).returncode:
        raise UnsupportedError("needs Linux, and the right to mount")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
