"""Routes for messages."""

from msgspec import Struct

from ..queries import MessagePage, MessageQuery
from ..records import Delta, Feedback, Message, MessageBatch, Revision
from ..validation import parse
from .base import ApiHandler, Operation

_ONE_OR_MANY = (Message, MessageBatch)


class TombstoneQuery(Struct):
    include_deleted: bool = False
    """Return a deleted message's tombstone, instead of a 404."""


class Revisions(Struct):
    """A message's earlier bodies."""

    revisions: list[Revision]
    """A revision for each edit, oldest first."""


class MessagesHandler(ApiHandler):
    @Operation({200: MessagePage}, query=MessageQuery)
    async def get(self, conversation_id: str) -> None:
        """Read a page of messages, or what changed since a version."""
        await self.send_page(await self.store.served_pages.messages(conversation_id, self.query))

    @Operation(
        {201: _ONE_OR_MANY, 200: _ONE_OR_MANY},
        body=_ONE_OR_MANY,
        meanings={
            "body": "One message, or a batch of them.",
            201: "The message or the batch, as it was stored.",
            200: "The message or the batch, all of which an earlier request had stored.",
        },
    )
    async def post(self, conversation_id: str) -> None:
        """Add a message, or a batch of them. Repeating a request that has ids adds no copy."""
        body = await self.body()
        if "messages" not in body:
            message, created = await self.store.add_message(conversation_id, body)
            self.answer(message, created=created)
            return
        batch = body["messages"]
        is_list = isinstance(batch, list)
        parse(body | {"messages": [] if is_list else batch}, MessageBatch)
        self.limits.check_batch("messages", len(batch))
        messages, created = await self.store.add_messages(conversation_id, batch)
        self.answer(MessageBatch(messages), created=created)


class MessageHandler(ApiHandler):
    @Operation({200: Message}, query=TombstoneQuery)
    async def get(self, conversation_id: str, message_id: str) -> None:
        """Read a message."""
        self.answer(
            await self.store.get_message(
                conversation_id, message_id, include_deleted=self.query.include_deleted
            )
        )

    @Operation({200: Message}, body=Message)
    async def patch(self, conversation_id: str, message_id: str) -> None:
        """Replace the named fields of a message. A finished body is kept as a revision."""
        self.answer(await self.store.update_message(conversation_id, message_id, await self.body()))

    @Operation({204: None})
    async def delete(self, conversation_id: str, message_id: str) -> None:
        """Erase a message, leaving a tombstone."""
        await self.store.delete_message(conversation_id, message_id)
        self.answer()


class DeltasHandler(ApiHandler):
    @Operation({200: Message}, body=Delta, meanings={200: "The message, with all its text so far."})
    async def post(self, conversation_id: str, message_id: str) -> None:
        """Extend a streaming message."""
        self.answer(await self.store.append_delta(conversation_id, message_id, await self.body()))


class RevisionsHandler(ApiHandler):
    @Operation({200: Revisions})
    async def get(self, conversation_id: str, message_id: str) -> None:
        """Read a message's earlier bodies."""
        await self.send_page(await self.store.served_pages.revisions(conversation_id, message_id))


class FeedbackHandler(ApiHandler):
    @Operation({200: Feedback}, body=Feedback)
    async def put(self, conversation_id: str, message_id: str) -> None:
        """Rate a message."""
        self.answer(await self.store.set_feedback(conversation_id, message_id, await self.body()))

    @Operation({204: None})
    async def delete(self, conversation_id: str, message_id: str) -> None:
        """Take a rating back."""
        self.answer(await self.store.set_feedback(conversation_id, message_id, None))
