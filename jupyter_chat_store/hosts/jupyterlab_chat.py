"""jupyterlab-chat: which chats are open, what is said in them, and where their files go."""

from typing import Any

from jupyter_server.services.contents.manager import ContentsManager

from ..capture import ChatCapture, LiveChat
from .adapter import Adapter, Event, HostMissingError
from .chat_models import SocketChat

ROOM_EVENT = "https://schema.jupyter.org/jupyterlab_chat/room/v1"


class JupyterLabChat(Adapter):
    name = "jupyterlab-chat"

    def __init__(self, settings: dict[str, Any], capture: ChatCapture) -> None:
        super().__init__(settings, capture)
        # By model rather than by chat id, which a copied file shares with its original.
        self._chats: dict[int, tuple[SocketChat, LiveChat]] = {}

    def attach(self) -> None:
        if "chat_manager" not in self.settings:
            raise HostMissingError("it is not installed, not enabled, or older than 0.25")
        self._manager = self.settings["chat_manager"]
        self.on_event(ROOM_EVENT, self._on_room)
        self.on_event(ContentsManager.event_schema_id, self._on_file)
        self.undo.callback(self._close_all)
        for model in list(self.settings["chats_by_id"].values()):
            self._open(model)

    def chat_of(self, model: Any) -> LiveChat | None:
        found = self._chats.get(id(model))
        return found[1] if found else None

    def _on_room(self, event: Event) -> None:
        if event["action"] == "opened":
            self._open(self._manager.get(event["chat_id"]))
        # A chat that a copy displaced from the manager's registry gets no `closed` of its own.
        for key, (host, _) in list(self._chats.items()):
            if self._manager.get(host.host_id) is not host.model and not host.in_use():
                self._close(key)

    def _on_file(self, event: Event) -> None:
        path = event["path"].strip("/")
        if event["action"] == "rename":
            self.capture.file_renamed(event["source_path"].strip("/"), path)
        elif event["action"] == "delete":
            self.capture.file_deleted(path)
        elif event["action"] in ("save", "copy"):
            self.capture.file_written(path)

    def _open(self, model: Any) -> None:
        if id(model) not in self._chats:
            host = SocketChat(model, self._manager)
            chat = self.capture.open(host)
            self._chats[id(model)] = (host, chat)
            host.observe(chat.message_changed, self.guarded)

    def _close(self, key: int) -> None:
        host, chat = self._chats.pop(key)
        host.unobserve()
        self.capture.close(chat)

    def _close_all(self) -> None:
        for key in list(self._chats):
            self._close(key)
