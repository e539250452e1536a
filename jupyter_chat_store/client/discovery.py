"""Finds the server that started this kernel."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from jupyter_core.paths import jupyter_runtime_dir

from ..errors import ChatStoreError, UnavailableError
from .connection import Connection, is_local

_EVERY_ADDRESS = {None: "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "[::1]"}


def kernel_id() -> str | None:
    """Jupyter names a kernel's connection file after its id."""
    with suppress(KeyError, RuntimeError):
        return Path(sys.modules["ipykernel"].get_connection_file()).stem.removeprefix("kernel-")
    return None


def reach(url: str, token: str | None, **options: Any) -> Connection:
    """For one of this account's servers, whose certificate never names the loopback address."""
    return Connection(
        url, token, is_own=True, **options | ({"verify": False} if is_local(url) else {})
    )


def own_server(token: str | None = None, **options: Any) -> Connection:
    hub_token = os.environ.get("JUPYTERHUB_API_TOKEN")
    servers = _listed()
    for server in servers:
        if str(server.get("pid")) == os.environ.get("JPY_PARENT_PID"):
            return reach(server["url"], token or server.get("token") or hub_token, **options)
    if hub_url := os.environ.get("JUPYTERHUB_SERVICE_URL"):
        prefix = os.environ.get("JUPYTERHUB_SERVICE_PREFIX")
        return reach(_reachable(hub_url, prefix), token or hub_token, **options)
    # On Windows, and behind a launcher, the parent's number is not the server's.
    if kernel := kernel_id():
        for server in servers:
            url, its_token = server["url"], token or server.get("token")
            asked = reach(url, its_token, **options | {"timeout": 2, "attempts": 1})
            with suppress(ChatStoreError):
                asked.request("GET", f"/api/kernels/{kernel}", prefix="")
                return reach(url, its_token, **options)
    raise UnavailableError(
        "No Jupyter server was found for this process. Pass its address and token, which "
        '`jupyter server list` shows: connect("http://localhost:8888/", token="...").',
        "server_not_found",
    )


def token_for(url: str) -> str | None:
    """The token of one of this account's own servers."""
    return next(
        (s.get("token") for s in _listed() if s["url"].rstrip("/") == url.rstrip("/")), None
    )


def _listed() -> list[dict[str, Any]]:
    servers = []
    for file in Path(jupyter_runtime_dir()).glob("jpserver-*.json"):
        with suppress(OSError, ValueError, KeyError, AttributeError):
            server = json.loads(file.read_bytes())
            if server.get("hostname") in ("0.0.0.0", "::") and not server.get("sock"):
                scheme, host = urlsplit(server["url"]).scheme, _EVERY_ADDRESS[server["hostname"]]
                server["url"] = f"{scheme}://{host}:{server['port']}{server['base_url']}"
            # Jupyter AI's MCP server is listed under the same pid, without a `base_url`.
            if "base_url" in server and server["url"]:
                servers.append(server)
    return servers


def _reachable(bound: str, prefix: str | None) -> str:
    url = urlsplit(bound)
    if host := _EVERY_ADDRESS.get(url.hostname):
        url = url._replace(netloc=f"{host}:{url.port}" if url.port else host)
    return url._replace(path=prefix or url.path).geturl()
