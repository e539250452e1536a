"""The interface of a storage for attachments' bytes. Every method blocks.

A file is durable and in place before its record is committed, and removed only after the record is
gone. `keep` is called under the database's write lock. So is `remove`, unless the storage is
remote: then `attachments/claims.py` keeps the two apart.
"""

import hashlib
import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ...errors import UnavailableError
from ...ids import new_id

STRAY_AGE = 24 * 3600

is_hash = re.compile(r"[0-9a-f]{64}").fullmatch


def unavailable(message: str) -> UnavailableError:
    return UnavailableError(message, "attachments_unavailable")


@contextmanager
def on_disk() -> Iterator[None]:
    """Turn an `OSError` in the block into an `UnavailableError`."""
    try:
        yield
    except OSError as error:
        raise unavailable(f"The attachments' folder is unavailable: {error}.") from None


class Upload:
    """The bytes of a new attachment, gathered in a temporary local file. Its methods block."""

    def __init__(self, folder: Path) -> None:
        self.size = 0
        self.path = folder / new_id()
        self._hash = hashlib.sha256()
        with on_disk():
            make_folder(folder)
            self.path.touch(0o600)
            self._file = self.path.open("wb")

    @property
    def sha256(self) -> str:
        """The hash of the bytes that have been written so far."""
        return self._hash.hexdigest()

    def write(self, data: bytes) -> None:
        """Add the next piece of the attachment."""
        with on_disk():
            self._file.write(data)
        self._hash.update(data)
        self.size += len(data)

    def finish(self) -> None:
        """Sync and close the file. `ChatStore.add_attachment` calls this."""
        with on_disk(), self._file:
            self._file.flush()
            os.fsync(self._file.fileno())

    def discard(self) -> None:
        """Delete the temporary file. This is harmless once the bytes have been stored."""
        with suppress(OSError):
            self._file.close()
        with suppress(OSError):
            self.path.unlink()


class Blobs(ABC):
    """The storage of one owner's attachments."""

    is_remote = False
    """Whether a call may wait long for an answer."""

    def __init__(self, incoming: Path) -> None:
        self._incoming = incoming

    def begin(self) -> Upload:
        """Begin an upload."""
        return Upload(self._incoming)

    def stage(self, upload: Upload) -> None:  # noqa: B027
        """Do the slow part of `keep` beforehand, without the database's lock."""

    @abstractmethod
    def check(self) -> None:
        """Raise unless `remove` can be expected to work."""

    @abstractmethod
    def keep(self, upload: Upload) -> None:
        """Store a finished upload durably, under its hash."""

    @abstractmethod
    def open(self, sha256: str) -> BinaryIO: ...

    @abstractmethod
    def remove(self, sha256: str) -> None: ...

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """The size of every stored file, by its hash."""

    @abstractmethod
    def is_old(self, sha256: str) -> bool:
        """Whether the file is still here, and has been for `STRAY_AGE`."""

    @abstractmethod
    def read_mark(self, name: str) -> bytes | None:
        """The content of a small file that `ownership.py` keeps here, or None if it is missing."""

    @abstractmethod
    def write_mark(self, name: str, content: bytes) -> None: ...

    @abstractmethod
    def remove_mark(self, name: str) -> None: ...

    @contextmanager
    def fetching(self, source: "Blobs", sha256: str) -> Iterator[Upload]:
        """Copy a file from another storage into an upload that is ready for `keep`."""
        upload = self.begin()
        try:
            with source.open(sha256) as file:
                while chunk := file.read(2**20):
                    upload.write(chunk)
            upload.finish()
            self.stage(upload)
            yield upload
        finally:
            upload.discard()

    def drop_old_uploads(self) -> None:
        """Delete the temporary files of uploads that were abandoned long ago."""
        for file in self._incoming.glob("*"):
            with suppress(OSError):
                if is_old(file.stat().st_mtime):
                    file.unlink()


def is_old(timestamp: float) -> bool:
    return time.time() - timestamp > STRAY_AGE


def name_of(sha256: str) -> str:
    """The relative path of the file with this hash.

    The hash is checked, because a user who writes their own rows could otherwise steer an admin's
    command to another user's files.
    """
    if not is_hash(sha256):
        raise unavailable("An attachment's record is damaged: its `sha256` is not a hash.")
    return f"{sha256[:2]}/{sha256}"


def make_folder(folder: Path) -> None:
    """Create a private folder and any missing parents, and sync each to disk."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    """Make the creation or renaming of files in the folder survive a power cut."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
