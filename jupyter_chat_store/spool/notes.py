"""The note that a server keeps for each of its kernels, beside the kernel's connection file.

A kernel reads its note at each call. So it needs no token, and never waits for the server.
"""

from pathlib import Path

import msgspec

from .entries import Origin


class Note(msgspec.Struct, kw_only=True):
    """Whether a kernel's calls are recorded, and for which store and notebook."""

    folder: str
    """The spool's folder for the server's store."""
    origin: Origin
    refusal: str | None = None
    """Why nothing may be spooled, if that is so."""
    listen_on_wire: bool = True
    host: str
    pid: int
    """The server's process, on the machine `host`."""


def note_file(connection_folder: Path, kernel_id: str) -> Path:
    return connection_folder / f"chat-store-{kernel_id}.json"


def read_note(file: Path) -> Note | None:
    """The note in a file, or None if there is no such file."""
    try:
        return msgspec.json.decode(file.read_bytes(), type=Note)
    except FileNotFoundError:
        return None
