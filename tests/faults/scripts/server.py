"""A real server with our extension alone, and the ways to call, watch and confine it."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

from tests.harness.local_server import STORE, Json, LocalServer

from .checks import UnsupportedError, check

MIB = 2**20
# Only a hang takes this long, however busy the machine is.
PATIENCE = 300

Body = Json | bytes | Iterable[bytes] | None


class Reply(NamedTuple):
    code: int
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)

    def __str__(self) -> str:
        return f"{self.code} {self.body[:300].decode(errors='replace')}"


def reply_to(connection: HTTPConnection) -> Reply:
    with closing(connection):
        response = connection.getresponse()
        return Reply(response.status, response.read())


class Server(LocalServer):
    """Servers that are given one `store` folder share a database and its attachments."""

    def __init__(self, folder: Path, store: Path | None = None, **traits: Any) -> None:
        self.store = store or folder / "store"
        database = self.store / "chat.sqlite"
        places = {"db_url": f"sqlite:///{database}", "attachments_url": str(self.store / "files")}
        super().__init__(folder, "", {"ChatStore": places | traits})
        self.enable_only("jupyter_chat_store")
        self.database = database

    def send(self, verb: str, route: str, body: Body = None, **headers: str) -> HTTPConnection:
        """Leaves the reply unread. An iterable goes in chunks, unless its length is given."""
        connection = HTTPConnection(self.address, timeout=PATIENCE)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        try:
            connection.request(
                verb,
                f"/{STORE}{route}",
                json.dumps(body).encode() if isinstance(body, dict) else body,
                headers | {"Authorization": f"token {self.token}"},
            )
        except BaseException:
            connection.close()
            raise
        return connection

    def call(self, verb: str, route: str, body: Body = None, **headers: str) -> Reply:
        return reply_to(self.send(verb, route, body, **headers))

    def ok(self, verb: str, route: str, body: Body = None, **headers: str) -> Reply:
        reply = self.call(verb, route, body, **headers)
        check(reply.code < 300, f"{verb} {route[:100]} gave {reply}")
        return reply

    def command(self, *arguments: str | Path) -> None:
        """Run `jupyter chat-store` with this server's config."""
        done = subprocess.run(
            [sys.executable, "-m", "jupyter_chat_store.cli", *arguments],
            env=os.environ | self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        check(done.returncode == 0, f"`{arguments[0]}` failed: {done.stdout}{done.stderr}")

    def confine(self, **limits: int) -> None:
        """Set the running server's resource limits, such as `DATA` for its memory."""
        if sys.platform != "linux":
            raise UnsupportedError("needs Linux, to limit another process")
        import resource

        for name, limit in limits.items():
            try:
                resource.prlimit(
                    self.process.pid, getattr(resource, f"RLIMIT_{name}"), (limit,) * 2
                )
            except PermissionError:
                raise UnsupportedError(f"needs a hard RLIMIT_{name} of {limit:,}") from None

    def peak_mib(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) // 1024


class Latencies(list[float]):
    def __str__(self) -> str:
        median = sorted(self)[len(self) // 2]
        return f"{median * 1000:,.0f} ms at the median and {max(self) * 1000:,.0f} ms at worst"


@contextmanager
def heartbeat(*servers: Server) -> Iterator[Latencies]:
    """Ask Jupyter's own `/api/status` all the while. It must answer every time."""
    latencies, stop = Latencies(), threading.Event()

    def ask() -> None:
        while not (latencies and stop.wait(0.05)):
            for server in servers:
                began = time.monotonic()
                server.request("GET", "api/status")
                latencies.append(time.monotonic() - began)

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask)
        try:
            yield latencies
        finally:
            stop.set()
    check(not asking.exception(), f"/api/status did not answer: {asking.exception()!r}")
