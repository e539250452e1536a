"""What capture needs of a chat host. An adapter in `hosts` provides it."""

from contextlib import AbstractContextManager
from typing import Literal, Protocol

from msgspec import Struct

from ..records import JsonObject, Message


class AdapterState(Struct):
    """Whether one source of capture works. `waiting` means that nothing has used it yet."""

    state: Literal["on", "waiting", "off"]
    reason: str | None = None


class HostChat(Protocol):
    """One open chat."""

    source: str
    host_id: str

    def path(self) -> str:
        """Where its file is now, under the server's root."""

    def messages(self) -> list[Message]: ...

    def write_back(self, message: Message, generation_info: JsonObject) -> None:
        """Put `generation_info` in the live message's metadata."""

    def kept_open(self) -> AbstractContextManager[object]:
        """Keeps the host from closing the chat while a write-back may still come."""
