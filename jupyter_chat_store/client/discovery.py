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

# For a server that listens on every address, the loopback address at which to reach it.
_EVERY_ADDRESS = {None: "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "[::1]"}


def connection_file() -> Path | None:
    """This kernel's connection file, or None outside a kernel."""
    # Outside a kernel, what ipykernel raises depends on which other application is running.
    with suppress(Exception):
        return Path(sys.modules["ipykernel"].get_connection_file())
    return None


def kernel_id() -> str | None:
    """This kernel's id, or None outside a kernel. Jupyter names the connection file after it."""
    file = connection_file()
    return file.stem.removeprefix("kernel-") if file else None


def reach(url: str, token: str | None, **options: Any) -> Connection:
    """Connect to a server that this account runs.

    On the loopback address its certificate is not checked, since the certificate won't name that
    address.
    """
    return Connection(
        url, token, is_own=True, **options | ({"verify": False} if is_local(url) else {})
    )


def own_server(token: str | None = None, **options: Any) -> Connection:
    """Connect to the server that started this kernel, or raise `UnavailableError`.

    That server is the parent process, or else the one that JupyterHub's variables name, or else the
    running server that knows this kernel's id.
    """
    hub_token = os.environ.get("JUPYTERHUB_API_TOKEN")
    servers = _listed()
    for server in servers:
        if str(server.get("pid")) == os.environ.get("JPY_PARENT_PID"):
            return reach(server["url"], token or server.get("token") or hub_token, **options)
    if hub_url := os.environ.get("JUPYTERHUB_SERVICE_URL"):
        prefix = os.environ.get("JUPYTERHUB_SERVICE_PREFIX")
        return reach(_reachable(hub_url, prefix), token or hub_token, **options)
    # On Windows, and behind a launcher, the kernel's parent process is not the server.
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
    """The token of the server at `url`, if this account runs it."""
    return next(
        (s.get("token") for s in _listed() if s["url"].rstrip("/") == url.rstrip("/")), None
    )


def _listed() -> list[dict[str, Any]]:
    """This account's running servers, from the files that `jupyter server list` reads."""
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
    """A URL to connect to, for a server that listens at the URL `bound` and serves `prefix`."""
    url = urlsplit(bound)
    if host := _EVERY_ADDRESS.get(url.hostname):
        url = url._replace(netloc=f"{host}:{url.port}" if url.port else host)
    return url._replace(path=prefix or url.path).geturl()
