"""What capture needs of a chat host. An adapter in `hosts` provides it."""

from contextlib import AbstractContextManager
from typing import Protocol

from ..records import JsonObject, Message


class HostChat(Protocol):
    """One open chat."""

    source: str
    host_id: str
    slot: str | None
    """For a chat without a file, a name by which the server finds it again after a restart."""

    def path(self) -> str | None:
        """Where its file is now, under the server's root, if it has one."""

    def metadata(self) -> JsonObject:
        """What the host keeps about the chat as a whole."""

    def messages(self) -> list[Message]: ...

    def write_back(self, message: Message, generation_info: JsonObject) -> None:
        """Put `generation_info` in the live message's metadata."""

    def kept_open(self) -> AbstractContextManager[object]:
        """Keeps the host from closing the chat while a write-back may still come."""
