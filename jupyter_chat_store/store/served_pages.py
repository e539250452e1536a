"""`ChatStore.served_pages`: the lists that the routes send. It is not public.

Each method reads what the `ChatStore` method for the same list reads, but gives it as JSON in a
bounded `PageBuffer`, which the caller must close.
"""

from collections.abc import Awaitable, Callable

from ..queries import ConversationQuery, MessageQuery, ReplyQuery
from .conversations import listing, pages
from .engine.stored_json.page_buffer import PageBuffer
from .engine.transaction import Runner, Transaction
from .replies import pages as reply_pages


class ServedPages:
    """Reads pages of any size in bounded memory. The queries must have been validated."""

    def __init__(
        self, root: str, read: Runner, catalogue_replies: Callable[[], Awaitable[None]]
    ) -> None:
        self._root, self._read, self._catalogue_replies = root, read, catalogue_replies

    async def conversations(self, query: ConversationQuery) -> PageBuffer:
        return await self._filled(lambda tx, page: listing.write(tx, page, query, self._root))

    async def messages(self, conversation_id: str, query: MessageQuery) -> PageBuffer:
        return await self._filled(lambda tx, page: pages.write(tx, page, conversation_id, query))

    async def revisions(self, conversation_id: str, message_id: str) -> PageBuffer:
        return await self._filled(
            lambda tx, page: pages.write_revisions(tx, page, conversation_id, message_id)
        )

    async def replies(self, query: ReplyQuery) -> PageBuffer:
        await self._catalogue_replies()
        return await self._filled(lambda tx, page: reply_pages.write(tx, page, query, self._root))

    async def _filled(self, write: Callable[[Transaction, PageBuffer], None]) -> PageBuffer:
        def fill(tx: Transaction) -> PageBuffer:
            page = PageBuffer(is_bounded=True)
            try:
                write(tx, page)
            except BaseException:
                page.close()
                raise
            return page

        return await self._read(fill)
