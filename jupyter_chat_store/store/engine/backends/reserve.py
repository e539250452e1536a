"""Holds back some disk space for deletions, which must write before they can free anything."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

SMALLEST, LARGEST = 2**20, 16 * 2**20
# A small database gets a small reserve, which allows for it to grow before the next `top_up`.
_TIMES_THE_DATABASE = 4
_ROOM_TO_OPEN = 2**16
_PAUSE_AT_A_QUOTA = 3600.0


class Reserve:
    """A file of zeros beside the database. Its methods do what they can, and raise nothing."""

    def __init__(self, path: Path, database: Path) -> None:
        self._path, self._database = path, database
        self._next_top_up = 0.0

    def top_up(self) -> None:
        """Grow the file to its full size, but leave at least as much space free as it holds."""
        if time.monotonic() < self._next_top_up:
            return
        with suppress(OSError):
            if not self._path.exists():
                self._path.touch(0o600)
            held = self._path.stat().st_size
            half_of_the_space = (held + shutil.disk_usage(self._path.parent).free) // 2
            full_size = min(LARGEST, SMALLEST + _TIMES_THE_DATABASE * self._database.stat().st_size)
            try:
                with self._path.open("r+b") as file:
                    file.seek(held)
                    file.write(bytes(max(0, min(full_size, half_of_the_space) - held)))
            except OSError:
                # The disk's free space says nothing of a quota, which the file has now used up.
                self._next_top_up = time.monotonic() + _PAUSE_AT_A_QUOTA
                os.truncate(self._path, max(held, self._path.stat().st_size // 2))

    def release_a_little(self) -> None:
        """Give back enough to open the database, unless that leaves too little for a deletion."""
        with suppress(OSError):
            if (held := self._path.stat().st_size) > SMALLEST // 2:
                os.truncate(self._path, held - _ROOM_TO_OPEN)

    def release(self) -> None:
        """Give the space back to the disk."""
        with suppress(OSError):
            self._path.unlink()
