"""The queue of one chat's changes that are waiting for the database.

The queue has a limit. When it is full, messages are dropped first, because they can be read from
the chat again. Outcomes (the model calls behind replies) exist nowhere else, so they are dropped
last, and each lost call is counted.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice

from ..errors import UnavailableError
from ..store import ChatChange, Outcome, Seen

# A long history is stored in several commits, so that other writers get their turn.
CHANGES_PER_WRITE = 200


class Backlog:
    def __init__(self, limit: int, on_loss: Callable[[int], None]) -> None:
        self.overflowed = False
        """Messages were dropped: the chat must be read again before anything more is stored."""
        self._limit = limit
        self._on_loss = on_loss
        self._in_flight: list[ChatChange] = []
        self._history: list[ChatChange] = []
        self._unread: Iterator[ChatChange] = iter(())
        """The rest of the history, which has `_unread_count` changes."""
        self._unread_count = 0
        self._changes: list[ChatChange] = []

    def __len__(self) -> int:
        history = len(self._history) + self._unread_count
        return len(self._in_flight) + history + len(self._changes) + self.overflowed

    def __iter__(self) -> Iterator[ChatChange]:
        """Every change that is not yet known to be stored, oldest first."""
        self._read(self._unread_count)
        return iter([*self._in_flight, *self._history, *self._changes])

    def clear(self) -> None:
        self.begin_with([])
        self._changes = []

    def holds_only_chunks(self) -> bool:
        """Whether all that is queued is text of streaming replies, which can wait a moment."""
        return sum(map(_is_chunk, self._changes)) == len(self)

    def last_chunk(self) -> Seen | None:
        """The newest change, if it is a streaming message."""
        last = self._changes[-1] if self._changes else None
        return last if isinstance(last, Seen) and _is_chunk(last) else None

    def begin_with(self, history: list[ChatChange]) -> None:
        """Put the whole chat, as it is now, ahead of what is queued."""
        self._history, self._unread, self._unread_count = history, iter(()), 0

    def begin_lazily(self, history: Iterator[ChatChange], count: int) -> None:
        """Like `begin_with`, but reads the `count` changes of `history` only as they are taken."""
        self._history, self._unread, self._unread_count = [], history, count

    def add(self, change: ChatChange) -> None:
        if isinstance(change, Outcome):
            self._add_outcome(change)
        elif not isinstance(change, Seen) or not (self.overflowed or self._replaces_chunk(change)):
            self._changes.append(change)
        self._trim()

    @contextmanager
    def taking(self) -> Iterator[list[ChatChange]]:
        """Take the oldest changes out. They are put back if the database turns out to be
        unavailable.
        """
        self._read(max(0, CHANGES_PER_WRITE - len(self._history)))
        history = self._history[:CHANGES_PER_WRITE]
        changes = self._changes[: CHANGES_PER_WRITE - len(history)]
        del self._history[: len(history)], self._changes[: len(changes)]
        self._in_flight = [*history, *changes]
        try:
            yield self._in_flight
        except UnavailableError:
            self._history[:0], self._changes[:0] = history, changes
            self._trim()
            raise
        except Exception:
            self._count_lost(changes)
            raise
        finally:
            self._in_flight = []

    def _read(self, count: int) -> None:
        """Read up to `count` more changes of the history."""
        self._unread_count = max(0, self._unread_count - count)
        self._history += islice(self._unread, count)
        if not self._unread_count:
            self._unread = iter(())  # This frees what it was reading from.

    def _replaces_chunk(self, seen: Seen) -> bool:
        """Put a streaming message in the place of its queued earlier text, if there is any."""
        for n in reversed(range(len(self._changes))):
            queued = self._changes[n]
            if not (isinstance(queued, Seen) and _is_chunk(queued)):
                return False
            if queued.message.id == seen.message.id and _is_chunk(seen):
                self._changes[n] = seen
                return True
        return False

    def _add_outcome(self, outcome: Outcome) -> None:
        """Queue an outcome in place of any earlier one for its message, since each is complete."""
        self._changes = [
            queued
            for queued in self._changes
            if not isinstance(queued, Outcome)
            or queued.message_id != outcome.message_id
            or queued.unseen
        ]
        self._changes.append(outcome)

    def _trim(self) -> None:
        self.overflowed |= len(self._changes) > self._limit
        if self.overflowed:
            others: list[ChatChange] = [c for c in self._changes if not isinstance(c, Seen)]
            self.begin_with([])
            self._changes = others[-self._limit :]
            self._count_lost(others[: -self._limit])

    def _count_lost(self, changes: list[ChatChange]) -> None:
        self._on_loss(sum(len(c.generations or ()) for c in changes if isinstance(c, Outcome)))


def _is_chunk(change: ChatChange) -> bool:
    return isinstance(change, Seen) and change.message.status == "streaming"
