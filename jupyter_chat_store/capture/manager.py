"""Moves every chat's queued changes to the store, from one task, and retries during an outage."""

import asyncio
import contextvars
from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from traitlets import Bool, Int, List, Unicode
from traitlets.config import LoggingConfigurable

from ..errors import UnavailableError
from ..records import Message
from ..store import ChatStore, Outcome, Renamed, Seen
from .backlog import Backlog
from .exclusion import is_excluded
from .file_events import FileEvents
from .host import HostChat
from .live_chat import LiveChat, Services
from .pending_chat import PendingChat
from .snapshots import Snapshots
from .unsaved import SavedChat, Unsaved, UnsavedFiles

STREAM_INTERVAL = 0.5
RETRY_INTERVAL = 1.0


class ChatCapture(LoggingConfigurable):
    """The capture settings, and the task that stores the changes of all chats."""

    enabled = Bool(True, help="Record open chats, and notebooks that ask for it.").tag(config=True)
    listen_on_wire = Bool(
        True,
        help="Hear model calls in the HTTP clients, in this server and its kernels. Without this, "
        "only calls through LangChain and LiteLLM are heard.",
    ).tag(config=True)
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
        excludes = partial(is_excluded, root=store.root, globs=self.exclude)
        self._services = Services(
            store,
            self.log,
            self._wake,
            excludes,
            self._is_in_use,
            self.write_back,
            self._snapshots if self.snapshot_attachments else None,
        )
        self.file_events = FileEvents(store, self.log, excludes, self._is_open_at)
        self._unsaved = UnsavedFiles(store, self.log)
        self._taking_unsaved: asyncio.Task[None] | None = None
        self._open: set[LiveChat] = set()
        self._behind: set[PendingChat] = set()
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
        return backlogs + len(self.file_events) + len(self._snapshots)

    @property
    def is_replying(self) -> bool:
        """Whether a persona is working on a prompt in any open chat."""
        return any(chat.is_replying for chat in self._open)

    def open_chats(self) -> dict[str, str | None]:
        """The id of the conversation at each path where a chat is open, if it has one yet."""
        paths = ((chat.host.path(), chat.conversation_id) for chat in self._open)
        return {path: conversation_id for path, conversation_id in paths if path}

    def open_ids(self) -> dict[str, str]:
        """The host's id for each open chat, by its path."""
        return {path: chat.host.host_id for chat in self._open if (path := chat.host.path())}

    def pending_messages(self, path: str) -> list[Message]:
        """The messages of the chat at `path` that are waiting to be stored."""
        changes = (
            change for chat in self._in_order() if chat.path == path for change in chat.backlog
        )
        return [change.message for change in changes if isinstance(change, Seen)]

    def with_pending_outcomes(
        self, stored: Sequence[Message], live: Sequence[Message]
    ) -> list[Message]:
        """A chat's `stored` messages, with the model calls that are still waiting to be stored."""
        known, shown = {m.id: m for m in stored}, {m.id: m for m in live}
        for change in (change for chat in self._in_order() for change in chat.backlog):
            if isinstance(change, Outcome):
                reply = known.get(change.message_id) or shown.get(change.message_id)
                if reply := reply or (change.unseen if change.reply_to in shown else None):
                    known[reply.id] = change.applied_to(reply)
        return list(known.values())

    async def renamed_from(self, path: str) -> list[str]:
        """The paths of the chats that were renamed from `path` while they were open."""
        await self._wait_until_unsaved_is_queued()
        waiting = [c.path for c in self._in_order() if c.path and Renamed(path) in c.backlog]
        if waiting:
            return waiting[::-1]
        stored = await self.store.live_chats.formerly_at(path)
        return [c.path for c in stored if c.path and c.root == self.store.root]

    async def caught_up(self, path: str | None) -> None:
        """Wait until the store knows where files are, and all that was said at `path`.

        Raises `UnavailableError` rather than wait out an outage.
        """
        await self._wait_until_unsaved_is_queued()
        while self.file_events or any(path and chat.path == path for chat in self._behind):
            if self._outage or self._stopping:
                raise UnavailableError(self._outage or "The server is stopping.")
            self._run_now()
            await self._round_ended.wait()

    def open(self, host: HostChat, *, is_new: bool = False) -> LiveChat:
        """Begin to record a chat. With `is_new` it gets a new conversation, whatever its id."""
        chat = LiveChat(host, self._new_backlog(), self._services, is_new)
        self._open.add(chat)
        self._wake(chat, True)
        return chat

    def close(self, chat: LiveChat) -> None:
        chat.is_open = False
        self._open.discard(chat)

    def file_renamed(self, old: str, new: str) -> None:
        for chat, rest in self._chats_under(old):
            chat.file_renamed(str(PurePosixPath(new, rest)))
        self.file_events.renamed(old, new)
        self._run_now()

    def file_deleted(self, path: str) -> None:
        for chat, _ in self._chats_under(path):
            chat.path = None
        self.file_events.deleted(path)
        self._run_now()

    def file_written(self, path: str, *, is_new_file: bool) -> None:
        self.file_events.written(path, is_new_file=is_new_file)
        self._run_now()

    def slot_vacated(self, slot: str) -> None:
        """A chat without a file was cleared, so no later one goes on with its conversation."""
        self.file_events.slot_vacated(slot)
        self._run_now()

    def start(self) -> None:
        """Begin to store what an earlier server left unsaved."""
        if self.enabled:
            self._run_now()

    async def stop(self) -> None:
        """End the turns in progress as interrupted. What can't be stored now is kept for later."""
        for chat in list(self._open):
            chat.abandon_turns()
        self._stopping = True
        self._due.set()
        if self._task:
            await self._task
        await self._snapshots.stop()
        await asyncio.to_thread(self._save, self._empty_backlogs())

    def save_unstored(self) -> None:
        """Keep what has changed since `stop`. This blocks, and needs no event loop."""
        self._save(self._empty_backlogs())

    def _empty_backlogs(self) -> list[Unsaved]:
        """Take all changes out of the backlogs, and give them by chat."""
        unsaved = []
        for chat in self._in_order():
            if isinstance(chat, LiveChat):
                chat.reread_if_overflowed()
            if changes := list(chat.backlog):
                unsaved.append(Unsaved(chat.file(), chat.lineage, changes))
            chat.backlog.clear()
        self._behind.clear()
        return unsaved

    def _save(self, unsaved: list[Unsaved]) -> None:
        """Write `unsaved` to a file, and delete the earlier servers' files that it replaces."""
        count = sum(len(chat.changes) for chat in unsaved)
        try:
            if unsaved:
                self._unsaved.save(unsaved)
            self._unsaved.delete_taken()
        except (OSError, UnavailableError) as error:
            self.log.warning(
                "%d chat changes could be neither stored nor kept (%s). Their messages will be "
                "read from the .chat files when those are next opened.",
                count,
                error,
            )
            return
        if unsaved and self._outage:
            self.log.warning("%d chat changes will be stored when Jupyter next starts.", count)

    async def _wait_until_unsaved_is_queued(self) -> None:
        """Wait for what earlier servers left on disk to be queued. The first call starts that."""
        if self._taking_unsaved is None:
            work = self._take_unsaved()
            self._taking_unsaved = asyncio.create_task(work, context=contextvars.Context())
        await asyncio.shield(self._taking_unsaved)

    async def _take_unsaved(self) -> None:
        found = await asyncio.to_thread(self._unsaved.take)
        for number, saved in enumerate(found, -len(found)):
            chat = SavedChat(self.store, self._new_backlog(), saved, self._is_in_use)
            chat.number = number  # Ahead of every chat that this server opens.
            self._behind.add(chat)

    def _new_backlog(self) -> Backlog:
        return Backlog(self.max_backlog, self._count_lost)

    def _in_order(self) -> list[PendingChat]:
        return sorted(self._behind, key=lambda chat: chat.number)

    def _is_open_at(self, path: str) -> bool:
        return any(chat.path == path for chat in self._open)

    def _is_in_use(self, conversation_id: str) -> bool:
        return any(chat.conversation_id == conversation_id for chat in self._open)

    def _chats_under(self, path: str) -> list[tuple[PendingChat, PurePosixPath]]:
        paths = {
            chat: PurePosixPath(chat.path) for chat in (*self._open, *self._behind) if chat.path
        }
        return [(chat, p.relative_to(path)) for chat, p in paths.items() if p.is_relative_to(path)]

    def _count_lost(self, generations: int) -> None:
        self.lost_generations += generations

    def _wake(self, chat: LiveChat, urgent: bool) -> None:
        """Note that a chat has changes. Unless they are `urgent`, gather them for a moment."""
        self._behind.add(chat)
        if urgent:
            self._run_now()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(STREAM_INTERVAL, self._run_now)

    def _run_now(self) -> None:
        if self._stopping:
            return
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self._due.set()
        if self._task is None:
            # The task gets an empty context. Otherwise it would inherit the turn that first woke
            # it, and keep that turn in memory for ever.
            self._task = asyncio.create_task(self._run(), context=contextvars.Context())

    async def _run(self) -> None:
        """Store changes in rounds, until the server stops."""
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
        """Do one round: all file events, and then one write for each chat that has changes."""
        await self._wait_until_unsaved_is_queued()
        await self.file_events.deliver()
        # A write for each chat in turn, so that one long history holds up no other chat.
        unfinished: list[PendingChat] = []
        for chat in self._in_order():
            try:
                # Store the changes of a chat's original, or of its earlier opening, first. Only
                # then can this chat's conversation be found.
                if chat.lineage or not any(map(chat.is_related_to, unfinished)):
                    await chat.sync()
            except UnavailableError:
                raise
            except Exception:
                self.log.exception("Could not store changes to the chat %s.", chat.path)
            if not chat.backlog:
                self._behind.remove(chat)
            elif not chat.backlog.holds_only_chunks():
                unfinished.append(chat)
                self._due.set()
        if self._unsaved.are_taken and not any(isinstance(c, SavedChat) for c in self._behind):
            await asyncio.to_thread(self._save, [])  # All is stored, so only delete the files.
