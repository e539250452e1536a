"""The adapter for jupyterlab-chat, which notices chats opening and closing, and their messages."""

import asyncio
from collections.abc import Callable
from typing import Any

from ..capture import LiveChat
from ..records import Message
from .adapter import Adapter, Event, Server
from .chat_models import ModelChat, wrap

ROOM_EVENT = "https://schema.jupyter.org/jupyterlab_chat/room/v1"


class JupyterLabChat(Adapter):
    name = "jupyterlab-chat"

    def __init__(self, server: Server) -> None:
        super().__init__(server)
        self.on_open: list[Callable[[ModelChat, LiveChat], None]] = []
        self.on_close: list[Callable[[ModelChat], None]] = []
        # Keyed by the model object, since a copied file can share its chat id with its original.
        self._chats: dict[int, tuple[ModelChat, LiveChat]] = {}

    def attach(self) -> None:
        missing = "it is not installed, not enabled, or older than 0.25"
        self.require("chat_manager" in self.settings, missing)
        self._manager = self.settings["chat_manager"]
        self.on_event(ROOM_EVENT, self._on_room)
        self.undo.callback(self._close_all)
        for model in list(self.settings["chats_by_id"].values()):
            self._open(model)

    def chat_of(self, model: Any) -> LiveChat | None:
        found = self._chats.get(id(model))
        return found[1] if found else None

    def open_chats(self) -> list[tuple[ModelChat, LiveChat]]:
        return list(self._chats.values())

    def stop_recording(self, host: ModelChat) -> None:
        self._close(id(host.model))

    def _on_room(self, event: Event) -> None:
        if event["action"] == "opened":
            self._open(self._manager.get(event["chat_id"]))
        # Look at every chat, because one that a copy pushed out of the host's registry never gets a
        # `closed` event.
        for key, (host, _) in list(self._chats.items()):
            if not host.is_registered() and not host.in_use():
                self._close(key)

    def _open(self, model: Any) -> None:
        if id(model) in self._chats:
            return
        host = wrap(model, self._manager)
        chat = self.capture.open(host)
        self._chats[id(model)] = (host, chat)

        def changed(message: Message, *, is_new: bool, by_server: bool) -> None:
            if host.was_replaced():
                # Reopen it afterwards: observers can't be changed inside the document's own
                # callback.
                asyncio.get_running_loop().call_soon(self.guarded(self._reopen), host)
            else:
                chat.message_changed(message, is_new=is_new, by_server=by_server)

        host.observe(changed, chat.text_changed, self.guarded)
        for callback in self.on_open:
            callback(host, chat)

    def _reopen(self, host: ModelChat) -> None:
        if self._chats.get(id(host.model), (None,))[0] is host:
            self._close(id(host.model))
            self._open(host.model)

    def _close(self, key: int) -> None:
        host, chat = self._chats.pop(key)
        for callback in self.on_close:
            callback(host)
        host.unobserve()
        self.capture.close(chat)

    def _close_all(self) -> None:
        for key in list(self._chats):
            self._close(key)
