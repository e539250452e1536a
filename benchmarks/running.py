"""Runs the chosen rows several times, each time in a new process."""

import asyncio
import sys
import tempfile
import time
from argparse import Namespace
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from .plan import QUICK, Plan, Sizes
from .result import Result
from .rows import HUB_ROWS, SERVER_ROWS, STORE_ROWS, Row
from .stores import Stores
from .table import figure


def repeat(args: Namespace) -> dict[tuple[str, str], list[Result]]:
    """Every run's result, by database and measure."""
    measurements = defaultdict(list)
    for number in range(1, args.runs + 1):
        print(f"Run {number} of {args.runs}:", file=sys.stderr)
        # Runs in one process would share its caches and its allocator, and so vary too little.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            for database, results in process.submit(_run_once, args).result().items():
                for result in results:
                    measurements[database, result.measure].append(result)
    return measurements


def _run_once(args: Namespace) -> dict[str, list[Result]]:
    with tempfile.TemporaryDirectory(dir=args.keep) as scratch:
        return asyncio.run(_measure(args, Path(scratch).resolve()))


async def _measure(args: Namespace, scratch: Path) -> dict[str, list[Result]]:
    with ExitStack() as stack:

        async def plan_for(url: str) -> Plan:
            stores = stack.enter_context(Stores(url, scratch, keep=bool(args.keep)))
            async with stores.open(stores.url()) as store:
                await store.check()
            return Plan(QUICK if args.quick else Sizes(), stores, scratch)

        # Open both databases first, so that a bad URL is reported before any row has run.
        sqlite = await plan_for(f"sqlite:///{scratch.parent / 'sqlite'}")
        postgres = await plan_for(args.postgres) if args.postgres else None
        results = {"SQLite": await _run_rows(STORE_ROWS | SERVER_ROWS, args.rows, sqlite)}
        if postgres:
            print("On PostgreSQL:", file=sys.stderr)
            # Most targets were set for SQLite, which most peers stay on.
            results["PostgreSQL"] = [
                replace(result, must=result.on_postgres[0], goal=result.on_postgres[1])
                for result in await _run_rows(STORE_ROWS | HUB_ROWS, args.rows, postgres)
            ]
        return results


async def _run_rows(rows: dict[str, Row], names: list[str], plan: Plan) -> list[Result]:
    results = []
    for name in (name for name in rows if name in names):
        began = time.monotonic()
        for result in await rows[name](plan):
            results.append(result)
            each = "; ".join(f"{who} {figure(result, who)}" for who in result.figures)
            print(f"{result.measure}: {each}", file=sys.stderr)
        print(f"  `{name}` took {time.monotonic() - began:.0f} s", file=sys.stderr)
    return results
