"""One open chat: the changes that it has yet to store, and the turns running in it."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from weakref import WeakSet

from ..errors import UnavailableError
from ..jsonsafe import json_safe
from ..providers.calls import current_recorder
from ..providers.redaction import redact
from ..records import Author, Message
from ..store import ChatFile, ChatStore, Lineage, Outcome, Seen
from .backlog import Backlog
from .host import HostChat
from .lineage import trace
from .snapshots import Snapshots, snapshot_id
from .turn import Turn


@dataclass(frozen=True)
class Services:
    """What all of a server's chats share."""

    store: ChatStore
    log: logging.Logger
    wake: Callable[["LiveChat", bool], None]
    """Asks for a chat to be synced, at once or with its next chunks."""
    excludes: Callable[[str], bool]
    write_back: bool
    snapshots: Snapshots | None


class LiveChat:
    """A host's adapter reports to this. Nothing here waits for the database but `sync`."""

    def __init__(self, host: HostChat, backlog: Backlog, services: Services, is_new: bool) -> None:
        self.host = host
        self.backlog = backlog
        self.path: str | None = host.path()
        self.is_open = True
        self._services = services
        self._lineage = Lineage() if is_new else None
        self._latest: dict[str | None, Turn] = {}
        self._turns: WeakSet[Turn] = WeakSet()
        self._secrets: set[str] = set()
        history = host.messages()
        self._first_ids = [message.id for message in history]
        # The files that old messages point at are no longer as they were.
        self._snapped = {snapshot_id(m.id, ref) for m in history for ref in m.references}
        if not self.is_excluded:
            backlog.begin_with([self._seen(message) for message in history])

    @property
    def is_excluded(self) -> bool:
        return self.path is not None and self._services.excludes(self.path)

    @property
    def conversation_id(self) -> str | None:
        lineage = self._lineage
        return lineage.conversation_id if lineage and not lineage.is_copy else None

    async def stored_as(self) -> str | None:
        """The conversation that has this chat's messages: its own, or the one that it copies."""
        if self._lineage is None:
            found = await trace(self._services.store, self._file())
            self._lineage = self._lineage or found
        return self._lineage.conversation_id

    def written_now_by(self, author_id: str) -> Collection[str]:
        """The ids of the messages of the author's turn in progress."""
        turn = self._in_progress(author_id)
        return set(turn.message_ids) if turn else ()

    def message_changed(self, message: Message, *, is_new: bool, by_server: bool) -> None:
        if is_new or self.path is None:
            # The host saves its file at every change, even if it has been deleted meanwhile.
            self.path = self.host.path()
        turn = self._turn_of(message, is_new) if by_server and not message.notice else None
        if turn:
            self._secrets.update(turn.secrets)
            message.role, message.reply_to = "assistant", turn.prompt_id
            if turn.showed(message):
                message.status = "streaming"
        if not self.is_excluded:
            self.backlog.add(self._seen(message))
            self._services.wake(self, is_new or message.status != "streaming")
            self._snap(message)

    def text_changed(self, message_id: str, body: str) -> bool:
        """A short cut for the server's change to a body alone, which rewrites a queued chunk.

        A reply has hundreds of these. If it gives False, call `message_changed`.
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
        """Call this in the persona's own task, so that the model calls it makes find their turn."""
        turn = self._latest[author.id] = Turn(author, prompt_id, self._report, self.host.kept_open)
        turn.successor = lambda: self._in_progress(author.id)
        self._turns.add(turn)
        current_recorder.set(turn)
        return turn

    def abandon_turns(self) -> None:
        for turn in list(self._turns):
            turn.abandon()

    async def sync(self) -> None:
        """Store the oldest changes. If the store raises `UnavailableError`, they stay queued."""
        store = self._services.store
        if self.backlog.overflowed:
            await store.check()
            # Cleared first, so that a host that can't be read isn't asked for ever.
            self.backlog.overflowed = False
            if not self.is_excluded:
                self.backlog.begin_with([self._seen(message) for message in self.host.messages()])
        with self.backlog.taking() as changes:
            if changes:
                await self.stored_as()
                assert self._lineage
                lineage = self._lineage
                try:
                    self._lineage = await store.live_chats.apply(self._file(), lineage, changes)
                except UnavailableError:
                    if self.conversation_id is None:
                        # A commit whose answer was lost may have made the conversation.
                        self._lineage = None
                    raise

    def _file(self) -> ChatFile:
        host, root = self.host, self._services.store.root
        metadata = redact(json_safe(host.metadata()))
        return ChatFile(
            host.source, host.host_id, root, self.path, self._first_ids, metadata, host.slot
        )

    def _seen(self, message: Message) -> Seen:
        # A reference can hold the text that was selected in its file.
        excludes = self._services.excludes
        message.references = [r for r in message.references if not excludes(str(r.get("value")))]
        return Seen(message, tuple(self._secrets))

    def _snap(self, message: Message) -> None:
        snapshots = self._services.snapshots
        for reference in message.references:
            key = snapshot_id(message.id, reference)
            if snapshots is not None and key not in self._snapped and not message.deleted:
                self._snapped.add(key)
                snapshots.take(
                    message.id, reference, lambda: (self.conversation_id, bool(self.backlog))
                )

    def _turn_of(self, message: Message, is_new: bool) -> Turn | None:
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
        if self.is_excluded:
            return
        services, info = self._services, outcome.generation_info
        self.backlog.add(outcome)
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
