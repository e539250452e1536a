"""Adds calls to the spool, as long as it is within its bound.

There is no lock and no open file here, so threads and forked children can all write at once.
"""

import errno
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from . import files
from .entries import Entry

# Other processes write too, and servers take files away, so the spool is measured again each time
# that this process has added this much. While it is full, it is measured once a second instead.
_BYTES_BETWEEN_MEASURES = 8 * 2**20
_SECONDS_BETWEEN_MEASURES = 1.0


class Writer:
    """Writes this process's calls."""

    def __init__(self) -> None:
        self._written = 0
        self._room = 0
        self._full_until = 0.0

    def write(self, folder: Path, entry: Entry, started_ns: int) -> None:
        """Put a call in one of the spool's folders. Raises `OSError` if there is no room."""
        content = msgspec.json.encode(entry)
        name = files.file_name(started_ns, entry.reply.id, entry.revision, len(content))
        self._reserve(folder.parent, files.size_of(name))
        files.write_whole(folder / name, content)
        self._written += 1

    def news(self) -> object:
        """A value that changes when this process, or another, spools a call. None if none has."""
        changed = []
        with suppress(OSError):
            for folder in files.folders(files.spool_folder()):
                if files.names_in(folder, files.WAITING):
                    changed.append(folder.stat().st_mtime_ns)
        return (self._written, changed) if self._written or changed else None

    def _reserve(self, spool: Path, size: int) -> None:
        if size > self._room and time.monotonic() >= self._full_until:
            free = files.MAX_BYTES - files.bytes_used(spool)
            self._room = min(free, size + _BYTES_BETWEEN_MEASURES)
            if size > self._room:
                self._full_until = time.monotonic() + _SECONDS_BETWEEN_MEASURES
        if size > self._room:
            raise OSError(errno.ENOSPC, f"It is at its limit of {files.MAX_BYTES // 2**20} MiB")
        self._room -= size


WRITER = Writer()
