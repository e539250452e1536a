"""Where the spool's files are, and what their names say.

Each call is one file, which gets its name only once it is whole. Each store has a folder, and the
calls of processes that have no server wait in `unclaimed` for a store to move them to its own.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from jupyter_core.paths import jupyter_data_dir

WAITING = ".json"
PARTIAL = ".partial"
"""The suffix of a file that is being written."""
REFUSED = ".refused"
"""The suffix of a file that can't be read or stored. It is kept for its owner to look at."""

MAX_BYTES = 512 * 2**20
_BLOCK = 4096
_SIZE = re.compile(r"-(\d+)\.\w+$")


def spool_folder() -> Path:
    return Path(jupyter_data_dir(), "chat_store", "spool")


def unclaimed_folder() -> Path:
    return spool_folder() / "unclaimed"


def folders(spool: Path) -> list[Path]:
    """The folders in a spool: `unclaimed`, and one for each store."""
    return [spool / name for name in names_in(spool)]


def names_in(folder: Path, suffix: str = "") -> list[str]:
    """The names in a folder that end with `suffix`, in no order. A missing folder has none."""
    try:
        return [name for name in os.listdir(folder) if name.endswith(suffix)]  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []


def file_name(started_ns: int, call_id: str, revision: int, size: int) -> str:
    """A name that sorts by the call's start and then by revision, and that gives the file's size.

    The size is rounded up to whole blocks of the disk.
    """
    return f"{started_ns:020}-{call_id}-{revision:04}-{-(-size // _BLOCK) * _BLOCK}{WAITING}"


def size_of(name: str) -> int:
    """The size that a file's name gives, which is far quicker than asking the disk."""
    found = _SIZE.search(name)
    return int(found[1]) if found else 0


def bytes_used(spool: Path) -> int:
    return sum(size_of(name) for folder in folders(spool) for name in names_in(folder))


def make_private_folder(folder: Path) -> None:
    """Create a folder and any missing parents, for this account alone."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)


def write_whole(file: Path, content: bytes) -> None:
    """Write a private file, in such a way that no reader sees a part of it."""
    partial = file.with_suffix(PARTIAL)
    make_private_folder(file.parent)
    try:
        with open(partial, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(content)
        partial.replace(file)
    except BaseException:
        with suppress(OSError):
            partial.unlink()
        raise
