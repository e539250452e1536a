"""Attachments' bytes on a disk."""

from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from .base import Blobs, Upload, is_hash, is_old, make_folder, name_of, on_disk, sync_folder


class Folder(Blobs):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "incoming")
        self.path = folder

    def check(self) -> None:
        # The folder may be unmounted or, for an admin's command, out of reach in a user's home.
        with on_disk():
            self.path.stat()

    def keep(self, upload: Upload) -> None:
        target = self._file(upload.sha256)
        with on_disk():
            make_folder(target.parent)
            try:
                upload.path.replace(target)
            # Windows refuses while a file with the same bytes is being read.
            except PermissionError:
                if not target.exists():
                    raise
            sync_folder(target.parent)

    def open(self, sha256: str) -> BinaryIO:
        with on_disk():
            return self._file(sha256).open("rb")

    def remove(self, sha256: str) -> None:
        with on_disk():
            self._file(sha256).unlink(missing_ok=True)

    def sizes(self) -> dict[str, int]:
        found = {}
        for file in self.path.glob("??/*"):
            with suppress(OSError):
                if is_hash(file.name):
                    found[file.name] = file.stat().st_size
        return found

    def is_old(self, sha256: str) -> bool:
        with on_disk(), suppress(FileNotFoundError):
            return is_old(self._file(sha256).stat().st_mtime)
        return False

    def read_mark(self, name: str) -> bytes | None:
        with on_disk(), suppress(FileNotFoundError):
            return (self.path / name).read_bytes()
        return None

    def write_mark(self, name: str, content: bytes) -> None:
        upload = self.begin()
        try:
            upload.write(content)
            upload.finish()
            with on_disk():
                upload.path.replace(self.path / name)
                sync_folder(self.path)
        finally:
            upload.discard()

    def remove_mark(self, name: str) -> None:
        with on_disk():
            (self.path / name).unlink(missing_ok=True)

    def _file(self, sha256: str) -> Path:
        return self.path / name_of(sha256)
