"""Closes an open chat once both its conversation and its file have been deleted.

The host holds an open chat in memory, and saves all of it at every change. Left open, the chat
would bring back its file with the deleted text. If only one of the two is deleted, the chat stays.
"""

from pathlib import Path, PurePosixPath
from weakref import WeakSet

from jupyter_server.services.contents.manager import ContentsManager

from ..capture import LiveChat
from ..event_schemas import DISCARD_EVENT
from ..store import Change, Rating, location
from .adapter import Adapter, Event, Server
from .chat_models import ModelChat
from .jupyterlab_chat import JupyterLabChat


class DeletedChats(Adapter):
    name = "deleted chats"

    def __init__(self, server: Server, chats: JupyterLabChat) -> None:
        super().__init__(server)
        self._chats = chats
        self._without_conversation: WeakSet[LiveChat] = WeakSet()

    def attach(self) -> None:
        self.require_adapter(self._chats)
        self.on_event(ContentsManager.event_schema_id, self._on_file)
        self.capture.store.on_change(self.guarded(self._on_conversation))

    def _on_conversation(self, change: Change | Rating) -> None:
        if not isinstance(change, Change) or change.action == "updated":
            return
        for host, chat in self._chats.open_chats():
            if chat.conversation_id != change.conversation_id:
                continue
            if change.action == "created":
                self._without_conversation.discard(chat)
            elif chat.path is None and not self._file_of(host).exists():
                self._discard(host)
            else:
                self._without_conversation.add(chat)

    def _on_file(self, event: Event) -> None:
        if event["action"] != "delete":
            return
        for host, chat in self._chats.open_chats():
            is_deleted = PurePosixPath(host.path()).is_relative_to(event["path"].strip("/"))
            if is_deleted and chat in self._without_conversation:
                self._discard(host)
                if chat.is_replying:
                    # A streamed chunk may have saved the file between its deletion and this event.
                    self._file_of(host).unlink(missing_ok=True)

    def _discard(self, host: ModelChat) -> None:
        self._chats.stop_recording(host)
        host.discard()
        self.settings["event_logger"].emit(schema_id=DISCARD_EVENT, data={"chat_id": host.host_id})

    def _file_of(self, host: ModelChat) -> Path:
        return Path(location(self.capture.store.root, host.path()))
