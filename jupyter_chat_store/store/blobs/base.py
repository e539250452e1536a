"""What every place for attachments' bytes does. Every method blocks.

A file is durable and in place before its record is committed, and removed only after the record
is gone. `keep` and `remove` are called under the database's write lock, so they can't cross.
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
    try:
        yield
    except OSError as error:
        raise unavailable(f"The attachments' folder is unavailable: {error}.") from None


class Upload:
    """Bytes on their way in, in a local file."""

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
        return self._hash.hexdigest()

    def write(self, data: bytes) -> None:
        with on_disk():
            self._file.write(data)
        self._hash.update(data)
        self.size += len(data)

    def finish(self) -> None:
        with on_disk(), self._file:
            self._file.flush()
            os.fsync(self._file.fileno())

    def discard(self) -> None:
        """Harmless once the bytes have been kept."""
        with suppress(OSError):
            self._file.close()
        with suppress(OSError):
            self.path.unlink()


class Blobs(ABC):
    """One owner's."""

    def __init__(self, incoming: Path) -> None:
        self._incoming = incoming

    def begin(self) -> Upload:
        return Upload(self._incoming)

    def stage(self, upload: Upload) -> None:  # noqa: B027
        """Do what is slow about `keep` beforehand, without the database's lock."""

    @abstractmethod
    def check(self) -> None:
        """Raise unless `remove` can be expected to work, and not hold the lock for long."""

    @abstractmethod
    def keep(self, upload: Upload) -> None: ...

    @abstractmethod
    def open(self, sha256: str) -> BinaryIO: ...

    @abstractmethod
    def remove(self, sha256: str) -> None: ...

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """Of all the files there are, by their hashes."""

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
        """Another store's bytes, ready to `keep`."""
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
        for file in self._incoming.glob("*"):
            with suppress(OSError):
                if is_old(file.stat().st_mtime):
                    file.unlink()


def is_old(timestamp: float) -> bool:
    return time.time() - timestamp > STRAY_AGE


def name_of(sha256: str) -> str:
    """A user who writes their own rows must not steer an admin's command to another's files."""
    if not is_hash(sha256):
        raise unavailable("An attachment's record is damaged: its `sha256` is not a hash.")
    return f"{sha256[:2]}/{sha256}"


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
