"""Finds the notebook that a kernel runs, and that notebook's conversation."""

import asyncio

from jupyter_core.utils import ensure_async

from ..capture.exclusion import is_excluded
from ..errors import ConflictError, NotFoundError
from ..records import Conversation
from .adapter import Server
from .files import Files

SOURCE = "kernel"


class Notebooks:
    def __init__(self, server: Server, files: Files) -> None:
        self._settings, self._capture, self._files = server.app.settings, server.capture, files
        self._finding = asyncio.Lock()

    async def conversation(self, kernel_id: str) -> tuple[Conversation, bool]:
        """The conversation of the kernel's notebook, and whether it is new."""
        capture, store = self._capture, self._capture.store
        if not capture.enabled:
            raise ConflictError("`ChatCapture.enabled` is false.", "not_recorded")
        async with self._finding:
            await capture.caught_up(None)
            path = await self._path(kernel_id)
            if is_excluded(path, store.root, capture.exclude):
                raise ConflictError(f"`ChatCapture.exclude` names {path}.", "not_recorded")
            found = [c for c in await store.live_chats.at(path) if c.source == SOURCE]
            if found:
                return min(found, key=lambda c: c.created_at), False
            return await store.create_conversation(Conversation(source=SOURCE, path=path))

    async def _path(self, kernel_id: str) -> str:
        sessions = await ensure_async(self._settings["session_manager"].list_sessions())
        own = [s for s in sessions if s["path"] and (s["kernel"] or {}).get("id") == kernel_id]
        if not own:
            raise NotFoundError(
                f"No notebook on this server has the kernel {kernel_id}.", "notebook_not_found"
            )
        # A console can share a notebook's kernel.
        path: str = min(own, key=lambda s: s["type"] != "notebook")["path"].strip("/")
        # Follow renames ourselves: a session hears of one late, or never if the notebook's tab is
        # closed.
        moved = self._files.followed(path)
        contents = self._settings["contents_manager"]
        return path if moved == path or await ensure_async(contents.file_exists(path)) else moved
