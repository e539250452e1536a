"""The code of release 0.1.0, from this repository's history."""

import io
import subprocess
import zipfile
from pathlib import Path

from tests.support import PROJECT

RELEASE_COMMIT = "5de13ce"
PROGRAMS = Path(__file__).parent / "programs"


def unpack_release(folder: Path) -> None:
    """Put the package in `folder`. Raises `LookupError` if the history isn't at hand."""
    command = ("git", "archive", "--format=zip", RELEASE_COMMIT, "jupyter_chat_store")
    try:
        archive = subprocess.check_output(command, cwd=PROJECT)
    except (OSError, subprocess.CalledProcessError):
        raise LookupError(f"needs git, and the history back to commit {RELEASE_COMMIT}") from None
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        files.extractall(folder)
