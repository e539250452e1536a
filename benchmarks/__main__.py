"""Measures the store against its peers and its targets, and prints a Markdown table."""

import argparse
import asyncio
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from . import publish
from .plan import QUICK, Plan, Sizes
from .result import Result
from .rows import HUB_ROWS, SERVER_ROWS, STORE_ROWS, Row
from .stores import Stores, postgres_version
from .table import figure, machine, table


def parse() -> argparse.Namespace:
    names = [*STORE_ROWS, *SERVER_ROWS, *HUB_ROWS]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(names)}; by default, all")
    add("--quick", action="store_true", help="use tiny sizes, and skip `reply` unless it is named")
    add("--keep", type=Path, metavar="FOLDER", help="work here, and keep the big stores for reuse")
    add("--postgres", metavar="URL", help="repeat the store's rows on this server, and run `hub`")
    add("--publish", action="store_true", help="write the table and chart into the docs")
    args = parser.parse_args()
    if unknown := [name for name in args.rows if name not in names]:
        parser.error(f"There is no row {unknown[0]!r}. Choose from {', '.join(names)}.")
    if "hub" in args.rows and not args.postgres:
        parser.error("`hub` needs --postgres.")
    if args.publish and args.rows:
        parser.error("--publish replaces the whole table, so it takes no rows.")
    if args.publish and not publish.has_markers():
        parser.error(f"{publish.PAGE} needs the lines {publish.BEGIN} and {publish.END}.")
    if not __debug__:
        parser.error("Run without -O, which would skip the checks on each answer.")
    args.rows = args.rows or [name for name in names if not (args.quick and name == "reply")]
    return args


async def run(rows: dict[str, Row], names: list[str], plan: Plan) -> list[Result]:
    results = []
    for name in (name for name in rows if name in names):
        began = time.monotonic()
        for result in await rows[name](plan):
            results.append(result)
            each = "; ".join(f"{who} {figure(result, who)}" for who in result.figures)
            print(f"{result.measure}: {each}", file=sys.stderr)
        print(f"  `{name}` took {time.monotonic() - began:.0f} s", file=sys.stderr)
    return results


async def measure(args: argparse.Namespace, scratch: Path) -> list[Result]:
    with ExitStack() as stack:

        async def plan_for(url: str) -> Plan:
            stores = stack.enter_context(Stores(url, scratch, keep=bool(args.keep)))
            async with stores.open(stores.url()) as store:
                await store.check()
            return Plan(QUICK if args.quick else Sizes(), stores, scratch)

        # Both come first, so that a bad URL doesn't wait for the other's rows to be found out.
        sqlite = await plan_for(f"sqlite:///{scratch.parent / 'sqlite'}")
        postgres = await plan_for(args.postgres) if args.postgres else None
        results = await run(STORE_ROWS | SERVER_ROWS, args.rows, sqlite)
        if postgres:
            print("On PostgreSQL:", file=sys.stderr)
            # The targets were set for SQLite, which the peers stay on.
            results += [
                replace(result, measure=f"PostgreSQL: {result.measure}", must=None, goal=None)
                for result in await run(STORE_ROWS | HUB_ROWS, args.rows, postgres)
            ]
        return results


def main() -> None:
    args = parse()
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.keep) as scratch:
        results = asyncio.run(measure(args, Path(scratch).resolve()))
    caveat = "A quick run, at tiny sizes. " if args.quick else ""
    setting = machine(args.postgres and postgres_version(args.postgres))
    report = f"{table(results)}\n\n{caveat}{setting}"
    print(report)
    if args.publish:
        publish.publish(report, results)


if __name__ == "__main__":
    main()
