"""A reply that is stored as it arrives."""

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
        self._index: int | None = None
        self._unsent: list[str] = []
        # A cancelled `write` goes on in its thread.
        self._lock = threading.Lock()

    @operation
    def write(self, chunk: object) -> str:
        """Add text, or a chunk from OpenAI, Anthropic, LiteLLM or LangChain. Gives its text."""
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
        """A piece whose request failed keeps its index, since it may have arrived."""
        while self._unsent and self._index is not None:
            delta = Delta(index=self._index, text=self._unsent[0])
            self.message = self._connection.call(Message, "POST", f"{self._route}/deltas", delta)
            self._index += 1
            del self._unsent[0]

    def _end(self, error: BaseException | None) -> None:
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
    def __enter__(self) -> Self:
        self._begin()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._end(error)


class AsyncStream(_Stream, Awaited):
    async def __aenter__(self) -> Self:
        await asyncio.to_thread(self._begin)
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        await asyncio.to_thread(self._end, error)
