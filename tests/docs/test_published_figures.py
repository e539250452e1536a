"""How benchmark runs become the figures in the docs. Nothing here is timed."""

import shutil

import pytest

from benchmarks import publish
from benchmarks.result import OURS, Result, summarize
from benchmarks.table import report, targets
from tests.support import needs


def runs(kind, *seconds):
    """Runs in which we took `seconds`, and the peer took one second."""
    return [
        Result("One durable append", {OURS: ours, "LangChain": 1}, "LangChain", kind, 2.5, 1)
        for ours in seconds
    ]


def test_the_page_shows_the_published_figures():
    assert report(publish.published()) in publish.PAGE.read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", ["time", "speed"])
def test_of_two_middle_runs_the_slower_is_shown(kind):
    assert summarize(runs(kind, 4, 1, 3, 2), "SQLite", "abc", "").figures[OURS] == 3


def test_targets_are_judged_by_the_median_run():
    assert targets([runs("time", 3, 1, 2)]).endswith("| ≤ 2.50x | ≤ 1.00x | met | 1 of 3 |")


def test_publishing_replaces_only_the_lines_that_were_measured(tmp_path):
    needs("matplotlib")
    figures, page = tmp_path / "published.json", tmp_path / "performance.md"
    shutil.copy(publish.FIGURES, figures)
    shutil.copy(publish.PAGE, page)
    new = summarize(runs("time", 3, 1, 2), "SQLite", "abc", "A laptop.")
    publish.publish([new], figures, page)
    assert publish.published(figures) == [new, *publish.published()[1:]]
    text = page.read_text(encoding="utf-8")
    assert "| 2.00x its time | 1.00x to 3.00x |  | 3 runs of `abc` |" in text
    assert "- `abc`: A laptop." in text
    assert "Must" not in text
    assert "must" not in figures.read_text(encoding="utf-8")
