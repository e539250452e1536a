"""Attachments' bytes in object storage, through fsspec."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from ...credentials.redaction import mask_passwords
from ...errors import UnavailableError
from .base import Blobs, Upload, is_hash, is_old, name_of, unavailable

_BLOCK = 5 * 2**20
# By default s3fs holds several parts of 50 MiB at once, and retries a silent host for minutes.
_S3_OPTIONS = {"config_kwargs": {"retries": {"total_max_attempts": 1}}}
_S3_UPLOAD = {"chunksize": _BLOCK, "max_concurrency": 1}
_S3_ATTEMPTS = 3


@contextmanager
def _translating() -> Iterator[None]:
    """Turn any error of fsspec in the block into an `UnavailableError`."""
    try:
        yield
    except UnavailableError:
        raise
    except ImportError as error:
        raise unavailable(
            f"`ChatStore.attachments_url` needs a package that is missing: {error}. For S3, "
            "install jupyter-chat-store with its `s3` extra."
        ) from None
    except Exception as error:  # Each of fsspec's drivers has errors of its own.
        cause = mask_passwords(f"{type(error).__name__}: {error}").rstrip(".")
        raise unavailable(f"The attachments' storage is unavailable: {cause}.") from None


class Bucket(Blobs):
    is_remote = True

    def __init__(self, url: str, options: Mapping[str, Any], prefix: str, incoming: Path) -> None:
        super().__init__(incoming)
        self._url, self._options, self._prefix = url, options, prefix
        self._is_s3 = url.startswith(("s3://", "s3a://"))

    def stage(self, upload: Upload) -> None:
        with _translating():
            fs, path = self._find(upload.sha256)
            if not self._is_s3:
                fs.makedirs(path.rpartition("/")[0], exist_ok=True)
            fs.put_file(str(upload.path), path, **(_S3_UPLOAD if self._is_s3 else {}))

    def check(self) -> None:
        with _translating(), suppress(FileNotFoundError):
            fs, path = self._find("0" * 64)
            fs.info(path)

    def keep(self, upload: Upload) -> None:
        """Upload the bytes again if they are missing.

        Since they were staged, another attachment with the same bytes may have been deleted, and
        the file removed with it.
        """
        with _translating(), suppress(FileNotFoundError):
            fs, path = self._find(upload.sha256)
            if fs.size(path) == upload.size:
                return
        self.stage(upload)

    def open(self, sha256: str) -> BinaryIO:
        with _translating():
            fs, path = self._find(sha256)
            return io.BufferedReader(_Reader(fs, path, fs.size(path)), _BLOCK)

    def remove(self, sha256: str) -> None:
        with _translating(), suppress(FileNotFoundError):
            fs, path = self._find(sha256)
            fs.rm_file(path)

    def sizes(self) -> dict[str, int]:
        with _translating():
            fs, folder = self._place
            found = fs.find(folder, detail=True)
        named = ((path.rpartition("/")[2], info["size"]) for path, info in found.items())
        return {name: size for name, size in named if is_hash(name)}

    def is_old(self, sha256: str) -> bool:
        with _translating(), suppress(FileNotFoundError):
            fs, path = self._find(sha256)
            return is_old(fs.modified(path).timestamp())
        return False

    def read_mark(self, name: str) -> bytes | None:
        with _translating(), suppress(FileNotFoundError):
            fs, folder = self._place
            return bytes(fs.cat_file(f"{folder}/{name}"))
        return None

    def write_mark(self, name: str, content: bytes) -> None:
        with _translating():
            fs, folder = self._place
            if not self._is_s3:
                fs.makedirs(folder, exist_ok=True)
            fs.pipe_file(f"{folder}/{name}", content)

    def remove_mark(self, name: str) -> None:
        with _translating(), suppress(FileNotFoundError):
            fs, folder = self._place
            fs.rm_file(f"{folder}/{name}")

    def _find(self, sha256: str) -> tuple[Any, str]:
        """The fsspec filesystem, and the path in it of the file with this hash."""
        fs, folder = self._place
        return fs, f"{folder}/{name_of(sha256)}"

    @cached_property
    def _place(self) -> tuple[Any, str]:
        """The fsspec filesystem, and the path in it of this owner's folder."""
        from fsspec.core import url_to_fs

        # Other servers write here too, so listings must not be cached.
        options = {"use_listings_cache": False, **(_S3_OPTIONS if self._is_s3 else {})}
        fs, root = url_to_fs(self._url, **options | dict(self._options))
        if self._is_s3:
            fs.retries = _S3_ATTEMPTS
        return fs, f"{root.rstrip('/')}/{self._prefix}"


class _Reader(io.RawIOBase):
    """A file in a bucket.

    It fetches only the bytes that are read, and raises `UnavailableError`.
    """

    def __init__(self, fs: Any, path: str, size: int) -> None:
        self._fs, self._path, self._size, self._at = fs, path, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def readall(self) -> bytes:
        return self._take(self._size)

    def readinto(self, buffer: Any) -> int:
        data = self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _take(self, most: int) -> bytes:
        end = min(self._at + most, self._size)
        if end <= self._at:
            return b""
        with _translating():
            data: bytes = self._fs.cat_file(self._path, start=self._at, end=end)
        self._at += len(data)
        return data
