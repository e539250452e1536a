"""Decides which conversations and messages the tools may show."""

import asyncio
from contextlib import suppress

from ..capture import ChatCapture, LiveChat
from ..capture.exclusion import is_excluded, is_origin_excluded
from ..errors import DamagedError, NotFoundError
from ..ids import is_distinctive
from ..records import Conversation, Message
from ..spool.entries import Origin
from ..store import EXCLUDED, location
from ..tag_limit import is_private

_MAX_ANCESTORS = 100


class Scope:
    """What one request may see. It caches its decisions, so make a new scope for each request."""

    def __init__(self, capture: ChatCapture, current: LiveChat | None = None) -> None:
        """`current` is the chat whose assistant is asking. An outside agent has none."""
        self.store = capture.store
        self._globs = capture.exclude
        self._current = current
        self._current_messages = set(current.file().first_ids if current else ())
        self._offered: dict[str, Conversation | None] = {}

    async def offered(self, conversation_id: str) -> Conversation | None:
        """The conversation, or None if it doesn't exist or must not be shown."""
        if conversation_id not in self._offered:
            found = None
            with suppress(NotFoundError, DamagedError):
                record = await self.store.get_conversation(conversation_id)
                if not (await self._is_current(record) or await self._has_private_text(record)):
                    found = record
            self._offered[conversation_id] = found
        return self._offered[conversation_id]

    async def shows(self, message: Message) -> bool:
        """Whether a message of an offered conversation may be shown."""
        return not (message.notice or await self._is_from_excluded_notebook(message))

    def is_in_current_chat(self, message_id: str) -> bool:
        """Whether the current chat has this message, as it does if one is a fork of the other."""
        return is_distinctive(message_id) and message_id in self._current_messages

    async def has_excluded_files(self, message: Message) -> bool:
        """Whether the message has an attached file that was excluded after it was stored."""
        for reference in message.references:
            if await self._is_excluded(str(reference.get("value")), self.store.root):
                return True
        return False

    async def _is_current(self, conversation: Conversation) -> bool:
        if self._current is None:
            return False
        lineage = await self._current.traced()
        return lineage.conversation_id == conversation.id and not lineage.is_copy

    async def _has_private_text(self, conversation: Conversation) -> bool:
        """Whether the conversation is private, or holds a fork's copy of one that is."""
        for _ in range(_MAX_ANCESTORS):
            if await self._is_private(conversation):
                return True
            if conversation.forked_from is None:
                return False
            try:
                original = conversation.forked_from.conversation_id
                conversation = await self.store.get_conversation(original)
            except NotFoundError:
                return False
        return True  # Imported conversations can name each other as their originals.

    async def _is_private(self, conversation: Conversation) -> bool:
        """Whether the conversation is tagged as private, or its file is excluded."""
        if any(map(is_private, conversation.tags)) or conversation.metadata.get(EXCLUDED):
            return True
        if conversation.path is not None:
            return await self._is_excluded(conversation.path, conversation.root or self.store.root)
        if not self._globs:
            return False
        # A notebook may record to a conversation that has no file, and so give it its title.
        first = (await self.store.list_messages(conversation.id, after=0, limit=1)).messages
        return bool(first) and await self._is_from_excluded_notebook(first[0])

    async def _is_from_excluded_notebook(self, message: Message) -> bool:
        path = message.cell.path if message.cell else None
        return path is not None and await self._is_excluded(path, self.store.root)

    async def _is_excluded(self, path: str, root: str) -> bool:
        """Whether a glob names the file, as seen from `root` or from this server's own root."""

        def is_named() -> bool:
            file = Origin(file=location(root, path))
            return is_excluded(path, root, self._globs) or is_origin_excluded(
                file, self.store.root, self._globs
            )

        # In a thread, because the check follows links on the disk.
        return bool(self._globs) and await asyncio.to_thread(is_named)
