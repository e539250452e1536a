"""The interface through which capture reads a chat. Each adapter in `hosts` implements it."""

from contextlib import AbstractContextManager
from typing import Protocol

from ..records import JsonObject, Message


class HostChat(Protocol):
    """One open chat."""

    source: str
    host_id: str
    slot: str | None
    """For a chat without a file: a name by which its conversation is found after a restart."""

    def path(self) -> str | None:
        """The path of the chat's file under the server's root, if it has a file."""

    def metadata(self) -> JsonObject:
        """The host's own metadata for the chat as a whole."""

    def messages(self) -> list[Message]: ...

    def write_back(self, message: Message, generation_info: JsonObject) -> None:
        """Put `generation_info` in the live message's metadata."""

    def kept_open(self) -> AbstractContextManager[object]:
        """Keeps the host from closing the chat while a write-back may still come."""
