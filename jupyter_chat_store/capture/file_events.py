"""Tells the store where files have gone: a queue of renames, deletions and writes."""

import logging
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import PurePosixPath

from ..errors import UnavailableError
from ..formats import chat_file
from ..store import ChatStore
from .lineage import state_of_file

# An event that is dropped is made up for when the file is next opened.
_MAX_EVENTS = 1000

Job = Callable[[], Awaitable[None]]


class FileEvents:
    def __init__(
        self,
        store: ChatStore,
        log: logging.Logger,
        excludes: Callable[[str], bool],
        is_open: Callable[[str], bool],
    ) -> None:
        """`excludes` and `is_open` each take the path of a file."""
        self._chats, self._log = store.live_chats, log
        self._excludes, self._is_open = excludes, is_open
        self._queue: deque[tuple[Job, tuple[str, ...]]] = deque(maxlen=_MAX_EVENTS)

    def __len__(self) -> int:
        return len(self._queue)

    def concern(self, path: str) -> bool:
        """Whether the store has yet to hear of something that happened at `path`."""
        file = PurePosixPath(path)
        return any(file.is_relative_to(place) for _, places in self._queue for place in places)

    def renamed(self, old: str, new: str) -> None:
        async def move() -> None:
            if not await self._chats.move(old, new, self._excludes):
                await self._unlink_if_replaced(new, is_new_file=True)

        self._queue.append((move, (old, new)))

    def deleted(self, path: str) -> None:
        self._queue.append((partial(self._chats.unlink, path, self._excludes), (path,)))

    def written(self, path: str, *, is_new_file: bool) -> None:
        job = partial(self._unlink_if_replaced, path, is_new_file=is_new_file)
        self._queue.append((job, (path,) if is_new_file else ()))

    def slot_vacated(self, slot: str) -> None:
        self._queue.append((partial(self._chats.vacate, slot), ()))

    async def deliver(self) -> None:
        """If the store raises `UnavailableError`, the events that are left stay queued."""
        while self._queue:
            event = self._queue[0]
            try:
                await event[0]()
            except UnavailableError:
                raise
            except Exception:
                self._log.exception("Could not follow a change to a chat file.")
            if self._queue[0] is event:
                self._queue.popleft()

    async def _unlink_if_replaced(self, path: str, *, is_new_file: bool) -> None:
        """Part a conversation from `path` if another chat is there now.

        A new file that is empty is a new chat. An old one that was emptied is a damaged chat, which
        keeps its conversation so that it can be repaired.
        """
        if path.endswith(chat_file.SUFFIX) and not self._is_open(path):
            for conversation in await self._chats.at(path):
                state = await state_of_file(conversation)
                if state == "absent" or (state == "empty" and is_new_file):
                    await self._chats.unlink(path, self._excludes)
