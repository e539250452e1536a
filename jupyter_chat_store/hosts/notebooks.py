"""Knows which notebook each of the server's kernels runs, and tells the kernels in their notes."""

import asyncio
import os
import socket
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil
from jupyter_core.utils import ensure_async
from jupyter_server.gateway.managers import GatewayMappingKernelManager
from msgspec.structs import replace

from ..capture.exclusion import is_excluded, is_origin_excluded
from ..errors import ConflictError, NotFoundError
from ..records import Conversation
from ..spool.entries import Origin
from ..spool.files import write_whole
from ..spool.notes import Note, note_file, read_note
from ..store import location
from .adapter import Server
from .files import Files


class Notebooks:
    def __init__(self, server: Server, files: Files) -> None:
        self._settings, self._capture, self._files = server.app.settings, server.capture, files
        # The path that each kernel's note has, by the kernel's id.
        self._noted: dict[str, str | None] = {}

    async def conversation(self, kernel_id: str) -> tuple[Conversation, bool]:
        """The conversation of the kernel's notebook, and whether it is new."""
        capture = self._capture
        if refusal := self.refusal(None):
            raise ConflictError(refusal, "not_recorded")
        await capture.caught_up(None)
        path = (await self._paths()).get(kernel_id)
        if path is None:
            raise NotFoundError(
                f"No notebook on this server has the kernel {kernel_id}.", "notebook_not_found"
            )
        if refusal := self.refusal(path):
            raise ConflictError(refusal, "not_recorded")
        return await capture.store.live_chats.open_notebook(path)

    async def place(self, origin: Origin) -> Origin | None:
        """A spooled call's origin after any renames, or None if it is excluded."""
        capture, root = self._capture, self._capture.store.root
        await capture.caught_up(None)
        if origin.file and Path(origin.file).is_relative_to(root):
            path = await self._followed(Path(origin.file).relative_to(root).as_posix())
            origin = replace(origin, file=location(root, path))
        excluded = await asyncio.to_thread(is_origin_excluded, origin, root, capture.exclude)
        return None if excluded else origin

    async def write_notes(self, spool_folder: Path) -> None:
        """Bring the kernels' notes up to date. `spool_folder` is this store's.

        A note changes only when a kernel starts or its notebook is renamed. It is then written on
        the event loop, as Jupyter writes the connection file beside it, so that no cell can run
        first.
        """
        manager = self._settings["kernel_manager"]
        if isinstance(manager, GatewayMappingKernelManager):
            return  # Its kernels are on other machines, and listing them would be a request.
        known, folder, kernels = (
            await self._paths(),
            self._notes_folder(),
            manager.list_kernel_ids(),
        )
        for kernel_id in self._noted.keys() - set(kernels):
            note_file(folder, kernel_id).unlink(missing_ok=True)
            del self._noted[kernel_id]
        for kernel_id in kernels:
            path = known.get(kernel_id)
            if (kernel_id, path) not in self._noted.items():
                note = self._note(path, spool_folder)
                write_whole(note_file(folder, kernel_id), msgspec.json.encode(note))
                self._noted[kernel_id] = path

    def delete_dead_notes(self) -> None:
        """Delete the notes that this machine's earlier servers left. This blocks."""
        folder = self._notes_folder()
        for file in folder.glob(note_file(folder, "*").name):
            with suppress(OSError, ValueError):
                note = read_note(file)
                if note and note.host == socket.gethostname() and not psutil.pid_exists(note.pid):
                    file.unlink()

    def _notes_folder(self) -> Path:
        return Path(self._settings["kernel_manager"].connection_dir)

    def _note(self, path: str | None, spool_folder: Path) -> Note:
        store = self._capture.store
        origin = Origin(file=path and location(store.root, path), patterns=store.redact_patterns)
        return Note(
            folder=str(spool_folder),
            origin=origin,
            refusal=self.refusal(path),
            listen_on_wire=self._capture.listen_on_wire,
            host=socket.gethostname(),
            pid=os.getpid(),
        )

    def refusal(self, path: str | None) -> str | None:
        """Why the notebook at `path` is not recorded, if it isn't."""
        capture = self._capture
        if not capture.enabled:
            return "`ChatCapture.enabled` is false."
        if path and is_excluded(path, capture.store.root, capture.exclude):
            return f"`ChatCapture.exclude` names {path}."
        return None

    async def _paths(self) -> dict[str, str]:
        """The path of each kernel's notebook, by the kernel's id."""
        sessions = await ensure_async(self._settings["session_manager"].list_sessions())
        paths: dict[str, str] = {}
        # A console can share a notebook's kernel.
        for session in sorted(sessions, key=lambda session: session["type"] != "notebook"):
            if session["path"] and (kernel := session["kernel"]) and kernel["id"] not in paths:
                paths[kernel["id"]] = await self._followed(session["path"].strip("/"))
        return paths

    async def _followed(self, path: str) -> str:
        """Follow renames. A session hears of one late, or never if its notebook's tab is closed."""
        moved = self._files.followed(path)
        contents = self._settings["contents_manager"]
        return path if moved == path or await ensure_async(contents.file_exists(path)) else moved
