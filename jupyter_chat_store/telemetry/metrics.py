"""The Prometheus metrics.

Jupyter Server serves the process's one registry, so servers that share a process share these too.
"""

import re
from collections.abc import Callable, Mapping
from functools import partial

from prometheus_client import Counter, Gauge, Histogram

from ..records import Generation
from ..store import StoredCall, StoredRating

# Anyone who can post a message can name a model, so both the names and their number are limited.
MAX_MODELS = 100
_NAME = re.compile(r"[\w.:/@+-]{1,100}", re.ASCII)
OTHER, UNKNOWN = "other", "unknown"

_BY_MODEL = ("provider", "model")
_counter = partial(Counter, namespace="jupyter_chat_store", labelnames=_BY_MODEL)

CALLS = _counter("calls", "Model calls.")
ERRORS = _counter("errors", "Model calls that failed.")
TOKENS = _counter("tokens", "Input and output tokens.", labelnames=(*_BY_MODEL, "type"))
CACHED_TOKENS = _counter("cached_input_tokens", "Input tokens that came from a provider's cache.")
REASONING_TOKENS = _counter("reasoning_tokens", "Output tokens that were spent on reasoning.")
COST = _counter("cost_usd", "The cost of model calls, in US dollars.")
CALLS_WITHOUT_COST = _counter("calls_without_cost", "Model calls whose cost is unknown.")
RATINGS = _counter("ratings", "Thumbs given to replies.", labelnames=(*_BY_MODEL, "rating"))
CALL_TIME = Histogram(
    "jupyter_chat_store_call_duration_seconds",
    "How long model calls took.",
    _BY_MODEL,
    buckets=(0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320),
)
COMMIT_TIME = Histogram(
    "jupyter_chat_store_commit_duration_seconds",
    "How long the store's commits took.",
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5),
)
BACKLOG = Gauge("jupyter_chat_store_backlog", "What is waiting for the database.", ["queue"])

Backlogs = Mapping[str, Callable[[], int]]
"""For each of a server's queues, by its name, a function that gives its length."""

_backlogs: list[Backlogs] = []


class _Series:
    """The series of one provider and model. All begin at 0, so that each can be divided by any."""

    def __init__(self, *labels: str) -> None:
        self.counters = (
            CALLS.labels(*labels),
            ERRORS.labels(*labels),
            TOKENS.labels(*labels, "input"),
            TOKENS.labels(*labels, "output"),
            CACHED_TOKENS.labels(*labels),
            REASONING_TOKENS.labels(*labels),
            COST.labels(*labels),
        )
        """In the order of `_figures_of`."""
        self.calls_without_cost = CALLS_WITHOUT_COST.labels(*labels)
        self.ratings = {1: RATINGS.labels(*labels, "up"), -1: RATINGS.labels(*labels, "down")}
        self.call_time = CALL_TIME.labels(*labels)


def _figures_of(stored: StoredCall) -> tuple[float, ...]:
    call = stored.call
    return (
        1,
        stored.has_failed,
        call.input_tokens or 0,
        call.output_tokens or 0,
        call.cached_input_tokens or 0,
        call.reasoning_tokens or 0,
        call.cost_usd or 0,
    )


# This one exists from the start. So a server's total cost is 0 before its first call, rather than
# missing, and Prometheus sees that call as an increase.
_OTHERS = _Series(OTHER, OTHER)
_series: dict[tuple[str, str], _Series] = {}


class CountedCall:
    """Counts a call, and remembers what it added to the counters."""

    __slots__ = ("_figures", "_series")

    def __init__(self, stored: StoredCall) -> None:
        self._series = series = _series_of(stored.call)
        self._figures = _figures_of(stored)
        for counter, figure in zip(series.counters, self._figures, strict=True):
            if figure:
                counter.inc(figure)
        if stored.call.cost_usd is None:
            series.calls_without_cost.inc()
        if stored.call.duration_ms is not None:
            series.call_time.observe(stored.call.duration_ms / 1000)

    def raise_to(self, corrected: StoredCall) -> None:
        """Add whatever a correction has added to the call's figures. A counter can't fall."""
        highest = tuple(map(max, self._figures, _figures_of(corrected)))
        for counter, old, new in zip(self._series.counters, self._figures, highest, strict=True):
            counter.inc(new - old)
        self._figures = highest


def count_rating(stored: StoredRating) -> None:
    """Count a thumb, unless it was taken back or only its comment has changed."""
    if stored.feedback and stored.feedback.rating != stored.earlier_rating:
        _series_of(stored.call or Generation()).ratings[stored.feedback.rating].inc()


def watch(backlogs: Backlogs) -> None:
    """Add a server's queues to the backlog. They are measured at each scrape."""
    _backlogs.append(backlogs)
    for queue in backlogs:
        BACKLOG.labels(queue).set_function(partial(_length_of, queue))


def unwatch(backlogs: Backlogs) -> None:
    if backlogs in _backlogs:
        _backlogs.remove(backlogs)


def _length_of(queue: str) -> int:
    return sum(backlogs[queue]() for backlogs in _backlogs)


def _series_of(call: Generation) -> _Series:
    labels = _label(call.provider), _label(call.model)
    if labels not in _series and len(_series) < MAX_MODELS:
        _series[labels] = _Series(*labels)
    return _series.get(labels, _OTHERS)


def _label(name: str | None) -> str:
    if not name:
        return UNKNOWN
    return name if _NAME.fullmatch(name) else OTHER
