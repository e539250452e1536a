"""`Chat` and `AsyncChat`, with the methods that act on a conversation as a whole."""

# Keeps the signatures short in `help()` and in a notebook.
from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar, cast

from ..errors import ChatStoreError
from ..ids import new_id
from ..records import Conversation, JsonObject, Message
from . import transcript
from .agents_session import AgentsSession
from .chat_attachments import AttachmentMethods
from .chat_messages import MessageMethods, StreamT
from .connection import segment
from .fields import UNSET, given_fields
from .modes import Awaited, operation
from .streams import AsyncStream, Stream
from .tables import messages_frame

ChatT = TypeVar("ChatT")


class _Chat(MessageMethods[StreamT], AttachmentMethods, Generic[StreamT, ChatT]):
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
        """Read the conversation's record again, and keep it in `info`.

        Returns:
            The record, with the title, tags, message count and usage.

        Raises:
            NotFoundError: The conversation has been deleted.
        """
        self.info = self._call(Conversation, "GET")
        return self.info

    @operation
    def update(
        self,
        /,
        *,
        title: str | None = UNSET,
        tags: Sequence[str] = UNSET,
        pinned: bool = UNSET,
        archived: bool = UNSET,
        metadata: Mapping[str, Any] = UNSET,
        source: str = UNSET,
        host_id: str | None = UNSET,
        path: str | None = UNSET,
        root: str | None = UNSET,
        created_at: datetime | str = UNSET,
        expires_at: datetime | str | None = UNSET,
        **other_fields: object,
    ) -> Conversation:
        """Replace fields of the conversation. The fields that you leave out stay as they are.

        `None` clears a field that can be `None`.

        Args:
            title: The title. With `None`, it is the start of the first user message.
            tags: Labels to filter by in `list()` and `search()`.
            pinned: Whether it is pinned, which spares it from `ChatStore.retention_days`.
            archived: Whether `list()` leaves it out by default.
            metadata: Any JSON of your own.
            source: The program that it came from, such as "api" or "chatgpt".
            host_id: The id that the conversation has in that program.
            path: The path of its chat file or notebook, under `root`.
            root: The folder that `path` is in. By default, the server's root.
            created_at: When it began, with a time zone.
            expires_at: When to delete it, with a time zone.
            **other_fields: Read-only fields such as `version`, which are ignored, so that the
                fields of a record that was read can be passed back.

        Returns:
            The changed record, which is also kept in `info`.

        Raises:
            InvalidInputError: A field is unknown, or has a wrong value.
            NotFoundError: The conversation has been deleted.
        """
        fields = given_fields(locals())
        self.info = self._call(Conversation, "PATCH", "", fields)
        return self.info

    @operation
    def delete(self) -> None:
        """Erase the conversation, with its messages and attachments. This can't be undone.

        Raises:
            NotFoundError: The conversation has been deleted already.
        """
        self._connection.request("DELETE", self._route)

    @operation
    def fork(
        self,
        through: str | Message | None = None,
        *,
        before: str | Message | None = None,
        title: str | None = None,
    ) -> ChatT:
        """Copy the conversation up to a message, to continue it another way.

        Args:
            through: The last message to copy, or its id. By default, all are copied.
            before: The first message to leave out, or its id. Give this or `through`, not both.
            title: A title for the copy.

        Returns:
            The copy: a `Chat`, or an `AsyncChat` on the async client.

        Raises:
            NotFoundError: The conversation or the message does not exist.
        """
        request = {"id": new_id(), "through": through and segment(through), "title": title}
        if before:  # Release 0.1.0's server doesn't know this field.
            request["before"] = segment(before)
        info = self._call(Conversation, "POST", "/fork", request)
        return cast(ChatT, type(self)(self._connection, info))

    @operation
    def context(
        self, *, last: int | None = None, max_tokens: int | None = None, reasoning: bool = False
    ) -> list[Any]:
        """Get the conversation in OpenAI's chat form, ready to send to a model.

        Deleted messages, notices and errors are left out. A tool call stays with its result.

        Args:
            last: The most messages to keep, from the end. System messages are always kept.
            max_tokens: About how many tokens to keep, from the end.
            reasoning: Whether replies carry the model's thinking.

        Returns:
            Dictionaries to pass as the `messages` of a request.

        Raises:
            InvalidInputError: `last` or `max_tokens` is out of range.
            NotFoundError: The conversation has been deleted.
        """
        # A 0.1.0 server refuses `reasoning`, so it is sent only if it is wanted.
        query = {"last": last, "max_tokens": max_tokens, "reasoning": reasoning or None}
        found = self._call(JsonObject, "GET", "/context", **query)
        return list(found["messages"])

    @operation
    def export(
        self, format: Literal["json", "markdown", "ipynb", "chat", "openai"] = "json"
    ) -> bytes:
        """Get the conversation as a file.

        Args:
            format: "json" keeps everything, for `Store.import_file()`. "markdown" and "ipynb" are
                transcripts, "chat" is a `.chat` file, and "openai" is `context()` as JSON Lines.

        Returns:
            The file's bytes.

        Raises:
            InvalidInputError: The format is unknown.
            NotFoundError: The conversation has been deleted.
        """
        route = f"{self._route}/export"
        return self._connection.request("GET", route, query={"format": format}).content

    @operation
    def restore(self) -> str:
        """Give the conversation a `.chat` file to open in JupyterLab, unless it still has one.

        Returns:
            The file's path, under the server's root.

        Raises:
            NotFoundError: The conversation has been deleted.
        """
        return str(self._call(JsonObject, "POST", "/restore")["path"])

    @operation
    def to_dataframe(self) -> Any:
        """Get the messages as a table.

        Returns:
            A pandas `DataFrame` indexed by `seq`, with each message's role, body, model, tokens
            and cost. An unknown figure is `<NA>`.

        Raises:
            ImportError: pandas is not installed.
            NotFoundError: The conversation has been deleted.
        """
        return messages_frame(self._connection.messages(self.id))

    def langchain_history(self) -> Any:
        """Get the conversation as a message history for LangChain. This is never awaited.

        Returns:
            A `BaseChatMessageHistory` that reads and writes this conversation.

        Raises:
            ImportError: langchain-core is not installed.
        """
        from .langchain_history import History

        return History(self._connection, self.id)

    def agents_session(self) -> AgentsSession:
        """Get the conversation as a session for the OpenAI Agents SDK. This is never awaited.

        Returns:
            A `Session` that reads and writes this conversation, for `Runner.run(session=...)`.
        """
        return AgentsSession(self._connection, self.id)


class Chat(_Chat[Stream, "Chat"]):
    """One conversation. Get it from `Store.create()`, `get()`, `list()` or `notebook()`.

    As the last line of a cell, it displays as a transcript. Its record is in `info`. Besides the
    errors that it lists, each method can raise those that `Store` describes.
    """

    _stream_class = Stream


class AsyncChat(_Chat[AsyncStream, "AsyncChat"], Awaited):
    """A `Chat` whose methods are awaited, except for `stream()` and the two for other libraries.

    Those are `langchain_history()` and `agents_session()`.
    """

    _stream_class = AsyncStream
