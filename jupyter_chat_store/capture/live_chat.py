"""One open chat: the changes that it has yet to store, and the turns that are running in it."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from weakref import WeakSet

from msgspec.structs import replace

from ..credentials.redaction import redact
from ..jsonsafe import json_safe
from ..listeners.calls import current_recorder
from ..records import Author, Message
from ..store import ChatChange, ChatFile, ChatStore, Lineage, Outcome, Renamed, Seen
from .backlog import Backlog
from .host import HostChat
from .pending_chat import PendingChat
from .snapshots import Snapshots, snapshot_id
from .turn import Turn


@dataclass(frozen=True)
class Services:
    """The objects and settings that all of a server's open chats share."""

    store: ChatStore
    log: logging.Logger
    wake: Callable[["LiveChat", bool], None]
    """Asks for a chat's changes to be stored: at once if the flag is true, else within a moment."""
    excludes: Callable[[str], bool]
    is_in_use: Callable[[str], bool]
    """Whether an open chat is writing to the conversation with this id."""
    write_back: bool
    snapshots: Snapshots | None


class LiveChat(PendingChat):
    """Receives a chat's changes from its host's adapter. Only `sync` waits for the database."""

    def __init__(self, host: HostChat, backlog: Backlog, services: Services, is_new: bool) -> None:
        super().__init__(services.store, backlog, Lineage() if is_new else None, services.is_in_use)
        self.host = host
        self.path = host.path()
        self.is_open = True
        self.edits = 0
        """How often a message has been changed, other than by the turn that wrote it."""
        self.is_saved: Callable[[], bool] = lambda: True
        """Whether the chat's file has every chunk. Whoever delays the host's saves sets this."""
        self._services = services
        self._latest: dict[str | None, Turn] = {}
        self._turns: WeakSet[Turn] = WeakSet()
        self._secrets: set[str] = set()
        # Cached, because it is called for every chunk and touches the disk.
        self._excludes = lru_cache(1)(services.excludes)
        self._message_ids, notable, history = host.opening()
        self._deleted_ids = [message.id for message in notable if message.deleted]
        # Take no snapshots for messages that were already there: their files have changed since.
        self._snapped = {snapshot_id(m.id, ref) for m in notable for ref in m.references}
        if not self.is_excluded:
            backlog.begin_lazily(map(self._seen, history), len(self._message_ids))

    @property
    def is_excluded(self) -> bool:
        return self.path is not None and self._excludes(self.path)

    @property
    def is_replying(self) -> bool:
        # This is asked for every chunk, and one of the latest turns nearly always answers it.
        return any(turn.ending is None for turn in chain(self._latest.values(), self._turns))

    def file_renamed(self, new_path: str) -> None:
        old_path, self.path = self.path, new_path
        if old_path and self.is_open and not self.is_excluded:
            self.backlog.add(Renamed(old_path))
            self._services.wake(self, True)

    def written_now_by(self, author_id: str) -> Collection[str]:
        """The ids of the messages of the author's turn in progress."""
        turn = self._in_progress(author_id)
        return set(turn.message_ids) if turn else ()

    def message_changed(self, message: Message, *, is_new: bool, by_server: bool) -> None:
        """Queue a new or changed message. `by_server` is false if a person made the change."""
        if is_new or self.path is None:
            # The host saves its file at every change, even if it has been deleted meanwhile.
            self.path = self.host.path()
        if is_new:
            self._message_ids.append(message.id)
            if message.deleted:
                self._deleted_ids.append(message.id)
        turn = self._turn_of(message, is_new) if by_server and not message.notice else None
        if not (turn or is_new):
            self.edits += 1
        if turn:
            self._secrets.update(turn.secrets)
            message.role, message.reply_to = "assistant", turn.prompt_id
            if turn.showed(message):
                message.status = "streaming"
        if not self.is_excluded:
            may_be_unsaved = turn is not None and not (turn.ending and self.is_saved())
            self.backlog.add(self._seen(message, may_be_unsaved))
            self._services.wake(self, is_new or message.status != "streaming")
            self._snap(message)
            if turn and message.status == "streaming":
                turn.report_progress()

    def text_changed(self, message_id: str, body: str) -> bool:
        """Put a streaming reply's new text into its queued change, and say whether that worked.

        This is a fast path, since a reply has hundreds of chunks. If it gives False, call
        `message_changed`.
        """
        queued = self.backlog.last_chunk()
        if queued is None or queued.message.id != message_id or queued.message.body == body:
            return False
        turn = self._turn_of(queued.message, is_new=False)
        if not (turn and turn.is_still_on(queued.message)) or self.is_excluded:
            return False
        if not set(queued.secrets).issuperset(turn.secrets):
            return False
        queued.message.body = body
        self._services.wake(self, False)
        return True

    def begin_turn(self, author: Author, prompt_id: str | None) -> Turn:
        """Begin a persona's turn.

        Call this in the persona's own task. It sets a context variable there, by which the
        persona's model calls find their turn.
        """
        turn = self._latest[author.id] = Turn(author, prompt_id, self._report, self.host.kept_open)
        turn.successor = lambda: self._in_progress(author.id)
        self._turns.add(turn)
        current_recorder.set(turn)
        return turn

    def abandon_turns(self) -> None:
        """Report every turn as it stands, because the server is stopping."""
        for turn in list(self._turns):
            turn.abandon()

    async def sync(self) -> None:
        if self.backlog.overflowed:
            await self._store.check()
            self.reread_if_overflowed()
        await super().sync()

    def reread_if_overflowed(self) -> None:
        """Queue the whole chat again if the backlog had to drop messages."""
        if self.backlog.overflowed:
            # Clear the flag first, so that a host that can't be read isn't asked for ever.
            self.backlog.overflowed = False
            if not self.is_excluded:
                self.backlog.begin_with([self._seen(message) for message in self.host.messages()])

    def history(self) -> list[ChatChange]:
        if self.is_excluded or not self.is_open:
            return []
        # A queued message keeps its first queued form, or that would later be taken for an edit.
        queued = {c.message.id: c for c in reversed([*self.backlog]) if isinstance(c, Seen)}
        return [queued.get(message.id) or self._seen(message) for message in self.host.messages()]

    def file(self) -> ChatFile:
        return ChatFile(
            source=self.host.source,
            host_id=self.host.host_id,
            root=self._store.root,
            path=None if self.is_excluded else self.path,
            first_ids=self._message_ids,
            metadata=redact(json_safe(self.host.metadata())),
            slot=self.host.slot,
            deleted_ids=self._deleted_ids,
        )

    def _seen(self, message: Message, may_be_unsaved: bool = False) -> Seen:
        # Drop references to excluded files: a reference can hold text that was selected in its
        # file.
        excludes = self._services.excludes
        message.references = [r for r in message.references if not excludes(str(r.get("value")))]
        return Seen(message, tuple(self._secrets), may_be_unsaved=may_be_unsaved)

    def _snap(self, message: Message) -> None:
        """Keep a copy of each file that the message has newly attached."""
        snapshots = self._services.snapshots
        for reference in message.references:
            key = snapshot_id(message.id, reference)
            if snapshots is not None and key not in self._snapped and not message.deleted:
                self._snapped.add(key)
                snapshots.take(
                    message.id, reference, lambda: (self.conversation_id, bool(self.backlog))
                )

    def _turn_of(self, message: Message, is_new: bool) -> Turn | None:
        """Find the turn that wrote a message: by its id, by the current task, or by its author."""
        sender = message.author.id if message.author else None
        latest = self._latest.get(sender)
        if not is_new:
            if latest and message.id in latest.message_ids:  # Nearly every chunk.
                return latest
            return next((turn for turn in self._turns if message.id in turn.message_ids), None)
        inherited = current_recorder.get()
        if not isinstance(inherited, Turn) or inherited not in self._turns:
            return latest if latest and latest.is_recent else None
        if inherited.author.id == sender:
            return inherited.current()
        return self._in_progress(sender) or (None if inherited.ending else inherited)

    def _in_progress(self, author_id: str | None) -> Turn | None:
        turn = self._latest.get(author_id)
        return turn if turn and turn.ending is None else None

    def _report(self, message: Message, outcome: Outcome, over: bool) -> None:
        """Queue a reply's outcome and, once the turn is over, write its metadata to the chat."""
        if self.is_excluded:
            return
        services, info = self._services, outcome.generation_info
        self.backlog.add(replace(outcome, is_in_file=over and self.is_saved()))
        services.wake(self, True)
        is_live = over and self.is_open and outcome.unseen is None
        if (
            services.write_back
            and is_live
            and info
            and info != message.metadata.get("generation_info")
        ):
            try:
                self.host.write_back(message, info)
            except Exception:
                services.log.exception("Could not add generation_info to a reply in %r.", self.path)
