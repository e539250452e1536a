"""One open chat: the changes that it has yet to store, and the turns running in it."""

import logging
from collections.abc import Callable, Collection
from weakref import WeakSet

from ..jsonsafe import json_safe
from ..providers.calls import current_recorder
from ..providers.redaction import redact
from ..records import Author, Message
from ..store import ChatFile, ChatStore, Lineage, Outcome, Seen
from .backlog import Backlog
from .host import HostChat
from .lineage import trace
from .turn import Turn


class LiveChat:
    """A host's adapter reports to this. Nothing here waits for the database but `sync`."""

    def __init__(
        self,
        host: HostChat,
        backlog: Backlog,
        write_back: bool,
        wake: Callable[["LiveChat", bool], None],
        log: logging.Logger,
        is_new: bool,
    ) -> None:
        self.host = host
        self.backlog = backlog
        self.path: str | None = host.path()
        self.is_open = True
        self._write_back = write_back
        self._wake = wake
        self._log = log
        self._lineage = Lineage() if is_new else None
        self._latest: dict[str | None, Turn] = {}
        self._turns: WeakSet[Turn] = WeakSet()
        history = host.messages()
        self._first_ids = [message.id for message in history]
        backlog.begin_with([Seen(message, from_file=True) for message in history])

    @property
    def conversation_id(self) -> str | None:
        lineage = self._lineage
        return lineage.conversation_id if lineage and not lineage.is_copy else None

    async def stored_as(self, store: ChatStore) -> str | None:
        """The conversation that has this chat's messages: its own, or the one that it copies."""
        return (self._lineage or await trace(store, self._file(store))).conversation_id

    def written_now_by(self, author_id: str) -> Collection[str]:
        """The ids of the messages of the author's turn in progress."""
        turn = self._in_progress(author_id)
        return set(turn.message_ids) if turn else ()

    def relink(self) -> None:
        """Store a change of the host's id, which otherwise waits for the next message."""
        if first := next(iter(self.host.messages()), None):
            self.backlog.add(Seen(first))
            self._wake(self, True)

    def message_changed(self, message: Message, *, is_new: bool, by_server: bool) -> None:
        if is_new or self.path is None:
            # The host saves its file at every change, even if it has been deleted meanwhile.
            self.path = self.host.path()
        turn = self._turn_of(message, is_new) if by_server and not message.notice else None
        if turn:
            message.role, message.reply_to = "assistant", turn.prompt_id
            if turn.showed(message):
                message.status = "streaming"
        self.backlog.add(Seen(message, secrets=turn.secrets if turn else ()))
        self._wake(self, is_new or message.status != "streaming")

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

    async def sync(self, store: ChatStore) -> None:
        """Store the oldest changes. If the store raises `UnavailableError`, they stay queued."""
        if self.backlog.overflowed:
            await store.check()
            # Cleared first, so that a host that can't be read isn't asked for ever.
            self.backlog.overflowed = False
            first, now = set(self._first_ids), self.host.messages()
            self.backlog.begin_with([Seen(m, from_file=m.id in first) for m in now])
        with self.backlog.taking() as changes:
            if changes:
                file = self._file(store)
                self._lineage = self._lineage or await trace(store, file)
                self._lineage = await store.live_chats.apply(file, self._lineage, changes)

    def _file(self, store: ChatStore) -> ChatFile:
        host = self.host
        metadata = redact(json_safe(host.metadata()))
        return ChatFile(host.source, host.host_id, store.root, self.path, self._first_ids, metadata)

    def _turn_of(self, message: Message, is_new: bool) -> Turn | None:
        if not is_new:
            return next((turn for turn in self._turns if message.id in turn.message_ids), None)
        sender = message.author.id if message.author else None
        inherited = current_recorder.get()
        if not isinstance(inherited, Turn) or inherited not in self._turns:
            latest = self._latest.get(sender)
            return latest if latest and latest.is_recent else None
        if inherited.author.id == sender:
            return inherited.current()
        return self._in_progress(sender) or (None if inherited.ending else inherited)

    def _in_progress(self, author_id: str | None) -> Turn | None:
        turn = self._latest.get(author_id)
        return turn if turn and turn.ending is None else None

    def _report(self, message: Message, outcome: Outcome, over: bool) -> None:
        self.backlog.add(outcome)
        self._wake(self, True)
        info = outcome.generation_info
        live = self.is_open and outcome.unseen is None
        if (
            over
            and live
            and self._write_back
            and info not in (None, message.metadata.get("generation_info"))
        ):
            try:
                self.host.write_back(message, info or {})
            except Exception:
                self._log.exception("Could not add generation_info to a message in %s.", self.path)
