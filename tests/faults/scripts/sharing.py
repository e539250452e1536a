"""Several processes on one SQLite file."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from .checks import Run, check
from .server import PATIENCE, Server, heartbeat
from .traffic import Traffic


def sharing(run: Run) -> str:
    """Four servers write to one conversation, while the command line works on the same file."""
    store = run.folder / "store"
    servers = [Server(run.folder / str(n), store, timeout=PATIENCE) for n in range(4)]
    with ExitStack() as running:
        # Together, so that they race to make the database.
        with ThreadPoolExecutor(len(servers)) as pool:
            list(pool.map(running.enter_context, servers))
        traffic = Traffic(servers[0], "shared", run.seed)
        with heartbeat(*servers) as status, traffic.through(*servers):
            for number in range(run.rounds):
                _use_command_line(servers, run.folder, f"imported-{number}")
                traffic.await_each(traffic.acknowledged, *servers)
        check(not traffic.refused and not traffic.unanswered, "Some writes failed.")
        traffic.verify(servers[-1])
        servers[0].command("doctor")
    return (
        f"All {traffic.acknowledged.total():,} writes are there once, and took "
        f"{traffic.latencies}. /api/status took {status}."
    )


def _use_command_line(servers: list[Server], folder: Path, name: str) -> None:
    def check_all_answer(code: int) -> None:
        for server in servers:
            reply = server.call("GET", f"/conversations/{name}")
            check(reply.code == code, f"A server missed the command line's change: {reply}")

    file = folder / f"{name}.json"
    said = {"sender": "human", "text": "Hello."}
    file.write_text(json.dumps({"uuid": name, "chat_messages": [said]}))
    servers[0].command("import", file)
    check_all_answer(200)
    servers[0].command("backup", folder / f"backup-{name}")
    servers[0].command("delete", "--yes", name)
    check_all_answer(404)
