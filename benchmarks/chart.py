"""The chart: each contender's time as a multiple of ours."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .contenders.base import CHAINLIT, CHAT_FILE
from .result import FLOOR, OURS, Summary

# Mid-tones on no background, so that one file suits light and dark pages.
_INK = "#7d8590"
_MARKS = {
    "OpenAI Agents": ("o", "#3b8eea"),
    "LangChain": ("s", "#1fa37a"),
    CHAINLIT: ("D", "#d95f9a"),
    CHAT_FILE: ("^", "#d9822b"),
    FLOOR: ("x", _INK),
}
_STYLE = {
    "font.size": 10,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "svg.fonttype": "none",
    "svg.hashsalt": "benchmarks",
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
}


def draw(summaries: list[Summary], path: Path) -> None:
    """Chart the median run of each SQLite line that compares us with a peer."""
    shown = [line for line in summaries if line.database == "SQLite" and line.against in _MARKS]
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(8.5, 3.5), layout="constrained")
        axes = figure.subplots()
        axes.axvline(1, color=_INK, linewidth=1.5)
        for place, (name, (marker, color)) in enumerate(_MARKS.items()):
            rows = [row for row, line in enumerate(shown) if name in line.figures]
            times = [shown[row].figures[name] / shown[row].figures[OURS] for row in rows]
            # Staggered, so that peers with the same time don't hide each other.
            heights = [row + (place - 2) * 0.07 for row in rows]
            axes.scatter(times, heights, marker=marker, color=color, label=name, zorder=2)
        axes.set_yticks(range(len(shown)), [line.measure for line in shown])
        axes.set(xscale="log", ylim=(len(shown) - 0.5, -0.5))
        axes.set_xlabel("Time as a multiple of ours: right of the line is slower than us")
        axes.xaxis.set_major_formatter("{x:,g}x")
        axes.minorticks_off()
        axes.tick_params(length=0)
        axes.grid(color=_INK, alpha=0.25)
        axes.spines[:].set_visible(False)
        figure.legend(loc="outside upper center", ncols=len(_MARKS), frameon=False, handletextpad=0)
        path.parent.mkdir(exist_ok=True)
        figure.savefig(path, transparent=True, metadata={"Date": None})
