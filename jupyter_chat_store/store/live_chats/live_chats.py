"""The part of the store that capture and resume use. It is not public."""

from collections.abc import Callable, Sequence

from ...records import Conversation, Message
from ..conversations.conversations import location
from ..engine.transaction import Runner
from . import chat_files, syncing
from .changes import ChatChange, Lineage
from .chat_files import ChatFile


class LiveChats:
    def __init__(self, root: str, read: Runner, write: Runner) -> None:
        self._root, self._read, self._write = root, read, write

    async def candidates(self, file: ChatFile) -> list[Conversation]:
        """The conversations that `file` may hold, the likeliest first."""
        return await self._read(lambda tx: chat_files.candidates(tx, file))

    async def has_moved_on(self, file: ChatFile, conversation_id: str) -> bool:
        return await self._read(lambda tx: chat_files.has_moved_on(tx, file, conversation_id))

    async def formerly_at(self, path: str) -> list[Conversation]:
        return await self._read(lambda tx: chat_files.formerly_at(tx, location(self._root, path)))

    async def at(self, path: str) -> list[Conversation]:
        place = location(self._root, path)
        return await self._read(lambda tx: chat_files.at(tx, place))

    async def apply(
        self, file: ChatFile, lineage: Lineage, changes: Sequence[ChatChange]
    ) -> Lineage:
        return await self._write(lambda tx: syncing.apply(tx, file, lineage, changes))

    async def written(self, conversation_id: str, file: ChatFile, shown: Sequence[Message]) -> None:
        await self._write(lambda tx: syncing.written(tx, conversation_id, file, shown))

    async def move(self, old_path: str, new_path: str, excludes: Callable[[str], bool]) -> bool:
        """Whether there was anything to move."""
        if found := await self.at(old_path):
            await self._write(
                lambda tx: chat_files.move(tx, self._root, old_path, new_path, excludes)
            )
        return bool(found)

    async def vacate(self, slot: str) -> None:
        await self._write(lambda tx: chat_files.vacate(tx, slot))

    async def unlink(self, path: str) -> None:
        if await self.at(path):
            await self._write(lambda tx: chat_files.unlink(tx, location(self._root, path)))
