"""The methods of a `Chat` that write and read its messages.

Each method lists a message's fields in full, so that `chat.add?` and tab completion show them.
"""

# Keeps the signatures short in `help()` and in a notebook.
from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from msgspec.structs import asdict

from ..errors import InvalidInputError
from ..ids import new_id
from ..listeners.messages import reply_from
from ..providers.responses import payload_of
from ..records import (
    Attachment,
    Author,
    Cell,
    Feedback,
    Generation,
    JsonObject,
    Message,
    MessageBatch,
    Revision,
    Role,
    Status,
    Step,
    ToolCall,
)
from .chat_base import ChatBase
from .connection import segment
from .decoding import decode
from .fields import UNSET, given_fields
from .modes import operation
from .streams import AsyncStream, Stream

StreamT = TypeVar("StreamT", Stream, AsyncStream)


class MessageMethods(ChatBase, Generic[StreamT]):
    _stream_class: type[StreamT]

    @operation
    def add(
        self,
        /,
        role: Role,
        body: str = "",
        *,
        id: str = UNSET,
        author: Author | JsonObject | None = UNSET,
        status: Status = UNSET,
        reply_to: str | None = UNSET,
        metadata: Mapping[str, Any] = UNSET,
        generations: Sequence[Generation | JsonObject] = UNSET,
        tool_calls: Sequence[ToolCall | JsonObject] = UNSET,
        tool_call_id: str | None = UNSET,
        attachments: Sequence[Attachment | JsonObject] = UNSET,
        cell: Cell | JsonObject | None = UNSET,
        reasoning: str | None = UNSET,
        steps: Sequence[Step | JsonObject] = UNSET,
        notice: bool = UNSET,
        mentions: Sequence[str] = UNSET,
        mime_model: JsonObject | None = UNSET,
        references: Sequence[JsonObject] = UNSET,
        host_id: str | None = UNSET,
        created_at: datetime | str = UNSET,
        **other_fields: object,
    ) -> Message:
        """Add a message to the end of the conversation.

        Args:
            role: Who wrote it: "user", "assistant", "system" or "tool".
            body: The text.
            id: The message's id. By default it gets a new one.
            author: The writer, such as `{"name": "Ada"}`.
            status: "complete", "streaming", "interrupted" or "error".
            reply_to: The id of the message that this one answers.
            metadata: Any JSON of your own.
            generations: The model calls that produced the message, with their tokens and cost.
            tool_calls: The tools that the model called, each with a `name` and `arguments`.
            tool_call_id: For the role "tool", the id of the tool call that it answers.
            attachments: Files that `attach()` has uploaded.
            cell: The notebook cell that it came from, with a `path` and an `id`.
            reasoning: The model's thinking.
            steps: The output of each model call, for a reply that took several.
            notice: Whether it is only for people, and never sent to a model.
            mentions: The names of the users that it mentions.
            mime_model: A MIME bundle that a chat panel shows in place of the body.
            references: Files and cells that it points at, which are not stored.
            host_id: The id that the message has in the program that it came from.
            created_at: When it was written, with a time zone.
            **other_fields: Read-only fields such as `version`, which are ignored, so that the
                fields of a record that was read can be passed back.

        Returns:
            The stored message. Adding the same message again with the same `id` adds no copy.

        Raises:
            InvalidInputError: A field is unknown, or has a wrong value.
            NotFoundError: The conversation has been deleted.
            ConflictError: A different message has this `id`.
            GoneError: The message with this `id` has been deleted.
        """
        fields = given_fields(locals())
        return self._call(Message, "POST", "/messages", {"id": new_id(), **fields})

    @operation
    def extend(self, messages: Iterable[Message | Mapping[str, Any]]) -> list[Message]:
        """Add several messages. Either all of them are stored or none is.

        Args:
            messages: `Message` records, or dictionaries of the fields that `add()` takes.

        Returns:
            The stored messages, in the same order.

        Raises:
            InvalidInputError: A field is unknown or wrong, or there are too many messages.
            NotFoundError: The conversation has been deleted.
            ConflictError: A different message has one of the ids.
            GoneError: A message with one of the ids has been deleted.
        """
        batch = [{"id": new_id(), **m} if isinstance(m, Mapping) else m for m in messages]
        return self._call(MessageBatch, "POST", "/messages", {"messages": batch}).messages

    @operation
    def record(
        self,
        /,
        response: object,
        *,
        id: str = UNSET,
        role: Role = UNSET,
        body: str = UNSET,
        author: Author | JsonObject | None = UNSET,
        status: Status = UNSET,
        reply_to: str | None = UNSET,
        metadata: Mapping[str, Any] = UNSET,
        generations: Sequence[Generation | JsonObject] = UNSET,
        tool_calls: Sequence[ToolCall | JsonObject] = UNSET,
        tool_call_id: str | None = UNSET,
        attachments: Sequence[Attachment | JsonObject] = UNSET,
        cell: Cell | JsonObject | None = UNSET,
        reasoning: str | None = UNSET,
        steps: Sequence[Step | JsonObject] = UNSET,
        notice: bool = UNSET,
        mentions: Sequence[str] = UNSET,
        mime_model: JsonObject | None = UNSET,
        references: Sequence[JsonObject] = UNSET,
        host_id: str | None = UNSET,
        created_at: datetime | str = UNSET,
        **other_fields: object,
    ) -> Message:
        """Add the reply in a model's response, with its tool calls, tokens and cost.

        A field that you give replaces the one that is read from the response, except that your
        `metadata` is merged with the response's.

        Args:
            response: What the client of OpenAI, Anthropic, LiteLLM or LangChain returned, as an
                object or a dictionary.
            id: The message's id. By default it gets a new one.
            role: Who wrote it: "user", "assistant", "system" or "tool".
            body: The text.
            author: The writer, such as `{"name": "Ada"}`.
            status: "complete", "streaming", "interrupted" or "error".
            reply_to: The id of the message that this one answers.
            metadata: Any JSON of your own.
            generations: The model calls that produced the message, with their tokens and cost.
            tool_calls: The tools that the model called, each with a `name` and `arguments`.
            tool_call_id: For the role "tool", the id of the tool call that it answers.
            attachments: Files that `attach()` has uploaded.
            cell: The notebook cell that it came from, with a `path` and an `id`.
            reasoning: The model's thinking.
            steps: The output of each model call, for a reply that took several.
            notice: Whether it is only for people, and never sent to a model.
            mentions: The names of the users that it mentions.
            mime_model: A MIME bundle that a chat panel shows in place of the body.
            references: Files and cells that it points at, which are not stored.
            host_id: The id that the message has in the program that it came from.
            created_at: When it was written, with a time zone.
            **other_fields: Read-only fields such as `version`, which are ignored, so that the
                fields of a record that was read can be passed back.

        Returns:
            The stored message.

        Raises:
            InvalidInputError: `response` is text or a stream, or a field is unknown or wrong.
            NotFoundError: The conversation has been deleted.
            ConflictError: A different message has this `id`.
            GoneError: The message with this `id` has been deleted.
        """
        fields = given_fields(locals(), skip="response")
        if not isinstance(payload_of(response), dict):
            raise InvalidInputError(
                f"Expected a model's response, not {type(response).__name__}. "
                "Use add() for text, and stream() for a stream."
            )
        reply = reply_from(response)
        fields["metadata"] = reply.metadata | (fields.get("metadata") or {})
        return self._call(Message, "POST", "/messages", asdict(reply) | fields)

    def stream(
        self,
        *,
        id: str = UNSET,
        role: Role = UNSET,
        body: str = UNSET,
        author: Author | JsonObject | None = UNSET,
        reply_to: str | None = UNSET,
        metadata: Mapping[str, Any] = UNSET,
        generations: Sequence[Generation | JsonObject] = UNSET,
        tool_calls: Sequence[ToolCall | JsonObject] = UNSET,
        tool_call_id: str | None = UNSET,
        attachments: Sequence[Attachment | JsonObject] = UNSET,
        cell: Cell | JsonObject | None = UNSET,
        reasoning: str | None = UNSET,
        steps: Sequence[Step | JsonObject] = UNSET,
        notice: bool = UNSET,
        mentions: Sequence[str] = UNSET,
        mime_model: JsonObject | None = UNSET,
        references: Sequence[JsonObject] = UNSET,
        host_id: str | None = UNSET,
        created_at: datetime | str = UNSET,
        **other_fields: object,
    ) -> StreamT:
        """Store a reply piece by piece, as it arrives.

        Use the result in a `with` block, or in `async with` on the async client::

            with chat.stream() as reply:
                for chunk in chunks:
                    reply.write(chunk)

        The message is stored when the block begins, by default with the role "assistant", and is
        complete when the block ends. An exception ends it as "error" and an interrupt as
        "interrupted", and it keeps its text.

        Args:
            id: The message's id. By default it gets a new one.
            role: Who wrote it: "user", "assistant", "system" or "tool".
            body: The text.
            author: The writer, such as `{"name": "Ada"}`.
            reply_to: The id of the message that this one answers.
            metadata: Any JSON of your own.
            generations: The model calls that produced the message, with their tokens and cost.
            tool_calls: The tools that the model called, each with a `name` and `arguments`.
            tool_call_id: For the role "tool", the id of the tool call that it answers.
            attachments: Files that `attach()` has uploaded.
            cell: The notebook cell that it came from, with a `path` and an `id`.
            reasoning: The model's thinking.
            steps: The output of each model call, for a reply that took several.
            notice: Whether it is only for people, and never sent to a model.
            mentions: The names of the users that it mentions.
            mime_model: A MIME bundle that a chat panel shows in place of the body.
            references: Files and cells that it points at, which are not stored.
            host_id: The id that the message has in the program that it came from.
            created_at: When it was written, with a time zone.
            **other_fields: Read-only fields such as `version`, which are ignored, so that the
                fields of a record that was read can be passed back.

        Returns:
            A `Stream`, or an `AsyncStream` on the async client.

        Raises:
            InvalidInputError: The `id` is not valid. Entering the block raises what `add()` does.
        """
        fields = given_fields(locals())
        return self._stream_class(self._connection, f"{self._route}/messages", fields)

    @operation
    def messages(self, *, last: int | None = None, include_deleted: bool = False) -> list[Message]:
        """Read the conversation's messages.

        Args:
            last: How many to read from the end. By default, all are read.
            include_deleted: Whether to include the empty records that deleted messages leave.

        Returns:
            The messages, oldest first.

        Raises:
            NotFoundError: The conversation has been deleted.
        """
        return self._connection.messages(self.id, last, include_deleted=include_deleted)

    @operation
    def changes(self, since: int) -> list[Message]:
        """Read the messages that were added, changed or deleted after a version.

        Args:
            since: A version of the conversation, such as `chat.info.version`, or the `version` of
                the last message that this method returned.

        Returns:
            The messages, in the order in which they changed. A deleted one has `deleted` set.

        Raises:
            NotFoundError: The conversation has been deleted.
        """
        return self._connection.changes(self.id, since)

    @operation
    def message(self, message: str | Message, *, include_deleted: bool = False) -> Message:
        """Read one message.

        Args:
            message: The message, or its id.
            include_deleted: Whether a deleted message gives its empty record instead of an error.

        Returns:
            The message as it is stored now.

        Raises:
            NotFoundError: There is no such message, or it has been deleted.
        """
        return self._call(Message, "GET", _route_of(message), include_deleted=include_deleted)

    @operation
    def edit(
        self,
        /,
        message: str | Message,
        *,
        role: Role = UNSET,
        body: str = UNSET,
        author: Author | JsonObject | None = UNSET,
        status: Status = UNSET,
        reply_to: str | None = UNSET,
        metadata: Mapping[str, Any] = UNSET,
        generations: Sequence[Generation | JsonObject] = UNSET,
        tool_calls: Sequence[ToolCall | JsonObject] = UNSET,
        tool_call_id: str | None = UNSET,
        attachments: Sequence[Attachment | JsonObject] = UNSET,
        cell: Cell | JsonObject | None = UNSET,
        reasoning: str | None = UNSET,
        steps: Sequence[Step | JsonObject] = UNSET,
        notice: bool = UNSET,
        mentions: Sequence[str] = UNSET,
        mime_model: JsonObject | None = UNSET,
        references: Sequence[JsonObject] = UNSET,
        host_id: str | None = UNSET,
        created_at: datetime | str = UNSET,
        **other_fields: object,
    ) -> Message:
        """Replace fields of a message. The fields that you leave out stay as they are.

        `None` clears a field that can be `None`. A replaced `body` is kept: see `revisions()`.

        Args:
            message: The message, or its id.
            role: Who wrote it: "user", "assistant", "system" or "tool".
            body: The text.
            author: The writer, such as `{"name": "Ada"}`.
            status: "complete", "streaming", "interrupted" or "error".
            reply_to: The id of the message that this one answers.
            metadata: Any JSON of your own.
            generations: The model calls that produced the message, with their tokens and cost.
            tool_calls: The tools that the model called, each with a `name` and `arguments`.
            tool_call_id: For the role "tool", the id of the tool call that it answers.
            attachments: Files that `attach()` has uploaded.
            cell: The notebook cell that it came from, with a `path` and an `id`.
            reasoning: The model's thinking.
            steps: The output of each model call, for a reply that took several.
            notice: Whether it is only for people, and never sent to a model.
            mentions: The names of the users that it mentions.
            mime_model: A MIME bundle that a chat panel shows in place of the body.
            references: Files and cells that it points at, which are not stored.
            host_id: The id that the message has in the program that it came from.
            created_at: When it was written, with a time zone.
            **other_fields: Read-only fields such as `version`, which are ignored, so that the
                fields of a record that was read can be passed back.

        Returns:
            The changed message.

        Raises:
            InvalidInputError: A field is unknown, or has a wrong value.
            NotFoundError: There is no such message.
            GoneError: The message has been deleted.
        """
        fields = given_fields(locals(), skip="message")
        return self._call(Message, "PATCH", _route_of(message), fields)

    @operation
    def delete_message(self, message: str | Message) -> None:
        """Erase a message. An empty record keeps its place, so that `changes()` can report it.

        Args:
            message: The message, or its id.

        Raises:
            NotFoundError: There is no such message.
        """
        self._connection.request("DELETE", self._route + _route_of(message))

    @operation
    def revisions(self, message: str | Message) -> list[Revision]:
        """Read the bodies that a message had before it was edited.

        Args:
            message: The message, or its id.

        Returns:
            The earlier bodies with their times, oldest first.

        Raises:
            NotFoundError: There is no such message, or it has been deleted.
        """
        found = self._call(JsonObject, "GET", _route_of(message) + "/revisions")
        return decode(found["revisions"], list[Revision])

    @operation
    def rate(
        self, message: str | Message, rating: Literal[1, -1] | None, comment: str | None = None
    ) -> None:
        """Give a message a thumb up or down.

        Args:
            message: The message, or its id.
            rating: 1 for up, -1 for down, or `None` to take the rating back.
            comment: Your reason for the rating.

        Raises:
            InvalidInputError: The rating is not one of those values.
            NotFoundError: There is no such message.
            GoneError: The message has been deleted.
        """
        route = f"{self._route}{_route_of(message)}/feedback"
        if rating is None:
            self._connection.request("DELETE", route)
        else:
            self._connection.request("PUT", route, Feedback(rating=rating, comment=comment))


def _route_of(message: str | Message) -> str:
    return f"/messages/{segment(message)}"
