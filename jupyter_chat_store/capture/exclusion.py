"""Decides whether `ChatCapture.exclude` covers a file."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from ..spool.entries import Origin

_WILDCARD = re.compile(r"[*?[]")


def is_excluded(path: str, root: str, globs: Sequence[str]) -> bool:
    """Whether a glob matches the file at `path`, as it is given or where its links lead.

    A glob may match the file or any folder that it is in, from any folder down or from the top.
    """
    if not globs:
        return False
    given = Path(os.path.normpath(Path(root, path.lstrip("/"))))
    return _matches(given, root, globs)


def is_origin_excluded(origin: Origin, root: str, globs: Sequence[str]) -> bool:
    """Whether a glob matches a notebook or a script that made a call, which may be anywhere."""
    places = filter(None, (origin.file, *origin.places))
    return any(_matches(Path(place), root, globs) for place in places)


def _matches(given: Path, root: str, globs: Sequence[str]) -> bool:
    files = (given, _resolved(given))
    names = {name for file in files for name in _names_of(file, Path(root))}
    folders = {folder.as_posix() for file in files for folder in file.parents[:-1]}
    patterns = {form.rstrip("/") for glob in globs for form in (glob, _with_links_resolved(glob))}
    return any(
        fnmatch(name, pattern)
        for pattern in patterns
        # Only an absolute glob can name the root, or a folder above it.
        for name in (names | folders if Path(pattern).is_absolute() else names)
    )


def _names_of(file: Path, root: Path) -> list[str]:
    """Every name by which a glob may refer to the file or to its folders below the root."""
    base = next((f for f in (root, *root.parents) if file.is_relative_to(f)), Path(file.anchor))
    relative = file.relative_to(base)
    names = []
    for place in (relative, *relative.parents[:-1]):
        names += ["/".join(place.parts[n:]) for n in range(len(place.parts))]
        names += [f"/{place.as_posix()}", (base / place).as_posix()]
    return names


def _with_links_resolved(glob: str) -> str:
    """An absolute glob may itself go through a link, as `/data` often is to a mounted disk."""
    parts = Path(glob).parts
    if not Path(glob).is_absolute():
        return glob
    fixed = next((n for n, part in enumerate(parts) if _WILDCARD.search(part)), len(parts))
    return _resolved(Path(*parts[:fixed])).joinpath(*parts[fixed:]).as_posix()


def _resolved(path: Path) -> Path:
    try:
        return Path(os.path.realpath(path))
    except ValueError:  # A name with a NUL, which no file can have.
        return path
