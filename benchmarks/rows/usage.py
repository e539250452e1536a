"""Usage reports over a big ledger: what they cost, and how long they hold up other requests."""

import asyncio
import json
import time
from contextlib import closing
from functools import partial
from typing import Any

from sqlalchemy import text

from jupyter_chat_store.queries import UsageReport
from jupyter_chat_store.store.usage import hourly_sums
from tests.harness.local_server import STORE

from ..plan import Plan
from ..result import OURS, Result
from ..servers import US, Client, PlainServer
from ..stores import Stores, engine_for, fill
from ..timing import medians

# Calls to five models, spread evenly over 2026, with a hundred in each conversation.
_FILL_LEDGER = text("""
    INSERT INTO chat_ledger (
        owner, generation_id, conversation_id, message_id, created_at,
        provider, model, input_tokens, output_tokens, cost_usd
    )
    WITH RECURSIVE numbers (n) AS (
        SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < :calls
    )
    SELECT
        'local', 'g' || n, 'c' || (n / 100), 'm' || n, 1767225600000000 + n * :interval,
        'provider' || (n % 5 / 2), 'model' || (n % 5), n % 9000, n % 900, n % 100 / 10000.0
    FROM numbers
""")
_YEAR = 365 * 24 * 3600 * 10**6
_SUMMED_REPORTS: dict[str, dict[str, Any]] = {
    "by model": {},
    "by day and model": {"by": "day", "then_by": "model", "tz": "Europe/Oslo"},
    "by day in India": {"by": "day", "tz": "Asia/Kolkata"},
}


async def growth(plan: Plan) -> list[Result]:
    many, stores = plan.sizes.calls, plan.stores
    base = f"at {many // 10:,}"
    small_url, large_url = await _filled(stores, many // 10), await _filled(stores, many)
    counts = {OURS: many, base: many // 10}
    checks = {name: partial(_has_calls, count) for name, count in counts.items()}
    results = []
    async with stores.open(small_url) as small, stores.open(large_url) as large:
        for job, query in (_SUMMED_REPORTS | {"by conversation": {"by": "conversation"}}).items():
            calls = {OURS: partial(large.usage, **query), base: partial(small.usage, **query)}
            times = await medians(calls, plan.sizes.slow_rounds, checks)
            target = 3 if job in _SUMMED_REPORTS else None
            measure, targets = f"Usage {job}, at {many:,} calls", (target, target)
            results.append(Result(measure, times, base, "time", *targets, on_postgres=targets))
    return results


async def waits(plan: Plan) -> list[Result]:
    many, base = plan.sizes.calls, "the three reports"
    url = await _filled(plan.stores, many)
    routes = {"a page": f"{STORE}/conversations/c0/messages", "`/api/status`": "api/status"}
    longest = dict.fromkeys(routes, 0.0)
    with PlainServer(plan.new_folder(), [US], url) as server, closing(Client(server)) as client:

        def report(by: str) -> None:
            with closing(Client(server)) as own:
                answer = asyncio.run(own.get(f"{STORE}/usage?by={by}"))
            assert json.loads(answer)["total"]["calls"] == many

        await client.get(routes["a page"])  # This opens the database.
        began = time.perf_counter()
        # These groupings read every call.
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


async def _filled(stores: Stores, calls: int) -> str:
    """The URL of a store whose ledger has so many calls, with every hour summed."""
    url = stores.url(f"{calls}calls")
    async with stores.open(url) as store:
        await fill(store, 1, 50)
        if not (await store.usage()).total.calls:
            with engine_for(url).connect() as connection:
                connection.execute(_FILL_LEDGER, {"calls": calls, "interval": _YEAR // calls})
        await hourly_sums.catch_up(store._database)
    return url


def _has_calls(count: int, report: UsageReport) -> bool:
    return report.total.calls == count
