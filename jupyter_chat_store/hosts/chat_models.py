"""Wraps jupyterlab-chat's model of an open chat as the `HostChat` that capture reads.

There are two kinds of model: one for the chat's own WebSocket, and one for real-time collaboration.
"""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, Protocol

from ..capture import Opening
from ..formats import chat_file
from ..ids import fit_id
from ..jsonsafe import json_safe
from ..records import JsonObject, Message

Guard = Callable[[Callable[..., None]], Callable[..., None]]
TextChanged = Callable[[str, str], bool]

_BEYOND_TEXT = ("metadata", "attachments", "mentions", "mime_model", "edited", "deleted")
_NORMAL_CLOSURE = 1000  # After this WebSocket close code, a chat panel doesn't reconnect.


class Changed(Protocol):
    def __call__(self, message: Message, *, is_new: bool, by_server: bool) -> None: ...


class ModelChat(ABC):
    """What the wrappers of both kinds of model share."""

    source = chat_file.SOURCE
    slot: str | None = None

    def __init__(self, model: Any, manager: Any) -> None:
        self.model = model
        self.host_id = str(model.get_id())
        self._manager = manager
        self._observer: Any = None

    def path(self) -> str:
        return str(self.model.get_path())

    def metadata(self) -> JsonObject:
        return {key: value for key, value in self.model.get_metadata().items() if key != "id"}

    def messages(self) -> list[Message]:
        return chat_file.to_messages(self._document())

    def opening(self) -> Opening:
        document = self._document()
        by_id = chat_file.entries_by_id(document)
        entries = [entry.copy() for entry in by_id.values()]  # The host changes them in place.
        read = partial(chat_file.to_message, document=document)
        notable = [read(e) for e in entries if e.get("deleted") or e.get("attachments")]
        return Opening([*map(fit_id, by_id)], notable, map(read, entries))

    def write_back(self, message: Message, generation_info: JsonObject) -> None:
        live = self.model.get_message(message.host_id or message.id)
        if live is not None and not live.deleted:
            # One value that isn't JSON would leave the file half written.
            metadata = json_safe({**(live.metadata or {}), "generation_info": generation_info})
            self.model.update_message(dataclasses.replace(live, metadata=metadata))

    def is_registered(self) -> bool:
        """Whether the host still lists this model. A chat that is opened with the same id replaces
        it.
        """
        return self._manager.get(self.host_id) is self.model

    def was_replaced(self) -> bool:
        """Whether the model now holds another chat, because its file was overwritten."""
        return False

    @abstractmethod
    def in_use(self) -> bool:
        """Whether a client or a persona still has the chat open."""

    @abstractmethod
    def _document(self) -> JsonObject:
        """The chat in the form of its file.

        This avoids the host's `get_messages`, which fails if a message has a key that the host
        doesn't know.
        """

    @abstractmethod
    def observe(self, changed: Changed, text_changed: TextChanged, guarded: Guard) -> None:
        """Call `changed` for every change to a message, or `text_changed` for a streamed chunk."""

    @abstractmethod
    def unobserve(self) -> None: ...

    @abstractmethod
    def kept_open(self) -> AbstractContextManager[object]: ...

    @abstractmethod
    def discard(self) -> None:
        """Keep the host from writing this chat's messages to its file ever again."""


class SocketChat(ModelChat):
    """A chat served over jupyterlab-chat's own WebSocket."""

    def in_use(self) -> bool:
        return not self.model.inactive_and_empty

    def _document(self) -> JsonObject:
        return dict(self.model.to_dict())

    def observe(self, changed: Changed, text_changed: TextChanged, guarded: Guard) -> None:
        streamed: tuple[str, str] | None = None

        def on_message(event: Any) -> None:
            nonlocal streamed
            entry, before = vars(event.message), streamed
            is_chunk = event.action == "server_msg_updated" and isinstance(entry.get("body"), str)
            is_chunk = is_chunk and not any(map(entry.get, _BEYOND_TEXT))
            streamed = (entry["id"], entry.get("sender", "")) if is_chunk else None
            if is_chunk and streamed == before and text_changed(entry["id"], entry["body"]):
                return
            changed(
                chat_file.to_message(entry, self.model.to_dict()),
                is_new=event.action in ("client_msg_received", "server_msg_sent"),
                by_server=event.action in ("server_msg_sent", "server_msg_updated"),
            )

        self._observer = self.model.observe_messages(guarded(on_message))

    def unobserve(self) -> None:
        self.model.unobserve_messages(self._observer)

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        had_clients = bool(self.model.handlers)
        with self.model.keep_alive():
            yield
        if had_clients and not self.in_use() and self.is_registered():
            # The last client left while we kept the chat open. Close it now, as the host would
            # have.
            self._manager.ws_client_gone(self.host_id)

    def discard(self) -> None:
        self.model.save = lambda: None  # A persona may still be writing a reply.
        for handler in list(self.model.handlers.values()):
            handler.close(_NORMAL_CLOSURE)
        if self.is_registered():
            # The host would do this within a minute. Until then, it would serve the deleted
            # messages to a new chat at the same path.
            self._manager._scan_freeable_chats()


class SharedChat(ModelChat):
    """A chat in a shared document, under jupyter-collaboration or jupyter-server-documents."""

    def was_replaced(self) -> bool:
        return self.model.ymetadata.get("id") not in (None, self.host_id)

    def in_use(self) -> bool:
        # Both hosts call `unobserve` on a room's document when they stop it.
        return getattr(self.model, "_ymessages_subscription", None) is not None

    def _document(self) -> JsonObject:
        return self._sections() | {"messages": _with_integers(self.model.ymessages.to_py())}

    def observe(self, changed: Changed, text_changed: TextChanged, guarded: Guard) -> None:
        known = {entry.get("id") for entry in self.model.ymessages}

        # `observe_messages` reports only inserts. Removals are ignored here too: the host removes
        # and reinserts a message to move it, and marks a deleted one in place.
        def on_events(events: list[Any], *_transaction: Any) -> None:
            touched = []
            for event in events:
                if event.path:
                    touched.append(self.model.ymessages[event.path[0]])
                else:
                    touched += [entry for step in event.delta for entry in step.get("insert", ())]
            sections = self._sections()
            for shared in touched:
                entry = _with_integers(shared.to_py() if hasattr(shared, "to_py") else shared)
                if isinstance(entry, dict) and "id" in entry:
                    message = chat_file.to_message(entry, sections)
                    by_hand = message.role == "user" or message.edited or message.deleted
                    changed(message, is_new=entry["id"] not in known, by_server=not by_hand)
                    known.add(entry["id"])

        self._observer = self.model.ymessages.observe_deep(guarded(on_events))

    def unobserve(self) -> None:
        self.model.ymessages.unobserve(self._observer)

    def kept_open(self) -> AbstractContextManager[object]:
        return nullcontext()

    def discard(self) -> None:
        self.model.ymessages.clear()

    def _sections(self) -> JsonObject:
        attachments = _with_integers(self.model.yattachments.to_py())
        return {"users": self.model.yusers.to_py(), "attachments": attachments}


def wrap(model: Any, manager: Any) -> ModelChat:
    return (SharedChat if hasattr(model, "ymessages") else SocketChat)(model, manager)


def _with_integers(value: Any) -> Any:
    """Turn whole floats back into integers. A shared document stores every number as a float."""
    if isinstance(value, dict):
        return {key: _with_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_integers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
