"""Which files `ChatCapture.exclude` names."""

import posixpath
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath


def is_excluded(path: str, root: str, globs: Sequence[str]) -> bool:
    """A glob may match the path or any folder that it is in: from any folder down, or absolute."""
    if not globs:
        return False
    relative = PurePosixPath(posixpath.normpath(path.lstrip("/")))
    names = []
    for place in (relative, *relative.parents[:-1]):
        names += ["/".join(place.parts[n:]) for n in range(len(place.parts))]
        names += [f"/{place}", Path(root, place).as_posix()]
    return any(fnmatch(name, glob.rstrip("/")) for name in names for glob in globs)
