"""Repairs a chat file at the last moment before any of its hosts reads it."""

import asyncio
from functools import partial
from urllib.parse import unquote
from weakref import WeakValueDictionary

from jupyter_server.base.handlers import JupyterHandler

from ..resume.repair import repair
from .adapter import Adapter, Server
from .gate import Gate
from .jupyterlab_chat import JupyterLabChat


class FileRepair(Adapter):
    name = "repair"

    def __init__(self, server: Server, chats: JupyterLabChat) -> None:
        super().__init__(server)
        self._chats = chats
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        # At load: after a crash, an open tab reconnects as soon as the server listens. Under
        # collaboration it goes straight to its room, without asking for a session.
        Gate(server.app, "api/chat/ws/.+", ("execute", "events"), self._on_socket, self.log)
        room = "api/collaboration/room/text(?::|%3A)chat(?::|%3A).+"
        Gate(server.app, room, ("read", "contents"), self._on_room, self.log)

    def attach(self) -> None:
        self.require(self.server.resume.repair_files, "`ChatResume.repair_files` is false")
        self.require_adapter(self._chats)

    async def repair(self, path: str) -> None:
        capture = self.capture
        self.start()
        # One lock for each path, which lives as long as someone holds or awaits it.
        lock = self._locks.setdefault(path, asyncio.Lock())
        async with lock:
            # An open chat is in memory, and its next save replaces whatever is in the file.
            if self.is_on and path not in capture.open_chats():
                caught_up = partial(capture.caught_up, path)
                await repair(capture.store, path, caught_up, self.server.resume.timeout, self.log)

    async def _on_socket(self, handler: JupyterHandler) -> None:
        await self.repair(handler.path_args[0])

    async def _on_room(self, handler: JupyterHandler) -> None:
        file_id = unquote(handler.request.path).rpartition(":")[2]
        if path := self.settings["file_id_manager"].get_path(file_id):
            await self.repair(path)
