"""`Stream` and `AsyncStream`, which store a reply piece by piece as it arrives."""

import asyncio
import threading
from contextlib import suppress
from typing import Any, Self

from ..errors import ChatStoreError, InvalidInputError
from ..ids import new_id
from ..listeners.chunks import Assembly
from ..listeners.messages import reply_of
from ..records import Delta, JsonObject, Message
from .connection import Connection, segment
from .modes import Awaited, operation


class _Stream:
    message: Message
    """The message as it was last stored."""

    def __init__(self, connection: Connection, route: str, fields: JsonObject) -> None:
        self._connection, self._messages = connection, route
        self._fields = {"id": new_id(), "role": "assistant", **fields, "status": "streaming"}
        self._route = f"{route}/{segment(self._fields['id'])}"
        self._assembly = Assembly()
        # The index of the next piece of text, or None outside the `with` block.
        self._index: int | None = None
        self._unsent: list[str] = []
        # An async `write` that is cancelled keeps running in its thread, beside the next call.
        self._lock = threading.Lock()

    @operation
    def write(self, chunk: object) -> str:
        """Add the next piece of the reply, and store it.

        Args:
            chunk: Text, or a chunk of a stream from OpenAI, Anthropic, LiteLLM or LangChain.
                The tool calls and usage in chunks are stored when the block ends.

        Returns:
            The text that the chunk adds, which may be empty.

        Raises:
            InvalidInputError: The chunk is of no known kind, or this is outside the `with` block.
            UnavailableError: The store can't be reached. The text is kept, and is sent with the
                next text or when the block ends.
        """
        with self._lock:
            if self._index is None:
                raise InvalidInputError("Write inside the block: `with chat.stream() as reply:`.")
            text = chunk if isinstance(chunk, str) else self._assembly.add(chunk)
            if text:
                self._unsent.append(text)
                self._send()
            return text

    def _begin(self) -> None:
        self.message = self._connection.call(Message, "POST", self._messages, self._fields)
        self._index = self.message.next_index or 0

    def _send(self) -> None:
        """Send the unsent pieces in order.

        A piece whose request failed is sent again with the same index, since it may have arrived.
        """
        while self._unsent and self._index is not None:
            delta = Delta(index=self._index, text=self._unsent[0])
            self.message = self._connection.call(Message, "POST", f"{self._route}/deltas", delta)
            self._index += 1
            del self._unsent[0]

    def _end(self, error: BaseException | None) -> None:
        """Store the message's last status, and the metadata and tool calls in its chunks."""
        failure = "error" if isinstance(error, Exception) else "interrupted"
        # The caller's own exception matters more than ours.
        with self._lock, suppress(*([ChatStoreError] if error else [])):
            self._send()
            self._index = None
            changes: dict[str, Any] = {"status": failure if error else "complete"}
            if call := self._assembly.call():
                reply = reply_of(call)
                changes["generations"] = reply.generations
                changes["tool_calls"] = reply.tool_calls or self.message.tool_calls
                changes["metadata"] = reply.metadata | self.message.metadata
            self.message = self._connection.call(Message, "PATCH", self._route, changes)


class Stream(_Stream):
    """A reply that is being stored. Get it from `Chat.stream()`, and use it in a `with` block.

    After the block, `message` is the finished reply.
    """

    def __enter__(self) -> Self:
        self._begin()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._end(error)


class AsyncStream(_Stream, Awaited):
    """A `Stream` for `async with`, whose `write()` is awaited. Get it from `AsyncChat.stream()`.

    After the block, `message` is the finished reply.
    """

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(self._begin)
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        await asyncio.to_thread(self._end, error)
