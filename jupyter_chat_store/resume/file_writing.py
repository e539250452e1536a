"""Writes chat files and their backups so that a full disk destroys nothing. All of it blocks."""

import errno
import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import IO

# With these, a file may be writable although no other file can take its place.
_IRREPLACEABLE = (
    *(errno.EACCES, errno.EPERM, errno.EROFS),
    *(errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EXDEV),  # The file system can't do it.
    errno.EBUSY,  # The file is mounted into a container by itself.
)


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


def replace_whole(file: Path, text: str) -> None:
    """Give an existing file new content, so that no crash or full disk leaves a part of either.

    A file whose links or permissions a new file couldn't have is written in place instead.
    """
    file = file.resolve()
    if file.stat().st_nlink == 1 and os.access(file, os.W_OK):
        try:
            _swap_in(file, text)
            return
        except OSError as error:
            if error.errno not in _IRREPLACEABLE:
                raise
    file.write_text(text, encoding="utf-8")


def draft_of(file: Path) -> Path:
    """The hidden file in which `file`'s next content is written. A crash can leave it behind."""
    return file.with_name(f".{hashlib.sha256(os.fsencode(file.name)).hexdigest()[:16]}.saving")


def _swap_in(file: Path, text: str) -> None:
    draft, status = draft_of(file), file.stat()
    try:
        draft.unlink(missing_ok=True)
        draft.touch(0o600, exist_ok=False)
        if (draft.stat().st_uid, draft.stat().st_gid) != (status.st_uid, status.st_gid):
            os.chown(draft, status.st_uid, status.st_gid)
        shutil.copystat(file, draft)
        draft.write_text(text, encoding="utf-8")
        file.stat()  # Raises if the file was deleted or renamed meanwhile, so that it stays gone.
        draft.replace(file)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        raise


def _write(stream: IO[bytes], data: bytes) -> None:
    stream.write(data)
    stream.flush()
    os.fsync(stream.fileno())
