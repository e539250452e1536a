"""An upgrade from release 0.1.0 that is killed on its way."""

import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress

from tests.harness.local_server import wait_for
from tests.releases.source import PROGRAMS, unpack_release
from tests.support import run as output_of
from tests.support import sql

from .checks import Run, UnsupportedError, check
from .server import PATIENCE, Server

_CONVERSATIONS = 5
_REVISION = "SELECT version_num FROM chat_store_revision"
_RECORDS = "SELECT record FROM chat_messages ORDER BY conversation_id, seq"


def kill_upgrade(run: Run) -> str:
    """kill -9 the migration of a store that 0.1.0 wrote, once a round."""
    chance, server, released = random.Random(run.seed), Server(run.folder), run.folder / "released"
    with server:  # This writes the configuration that the commands read.
        pass
    _fill_as_0_1_0(server, run)
    records = sql(server.database, _RECORDS)
    server.store.rename(released)
    shutil.copytree(released, server.store)
    whole, unfinished = _upgrade(server, PATIENCE), 0
    for number in range(run.rounds):
        shutil.rmtree(server.store)
        shutil.copytree(released, server.store)
        _upgrade(server, chance.uniform(0, whole))
        # Look at a copy, so that the server is the first to open what the kill left.
        copy = shutil.copytree(server.store, run.folder / f"round-{number}")
        unfinished += sql(copy / server.database.name, _REVISION) == [("0001",)]
        shutil.rmtree(copy)
        with server:
            found = server.ok("GET", "/search?q=word1&limit=1").json["results"]
            check(found, f"Search finds nothing after round {number}.")
        check(sql(server.database, _RECORDS) == records, f"Round {number} changed a message.")
        server.command("doctor")
    return f"{run.rounds} kills, {unfinished} before the commit. Every message is unchanged."


def _fill_as_0_1_0(server: Server, run: Run) -> None:
    try:
        unpack_release(source := run.folder / "source")
    except LookupError as error:
        raise UnsupportedError(str(error)) from None
    shutil.rmtree(server.store, ignore_errors=True)
    arguments = (f"sqlite:///{server.database}", server.store / "files", str(_CONVERSATIONS))
    environment = os.environ | server.environment | {"PYTHONPATH": str(source)}
    output_of(sys.executable, PROGRAMS / "fill.py", *arguments, cwd=run.folder, env=environment)


def _upgrade(server: Server, seconds: float) -> float:
    """Run `db upgrade` for at most `seconds` from when its backup begins. Gives the time it had."""
    command = [sys.executable, "-m", "jupyter_chat_store.cli", "db", "upgrade"]
    environment = os.environ | server.environment
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        wait_for(lambda: any(server.store.glob("*backup-0001*")), "the backup to begin")
        began = time.monotonic()
        with suppress(subprocess.TimeoutExpired):
            check(process.wait(seconds) == 0, "`db upgrade` failed.")
        process.kill()
    return time.monotonic() - began
