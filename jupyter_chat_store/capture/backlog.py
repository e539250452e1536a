"""The changes of one chat that are waiting for the database, within a bound.

When it is full, messages are dropped first, because the chat can be read again. Outcomes can't
be, so they go last and are counted.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..errors import UnavailableError
from ..store import Outcome, Seen

# A long history is stored in several commits, so that other writers get their turn.
CHANGES_PER_WRITE = 200


class Backlog:
    def __init__(self, limit: int, on_loss: Callable[[int], None]) -> None:
        self.overflowed = False
        """Messages were dropped: the chat must be read again before anything more is stored."""
        self._limit = limit
        self._on_loss = on_loss
        self._in_flight = 0
        self._history: list[Seen] = []
        self._changes: list[Seen | Outcome] = []

    def __len__(self) -> int:
        return len(self._history) + len(self._changes) + self._in_flight + self.overflowed

    def holds_only_chunks(self) -> bool:
        chunks = sum(isinstance(c, Seen) and c.message.status == "streaming" for c in self._changes)
        return chunks == len(self)

    def last_chunk(self) -> Seen | None:
        """The newest change, if it is a streaming message."""
        last = self._changes[-1] if self._changes else None
        return last if isinstance(last, Seen) and last.message.status == "streaming" else None

    def begin_with(self, history: list[Seen]) -> None:
        """Put the whole chat, as it is now, ahead of what is queued."""
        self._history = history

    def add(self, change: Seen | Outcome) -> None:
        if isinstance(change, Outcome):
            self._add_outcome(change)
        elif not self.overflowed and not self._supersedes_chunk(change):
            self._changes.append(change)
        self._trim()

    @contextmanager
    def taking(self) -> Iterator[list[Seen | Outcome]]:
        """The oldest changes. They are put back if the database turns out to be unavailable."""
        history = self._history[:CHANGES_PER_WRITE]
        changes = self._changes[: CHANGES_PER_WRITE - len(history)]
        del self._history[: len(history)], self._changes[: len(changes)]
        self._in_flight = len(history) + len(changes)
        try:
            yield [*history, *changes]
        except UnavailableError:
            self._history[:0], self._changes[:0] = history, changes
            self._trim()
            raise
        except Exception:
            self._count_lost(changes)
            raise
        finally:
            self._in_flight = 0

    def _supersedes_chunk(self, seen: Seen) -> bool:
        for n in reversed(range(len(self._changes))):
            queued = self._changes[n]
            if isinstance(queued, Outcome) or queued.message.status != "streaming":
                return False
            if queued.message.id == seen.message.id and seen.message.status == "streaming":
                self._changes[n] = seen
                return True
        return False

    def _add_outcome(self, outcome: Outcome) -> None:
        """An outcome is whole, so it replaces an earlier one of the same message."""
        self._changes = [
            queued
            for queued in self._changes
            if isinstance(queued, Seen) or queued.message_id != outcome.message_id or queued.unseen
        ]
        self._changes.append(outcome)

    def _trim(self) -> None:
        self.overflowed |= len(self._changes) > self._limit
        if self.overflowed:
            outcomes: list[Seen | Outcome] = [c for c in self._changes if isinstance(c, Outcome)]
            self._history, self._changes = [], outcomes[-self._limit :]
            self._count_lost(outcomes[: -self._limit])

    def _count_lost(self, changes: list[Seen | Outcome]) -> None:
        self._on_loss(sum(len(c.generations or ()) for c in changes if isinstance(c, Outcome)))
