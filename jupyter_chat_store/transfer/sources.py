"""Lists the files of an import: one file, a folder, or an archive and the archives in it.

No name in an archive is ever used as a path to write to, so an archive can't overwrite files.
"""

import json
import re
import shutil
import tempfile
import zipfile
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from ..errors import InvalidInputError, TooLargeError
from ..formats.transcript import Opener

ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, UnicodeError, RuntimeError)

_TEXT_SUFFIXES = (".json", ".jsonl", ".ndjson", ".chat")
_IGNORED_FOLDERS = ("__MACOSX", ".ipynb_checkpoints", ".git", "node_modules")
# The name of a file that was uploaded to ChatGPT. It is an attachment even if it is JSON or a zip.
_MEDIA = re.compile(r"file[-_](?=[a-z]*[0-9A-Z])[A-Za-z0-9]{16}")
_ORIGINAL_NAMES = "conversation_asset_file_names.json"
_DEEPEST = 2


@dataclass(frozen=True)
class Member:
    """One file of an import, on disk or in an archive."""

    path: PurePosixPath
    size: int
    open: Opener
    is_asked_for: bool = False
    """Whether the user named this very file, which must then hold conversations."""


class Source(ExitStack):
    """The files of one import. `texts` lists those that may hold conversations.

    Making a `Source` blocks. It checks a whole archive, so a bad one is refused before anything is
    imported.
    """

    def __init__(self, path: Path, name: str, max_bytes: int, limit: str) -> None:
        super().__init__()
        self._room, self._limit = max_bytes, limit
        try:
            members = list(self._list(path, name))
        except BaseException:
            self.close()
            raise
        self._by_name = sorted(members, key=lambda member: member.path.name)
        self._names = self._original_names()
        # Our own export's usage ledger is read first, so that each model call is counted under the
        # same conversation as in the store that it came from.
        self.texts = sorted(
            filter(_is_text, members), key=lambda m: (m.path.stem != "ledger", m.path)
        )

    def find_file(self, file_id: str) -> tuple[str, Opener] | None:
        """The original name and an opener for the file whose name begins with `file_id`."""
        at = bisect_left(self._by_name, file_id, key=lambda member: member.path.name)
        for member in self._by_name[at : at + 1]:
            name = member.path.name
            if file_id and name.startswith(file_id) and not name[len(file_id) :][:1].isalnum():
                return self._names.get(name, name), member.open
        return None

    def _list(self, path: Path, name: str) -> Iterator[Member]:
        files = (
            sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
        )
        for file in files:
            is_asked_for = file == path
            shown = PurePosixPath(name if is_asked_for else file.relative_to(path).as_posix())
            member = Member(shown, file.stat().st_size, partial(_open, file), is_asked_for)
            if is_asked_for and _is_archive(member):
                yield from self._unpack(self.enter_context(member.open()), 1)
            elif not _is_ignored(shown):
                yield member

    def _unpack(self, file: IO[bytes], depth: int) -> Iterator[Member]:
        try:
            archive = self.enter_context(zipfile.ZipFile(file))
            for info in archive.infolist():
                path = self._admit(info)
                member = Member(path, info.file_size, partial(archive.open, info))
                if info.is_dir() or _is_ignored(path):
                    continue
                if (
                    path.suffix.lower() == ".zip"
                    and not _MEDIA.match(path.name)
                    and depth < _DEEPEST
                ):
                    inner = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                    with member.open() as packed:
                        shutil.copyfileobj(packed, inner)
                    yield from self._unpack(inner, depth + 1)
                else:
                    yield member
        except (*ARCHIVE_ERRORS, ValueError, OSError) as error:
            raise InvalidInputError(
                f"The archive is damaged: {error}.", "invalid_archive"
            ) from None

    def _admit(self, info: zipfile.ZipInfo) -> PurePosixPath:
        """Check that a file in an archive is safe to read, and return its path."""
        path = PureWindowsPath(info.filename)
        if path.anchor or ".." in path.parts:
            raise InvalidInputError(
                f"The archive has a path that leaves it: {info.filename[:200]!r}.",
                "invalid_archive",
            )
        if info.flag_bits & 1:
            raise InvalidInputError("The archive is encrypted. Unpack it first.", "invalid_archive")
        # Python unpacks the other methods without a bound: a few kilobytes can fill the memory.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InvalidInputError(
                "The archive is not compressed with Deflate. Unpack it first.", "invalid_archive"
            )
        # The declared size can be trusted, because `zipfile` never reads more than that.
        self._room -= info.file_size
        if self._room < 0:
            raise TooLargeError(f"The archive's unpacked size is over {self._limit}.")
        return PurePosixPath(path.as_posix())

    def _original_names(self) -> dict[str, str]:
        """The names that uploads had, by their names in a ChatGPT export."""
        for member in self._by_name:
            if member.path.name == _ORIGINAL_NAMES and member.size < 2**26:
                errors = (*ARCHIVE_ERRORS, OSError, ValueError, AttributeError)
                with suppress(*errors), member.open() as file:
                    return {k: v for k, v in json.load(file).items() if isinstance(v, str) and v}
        return {}


def _open(file: Path) -> IO[bytes]:
    return file.open("rb")


def _is_archive(member: Member) -> bool:
    with member.open() as file:
        return file.read(2) == b"PK"


def _is_ignored(path: PurePosixPath) -> bool:
    return path.name.startswith("._") or any(part in _IGNORED_FOLDERS for part in path.parts)


def _is_text(member: Member) -> bool:
    has_suffix = member.path.suffix.lower() in _TEXT_SUFFIXES
    return member.is_asked_for or (has_suffix and not _MEDIA.match(member.path.name))
