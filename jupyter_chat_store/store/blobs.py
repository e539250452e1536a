"""Attachments' bytes: one file for each owner and hash, under `<store id>/<owner>/`.

A file is synced and in place before its record is committed, and removed only after the record
is gone. Both happen under the database's write lock, so they can't cross.
"""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from ..errors import UnavailableError
from ..ids import new_id

STRAY_AGE = 24 * 3600
_INCOMING = "incoming"


@contextmanager
def _translating() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(
            f"The attachments' folder is unavailable: {error}.", "attachments_unavailable"
        ) from None


class Upload:
    """Bytes on their way in. Every method blocks."""

    def __init__(self, folder: Path) -> None:
        self.size = 0
        self.path = folder / new_id()
        self._hash = hashlib.sha256()
        with _translating():
            _make_folder(folder)
            self.path.touch(0o600)
            self._file = self.path.open("wb")

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    def write(self, data: bytes) -> None:
        with _translating():
            self._file.write(data)
        self._hash.update(data)
        self.size += len(data)

    def finish(self) -> None:
        with _translating(), self._file:
            self._file.flush()
            os.fsync(self._file.fileno())

    def discard(self) -> None:
        """Harmless once the bytes have been kept."""
        with suppress(OSError):
            self._file.close()
        with suppress(OSError):
            self.path.unlink()


class Blobs:
    def __init__(self, url: str, store_id: str, owner: str) -> None:
        if url.startswith("file://"):
            url = url2pathname(urlsplit(url).path)
        elif "://" in url:
            raise UnavailableError(
                "`ChatStore.attachments_url` must be a local folder.", "attachments_unavailable"
            )
        name = quote(owner, safe="").replace(".", "%2E") or "%"
        self._folder = Path(url).expanduser().absolute() / store_id / name

    def path(self, sha256: str) -> Path:
        return self._folder / sha256[:2] / sha256

    def open(self, sha256: str) -> BinaryIO:
        with _translating():
            return self.path(sha256).open("rb")

    def begin(self) -> Upload:
        return Upload(self._folder / _INCOMING)

    def keep(self, upload: Upload) -> None:
        target = self.path(upload.sha256)
        with _translating():
            _make_folder(target.parent)
            try:
                upload.path.replace(target)
            except PermissionError:  # On Windows, while the same bytes are being read.
                if not target.exists():
                    raise
            _sync_folder(target.parent)

    def remove(self, sha256: str) -> bool:
        try:
            self.path(sha256).unlink(missing_ok=True)
        except OSError:
            return False
        return True

    def old_hashes(self) -> list[str]:
        """What has been here for over a day. Uploads that were left that long are removed."""
        found = []
        for file in self._folder.glob("*/*"):
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > STRAY_AGE:
                    if file.parent.name == _INCOMING:
                        file.unlink()
                    else:
                        found.append(file.name)
        return found


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        _sync_folder(folder.parent)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
