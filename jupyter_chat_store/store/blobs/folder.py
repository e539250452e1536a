"""Attachments' bytes on a disk."""

from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from .base import Blobs, Upload, is_hash, is_old, make_folder, name_of, on_disk, sync_folder


class Folder(Blobs):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "incoming")
        self._folder = folder

    def keep(self, upload: Upload) -> None:
        target = self._path(upload.sha256)
        with on_disk():
            make_folder(target.parent)
            try:
                upload.path.replace(target)
            except PermissionError:  # On Windows, while the same bytes are being read.
                if not target.exists():
                    raise
            sync_folder(target.parent)

    def open(self, sha256: str) -> BinaryIO:
        with on_disk():
            return self._path(sha256).open("rb")

    def remove(self, sha256: str) -> None:
        with on_disk():
            self._path(sha256).unlink(missing_ok=True)

    def sizes(self) -> dict[str, int]:
        found = {}
        for file in self._folder.glob("??/*"):
            with suppress(OSError):
                if is_hash(file.name):
                    found[file.name] = file.stat().st_size
        return found

    def is_old(self, sha256: str) -> bool:
        with on_disk():
            return is_old(self._path(sha256).stat().st_mtime)

    def _path(self, sha256: str) -> Path:
        return self._folder / name_of(sha256)
