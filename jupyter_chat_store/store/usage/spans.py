"""Splits a report's period into spans that are read from the hourly sums, and spans that aren't."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from ..engine.schema import HOUR
from ..engine.transaction import Transaction
from .hourly_sums import hours_between


class Span(NamedTuple):
    """A stretch of time, from its first microsecond since 1970 through its last."""

    first: int
    last: int
    is_summed: bool = False
    """Whether it is made of whole hours, whose sums can be used instead of their calls."""


ALL_TIME = Span(-(2**63), 2**63 - 1)


def split(tx: Transaction, period: Span, label_of: Callable[[int], str | None]) -> Iterator[Span]:
    """Spans that together cover the period, without overlapping.

    The hours of a summed span all have the same label. An hour whose label is None is not in one.
    """
    # An hour that is only partly in the period is left out. So are those before 1970, which the
    # triggers don't follow.
    first_hour = max(0, (period.first + HOUR - 1) // HOUR)
    last_hour = (period.last + 1) // HOUR - 1
    labels = {
        hour: label_of(hour) if is_summed else None
        for hour, is_summed in hours_between(tx, first_hour, last_hour)
    }
    uncovered = period.first
    for label, run in groupby(labels, labels.get):
        if label is not None:
            hours = list(run)
            summed = Span(hours[0] * HOUR, (hours[-1] + 1) * HOUR - 1, is_summed=True)
            if uncovered < summed.first:
                yield Span(uncovered, summed.first - 1)
            yield summed
            uncovered = summed.last + 1
    if uncovered <= period.last:
        yield Span(uncovered, period.last)
