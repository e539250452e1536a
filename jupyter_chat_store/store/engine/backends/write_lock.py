"""Keeps the writers of one SQLite file from overlapping, across processes.

Before SQLite 3.51.3, a write that overlaps another process's checkpoint can corrupt the file. With
this lock, a waiting writer also retries at short, even intervals, whereas SQLite's own wait sleeps
longer each time.
"""

import os
import sys
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path

_STEP = 0.002

if sys.platform == "win32":
    import msvcrt

    _BUSY = PermissionError

    def _set(descriptor: int, held: bool) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if held else msvcrt.LK_UNLCK, 1)
else:
    import fcntl

    _BUSY = BlockingIOError

    def _set(descriptor: int, held: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN)


class WriteLock:
    """A lock on a file, for both threads and processes.

    The file stays open. Opening it for each commit, as `filelock` does, slows an append by 30%.
    """

    def __init__(self, path: Path, timeout: float) -> None:
        self._path, self._timeout = path, timeout
        self._descriptor: int | None = None
        self._threads = threading.Lock()

    def __enter__(self) -> None:
        deadline = time.monotonic() + self._timeout
        while not self._try():
            if time.monotonic() > deadline:
                raise TimeoutError("database is locked by another process")
            time.sleep(_STEP)

    def __exit__(self, *exc: object) -> None:
        assert self._descriptor is not None
        try:
            _set(self._descriptor, False)
        finally:
            self._threads.release()

    def _try(self) -> bool:
        if not self._threads.acquire(blocking=False):
            return False
        is_held = False
        try:
            if self._descriptor is None:
                self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
                weakref.finalize(self, os.close, self._descriptor)
            with suppress(_BUSY):
                _set(self._descriptor, True)
                is_held = True
        finally:
            if not is_held:
                self._threads.release()
        return is_held
