"""Usage reports over a big ledger: what they cost, and how long they hold up other requests."""

import asyncio
import json
import time
from contextlib import closing
from functools import partial
from typing import Any

from sqlalchemy import text

from jupyter_chat_store.queries import UsageReport
from jupyter_chat_store.store import ChatStore
from jupyter_chat_store.store.usage import hourly_sums
from tests.harness.local_server import STORE

from .. import corpus
from ..plan import Plan
from ..result import OURS, Result
from ..servers import US, Client, PlainServer
from ..stores import Stores, engine_for, finish_indexing
from ..timing import medians

# Calls to five models, spread evenly over 2026. One conversation follows another.
_FILL_LEDGER = text("""
    INSERT INTO chat_ledger (
        owner, generation_id, conversation_id, message_id, created_at,
        provider, model, input_tokens, output_tokens, cost_usd
    )
    WITH RECURSIVE numbers (n) AS (
        SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < :calls
    )
    SELECT
        'local', 'g' || n, 'c' || (n / :length), 'reply', 1767225600000000 + n * :interval,
        'provider' || (n % 5 / 2), 'model' || (n % 5), n % 9000, n % 900, n % 100 / 10000.0
    FROM numbers
""")
_YEAR = 365 * 24 * 3600 * 10**6
_CALLS_PER_CONVERSATION = 100
_CONVERSATIONS_AT_ONCE = 100
_MOST_ROUNDS = 3
_BY_TIME_OR_MODEL: dict[str, dict[str, Any]] = {
    "by model": {},
    "by day and model": {"by": "day", "then_by": "model", "tz": "Europe/Oslo"},
    "by day in India": {"by": "day", "tz": "Asia/Kolkata"},
}
_BY_CONVERSATIONS: dict[str, dict[str, Any]] = {
    **{f"by {by}": {"by": by} for by in ("conversation", "tag", "path", "source", "author")},
    "for one tag": {"tag": "all"},
    "for one source": {"source": "api"},
}


async def growth(plan: Plan) -> list[Result]:
    many, stores = plan.sizes.calls, plan.stores
    few, base = many // 10, f"at {many // 10:,}"
    more, same = many // _CALLS_PER_CONVERSATION, few // _CALLS_PER_CONVERSATION
    checks = {OURS: partial(_has_calls, many), base: partial(_has_calls, few)}
    small_url, results = await _filled(stores, few, same), []
    for reports, conversations, suffix in (
        (_BY_TIME_OR_MODEL, more, ""),
        (_BY_CONVERSATIONS, more, " in ten times the conversations"),
        (_BY_CONVERSATIONS, same, " in the same conversations"),
    ):
        large_url = await _filled(stores, many, conversations)
        rounds = min(plan.sizes.slow_rounds, _MOST_ROUNDS) if suffix else plan.sizes.slow_rounds
        async with stores.open(small_url) as small, stores.open(large_url) as large:
            for job, query in reports.items():
                calls = {OURS: partial(large.usage, **query), base: partial(small.usage, **query)}
                times = await medians(calls, rounds, checks)
                measure = f"Usage {job}, at {many:,} calls{suffix}"
                results.append(Result(measure, times, base, "time", 3, 3, on_postgres=(3, 3)))
    return results


async def waits(plan: Plan) -> list[Result]:
    many, base = plan.sizes.calls, "the three reports"
    url = await _filled(plan.stores, many, many // _CALLS_PER_CONVERSATION)
    routes = {"a page": f"{STORE}/conversations/c0/messages", "`/api/status`": "api/status"}
    longest = dict.fromkeys(routes, 0.0)
    with PlainServer(plan.new_folder(), [US], url) as server, closing(Client(server)) as client:

        def report(by: str) -> None:
            with closing(Client(server)) as own:
                answer = asyncio.run(own.get(f"{STORE}/usage?by={by}"))
            assert json.loads(answer)["total"]["calls"] == many

        await client.get(routes["a page"])  # This opens the database.
        began = time.perf_counter()
        slowest = ("conversation", "tag", "source")
        reports = asyncio.gather(*(asyncio.to_thread(report, by) for by in slowest))
        while not reports.done():
            for name, route in routes.items():
                await asyncio.sleep(0.01)
                sent = time.perf_counter()
                await client.get(route)
                longest[name] = max(longest[name], time.perf_counter() - sent)
        await reports
        whole = time.perf_counter() - began
    during = f"during three usage reports over {many:,} calls"
    return [
        Result(f"Longest wait for {name}, {during}", {OURS: wait, base: whole}, base, "time")
        for name, wait in longest.items()
    ]


async def _filled(stores: Stores, calls: int, conversations: int) -> str:
    """The URL of a store with so many calls and conversations, and with every hour summed."""
    url = stores.url(f"{calls}calls{conversations}")
    async with stores.open(url) as store:
        if not (await store.usage()).total.calls:
            for first in range(0, conversations, _CONVERSATIONS_AT_ONCE):
                numbers = range(conversations)[first : first + _CONVERSATIONS_AT_ONCE]
                await asyncio.gather(*(_add_conversation(store, number) for number in numbers))
            await store.add_messages("c0", corpus.messages(50, "usage"))  # For a full page.
            await store.replies(limit=1)  # This finds who asked for each reply.
            await finish_indexing(store)
            shape = {"calls": calls, "length": calls // conversations, "interval": _YEAR // calls}
            with engine_for(url).connect() as connection:
                connection.execute(_FILL_LEDGER, shape)
        await hourly_sums.catch_up(store._database)
    return url


async def _add_conversation(store: ChatStore, number: int) -> None:
    labels = {"tags": ["all", f"tag{number % 20}"], "path": f"chats/{number}.chat"}
    conversation, _ = await store.create_conversation({"id": f"c{number}", **labels})
    prompt = {"id": "prompt", "role": "user", "body": "Hello", "author": {"id": f"u{number % 5}"}}
    await store.add_messages(conversation.id, [prompt, {"id": "reply", "role": "assistant"}])


def _has_calls(count: int, report: UsageReport) -> bool:
    return report.total.calls == count
