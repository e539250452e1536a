"""jupyterlab-chat's model of one open chat, as the `HostChat` that capture works with."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..formats import chat_file
from ..jsonsafe import json_safe
from ..records import JsonObject, Message


class SocketChat:
    """A chat served over jupyterlab-chat's own WebSocket."""

    source = "jupyter-chat"

    def __init__(self, model: Any, manager: Any) -> None:
        self.model = model
        self.host_id = model.get_id()
        self._manager = manager
        self._observer: Any = None

    def path(self) -> str:
        return str(self.model.get_path())

    def in_use(self) -> bool:
        return not self.model.inactive_and_empty

    def messages(self) -> list[Message]:
        # Not `get_messages`, which fails on a file with a key that it doesn't know.
        return chat_file.to_messages(self.model.to_dict())

    def observe(self, changed: Callable[..., None], guarded: Callable[..., Any]) -> None:
        def on_message(event: Any) -> None:
            changed(
                chat_file.to_message(vars(event.message), self.model.to_dict()),
                is_new=event.action in ("client_msg_received", "server_msg_sent"),
                by_server=event.action in ("server_msg_sent", "server_msg_updated"),
            )

        self._observer = self.model.observe_messages(guarded(on_message))

    def unobserve(self) -> None:
        self.model.unobserve_messages(self._observer)

    def write_back(self, message: Message, generation_info: JsonObject) -> None:
        live = self.model.get_message(message.host_id or message.id)
        if live is not None and not live.deleted:
            # One value that isn't JSON would leave the file half written.
            metadata = json_safe({**(live.metadata or {}), "generation_info": generation_info})
            self.model.update_message(dataclasses.replace(live, metadata=metadata))

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        had_clients = bool(self.model.handlers)
        with self.model.keep_alive():
            yield
        if had_clients and not self.in_use() and self._manager.get(self.host_id) is self.model:
            # The last client left meanwhile, when the host would have closed the chat.
            self._manager.ws_client_gone(self.host_id)
