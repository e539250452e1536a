"""Moves every live chat's changes to the store, from one task, and rides out outages."""

import asyncio
import contextvars
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from traitlets import Bool, Int, List, Unicode
from traitlets.config import LoggingConfigurable

from ..errors import UnavailableError
from ..formats import chat_file
from ..store import ChatStore
from .backlog import Backlog
from .exclusion import is_excluded
from .host import HostChat
from .lineage import state_of_file
from .live_chat import LiveChat, Services
from .snapshots import Snapshots

STREAM_INTERVAL = 0.5
RETRY_INTERVAL = 1.0
# A file event that is dropped is made up for when the file is next opened.
_MAX_FILE_EVENTS = 1000


class ChatCapture(LoggingConfigurable):
    enabled = Bool(True, help="Record open chats, and notebooks that ask for it.").tag(config=True)
    write_back = Bool(
        True,
        help="Give live messages `metadata.generation_info` too, and so their `.chat` files.",
    ).tag(config=True)
    exclude = List(
        Unicode(), help="Globs of the chats, notebooks and attached files that are never recorded."
    ).tag(config=True)
    snapshot_attachments = Bool(
        True, help="Keep attached files and cells as they were when sent, up to 10 MiB each."
    ).tag(config=True)
    max_backlog = Int(
        1000, min=1, help="How many changes a chat may queue while the database is unavailable."
    ).tag(config=True)

    def __init__(self, store: ChatStore, contents: Any = None, **kwargs: Any) -> None:
        """`contents` is the contents manager that attached files are read through."""
        super().__init__(**kwargs)
        self.store = store
        self.lost_generations = 0
        self._snapshots = Snapshots(store, contents, self.log)
        self._services = Services(
            store,
            self.log,
            self._wake,
            partial(is_excluded, root=store.root, globs=self.exclude),
            self.write_back,
            self._snapshots if self.snapshot_attachments else None,
        )
        self._open: set[LiveChat] = set()
        self._behind: dict[LiveChat, None] = {}  # an ordered set
        self._file_events: deque[Callable[[], Awaitable[None]]] = deque(maxlen=_MAX_FILE_EVENTS)
        self._due = asyncio.Event()
        self._round_ended = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._task: asyncio.Task[None] | None = None
        self._outage: str | None = None
        self._stopping = False

    @property
    def pending(self) -> int:
        """How many changes have yet to be stored."""
        backlogs = sum(len(chat.backlog) for chat in self._behind)
        return backlogs + len(self._file_events) + len(self._snapshots)

    def open_chats(self) -> dict[str, str | None]:
        """The id of the conversation at each path where a chat is open, if it has one yet."""
        paths = ((chat.host.path(), chat.conversation_id) for chat in self._open)
        return {path: conversation_id for path, conversation_id in paths if path}

    async def caught_up(self, path: str | None) -> None:
        """Wait until the store knows where files are, and all that was said at `path`.

        Raises `UnavailableError` rather than wait out an outage.
        """
        while self._file_events or any(path and chat.path == path for chat in self._behind):
            if self._outage:
                raise UnavailableError(self._outage)
            self._run_now()
            await self._round_ended.wait()

    def open(self, host: HostChat, *, is_new: bool = False) -> LiveChat:
        """`is_new` says that the chat continues no conversation, whatever its id."""
        backlog = Backlog(self.max_backlog, self._count_lost)
        chat = LiveChat(host, backlog, self._services, is_new)
        self._open.add(chat)
        self._wake(chat, True)
        return chat

    def close(self, chat: LiveChat) -> None:
        chat.is_open = False
        self._open.discard(chat)

    def file_renamed(self, old: str, new: str) -> None:
        for chat, rest in self._chats_under(old):
            chat.path = str(PurePosixPath(new, rest))

        async def move() -> None:
            if not await self.store.live_chats.move(old, new):
                await self._unlink_if_new(new)

        self._on_file(move)

    def file_deleted(self, path: str) -> None:
        for chat, _ in self._chats_under(path):
            chat.path = None
        self._on_file(partial(self.store.live_chats.unlink, path))

    def file_written(self, path: str) -> None:
        if path.endswith(chat_file.SUFFIX):
            self._on_file(partial(self._unlink_if_new, path))

    def slot_vacated(self, slot: str) -> None:
        """A chat without a file was cleared, so no later one goes on with its conversation."""
        self._on_file(partial(self.store.live_chats.vacate, slot))

    async def stop(self) -> None:
        """End the turns in progress as interrupted, and store what can still be stored."""
        for chat in list(self._open):
            chat.abandon_turns()
        self._stopping = True
        self._due.set()
        if self._task:
            await self._task
        await self._snapshots.stop()
        if self.pending:
            self.log.warning(
                "%d chat changes could not be stored. Their messages will be read from the "
                ".chat files when those are next opened.",
                self.pending,
            )

    async def _unlink_if_new(self, path: str) -> None:
        """Saving a chat and making a new file in its place look alike, until the file is read."""
        if path.endswith(chat_file.SUFFIX) and not any(chat.path == path for chat in self._open):
            for conversation in await self.store.live_chats.at(path):
                if await state_of_file(conversation) in ("absent", "empty"):
                    await self.store.live_chats.unlink(path)

    def _chats_under(self, path: str) -> list[tuple[LiveChat, PurePosixPath]]:
        paths = {
            chat: PurePosixPath(chat.path) for chat in (*self._open, *self._behind) if chat.path
        }
        return [(chat, p.relative_to(path)) for chat, p in paths.items() if p.is_relative_to(path)]

    def _count_lost(self, generations: int) -> None:
        self.lost_generations += generations

    def _on_file(self, job: Callable[[], Awaitable[None]]) -> None:
        self._file_events.append(job)
        self._run_now()

    def _wake(self, chat: LiveChat, urgent: bool) -> None:
        if self._stopping:
            return
        self._behind[chat] = None
        if urgent:
            self._run_now()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(STREAM_INTERVAL, self._run_now)

    def _run_now(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self._due.set()
        if self._task is None:
            # In a context of its own, or it would keep alive the turn that first woke it.
            self._task = asyncio.create_task(self._run(), context=contextvars.Context())

    async def _run(self) -> None:
        while self._due.is_set() or not self._stopping:
            await self._due.wait()
            self._due.clear()
            try:
                await self._catch_up()
                self._outage = None
            except UnavailableError as error:
                self._outage = str(error)
            self._round_ended.set()
            self._round_ended.clear()
            if self._outage:
                if self._stopping:
                    return
                await asyncio.sleep(RETRY_INTERVAL)
                self._due.set()

    async def _catch_up(self) -> None:
        while self._file_events:
            job = self._file_events[0]
            try:
                await job()
            except UnavailableError:
                raise
            except Exception:
                self.log.exception("Could not follow a change to a chat file.")
            if self._file_events[0] is job:
                self._file_events.popleft()
        # A write for each chat in turn, so that one long history holds up no other chat.
        for chat in list(self._behind):
            try:
                await chat.sync()
            except UnavailableError:
                raise
            except Exception:
                self.log.exception("Could not store changes to the chat %s.", chat.path)
            if not chat.backlog:
                del self._behind[chat]
            elif not chat.backlog.holds_only_chunks():
                self._due.set()
