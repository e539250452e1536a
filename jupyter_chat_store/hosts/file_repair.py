"""Gets a chat file ready at the last moment before any of its hosts reads it.

A damaged file is rebuilt, a copy gets its own id, and a tab that asks for a renamed chat by its
old name is given the chat at its new one.
"""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote
from weakref import WeakValueDictionary

from jupyter_server.base.handlers import JupyterHandler

from ..errors import ChatStoreError, InvalidInputError, UnavailableError
from ..event_schemas import REFUSAL_EVENT
from ..formats import chat_file
from ..records import JsonObject
from ..resume.copies import give_own_id
from ..resume.repair import Unstored, repair
from ..store import location
from .adapter import Adapter, Server
from .gate import Gate, RefusedError
from .jupyterlab_chat import JupyterLabChat


class FileRepair(Adapter):
    name = "repair"

    def __init__(self, server: Server, chats: JupyterLabChat) -> None:
        super().__init__(server)
        self._chats = chats
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        if not (server.capture.enabled and server.resume.repair_files):
            return
        # The gates can't wait for `attach`: after a crash, an open tab reconnects as soon as the
        # server listens. Under collaboration it goes straight to its room, without a session.
        Gate(server.app, "api/chat/ws/.+", ("execute", "events"), self._on_socket, self.log)
        room = "api/collaboration/room/text(?::|%3A)chat(?::|%3A).+"
        Gate(server.app, room, ("read", "contents"), self._on_room, self.log)

    def attach(self) -> None:
        self.require(self.server.resume.repair_files, "`ChatResume.repair_files` is false")
        self.require_adapter(self._chats)

    async def repair(self, path: str) -> None:
        """Raises `RefusedError` if the file needs a repair that can't be written."""
        self.start()
        # One lock for each path, which lives as long as someone holds or awaits it.
        lock = self._locks.setdefault(path, asyncio.Lock())
        async with lock:
            # An open chat is in memory, and its next save replaces whatever is in the file.
            if not self.is_on or path in self.capture.open_chats():
                return
            data, metadata = await asyncio.to_thread(_read, self.capture.store.root, path)
            if data is None:
                return
            if metadata is None:
                await self._rebuild(path, data)
            else:
                await self._separate_if_copy(path, data, metadata)

    async def _rebuild(self, path: str, damaged: bytes) -> None:
        catch_up, seconds = partial(self._catch_up, path), self.server.resume.timeout
        try:
            await repair(self.capture.store, path, damaged, catch_up, seconds, self.log)
        except OSError as error:
            self.log.warning("The damaged chat file %r was left as it is: %s", path, error)
            cause = error.strerror or "it can't be written"
            reason = f"The chat's file is damaged and can't be repaired: {cause}."
            self.settings["event_logger"].emit(schema_id=REFUSAL_EVENT, data={"reason": reason})
            raise RefusedError(reason) from None

    async def _catch_up(self, path: str) -> Unstored:
        capture = self.capture
        with suppress(UnavailableError, TimeoutError):
            await asyncio.wait_for(capture.caught_up(path), self.server.resume.timeout / 2)
        return Unstored(capture.pending_messages(path), capture.file_events.concern(path))

    async def _separate_if_copy(self, path: str, data: bytes, metadata: JsonObject) -> None:
        try:
            if await give_own_id(self.capture.store, path, data, metadata, self.capture.open_ids()):
                self.log.info("The chat file %r is a copy, and now has an id of its own.", path)
        except OSError as error:
            self.log.warning("The copied chat file %r keeps its original's id: %s", path, error)

    async def _current_path(self, path: str) -> str:
        """Where the chat that was at `path` is now. A tab reconnects by the name that it opened."""
        self.start()
        root = self.capture.store.root

        async def exists(path: str) -> bool:
            return await asyncio.to_thread(Path(location(root, path)).is_file)

        if self.is_on and path not in self.capture.open_chats() and not await exists(path):
            with suppress(ChatStoreError, TimeoutError):
                async with asyncio.timeout(self.server.resume.timeout):
                    for new_path in await self.capture.renamed_from(path):
                        if await exists(new_path):
                            return new_path
        return path

    async def _on_socket(self, handler: JupyterHandler) -> None:
        handler.path_args[0] = await self._current_path(handler.path_args[0])
        await self.repair(handler.path_args[0])

    async def _on_room(self, handler: JupyterHandler) -> None:
        file_id = unquote(handler.request.path).rpartition(":")[2]
        if path := self.settings["file_id_manager"].get_path(file_id):
            await self.repair(path)


def _read(root: str, path: str) -> tuple[bytes | None, JsonObject | None]:
    """The file's bytes if it can be read, and its `metadata` unless it is damaged or blank."""
    file = Path(location(root, path))
    try:
        data = file.read_bytes() if file.is_relative_to(root) else None
    except (OSError, ValueError):
        data = None
    if data is None or chat_file.is_blank(data):
        return data, None
    try:
        return data, chat_file.metadata_of(data)
    except InvalidInputError:
        return data, None
