"""Finds out which notebook or script this process runs, and which server, if any, is above it."""

import os
import re
import sys
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import ClassVar, NamedTuple

from msgspec.structs import replace

from ..client.discovery import connection_file
from ..spool.entries import Origin
from ..spool.files import unclaimed_folder
from ..spool.notes import Note, note_file, read_note

_CONNECTION_FILE = re.compile(r"kernel-([\w-]+)\.json$")
_RUNS_NOTEBOOKS = re.compile(r"papermill|nbconvert|nbclient|execute|jupyter-run")


class Route(NamedTuple):
    """Where in the spool a call goes, and what is said there of its origin."""

    folder: Path
    origin: Origin
    refusal: str | None = None
    """Why nothing may be spooled, if that is so."""
    listen_on_wire: bool = True


class Process:
    """This process's place among kernels and servers."""

    server_route: ClassVar[Route | None] = None
    """Set in a Jupyter server, so that a persona's `recording()` goes to that server's store."""

    def __init__(self) -> None:
        above = _commands_above()
        self._origin = _own_origin(above[0] if above else [])
        self._unclaimed = unclaimed_folder()
        self._own_note = _note_files([str(connection_file())])
        # A script or a notebook that a kernel has started is under that kernel's server too.
        self._notes_above = _note_files([word for command in above for word in command])
        self._last_read: dict[Path, Note] = {}

    def route(self) -> Route:
        """The route for a call that starts now. It changes when the notebook is renamed."""
        if self.server_route:
            return self.server_route
        for file in (*self._own_note, *self._notes_above):
            # A server removes the note of a kernel that has ended, but its children may run on.
            if note := read_note(file) or self._last_read.get(file):
                self._last_read[file] = note
                is_named = file in self._own_note and note.origin.file
                origin = note.origin if is_named else self._origin
                origin = replace(origin, patterns=note.origin.patterns)
                return Route(Path(note.folder), origin, note.refusal, note.listen_on_wire)
        return Route(self._unclaimed, self._origin)


def _note_files(words: list[str]) -> list[Path]:
    """Where a server would keep its notes for the kernels whose connection files are in `words`."""
    found = ((word, _CONNECTION_FILE.search(word)) for word in words)
    return [note_file(Path(word).parent, kernel[1]) for word, kernel in found if kernel]


def _commands_above() -> list[list[str]]:
    """The command lines of this process's ancestors, with files' paths made absolute.

    The parent's comes first.
    """
    import psutil

    commands = []
    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            folder = Path(process.cwd())
            words = process.cmdline()
            commands.append([str(folder / w) if w.endswith(".ipynb") else w for w in words])
    return commands


def _own_origin(parent: list[str]) -> Origin:
    """The script or the notebook, as far as that can be told without a server."""
    if connection_file():
        named = _notebooks_named(parent)
    else:
        named = [getattr(sys.modules["__main__"], "__file__", None) or ""]
    files = [os.path.abspath(name) for name in named if Path(name).is_file()]  # noqa: PTH100
    if len(files) == 1:
        return Origin(file=files[0])
    with suppress(FileNotFoundError):  # The working folder has been deleted.
        files.append(str(Path.cwd()))
    return Origin(places=files)


def _notebooks_named(parent: list[str]) -> list[str]:
    """The notebooks that this kernel may be running, going by its parent's command line."""
    runner = _RUNS_NOTEBOOKS.search(" ".join(Path(word).name for word in parent[:3]))
    if runner is None:
        return [os.environ.get("JPY_SESSION_NAME", "")]
    notebooks = [w for flag, w in pairwise(parent) if w.endswith(".ipynb") and flag != "--output"]
    # papermill is given its input and then its output. nbconvert may be given several inputs.
    return notebooks[:1] if runner[0] == "papermill" else notebooks
