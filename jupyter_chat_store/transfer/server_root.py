"""The server's root folder: which files are under it, and a search of it for `.chat` files.

All of it blocks.
"""

import filecmp
import os
import time
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..capture.exclusion import is_excluded
from ..formats import chat_file
from ..jsonsafe import safe_text

_PACKAGE_FOLDERS = ("node_modules", "site-packages", "dist-packages", "__pycache__")
_SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")


@dataclass(frozen=True)
class ServerRoot:
    """The root folder, with its links resolved, and the globs of `ChatCapture.exclude`."""

    folder: str
    exclude: Sequence[str] = ()
    outer: str | None = None
    """If `folder` is only a guess at the root, the globs also match from this folder down."""

    def excludes(self, path: str) -> bool:
        """Whether `ChatCapture.exclude` covers the file or folder at this path under the root."""
        if self.outer and Path(self.folder).is_relative_to(self.outer):
            inner = Path(self.folder).relative_to(self.outer).as_posix()
            if is_excluded(f"{inner}/{path}", self.outer, self.exclude):
                return True
        return is_excluded(path, self.folder, self.exclude)

    def path_of(self, file: Path) -> str | None:
        """The path by which the server knows a `.chat` file. None if it is not under the root."""
        for form in (Path(os.path.abspath(file)), Path(os.path.realpath(file))):  # noqa: PTH100
            if form.suffix.lower() == chat_file.SUFFIX and form.is_relative_to(self.folder):
                path = form.relative_to(self.folder).as_posix()
                return path if safe_text(path) == path else None
        return None

    def original_of(self, upload: Path, name: str) -> Path | None:
        """The `.chat` file `name`, if it is under the root and has the same bytes as the upload.

        `name` is absolute, or relative to the root.
        """
        with suppress(OSError, ValueError):
            path = self.path_of(Path(self.folder, name))
            if path and filecmp.cmp(upload, Path(self.folder, path), shallow=False):
                return Path(self.folder, path)
        return None

    def chat_files(self, deadline: float) -> Iterator[str]:
        """Yield the paths of the `.chat` files, those nearest to the root first.

        No link is followed: what it leads to is either found anyway, or outside the root.

        Raises:
            TimeoutError: `time.monotonic()` has passed the `deadline`.
        """
        folders = deque([""])
        while folders:
            folder = folders.popleft()
            for entry in _entries(Path(self.folder, folder)):
                if time.monotonic() > deadline:
                    raise TimeoutError
                path = folder + entry.name
                if entry.name.startswith("."):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    if not (is_environment(Path(entry.path)) or self.excludes(path)):
                        folders.append(f"{path}/")
                elif _is_chat_file(entry) and not self.excludes(path):
                    yield path


def is_environment(folder: Path) -> bool:
    """Whether a folder holds installed packages, as a virtual or conda environment does."""
    signs = [name for name in _SIGNS_OF_AN_ENVIRONMENT if os.path.lexists(folder / name)]
    return is_environment_by_names(folder.name, signs)


def is_environment_by_names(name: str, contents: Collection[str]) -> bool:
    """`is_environment` for a folder that is known only by its name and the names in it."""
    return name in _PACKAGE_FOLDERS or any(sign in contents for sign in _SIGNS_OF_AN_ENVIRONMENT)


def _is_chat_file(entry: os.DirEntry[str]) -> bool:
    is_named_so = entry.name.endswith(chat_file.SUFFIX) and safe_text(entry.path) == entry.path
    return is_named_so and entry.is_file(follow_symlinks=False)


def _entries(folder: Path) -> Iterator[os.DirEntry[str]]:
    """A folder's entries, or none if it can't be read."""
    with suppress(OSError), os.scandir(folder) as entries:
        yield from entries
