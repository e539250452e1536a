"""What one run measured, and the summary of several runs of the same measurement."""

from dataclasses import dataclass
from typing import Literal

OURS = "jupyter-chat-store"
FLOOR = "bare sqlite3"


@dataclass(frozen=True)
class Result:
    """One measurement in one run."""

    measure: str
    figures: dict[str, float]
    """By contender: seconds for one operation, megabytes of memory, or bytes written."""
    against: str
    kind: Literal["time", "speed", "rate", "memory", "bytes"]
    """`time` and `bytes` are ours over theirs, `speed` and `rate` the inverse, and `memory` the
    difference."""
    must: float | None = None
    goal: float | None = None
    paired: float | None = None
    """The median of each round's own ratio, for a difference smaller than the machine's drift."""
    on_postgres: tuple[float, float] | tuple[None, None] = (None, None)
    """The `must` and `goal` on PostgreSQL."""

    @property
    def lower_is_better(self) -> bool:
        return self.kind in ("time", "memory", "bytes")

    @property
    def ratio(self) -> float:
        if self.paired is not None:
            return self.paired
        ours, theirs = self.figures[OURS], self.figures[self.against]
        if self.kind == "memory":
            return ours - theirs
        return ours / theirs if self.lower_is_better else theirs / ours

    @property
    def verdict(self) -> str:
        if self.must is None or self.goal is None:
            return ""
        sign = 1 if self.lower_is_better else -1
        if sign * self.ratio <= sign * self.goal:
            return "goal met"
        return "met" if sign * self.ratio <= sign * self.must else "missed"


@dataclass(frozen=True)
class Summary:
    """One line of the published table: a measurement over one or more runs, without its targets."""

    database: str
    measure: str
    kind: Literal["time", "speed", "rate", "memory", "bytes"]
    against: str
    figures: dict[str, float]
    """The figures of the median run, so that they agree with `ratio`."""
    ratio: float
    """The ratio of the median run."""
    ratios: list[float]
    """The ratio of every run."""
    code: str
    """The release or commit that was measured."""
    machine: str
    """The hardware, and the versions of the other software."""


def median_run(runs: list[Result]) -> Result:
    """The run with the median ratio. Of two middle runs, the worse for us is chosen."""
    best_first = sorted(runs, key=lambda run: run.ratio, reverse=not runs[0].lower_is_better)
    return best_first[len(runs) // 2]


def summarize(runs: list[Result], database: str, code: str, machine: str) -> Summary:
    median = median_run(runs)
    return Summary(
        database=database,
        measure=median.measure,
        kind=median.kind,
        against=median.against,
        figures=median.figures,
        ratio=median.ratio,
        ratios=[run.ratio for run in runs],
        code=code,
        machine=machine,
    )
