"""The interface through which capture reads a chat. Each adapter in `hosts` implements it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from ..records import JsonObject, Message


class Opening(NamedTuple):
    """A chat's messages as they were when it was opened."""

    ids: list[str]
    deleted_or_attaching: list[Message]
    """The messages that are deleted or have attached files. It may hold others too."""
    messages: Iterator[Message]
    """Makes each record only when it is asked for, so that a long chat's panel need not wait."""

    @classmethod
    def of(cls, messages: list[Message]) -> "Opening":
        return cls([message.id for message in messages], messages, iter(messages))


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

    def opening(self) -> Opening: ...

    def write_back(self, message: Message, generation_info: JsonObject) -> None:
        """Put `generation_info` in the live message's metadata."""

    def kept_open(self) -> AbstractContextManager[object]:
        """Keeps the host from closing the chat while a write-back may still come."""
