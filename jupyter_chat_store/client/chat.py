"""One conversation, as the client gives it. Wherever a method takes an id, a record will do."""

import mimetypes
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar, cast

from msgspec.structs import asdict

from ..errors import ChatStoreError, InvalidInputError
from ..ids import new_id
from ..listeners.messages import reply_from
from ..providers.responses import payload_of
from ..records import (
    Attachment,
    Conversation,
    Feedback,
    JsonObject,
    Message,
    MessageBatch,
    Revision,
    Role,
)
from . import transcript
from .connection import Connection, segment
from .decoding import decode
from .modes import Awaited, operation
from .streams import AsyncStream, Stream
from .tables import messages_frame

T = TypeVar("T")
ChatT = TypeVar("ChatT")


class _Chat(Generic[ChatT]):
    def __init__(self, connection: Connection, info: Conversation) -> None:
        self._connection = connection
        self._route = f"/conversations/{info.id}"
        self.id = info.id
        self.info = info
        """The conversation's record as it was last read. `refresh()` reads it again."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id} {self.info.title!r}>"

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        try:
            self.info = self._call(Conversation, "GET")
            return transcript.bundle(
                self.info, self._connection.messages(self.id, transcript.SHOWN)
            )
        except ChatStoreError as error:
            return {"text/plain": f"{self!r}: {error}"}

    @operation
    def refresh(self) -> Conversation:
        self.info = self._call(Conversation, "GET")
        return self.info

    @operation
    def update(self, /, **fields: Any) -> Conversation:
        """Replace fields such as `title`, `tags`, `pinned`, `archived` or `metadata`."""
        self.info = self._call(Conversation, "PATCH", "", fields)
        return self.info

    @operation
    def delete(self) -> None:
        """Erase the conversation and all that it holds."""
        self._connection.request("DELETE", self._route)

    @operation
    def fork(self, through: str | Message | None = None, *, title: str | None = None) -> ChatT:
        """A copy up to a message, by default the last."""
        request = {"id": new_id(), "through": through and segment(through), "title": title}
        info = self._call(Conversation, "POST", "/fork", request)
        return cast(ChatT, type(self)(self._connection, info))

    @operation
    def add(self, /, role: Role, body: str = "", **fields: Any) -> Message:
        """Add a message. It takes any of a message's fields, such as `metadata`."""
        message = {"id": new_id(), "role": role, "body": body, **fields}
        return self._call(Message, "POST", "/messages", message)

    @operation
    def extend(self, messages: Iterable[Message | Mapping[str, Any]]) -> list[Message]:
        """Add several messages, all or none."""
        batch = [{"id": new_id(), **m} if isinstance(m, Mapping) else m for m in messages]
        return self._call(MessageBatch, "POST", "/messages", {"messages": batch}).messages

    @operation
    def record(self, /, response: object, **fields: Any) -> Message:
        """Add the reply in an OpenAI, Anthropic, LiteLLM or LangChain response."""
        if not isinstance(payload_of(response), dict):
            raise InvalidInputError(
                f"Expected a model's response, not {type(response).__name__}. "
                "Use add() for text, and stream() for a stream."
            )
        reply = reply_from(response)
        fields["metadata"] = reply.metadata | (fields.get("metadata") or {})
        return self._call(Message, "POST", "/messages", asdict(reply) | fields)

    @operation
    def messages(self, *, last: int | None = None, include_deleted: bool = False) -> list[Message]:
        """All of them or the `last` few, oldest first."""
        return self._connection.messages(self.id, last, include_deleted=include_deleted)

    @operation
    def changes(self, since: int) -> list[Message]:
        """What changed after the version `since`, in order of change, tombstones included."""
        return self._connection.changes(self.id, since)

    @operation
    def message(self, message: str | Message, *, include_deleted: bool = False) -> Message:
        return self._call(Message, "GET", _message(message), include_deleted=include_deleted)

    @operation
    def edit(self, /, message: str | Message, **fields: Any) -> Message:
        """Replace fields of a message. Its old `body` is kept as a revision."""
        return self._call(Message, "PATCH", _message(message), fields)

    @operation
    def delete_message(self, message: str | Message) -> None:
        self._connection.request("DELETE", self._route + _message(message))

    @operation
    def revisions(self, message: str | Message) -> list[Revision]:
        found = self._call(JsonObject, "GET", _message(message) + "/revisions")
        return decode(found["revisions"], list[Revision])

    @operation
    def rate(
        self, message: str | Message, rating: Literal[1, -1] | None, comment: str | None = None
    ) -> None:
        """Give a message a thumb up or down. `None` takes it back."""
        route = f"{self._route}{_message(message)}/feedback"
        if rating is None:
            self._connection.request("DELETE", route)
        else:
            self._connection.request("PUT", route, Feedback(rating=rating, comment=comment))

    @operation
    def context(
        self, *, last: int | None = None, max_tokens: int | None = None, reasoning: bool = False
    ) -> list[Any]:
        """The messages in OpenAI's chat form, ready to send. `reasoning` adds their thinking."""
        # A 0.1.0 server refuses `reasoning`, so it is sent only if it is wanted.
        query = {"last": last, "max_tokens": max_tokens, "reasoning": reasoning or None}
        found = self._call(JsonObject, "GET", "/context", **query)
        return list(found["messages"])

    @operation
    def attach(
        self,
        file: str | PathLike[str] | bytes,
        *,
        name: str | None = None,
        mime_type: str | None = None,
        message: str | Message | None = None,
    ) -> Attachment:
        """Upload a file, by its path or as bytes."""
        upload, name = named(file, name)
        guess, packing = mimetypes.guess_type(name or "")
        response = self._connection.request(
            "POST",
            f"{self._route}/attachments",
            query={"id": new_id(), "name": name, "message_id": message and segment(message)},
            upload=upload,
            content_type=mime_type or (not packing and guess) or "application/octet-stream",
        )
        return self._connection.read(Attachment, response)

    @operation
    def attachments(self) -> list[Attachment]:
        found = self._call(JsonObject, "GET", "/attachments")
        return decode(found["attachments"], list[Attachment])

    @operation
    def attachment(self, attachment: str | Attachment) -> Attachment:
        return self._call(Attachment, "GET", f"/attachments/{segment(attachment)}")

    @operation
    def download(self, attachment: str | Attachment) -> bytes:
        route = f"{self._route}/attachments/{segment(attachment)}/content"
        return self._connection.request("GET", route).content

    @operation
    def delete_attachment(self, attachment: str | Attachment) -> None:
        self._connection.request("DELETE", f"{self._route}/attachments/{segment(attachment)}")

    @operation
    def export(
        self, format: Literal["json", "markdown", "ipynb", "chat", "openai"] = "json"
    ) -> bytes:
        """The conversation as the bytes of a file."""
        route = f"{self._route}/export"
        return self._connection.request("GET", route, query={"format": format}).content

    @operation
    def restore(self) -> str:
        """The path of its `.chat` file, which is written if there is none."""
        return str(self._call(JsonObject, "POST", "/restore")["path"])

    @operation
    def to_dataframe(self) -> Any:
        """A row for each message, with its model, tokens and cost. It needs pandas."""
        return messages_frame(self._connection.messages(self.id))

    def langchain_history(self) -> Any:
        """This conversation as a LangChain `BaseChatMessageHistory`."""
        from .langchain_history import History

        return History(self._connection, self.id)

    def _call(
        self, kind: type[T], method: str, route: str = "", body: object = None, **query: Any
    ) -> T:
        return self._connection.call(kind, method, self._route + route, body, **query)


class Chat(_Chat["Chat"]):
    """A conversation. In a cell, it displays as a transcript."""

    def stream(self, **fields: Any) -> Stream:
        """`with chat.stream() as reply:` stores each `reply.write(chunk)` as it comes."""
        return Stream(self._connection, f"{self._route}/messages", fields)


class AsyncChat(_Chat["AsyncChat"], Awaited):
    """A `Chat` whose calls are awaited."""

    def stream(self, **fields: Any) -> AsyncStream:
        """`async with chat.stream() as reply:` stores each `await reply.write(chunk)`."""
        return AsyncStream(self._connection, f"{self._route}/messages", fields)


def named(file: str | PathLike[str] | bytes, name: str | None) -> tuple[Path | bytes, str | None]:
    """What to upload, and under which name."""
    if isinstance(file, bytes):
        return file, name
    path = Path(file).expanduser()
    return path, name or path.name


def _message(message: str | Message) -> str:
    return f"/messages/{segment(message)}"
