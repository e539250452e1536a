"""Real servers with only the extensions that a row names."""

import http.client
import json
import re
import time
from pathlib import Path
from typing import Any

import psutil

from tests.harness.local_server import STORE, LocalServer

US = "jupyter_chat_store"
_START_TIMEOUT = 120


class PlainServer(LocalServer):
    def __init__(self, folder: Path, extensions: list[str], db_url: str = "") -> None:
        super().__init__(folder, "")
        self.enable_only(*extensions)
        self.environment["JUPYTER_CHAT_STORE_DB_URL"] = db_url
        # An install by uv has no bytecode yet. Without this, each start would time the compiler.
        self.environment["PYTHONDONTWRITEBYTECODE"] = ""
        self._extensions = set(extensions)

    def __enter__(self) -> "PlainServer":
        super().__enter__()
        loaded = set(
            re.findall(r"(\w+) \| extension was successfully loaded", self.log.read_text())
        )
        if loaded != self._extensions:
            self.kill()
            raise AssertionError(f"The server loaded {loaded}, not {self._extensions}.")
        return self

    def megabytes(self) -> float:
        return psutil.Process(self.process.pid).memory_info().rss / 1e6

    def _is_up(self) -> bool:
        # The usual pause between looks is a twentieth of the start that is being timed.
        deadline = time.monotonic() + _START_TIMEOUT
        while not (is_up := super()._is_up()) and time.monotonic() < deadline:
            time.sleep(0.003)
        return is_up


def wait_for_index(server: LocalServer) -> None:
    """A best-match search is answered only when all that was stored has been indexed."""
    server.request("GET", f"{STORE}/search?q=x&match=best")


class Client:
    """One kept-alive connection, and as little work as can be on this side of it."""

    def __init__(self, server: LocalServer) -> None:
        self._connection = http.client.HTTPConnection(server.address, timeout=60)
        self._headers = {"Authorization": f"token {server.token}"}

    async def get(self, path: str) -> bytes:
        return self._send("GET", path, None, 200)

    async def post(self, path: str, body: Any) -> bytes:
        return self._send("POST", path, json.dumps(body).encode(), 201)

    def close(self) -> None:
        self._connection.close()

    def _send(self, method: str, path: str, body: bytes | None, status: int) -> bytes:
        self._connection.request(method, f"/{path}", body, self._headers)
        response = self._connection.getresponse()
        answer = response.read()
        assert response.status == status, f"{method} {path} gave {response.status}: {answer!r}"
        return answer
