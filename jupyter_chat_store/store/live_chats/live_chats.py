"""`ChatStore.live_chats`: the part of the store that capture and resume use. It is not public."""

from collections.abc import Callable, Sequence

from ...records import Conversation, Message
from ...spool.entries import Entry
from ..conversations.conversations import location
from ..engine.transaction import Runner
from . import chat_files, spooled_calls, syncing
from .changes import ChatChange, Lineage
from .chat_files import ChatFile


class LiveChats:
    """Runs the functions of `chat_files` and `syncing`. Paths are relative to the store's root."""

    def __init__(self, root: str, read: Runner, write: Runner) -> None:
        self._root, self._read, self._write = root, read, write

    async def candidates(self, file: ChatFile) -> list[Conversation]:
        """The conversations that `file` may hold, the likeliest first."""
        return await self._read(lambda tx: chat_files.candidates(tx, file))

    async def has_moved_on(self, file: ChatFile, conversation_id: str) -> bool:
        """Whether `file` is an outdated copy of the conversation's chat."""
        return await self._read(lambda tx: chat_files.has_moved_on(tx, file, conversation_id))

    async def formerly_at(self, path: str) -> list[Conversation]:
        """The conversation, if any, whose chat was open when its file was renamed from `path`."""
        return await self._read(lambda tx: chat_files.formerly_at(tx, location(self._root, path)))

    async def at(self, path: str) -> list[Conversation]:
        """The conversations whose file is `path`, or is in the folder `path`."""
        place = location(self._root, path)
        return await self._read(lambda tx: chat_files.at(tx, place))

    async def apply(
        self, file: ChatFile, lineage: Lineage, changes: Sequence[ChatChange]
    ) -> Lineage:
        """Store a chat's changes, and return the lineage to pass next time."""
        return await self._write(lambda tx: syncing.apply(tx, file, lineage, changes))

    async def apply_unless_gone(
        self, file: ChatFile, lineage: Lineage, changes: Sequence[ChatChange]
    ) -> Lineage | None:
        """Like `apply`, but stores nothing and returns None if the conversation has been erased."""
        return await self._write(lambda tx: syncing.apply_unless_gone(tx, file, lineage, changes))

    async def written(self, conversation_id: str, file: ChatFile, shown: Sequence[Message]) -> None:
        """Record that `file` was written from the conversation, with the messages `shown`."""
        await self._write(lambda tx: syncing.written(tx, conversation_id, file, shown))

    async def move(self, old_path: str, new_path: str, excludes: Callable[[str], bool]) -> bool:
        """Follow the renaming of a file or folder. Returns whether any conversation was there."""
        if found := await self.at(old_path):
            await self._write(
                lambda tx: chat_files.move(tx, self._root, old_path, new_path, excludes)
            )
        return bool(found)

    async def open_notebook(self, path: str) -> tuple[Conversation, bool]:
        """The conversation of the notebook at `path`, and whether it had to be made."""
        file = location(self._root, path)
        return await self._write(lambda tx: spooled_calls.open_notebook(tx, file, self._root))

    async def add_spooled(self, entries: Sequence[Entry]) -> None:
        """Store calls from the spool, all or none. A call that is stored already is skipped."""
        await self._write(lambda tx: spooled_calls.add_all(tx, entries, self._root))

    async def vacate(self, slot: str) -> None:
        """Take any conversation out of the slot."""
        await self._write(lambda tx: chat_files.vacate(tx, slot))

    async def unlink(self, path: str, excludes: Callable[[str], bool] | None = None) -> None:
        """Detach conversations from the file, or the files in the folder, at `path`."""
        if await self.at(path):
            place = location(self._root, path)
            await self._write(lambda tx: chat_files.unlink(tx, place, excludes=excludes))
