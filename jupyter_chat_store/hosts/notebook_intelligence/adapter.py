"""Watches Notebook Intelligence's sockets, and keeps track of the chats that are open on them."""

import asyncio
import json
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...capture import LiveChat, Opening
from ...ids import fit_id, new_id
from ...listeners.calls import current_recorder
from ...listeners.registry import refresh_listeners, start_listening
from ...providers.payload import Payload
from ...records import Author, JsonObject, Message
from .. import versions
from ..adapter import Adapter, Server
from ..gate import Gate
from .exchange import Exchange

SOURCE = "notebook-intelligence"
_HOST = versions.NOTEBOOK_INTELLIGENCE


class _Chat:
    """A panel's chat until it is next cleared, as a `HostChat`.

    The panel keeps its id when it is cleared, and when it reconnects. So that id is the chat's
    slot, by which the conversation goes on after a restart of the server.
    """

    source = SOURCE

    def __init__(self, slot: str) -> None:
        self.host_id = new_id()
        self.slot: str | None = slot
        self.shown: dict[str, Message] = {}
        """Its messages by their ids. Capture reads them again after a long outage."""

    def path(self) -> None:
        return None

    def metadata(self) -> JsonObject:
        return {}

    def messages(self) -> list[Message]:
        return list(self.shown.values())

    def opening(self) -> Opening:
        return Opening.of(self.messages())

    def write_back(self, message: Message, generation_info: JsonObject) -> None:
        """Do nothing. The panel's messages have no metadata, and no file."""

    def kept_open(self) -> AbstractContextManager[object]:
        return nullcontext()


@dataclass
class _Socket:
    """One tab's connection."""

    user: Author
    chats: dict[str, tuple[_Chat, LiveChat]] = field(default_factory=dict)
    """By their slots."""
    running: dict[str, Exchange] = field(default_factory=dict)
    """The prompts that are being answered, by the ids of their requests."""


class NotebookIntelligence(Adapter):
    name = SOURCE

    def __init__(self, server: Server) -> None:
        super().__init__(server)
        if self.is_installed and self.capture.enabled:
            Gate(server.app, f"{SOURCE}/copilot", ("read", "api"), self._on_connect, self.log)

    @property
    def is_installed(self) -> bool:
        return versions.is_enabled(_HOST, self.settings["serverapp"])

    def attach(self) -> None:
        # Its frames and its handler are private, and may change in any release.
        self.require(versions.is_tested(_HOST), f"only its release {_HOST.works} is known")
        start_listening(self.log, on_wire=self.capture.listen_on_wire)

    async def _on_connect(self, handler: Any) -> None:
        self.start()
        self.guarded(self._watch)(handler)

    def _watch(self, handler: Any) -> None:
        """Wrap four methods of this one connection's handler. Each still does all that it did."""
        user = handler.current_user
        socket = _Socket(Author(id=user.username, name=user.display_name))
        loop, run_request = asyncio.get_running_loop(), handler._run_request_thread

        def run_in_turn(work: Any, request_id: str, *args: Any) -> None:
            """The host answers each request by calling this in a new thread."""
            exchange = socket.running.get(request_id)
            current_recorder.set(exchange.turn if exchange else None)
            try:
                run_request(work, request_id, *args)
            finally:
                # The host queues its frames in the same way, so they all come before this.
                with suppress(RuntimeError):  # The server has stopped.
                    loop.call_soon_threadsafe(self.guarded(self._end), socket, request_id)

        handler._run_request_thread = run_in_turn
        hooks: dict[str, Callable[..., None]] = {
            "on_message": self._on_received,
            "write_message": self._on_sent,
            "on_close": self._on_close,
        }
        for name, hook in hooks.items():
            watch = self.guarded(partial(hook, socket))
            setattr(handler, name, _preceded(getattr(handler, name), watch))

    def _on_received(self, socket: _Socket, message: str | bytes) -> None:
        try:
            frame = Payload(json.loads(message))
        except (ValueError, RecursionError):
            return  # The host refuses it too.
        kind, request_id = frame.text("type"), frame.text("id") or ""
        slot = f"{SOURCE}:{fit_id(frame.text('data.chatId') or 'panel')}"
        is_prompt = kind == "chat-request" and isinstance(frame.get("data.prompt"), str)
        if is_prompt and request_id and request_id not in socket.running:
            refresh_listeners()
            chat, live = socket.chats.get(slot) or self._open(socket, slot, is_new=False)
            socket.running[request_id] = Exchange(live, chat.shown, frame, socket.user)
        elif kind == "cancel-chat-request" and request_id in socket.running:
            socket.running[request_id].is_stopped = True
        elif kind == "clear-chat-history":
            if slot in socket.chats:
                chat, live = socket.chats[slot]
                chat.slot = None
                self.capture.close(live)
            self.capture.slot_vacated(slot)
            self._open(socket, slot, is_new=True)

    def _on_sent(self, socket: _Socket, message: Any, binary: bool = False) -> None:
        frame = Payload(message)
        exchange = socket.running.get(frame.text("id") or "")
        if exchange and frame.get("type") == "stream-message":
            exchange.add(frame)

    def _on_close(self, socket: _Socket) -> None:
        """The host cancels whatever the tab was waiting for."""
        for request_id in list(socket.running):
            socket.running[request_id].is_stopped = True
            self._end(socket, request_id)
        for _, live in socket.chats.values():
            self.capture.close(live)

    def _open(self, socket: _Socket, slot: str, is_new: bool) -> tuple[_Chat, LiveChat]:
        chat = _Chat(slot)
        socket.chats[slot] = chat, self.capture.open(chat, is_new=is_new)
        return socket.chats[slot]

    def _end(self, socket: _Socket, request_id: str) -> None:
        if exchange := socket.running.pop(request_id, None):
            exchange.end()


def _preceded(method: Callable[..., Any], hook: Callable[..., None]) -> Callable[..., Any]:
    """`method`, but giving its arguments to `hook` first."""

    def call(*args: Any, **kwargs: Any) -> Any:
        hook(*args, **kwargs)
        return method(*args, **kwargs)

    return call
