"""How big a run is, and where it works."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from .stores import Stores


@dataclass(frozen=True)
class Sizes:
    rounds: int = 30
    slow_rounds: int = 9
    """For what takes seconds: a server's start, or a peer reading all that it has."""
    replies: int = 100
    """A reply's time varies by more than capture adds to it."""
    appends_per_writer: int = 4
    length: int = 1000
    """The messages in a conversation."""
    long: int = 10_000
    listed: int = 1000
    """Conversations, as are the next three."""
    small: int = 100
    searched: int = 200
    large: int = 1000
    owners: int = 1000
    chats: int = 1000
    calls: int = 1_000_000
    idle_seconds: float = 1.0


QUICK = Sizes(
    rounds=2,
    slow_rounds=1,
    replies=2,
    appends_per_writer=1,
    length=50,
    long=200,
    listed=25,
    small=20,
    searched=20,
    large=25,
    owners=2,
    chats=10,
    calls=1000,
    idle_seconds=0.1,
)


@dataclass(frozen=True)
class Plan:
    sizes: Sizes
    stores: Stores
    scratch: Path

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))
