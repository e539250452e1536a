"""Takes samples from contenders in turns, so that a machine's moods fall on all alike."""

import random
import time
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from statistics import median
from typing import TypeVar

T = TypeVar("T")
Check = Callable[[T], bool]

# The first call of a turn finds the processor's caches full of another contender's work.
_CALLS_PER_TURN = 10
_SECONDS_PER_TURN = 0.1


async def in_turns(
    turns: Mapping[str, Callable[[], Awaitable[T]]], rounds: int
) -> dict[str, list[T]]:
    """What each gave in each round, in shuffled order. Several rounds follow one to warm up."""
    samples: dict[str, list[T]] = {name: [] for name in turns}
    rng = random.Random(0)
    for _ in range(rounds + (rounds > 1)):
        for name in rng.sample(list(turns), len(turns)):
            samples[name].append(await turns[name]())
    return {name: taken[-rounds:] for name, taken in samples.items()}


async def medians(
    calls: Mapping[str, Callable[[], Awaitable[T]]],
    rounds: int,
    check: Check[T] | Mapping[str, Check[T]] = lambda answer: True,
) -> dict[str, float]:
    """The median seconds of each call. Every answer is checked, off the clock."""

    async def turn(name: str) -> list[float]:
        is_right = check[name] if isinstance(check, Mapping) else check
        seconds: list[float] = []
        while len(seconds) < _CALLS_PER_TURN and sum(seconds) < _SECONDS_PER_TURN:
            start = time.perf_counter()
            answer = await calls[name]()
            seconds.append(time.perf_counter() - start)
            assert is_right(answer), f"{name} gave a wrong answer: {answer!r:.300}"
        return seconds

    samples = await in_turns({name: partial(turn, name) for name in calls}, rounds)
    return {name: median(s for turn in turns for s in turn) for name, turns in samples.items()}
