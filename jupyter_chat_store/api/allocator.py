"""Has the C library give large blocks of memory back to the system when they are freed.

Once glibc has seen a large block, it keeps freed blocks of that size for reuse, and keeps them for
each thread. After a few large requests, the store's threads would hold 300 MB that nothing uses.
"""

import ctypes
import os
import platform
from functools import cache

from ..store import large_records

_LARGE = 4 * 2**20
# The numbers of `mallopt`'s parameters, from glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def watch_stores() -> None:
    """Have the stores call `note_size` too, since a small request can load a large message."""
    large_records.observers.add(note_size)


def note_size(size: int) -> None:
    """Call this with the size of each request's body and of each answer.

    The setting is for the whole process, and makes large blocks a little slower to get. So a server
    that never handles anything large is left as it is.
    """
    if size > _LARGE:
        _return_large_blocks()


def trim() -> None:
    """Give back the smaller blocks that were freed, which other threads can't use. This blocks."""
    if _is_glibc():
        ctypes.CDLL(None).malloc_trim(0)


@cache
def _is_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


@cache
def _return_large_blocks() -> None:
    if _is_glibc() and "MALLOC_MMAP_THRESHOLD_" not in os.environ:
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, _LARGE)
        mallopt(_M_TRIM_THRESHOLD, _LARGE)
