"""Puts results into the docs. Lines that were not measured again keep their published figures.

`published.json` holds the figures, and the page's tables and chart are made from that file.
"""

from pathlib import Path

import msgspec

from .result import Summary
from .table import report

FIGURES = Path(__file__).parent / "published.json"
PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
BEGIN, END = "<!-- benchmarks:begin -->", "<!-- benchmarks:end -->"
_CHART = "images/benchmarks.svg"


def has_markers() -> bool:
    return PAGE.exists() and END in PAGE.read_text("utf-8").partition(BEGIN)[2]


def published(figures: Path = FIGURES) -> list[Summary]:
    return msgspec.json.decode(figures.read_bytes(), type=list[Summary])


def publish(new: list[Summary], figures: Path = FIGURES, page: Path = PAGE) -> None:
    # Matplotlib takes a second to import, which most runs can spare.
    from .chart import draw

    # A new line replaces the old line for the same measure, and takes its place in the order.
    lines = {(line.database, line.measure): line for line in [*published(figures), *new]}
    summaries = list(lines.values())
    figures.write_bytes(msgspec.json.format(msgspec.json.encode(summaries)) + b"\n")
    draw(summaries, page.parent / _CHART)
    before, _, rest = page.read_text("utf-8").partition(BEGIN)
    chart = f"![Each peer's time as a multiple of ours]({_CHART})"
    after = rest.partition(END)[2]
    page.write_text(f"{before}{BEGIN}\n\n{chart}\n\n{report(summaries)}\n\n{END}{after}", "utf-8")
