"""Our store against the peers, in one process."""

import asyncio
import itertools
from collections import Counter
from collections.abc import Iterable
from functools import partial

from jupyter_chat_store.queries import Match

from .. import corpus
from ..answers import holds
from ..contenders import line_up, pair_on_postgres
from ..contenders.base import CHAINLIT, CHAT_FILE, Contender
from ..plan import Plan
from ..result import FLOOR, OURS, Result
from ..stores import finish_indexing
from ..timing import medians

WRITERS = 32
_LISTED_LENGTH = 10


class _Appender:
    """Appends the same messages to each contender, and remembers how many."""

    def __init__(self) -> None:
        self._messages = corpus.messages(2000, "appended")
        self._sent: Counter[tuple[Contender, str]] = Counter()

    async def one(self, contender: Contender, conversation: str) -> None:
        self._sent[contender, conversation] += 1
        number = self._sent[contender, conversation] * WRITERS + int(conversation[1:])
        await contender.append(conversation, self._messages[number % len(self._messages)])

    async def check(self, before: int) -> None:
        for (contender, conversation), sent in self._sent.items():
            stored = await contender.newest(conversation, before + sent + 1)
            assert holds(before + sent)(stored), f"{contender.name} lost or repeated a message."


async def append(plan: Plan) -> list[Result]:
    length, appender = plan.sizes.length, _Appender()
    async with line_up(plan) as field:
        await _create(field.values(), "c0", length)
        calls = {name: partial(appender.one, each, "c0") for name, each in field.items()}
        times = await medians(calls, plan.sizes.rounds)
        await appender.check(length)
        best = _best_peer({name: time for name, time in times.items() if field[name].syncs})
    return [Result("One durable append", times, best, "time", 1.15, 1.0)]


async def writers(plan: Plan) -> list[Result]:
    conversations, appender = [f"c{number}" for number in range(WRITERS)], _Appender()

    async def write(contender: Contender, conversation: str) -> None:
        for _ in range(plan.sizes.appends_per_writer):
            await appender.one(contender, conversation)

    async def burst(contender: Contender) -> None:
        await asyncio.gather(*(write(contender, each) for each in conversations))

    async def burst_and_search(match: Match) -> None:
        await burst(field[OURS])
        await field[OURS].store.search("x", match=match)

    async def with_search(match: Match) -> dict[str, float]:
        await finish_indexing(field[OURS].store)
        ours = partial(burst_and_search, match)
        return await medians({OURS: ours, best: calls[best]}, plan.sizes.rounds)

    async with line_up(plan) as field:
        durable = [contender for contender in field.values() if contender.syncs]
        for conversation in conversations:
            await _create(durable, conversation, 0)
        calls = {contender.name: partial(burst, contender) for contender in durable}
        times = await medians(calls, plan.sizes.rounds)
        best = _best_peer(times)
        # Indexing comes in occasional passes, which a median leaves out. A search pays for it.
        words, stems = await with_search("all"), await with_search("best")
        await appender.check(0)
    times, words, stems = (
        {name: time / (WRITERS * plan.sizes.appends_per_writer) for name, time in bursts.items()}
        for bursts in (times, words, stems)
    )
    return [
        Result(f"{WRITERS} writers", times, best, "rate", 3, 6),
        Result(f"{WRITERS} writers, waiting for our search index", words, best, "rate", 1.5, 3),
        Result(
            f"{WRITERS} writers, waiting for the stems of best matches too", stems, best, "rate"
        ),
    ]


async def read(plan: Plan) -> list[Result]:
    length = plan.sizes.long
    async with line_up(plan) as field:
        last = (await _create(field.values(), "c0", length))[-1]["body"]

        async def newest(count: int) -> dict[str, float]:
            calls = {name: partial(each.newest, "c0", count) for name, each in field.items()}
            return await medians(calls, plan.sizes.slow_rounds, holds(count, text=last))

        page, whole = await newest(50), await newest(length)
    return [
        Result(f"Newest 50 of {length:,} as JSON", page, _best_peer(page), "speed", 2.5, 5),
        Result(f"All {length:,} as JSON", whole, _best_peer(whole), "speed", 5, 10),
    ]


async def delta(plan: Plan) -> list[Result]:
    length = plan.sizes.length
    sent = dict.fromkeys((OURS, CHAT_FILE), "")
    words = itertools.cycle(corpus.messages(1, "streamed")[0]["body"].split())

    async def extend(name: str) -> None:
        sent[name] += (word := f" {next(words)}")
        await field[name].extend_reply("c0", word)

    async with line_up(plan) as field:
        for name in sent:
            await _create([field[name]], "c0", length)
            await field[name].begin_reply("c0")
        times = await medians({name: partial(extend, name) for name in sent}, plan.sizes.rounds)
        for name, text in sent.items():
            stored = await field[name].newest("c0", length + 2)
            assert holds(length + 1, text=f'"{text}"')(stored), f"{name} lost a delta."
    measure = f"One streamed delta at {length:,} messages"
    return [Result(measure, times, CHAT_FILE, "speed", 50, 100)]


async def listing(plan: Plan) -> list[Result]:
    count, capped = plan.sizes.listed, f"{CHAINLIT}, limited to 20 threads"
    async with line_up(plan) as field:
        ours, chainlit = field[OURS], field[CHAINLIT]
        for number in range(count):
            await _create([ours, chainlit], f"c{number}", _LISTED_LENGTH)
        calls = {
            OURS: partial(ours.conversations, 20),
            CHAINLIT: partial(chainlit.conversations, 20),
            capped: partial(chainlit.conversations, 20, capped=True),
        }
        is_right = holds(20, "conversations", f'"c{count - 1}"')
        times = await medians(calls, plan.sizes.slow_rounds, is_right)
    measure = f"Newest 20 of {count:,} conversations"
    return [
        Result(measure, times, CHAINLIT, "speed", 300, 1000),
        Result(f"{measure}, with no next page", times, capped, "speed"),
    ]


async def on_postgres(plan: Plan) -> list[Result]:
    length, rounds, appender = plan.sizes.length, plan.sizes.rounds, _Appender()
    async with pair_on_postgres(plan) as pair:
        last = (await _create(pair, "c0", length))[-1]["body"]
        reads = {each.name: partial(each.newest, "c0", 50) for each in pair}
        pages = await medians(reads, rounds, holds(50, text=last))
        writes = {each.name: partial(appender.one, each, "c0") for each in pair}
        appends = await medians(writes, rounds)
        await appender.check(length)
    jobs = {"One durable append": appends, f"Newest 50 of {length:,} as JSON": pages}
    return [
        Result(f"{job}, on the same PostgreSQL", times, pair[1].name, "speed", on_postgres=(1, 2))
        for job, times in jobs.items()
    ]


async def _create(
    contenders: Iterable[Contender], conversation: str, length: int
) -> list[corpus.Json]:
    messages = corpus.messages(length, conversation)
    for contender in contenders:
        await contender.create(conversation, messages)
    return messages


def _best_peer(times: dict[str, float]) -> str:
    return min(times.keys() - {OURS, FLOOR}, key=times.__getitem__)
