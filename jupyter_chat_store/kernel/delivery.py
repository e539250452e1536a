"""Stores a model call in the notebook's conversation.

A call usually resends the earlier messages as its history. Those are not stored again.
"""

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
class QueuedCall:
    """A model call that is waiting to be stored, with its prompt and its cell."""

    call: Call
    prompt: list[Message]
    cell_id: str | None
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None
    unsent: list[Message] | None = None
    """The messages still to post. They are made once, so a retry has the same ids and content."""


class Delivery:
    """Posts calls to the kernel's server, and remembers which messages the server has."""

    def __init__(self) -> None:
        self._connection: Connection | None = None
        # The ids of the conversations whose stored messages are in `_known`.
        self._read: set[str] = set()
        # The fingerprints of stored messages. They are kept when the conversation is deleted, so
        # that resent history doesn't bring it back.
        self._known: set[int] = set()

    def send(self, queued: QueuedCall) -> None:
        """Store a call's new prompt messages and its reply.

        Raises `ChatStoreError` if that fails. Sending the same queued again stores no copy.
        """
        server = self._connection = self._connection or discovery.own_server(timeout=10, attempts=1)
        # Asked each time: the notebook may have been renamed, or its conversation deleted.
        kernel = {"kernel_id": discovery.kernel_id() or "none"}
        conversation = server.call(Conversation, "POST", "/notebook", kernel)
        if conversation.id not in self._read:
            self._known.update(map(_fingerprint, server.messages(conversation.id)))
            self._read.add(conversation.id)
        if queued.unsent is None:
            queued.unsent = self._compose(queued, conversation.path)
        while batch := queued.unsent[:PAGE]:
            route = f"/conversations/{conversation.id}/messages"
            server.request("POST", route, MessageBatch(batch))
            del queued.unsent[:PAGE]

    def _compose(self, queued: QueuedCall, path: str | None) -> list[Message]:
        """The messages to store for a call: what is new in its prompt, and then its reply."""
        reply = reply_of(queued.call)
        for message in (*queued.prompt, reply):
            _mask(message, queued.call.secrets)
            message.cell = Cell(path=path, id=queued.cell_id)
        new = self._new_in(queued.prompt)
        reply.reply_to = next((m.id for m in reversed(new) if m.role == "user"), None)
        self._known.update(map(_fingerprint, (*queued.prompt, reply)))
        return [*new, reply]

    def _new_in(self, prompt: list[Message]) -> list[Message]:
        """The messages of a prompt that are not resent history.

        History is each message that is stored already, and everything before the last stored reply
        except new system messages. The last message is the question, so it is kept even if it has
        been asked before.
        """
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
