"""Puts a run's table and chart into the docs."""

from pathlib import Path

from .result import Result

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
BEGIN, END = "<!-- benchmarks:begin -->", "<!-- benchmarks:end -->"
_CHART = "images/benchmarks.svg"


def has_markers() -> bool:
    return PAGE.exists() and END in PAGE.read_text("utf-8").partition(BEGIN)[2]


def publish(report: str, results: list[Result]) -> None:
    # Matplotlib takes a second to import, which most runs can spare.
    from .chart import draw

    draw(results, PAGE.parent / _CHART)
    before, _, rest = PAGE.read_text("utf-8").partition(BEGIN)
    chart = f"![Each peer's time as a multiple of ours]({_CHART})"
    after = rest.partition(END)[2]
    PAGE.write_text(f"{before}{BEGIN}\n\n{chart}\n\n{report}\n\n{END}{after}", "utf-8")
