"""Stores one call in the notebook's conversation, less the history that it resent."""

import time
from dataclasses import dataclass, field

from ..client import discovery
from ..client.connection import PAGE, Connection
from ..credentials.redaction import mask_secrets, redact
from ..jsonsafe import json_safe, safe_text
from ..listeners.calls import Call
from ..listeners.messages import reply_of
from ..records import Cell, Conversation, Message, MessageBatch


@dataclass(eq=False)
class Exchange:
    call: Call
    prompt: list[Message]
    cell_id: str | None
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None
    unsent: list[Message] | None = None
    """Worked out once, so that a retry has the same ids and content."""


class Delivery:
    def __init__(self) -> None:
        self._connection: Connection | None = None
        self._read: set[str] = set()
        # Kept when the conversation is deleted, so that resent history doesn't bring it back.
        self._known: set[int] = set()

    def send(self, exchange: Exchange) -> None:
        """Raises `ChatStoreError`, and can then be called again."""
        server = self._connection = self._connection or discovery.own_server(timeout=10, attempts=1)
        # Asked each time: the notebook may have been renamed, or its conversation deleted.
        kernel = {"kernel_id": discovery.kernel_id() or "none"}
        conversation = server.call(Conversation, "POST", "/notebook", kernel)
        if conversation.id not in self._read:
            self._known.update(map(_fingerprint, server.messages(conversation.id)))
            self._read.add(conversation.id)
        if exchange.unsent is None:
            exchange.unsent = self._compose(exchange, conversation.path)
        while batch := exchange.unsent[:PAGE]:
            route = f"/conversations/{conversation.id}/messages"
            server.request("POST", route, MessageBatch(batch))
            del exchange.unsent[:PAGE]

    def _compose(self, exchange: Exchange, path: str | None) -> list[Message]:
        reply = reply_of(exchange.call)
        for message in (*exchange.prompt, reply):
            _mask(message, exchange.call.secrets)
            message.cell = Cell(path=path, id=exchange.cell_id)
        new = self._new_in(exchange.prompt)
        reply.reply_to = next((m.id for m in reversed(new) if m.role == "user"), None)
        self._known.update(map(_fingerprint, (*exchange.prompt, reply)))
        return [*new, reply]

    def _new_in(self, prompt: list[Message]) -> list[Message]:
        """All before a known reply is history. The last message is the question, even if old."""
        known = [_fingerprint(message) in self._known for message in prompt]
        replies = (n for n, m in enumerate(prompt) if known[n] and m.role == "assistant")
        history = max(replies, default=-1)
        return [
            message
            for n, message in enumerate(prompt)
            if (message is prompt[-1] and message.role != "assistant")
            or (not known[n] and (n > history or message.role == "system"))
        ]


def _mask(message: Message, secrets: list[str]) -> None:
    """Mask the credentials in a message's text, reasoning and tool calls."""
    message.body = mask_secrets(safe_text(message.body), secrets)
    message.reasoning = message.reasoning and mask_secrets(safe_text(message.reasoning), secrets)
    for call in message.tool_calls:
        call.arguments = redact(json_safe(call.arguments), secrets)
        call.result = redact(call.result, secrets)


def _fingerprint(message: Message) -> int:
    """A hash by which a message is recognised when a later call sends it again."""
    calls = [call.id for call in message.tool_calls]
    # A reply may be resent without its reasoning, so only a bare reasoning item is known by that.
    reasoning = None if message.body or calls or message.generations else message.reasoning
    return hash((message.role, message.body.strip(), reasoning, message.tool_call_id, *calls))
