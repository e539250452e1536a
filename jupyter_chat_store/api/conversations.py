"""Routes for conversations."""

from contextlib import suppress

from msgspec import Struct

from ..errors import UnavailableError
from ..queries import ConversationPage, ConversationQuery
from ..records import Conversation, Fork, TagChanges
from ..resume.context import Context, ContextQuery, context_of
from .base import ApiHandler, Operation
from .collector import fewer_full_collections


class ConversationsHandler(ApiHandler):
    @Operation({200: ConversationPage}, query=ConversationQuery)
    async def get(self) -> None:
        """List conversations, the most recently active first."""
        await self.send_page(await self.store.served_pages.conversations(self.query))

    @Operation(
        {201: Conversation, 200: Conversation},
        body=Conversation,
        meanings={
            201: "The new conversation.",
            200: "The conversation that already has this `id`, unchanged.",
        },
    )
    async def post(self) -> None:
        """Make a conversation. If its id exists, get the stored one."""
        conversation, created = await self.store.create_conversation(await self.body())
        self.answer(conversation, created=created)


class ConversationHandler(ApiHandler):
    @Operation({200: Conversation})
    async def get(self, conversation_id: str) -> None:
        """Read a conversation."""
        self.answer(await self.store.get_conversation(conversation_id))

    @Operation({200: Conversation}, body=(Conversation, TagChanges))
    async def patch(self, conversation_id: str) -> None:
        """Replace the named fields of a conversation."""
        self.answer(await self.store.update_conversation(conversation_id, await self.body()))

    @Operation({204: None})
    async def delete(self, conversation_id: str) -> None:
        """Erase a conversation and all that it holds."""
        # A call that was still in the spool would bring the conversation back.
        with suppress(UnavailableError):
            await self.settings["chat_store_spool"].take_in()
        await self.store.delete_conversation(conversation_id)
        self.answer()


class ForkHandler(ApiHandler):
    @Operation(
        {201: Conversation, 200: Conversation},
        body=Fork,
        meanings={
            201: "The new fork.",
            200: "The fork that an earlier request made with this `id`.",
        },
    )
    async def post(self, conversation_id: str) -> None:
        """Copy a conversation through one of its messages."""
        conversation, created = await self.store.fork(conversation_id, await self.body())
        self.answer(conversation, created=created)


class ContextHandler(ApiHandler):
    @Operation({200: Context}, query=ContextQuery)
    async def get(self, conversation_id: str) -> None:
        """Get a conversation in OpenAI's chat form."""
        await self.send_page(await context_of(self.store, conversation_id, self.query))


class Restored(Struct):
    """Where a conversation's chat file is."""

    path: str
    """The `.chat` file's path, relative to the server's root."""


class RestoreHandler(ApiHandler):
    @Operation({200: Restored})
    async def post(self, conversation_id: str) -> None:
        """Give a conversation a `.chat` file, unless it still has one."""
        await self.authorize("write", "contents")
        with fewer_full_collections():
            self.answer(Restored(await self.hosts.restore(conversation_id)))
