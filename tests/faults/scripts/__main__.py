"""Runs the scripts, each in a temporary folder. The exit status is 1 unless all of them pass."""

import argparse
import shutil
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from . import flood, kill, kill_spool, kill_upgrade, limits, memory, outages, sharing
from .checks import Run, UnsupportedError

# With the number of rounds at full size.
SCRIPTS: dict[str, tuple[Callable[[Run], str], int]] = {
    "kill": (kill.kill, 200),
    "kill-spool": (kill_spool.kill_spool, 30),
    "kill-upgrade": (kill_upgrade.kill_upgrade, 30),
    "sharing": (sharing.sharing, 5),
    "full-disk": (outages.full_disk, 20),
    "read-only": (outages.read_only, 20),
    "lock": (outages.lock, 60),
    "limits": (limits.limits, 7),
    "memory": (memory.memory, len(memory.SHAPES)),
    "flood": (flood.flood, 4),
}


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m tests.faults.scripts",
        description=__doc__,
        epilog="\n".join(f"{name:12} {run.__doc__} ({n})" for name, (run, n) in SCRIPTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("name", nargs="?", choices=SCRIPTS, help="by default, all")
    parser.add_argument("--rounds", type=int, help="by default, the number in brackets")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    names = [options.name] if options.name else SCRIPTS
    failed = [name for name in names if not _passes(name, options.rounds, options.seed)]
    return 1 if failed else 0


def _passes(name: str, rounds: int | None, seed: int) -> bool:
    (script, full_size), began = SCRIPTS[name], time.monotonic()
    folder = Path(tempfile.mkdtemp(prefix=f"faults-{name}-"))
    try:
        result = script(Run(folder, rounds or full_size, seed))
    except Exception as error:
        if not isinstance(error, UnsupportedError):
            traceback.print_exc()
        print(f"{name}: FAILED: {error}\nThe servers' logs are under {folder}.", flush=True)
        return False
    shutil.rmtree(folder)
    print(f"{name}: passed in {time.monotonic() - began:.0f} s. {result}", flush=True)
    return True


if __name__ == "__main__":
    sys.exit(main())
