"""One line of the table: what was measured, and how it stands against its targets."""

from dataclasses import dataclass
from typing import Literal

OURS = "jupyter-chat-store"
FLOOR = "bare sqlite3"


@dataclass(frozen=True)
class Result:
    measure: str
    figures: dict[str, float]
    """By contender: seconds for one operation or, for memory, megabytes."""
    against: str
    kind: Literal["time", "speed", "rate", "memory"]
    """`time` is ours over theirs, `speed` and `rate` the inverse, and `memory` the difference."""
    must: float | None = None
    goal: float | None = None
    paired: float | None = None
    """The median of each round's own ratio, for a difference smaller than the machine's drift."""

    @property
    def ratio(self) -> float:
        if self.paired is not None:
            return self.paired
        ours, theirs = self.figures[OURS], self.figures[self.against]
        if self.kind == "memory":
            return ours - theirs
        return ours / theirs if self.kind == "time" else theirs / ours

    @property
    def verdict(self) -> str:
        if self.must is None or self.goal is None:
            return ""
        sign = 1 if self.kind in ("time", "memory") else -1
        if sign * self.ratio <= sign * self.goal:
            return "goal met"
        return "met" if sign * self.ratio <= sign * self.must else "missed"
