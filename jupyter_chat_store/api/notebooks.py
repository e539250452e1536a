"""The routes by which a kernel finds its notebook's conversation, and has its calls stored."""

from msgspec import Struct

from ..records import Conversation, Id
from ..validation import parse
from .base import ApiHandler, Operation


class Kernel(Struct):
    """A kernel that runs one of this server's notebooks."""

    kernel_id: Id
    """The kernel's id, as Jupyter's `/api/kernels` lists it."""


class NotebookHandler(ApiHandler):
    @Operation(
        {200: Conversation, 201: Conversation},
        body=Kernel,
        meanings={200: "The conversation that the notebook had.", 201: "A new conversation."},
    )
    async def post(self) -> None:
        """Get the conversation of a kernel's notebook, which is made if there is none."""
        kernel = parse(await self.body(), Kernel)
        conversation, created = await self.hosts.notebooks.conversation(kernel.kernel_id)
        self.answer(conversation, created=created)


class SpoolHandler(ApiHandler):
    @Operation({204: None})
    async def post(self) -> None:
        """Store the calls that are waiting in the spool now, rather than within a second."""
        await self.settings["chat_store_spool"].take_in()
        self.answer()
