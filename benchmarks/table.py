"""Writes results as Markdown: the report for the docs, and the targets for the terminal."""

from collections.abc import Iterable, Sequence

from .result import FLOOR, OURS, Result, Summary, median_run

_REPORT_HEAD = ("Measure", "Ours", "Compared with", "Ratio", "Range", "Bare `sqlite3`", "From")
_TARGETS_HEAD = ("Measure", "Median", "Must", "Goal", "Result", "Runs that missed")


def report(summaries: list[Summary]) -> str:
    """A table for each database, followed by the machines that the figures come from."""
    parts = []
    for database in dict.fromkeys(summary.database for summary in summaries):
        lines = [_report_line(summary) for summary in summaries if summary.database == database]
        parts += [f"### On {database}", _table(_REPORT_HEAD, lines)]
    machines = dict.fromkeys(f"- `{summary.code}`: {summary.machine}" for summary in summaries)
    return "\n\n".join([*parts, "### Machine and versions", "\n".join(machines)])


def targets(measurements: Iterable[list[Result]]) -> str:
    """How each measurement's runs stand against its targets. This table is never published."""
    return _table(_TARGETS_HEAD, [_target_line(runs) for runs in measurements if runs[0].verdict])


def figure(result: Result | Summary, contender: str) -> str:
    value = result.figures[contender]
    if result.kind == "memory":
        return f"{value:.1f} MB"
    if result.kind == "bytes":
        return f"{_rounded(value / 1000)} kB"
    return f"{1 / value:,.0f}/s" if result.kind == "rate" else f"{_rounded(value * 1000)} ms"


def _report_line(summary: Summary) -> tuple[str, ...]:
    kind, ratios = summary.kind, summary.ratios
    is_repeated = len(ratios) > 1
    meaning = {"time": " its time", "memory": "", "bytes": " as many"}.get(kind, " as fast")
    return (
        summary.measure,
        figure(summary, OURS),
        f"{summary.against}: {figure(summary, summary.against)}",
        _ratio(kind, summary.ratio) + meaning,
        f"{_ratio(kind, min(ratios))} to {_ratio(kind, max(ratios))}" if is_repeated else "",
        figure(summary, FLOOR) if FLOOR in summary.figures else "",
        f"{len(ratios)} {'runs' if is_repeated else 'run'} of `{summary.code}`",
    )


def _target_line(runs: list[Result]) -> tuple[str, ...]:
    median = median_run(runs)
    bound = "≤" if median.lower_is_better else "≥"
    return (
        median.measure,
        _ratio(median.kind, median.ratio),
        *(f"{bound} {_ratio(median.kind, target)}" for target in (median.must, median.goal)),
        median.verdict,
        f"{sum(run.verdict == 'missed' for run in runs)} of {len(runs)}",
    )


def _table(head: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, ["---"] * len(head), *lines))


def _ratio(kind: str, value: float) -> str:
    return f"{value:+.1f} MB" if kind == "memory" else f"{_rounded(value)}x"


def _rounded(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"
