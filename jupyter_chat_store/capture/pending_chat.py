"""A chat with changes that are waiting to be stored, and the conversation that they go to."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import count

from ..errors import UnavailableError
from ..store import ChatChange, ChatFile, ChatStore, Lineage
from .backlog import Backlog
from .lineage import trace

_numbers = count()


class PendingChat(ABC):
    """A chat with unstored changes: open, closed, or saved to disk by an earlier server."""

    def __init__(
        self,
        store: ChatStore,
        backlog: Backlog,
        lineage: Lineage | None,
        is_in_use: Callable[[str], bool],
    ) -> None:
        """`is_in_use` says whether an open chat is writing to the conversation with a given id."""
        self.backlog = backlog
        self.lineage = lineage
        """None until this chat's first write.

        Until then, other chats' writes may change which conversation this chat continues.
        """
        self.path: str | None = None
        self.number = next(_numbers)
        """Chats that were opened earlier have lower numbers."""
        self._store, self._is_in_use = store, is_in_use

    @abstractmethod
    def file(self) -> ChatFile: ...

    @property
    def conversation_id(self) -> str | None:
        lineage = self.lineage
        return lineage.conversation_id if lineage and not lineage.is_copy else None

    async def stored_as(self) -> str | None:
        """The conversation that has this chat's messages: its own, or the one that it copies."""
        return (await self.traced()).conversation_id

    def is_related_to(self, other: "PendingChat") -> bool:
        """Whether the two are the same chat at different times, or one is a copy of the other."""
        mine, theirs = self.file(), other.file()
        return mine.host_id == theirs.host_id or any(
            first in theirs.first_ids[:1] for first in mine.first_ids[:1]
        )

    def file_renamed(self, new_path: str) -> None:
        self.path = new_path

    async def sync(self) -> None:
        """Store the oldest changes. If the store raises `UnavailableError`, they stay queued."""
        with self.backlog.taking() as changes:
            if changes:
                lineage = await self.traced()
                try:
                    self.lineage = await self._apply(lineage, changes)
                except UnavailableError:
                    if self.conversation_id is None:
                        # A commit whose answer was lost may have made the conversation.
                        self.lineage = None
                    raise

    async def _apply(self, lineage: Lineage, changes: list[ChatChange]) -> Lineage:
        """If the conversation has been erased, as by undoing its import, store the whole chat.

        The store then leaves out the messages of a conversation that the user deleted.
        """
        chats = self._store.live_chats
        applied = await chats.apply_unless_gone(self.file(), lineage, changes)
        return applied or await chats.apply(self.file(), Lineage(), [*self.history(), *changes])

    def history(self) -> list[ChatChange]:
        """The chat's messages in order, to go before what is queued. Only an open chat has them."""
        return []

    async def traced(self) -> Lineage:
        """The chat's lineage, which is worked out anew until its first changes are stored."""
        return self.lineage or await trace(self._store, self.file(), self._is_in_use)
