"""Lists the files of an import: one file, a folder, or an archive and the archives in it.

No name in an archive is ever used as a path to write to, so an archive can't overwrite files.
"""

import copy
import json
import re
import shutil
import tempfile
import zipfile
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from ..errors import InvalidInputError, TooLargeError
from ..formats.transcript import Opener
from .server_root import is_environment, is_environment_by_names

ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, UnicodeError, RuntimeError)

_TEXT_SUFFIXES = (".json", ".jsonl", ".ndjson", ".chat", ".md")
_IGNORED_FOLDERS = {
    "__MACOSX": "macOS's notes on files",
    ".ipynb_checkpoints": "Jupyter's earlier copies of files",
    ".git": "Git's own files",
}
# The names that show an archive to be a data export of ChatGPT, Claude or this store.
_EXPORTED = re.compile(r"conversations.*\.json|ledger\.jsonl", re.IGNORECASE)
# What those exports have beside their conversations.
_COMPANIONS = re.compile(
    r"(users?|user_settings|projects|memories|message_feedback|shared_conversations|sora|shopping"
    r"|model_comparisons|export_manifest|conversation_asset_file_names)\.json|chat\.html"
    r"|[0-9a-f]{64}"
)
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
    file: Path | None = None
    """Where it is on disk, unless it is in an archive."""


class Source(ExitStack):
    """The files of one import. `texts` lists those that may hold conversations.

    Making a `Source` blocks. It checks a whole archive, so a bad one is refused before anything is
    imported.
    """

    def __init__(
        self, path: Path, name: str, max_bytes: int, limit: str, *, is_found: bool = False
    ) -> None:
        """With `is_found`, `path` is a file that a search found, not one that the user named."""
        super().__init__()
        self._room, self._limit = max_bytes, limit
        self._left_out: set[tuple[str, str]] = set()
        self._attached: set[PurePosixPath] = set()
        try:
            members = [_on_disk(path, name)] if is_found else list(self._list(path, name))
        except BaseException:
            self.close()
            raise
        self._by_name = sorted(members, key=lambda member: member.path.name)
        self._names = self._original_names()
        # Our own export's usage ledger is read first, so that each model call is counted under the
        # same conversation as in the store that it came from.
        self.texts = sorted(
            filter(_is_text, members), key=lambda m: (m.path.stem != "ledger", in_order(m.path))
        )

    def find_file(self, file_id: str) -> tuple[str, Opener] | None:
        """The original name and an opener for the file whose name begins with `file_id`."""
        at = bisect_left(self._by_name, file_id, key=lambda member: member.path.name)
        for member in self._by_name[at : at + 1]:
            name = member.path.name
            if file_id and name.startswith(file_id) and not name[len(file_id) :][:1].isalnum():
                self._attached.add(member.path)
                return self._names.get(name, name), member.open
        return None

    def narrowed_to(self, member: Member) -> "Source":
        """A view of this source with only one of its `texts`. It is not to be closed."""
        view = copy.copy(self)
        view.texts = [member]
        return view

    def passed_over(self, without_chats: list[tuple[Member, str]]) -> list[tuple[str, str]]:
        """The name of each file that was of no use, with the reason. Call this last.

        `without_chats` has the `texts` that held no conversation, with their reasons.
        """
        unread = [(m, _why_unread(m)) for m in self._by_name if not _is_text(m)]
        unread.sort(key=lambda pair: pair[0].path)
        is_export = any(_EXPORTED.fullmatch(member.path.name) for member in self.texts)
        unused = [
            (str(member.path), reason)
            for member, reason in (*without_chats, *unread)
            if member.path not in self._attached and not (is_export and _is_companion(member))
        ]
        return sorted(self._left_out) + unused

    def _list(self, path: Path, name: str) -> Iterator[Member]:
        if path.is_dir():
            yield from self._walk(path)
        elif _is_archive(member := replace(_on_disk(path, name), is_asked_for=True)):
            yield from self._unpack(self.enter_context(member.open()), 1)
        else:
            yield member

    def _walk(self, top: Path) -> Iterator[Member]:
        """Yield the files under a folder, and note what is left out. A folder is noted once."""
        waiting = [top]
        while waiting:
            path = waiting.pop()
            name, reason = path.relative_to(top).as_posix(), None
            try:
                if path.is_dir():
                    name, reason = f"{name}/", None if path == top else _why_not_entered(path)
                    waiting += [] if reason else sorted(path.iterdir(), reverse=True)
                elif not path.is_file():
                    reason = "It is a broken link, or a special file such as a socket."
                elif path.name.startswith("._"):
                    reason = "It holds macOS's notes on another file."
                else:
                    yield _on_disk(path, name)
            except OSError as error:
                reason = f"It can't be read: {error.strerror}."
            if reason:
                self._left_out.add((name, reason))

    def _unpack(self, file: IO[bytes], depth: int) -> Iterator[Member]:
        try:
            archive = self.enter_context(zipfile.ZipFile(file))
            paths = {info: self._admit(info) for info in archive.infolist()}
            ignored = _ignored_folders(paths.values())
            for info, path in paths.items():
                member = Member(path, info.file_size, partial(archive.open, info))
                # macOS adds its notes as it packs a folder, so they are not the user's files.
                if info.is_dir() or path.name.startswith("._") or "__MACOSX" in path.parts:
                    continue
                if folder := next((f for f in reversed(path.parents) if f in ignored), None):
                    self._left_out.add((f"{folder}/", ignored[folder]))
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


def in_order(path: PurePosixPath) -> tuple[str, ...]:
    """A key for sorting files, by which `a.chat` comes before its copy `a-Copy1.chat`."""
    return *path.parent.parts, path.stem


def _on_disk(file: Path, name: str) -> Member:
    return Member(PurePosixPath(name), file.stat().st_size, partial(_open, file), file=file)


def _why_not_entered(folder: Path) -> str | None:
    if folder.is_symlink():
        return "It is a link to a folder. To import that folder, name it on its own."
    return _why_ignored(folder.name, is_environment(folder))


def _ignored_folders(paths: Iterable[PurePosixPath]) -> dict[PurePosixPath, str]:
    """The folders of an archive that are not read, each with the reason."""
    names_in = defaultdict[PurePosixPath, set[str]](set)
    for path in paths:
        while path.name and path.name not in names_in[path.parent]:
            names_in[path.parent].add(path.name)
            path = path.parent
    reasons = {
        folder: _why_ignored(folder.name, is_environment_by_names(folder.name, names))
        for folder, names in names_in.items()
        if folder.name
    }
    return {folder: reason for folder, reason in reasons.items() if reason}


def _why_ignored(name: str, holds_packages: bool) -> str | None:
    content = "installed packages" if holds_packages else _IGNORED_FOLDERS.get(name)
    return content and f"This folder holds {content}, so none of it was read."


def _why_unread(member: Member) -> str:
    if member.path.suffix.lower() == ".zip":
        return "It is an archive. To import it, name it on its own."
    if _MEDIA.match(member.path.name):
        return "It is an upload to ChatGPT that no imported message refers to."
    return f"Only files that end in {', '.join(_TEXT_SUFFIXES)} are read, unless they are named."


def _is_companion(member: Member) -> bool:
    """Whether this is a part of an export's archive that nobody expects to be a conversation."""
    name = member.path.name
    return member.file is None and bool(_COMPANIONS.fullmatch(name) or _MEDIA.match(name))


def _open(file: Path) -> IO[bytes]:
    return file.open("rb")


def _is_archive(member: Member) -> bool:
    with member.open() as file:
        return file.read(2) == b"PK"


def _is_text(member: Member) -> bool:
    has_suffix = member.path.suffix.lower() in _TEXT_SUFFIXES
    return member.is_asked_for or (has_suffix and not _MEDIA.match(member.path.name))
