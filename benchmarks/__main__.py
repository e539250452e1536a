"""Measures the store against its peers and its targets, and prints Markdown tables."""

import argparse
from pathlib import Path

from . import publish
from .machine import commit, machine
from .result import summarize
from .rows import HUB_ROWS, SERVER_ROWS, STORE_ROWS
from .running import repeat
from .stores import postgres_version
from .table import report, targets


def parse() -> argparse.Namespace:
    names = [*STORE_ROWS, *SERVER_ROWS, *HUB_ROWS]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(names)}; by default, all")
    add("--runs", type=int, default=3, metavar="N", help="run each row N times; by default, 3")
    add("--quick", action="store_true", help="use tiny sizes, and skip `reply` unless it is named")
    add("--keep", type=Path, metavar="FOLDER", help="work here, and keep the big stores for reuse")
    add("--postgres", metavar="URL", help="repeat the store's rows on this server, and add its own")
    add("--publish", action="store_true", help="put these rows' figures into the docs")
    args = parser.parse_args()
    if unknown := [name for name in args.rows if name not in names]:
        parser.error(f"There is no row {unknown[0]!r}. Choose from {', '.join(names)}.")
    if not args.postgres and (needy := [name for name in args.rows if name in HUB_ROWS]):
        parser.error(f"`{needy[0]}` needs --postgres.")
    if args.runs < 1:
        parser.error("--runs must be at least 1.")
    if args.publish and args.quick:
        parser.error("The figures of a --quick run mean nothing, so they can't be published.")
    if args.publish and not publish.has_markers():
        parser.error(f"{publish.PAGE} needs the lines {publish.BEGIN} and {publish.END}.")
    if not __debug__:
        parser.error("Run without -O, which would skip the checks on each answer.")
    args.rows = args.rows or [name for name in names if not (args.quick and name == "reply")]
    return args


def main() -> None:
    args = parse()
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
    code, setting = commit(), machine(args.postgres and postgres_version(args.postgres))
    measurements = repeat(args)
    summaries = [
        summarize(runs, database, code, setting) for (database, _), runs in measurements.items()
    ]
    print(f"{report(summaries)}\n\n### Targets\n\n{targets(measurements.values())}")
    if args.quick:
        print("\nThis was a quick run, at tiny sizes.")
    if args.publish:
        publish.publish(summaries)


if __name__ == "__main__":
    main()
