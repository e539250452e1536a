"""Holds back some disk space for deletions, which must write before they can free anything."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

SMALLEST, LARGEST = 2**20, 16 * 2**20
# A small database gets a small reserve, which allows for it to grow before the next `top_up`.
_TIMES_THE_DATABASE = 4


class Reserve:
    """A file of zeros beside the database. Its methods do what they can, and raise nothing."""

    def __init__(self, path: Path, database: Path) -> None:
        self._path, self._database = path, database

    def top_up(self) -> None:
        """Grow the file to its full size, but leave at least as much space free as it holds."""
        with suppress(OSError), open(self._path, "r+b", opener=_create_privately) as file:
            held = file.seek(0, os.SEEK_END)
            half_of_the_space = (held + shutil.disk_usage(self._path.parent).free) // 2
            full_size = min(LARGEST, SMALLEST + _TIMES_THE_DATABASE * self._database.stat().st_size)
            file.write(bytes(max(0, min(full_size, half_of_the_space) - held)))

    def release(self) -> None:
        """Give the space back to the disk."""
        with suppress(OSError):
            self._path.unlink()


def _create_privately(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, 0o600)
