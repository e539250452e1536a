"""Writes chat files and their backups so that a full disk destroys nothing. All of it blocks."""

import hashlib
import os
from pathlib import Path
from typing import IO


def back_up(file: Path, data: bytes) -> Path:
    """Keep `data` beside `file`, under a name that is the same each time for the same bytes."""
    name = file.name.encode()[:200].decode(errors="ignore")
    backup = file.with_name(f"{name}.{hashlib.sha256(data).hexdigest()[:8]}.bak")
    if backup.exists() and backup.read_bytes() == data:
        return backup
    try:
        backup.touch(file.stat().st_mode & 0o666 | 0o600)
        with backup.open("wb") as stream:
            _write(stream, data)
    except OSError:
        backup.unlink(missing_ok=True)
        raise
    return backup


def overwrite(file: Path, old: bytes, new: bytes) -> bool:
    """Replace the content `old` with `new`. Gives False if someone else has changed the file.

    It is written in place, as the host does, so the file keeps its links, mode and file id.
    """
    if file.read_bytes() != old:
        return False
    try:
        # Claim the room first, so that a full disk stops us before any old byte is replaced.
        with file.open("ab") as stream:
            _write(stream, b" " * (len(new) - len(old)))
    except OSError:
        os.truncate(file, len(old))
        raise
    with file.open("r+b") as stream:
        stream.truncate(len(new))
        _write(stream, new)
    return True


def _write(stream: IO[bytes], data: bytes) -> None:
    stream.write(data)
    stream.flush()
    os.fsync(stream.fileno())
