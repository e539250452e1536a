"""A conversation as a session of the OpenAI Agents SDK.

Each of the SDK's items is one message. The item itself is kept in `metadata.agents_item`, so that
it comes back as it went in.
"""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any

from ..jsonsafe import as_text, json_safe
from ..listeners.messages import message_of
from ..records import JsonObject, Message, MessageBatch
from .connection import Connection

_ITEM = "agents_item"


class AgentsSession:
    """A conversation as the SDK's `Session`. Get it from `Chat.agents_session()`."""

    session_settings: Any = None

    def __init__(self, connection: Connection, conversation_id: str) -> None:
        self.session_id = conversation_id
        self._connection = connection
        self._route = f"/conversations/{conversation_id}/messages"

    async def get_items(self, limit: int | None = None) -> list[Any]:
        """The conversation's items, oldest first: all of them, or the last `limit`."""
        if limit is None:
            limit = getattr(self.session_settings, "limit", None)
        items = [item for message in await self._messages() for item in _items_of(message)]
        return items if limit is None or limit < 0 else items[max(len(items) - limit, 0) :]

    async def add_items(self, items: Sequence[Any]) -> None:
        """Add items to the conversation. Either all are stored or none is."""
        if batch := [_stored(item) for item in items]:
            await self._request("POST", self._route, MessageBatch(batch))

    async def pop_item(self) -> Any:
        """Erase the message that holds the last item, and return the item, or None if empty."""
        for message in reversed(await self._messages()):
            if items := list(_items_of(message)):
                await self._request("DELETE", f"{self._route}/{message.id}")
                return items[-1]
        return None

    async def clear_session(self) -> None:
        """Erase the conversation's messages. The conversation itself stays."""
        for message in await self._messages():
            await self._request("DELETE", f"{self._route}/{message.id}")

    async def _messages(self) -> list[Message]:
        return await asyncio.to_thread(self._connection.messages, self.session_id)

    async def _request(self, method: str, route: str, body: object = None) -> None:
        await asyncio.to_thread(self._connection.request, method, route, body)


def _stored(item: Any) -> Message:
    message = message_of(item)
    message.metadata = {_ITEM: json_safe(item)}
    return message


def _items_of(message: Message) -> Iterator[JsonObject]:
    """The item that a message was made from, or else the items that say what the message does."""
    item = message.metadata.get(_ITEM)
    if isinstance(item, dict) and not message.edited:
        yield item
    elif message.notice or message.status == "error":
        return
    elif message.role == "tool":
        yield _output(message.tool_call_id, message.body)
    else:
        # A reply that holds its tools' results was written after them, and any other before them.
        for call in message.tool_calls:
            if call.result is not None:
                yield _call(call.id, call.name, call.arguments)
                yield _output(call.id, as_text(call.result))
        if message.body:
            yield {"role": message.role, "content": message.body}
        yield from (
            _call(c.id, c.name, c.arguments) for c in message.tool_calls if c.result is None
        )


def _call(call_id: str, name: str, arguments: Any) -> JsonObject:
    text = as_text({} if arguments is None else arguments)
    return {"type": "function_call", "call_id": call_id, "name": name, "arguments": text}


def _output(call_id: str | None, text: str) -> JsonObject:
    return {"type": "function_call_output", "call_id": call_id, "output": text}
