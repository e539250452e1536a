"""A server that is killed in the middle of its writes."""

import random
import time

from tests.harness.local_server import wait_for

from .checks import Run, check
from .server import Server
from .traffic import Traffic

_ROUNDS_PER_DOCTOR = 10


def kill(run: Run) -> str:
    """kill -9 a server under appends, deltas and uploads, once a round."""
    chance, server = random.Random(run.seed), Server(run.folder)
    rounds: list[Traffic] = []
    for number in range(run.rounds):
        with server:
            if rounds:
                _check_recovery(server, rounds[-1])
            if number % _ROUNDS_PER_DOCTOR == _ROUNDS_PER_DOCTOR - 1:
                server.command("doctor")
            rounds.append(traffic := Traffic(server, f"round-{number}", run.seed))
            with traffic.through(server, clients=3):
                traffic.await_each(traffic.acknowledged, server)
                time.sleep(chance.uniform(0, 0.6))
                server.kill()
            check(not traffic.refused, f"Writes were refused in round {number}.")
    with server:
        for traffic in rounds:
            _check_recovery(server, traffic)
        server.command("doctor")
    total = sum(traffic.acknowledged.total() for traffic in rounds)
    return f"{run.rounds} kills, and all {total:,} acknowledged writes are there once."


def _check_recovery(server: Server, traffic: Traffic) -> None:
    traffic.verify(server)
    # The server looks for dead writers as it starts, but reads don't wait long for that.
    wait_for(
        lambda: all(message["status"] != "streaming" for message in traffic.messages(server)),
        "the dead server's streams to be interrupted",
    )
