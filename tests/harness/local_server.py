"""A real Jupyter server in a folder of its own, whose Jupyter AI talks only to a local endpoint."""

import itertools
import json
import os
import secrets
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import websocket
from jupyter_core.paths import jupyter_config_path
from jupyter_server.extension.config import ExtensionConfigManager

T = TypeVar("T")
Json = dict[str, Any]

JUPYTERNAUT = "jupyter-ai-personas::jupyter_ai_jupyternaut::JupyternautPersona"
STORE = "api/chat-store/v1"
API_KEY = "dummy-key-for-the-scripted-model"

_port_numbers = itertools.count(secrets.randbelow(500))


def wait_for(get: Callable[[], T], what: str, seconds: float = 30) -> T:
    deadline = time.monotonic() + seconds
    while not (found := get()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}.")
        time.sleep(0.05)
    return found


def free_port() -> int:
    """From this process's own range, below those that the system may hand out before it is used."""
    first = 10_000 + os.getpid() % 40 * 500
    while True:
        port = first + next(_port_numbers) % 500
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class LocalServer:
    """Runs while used as a context manager, and can be entered again to restart it."""

    def __init__(
        self, folder: Path, model_url: str, config: Json | None = None, python: str = sys.executable
    ) -> None:
        self.folder, self.root, self.log = folder, folder / "root", folder / "server.log"
        self.database = folder / "data" / "chat_store" / "chat.sqlite"
        self.root.mkdir(parents=True, exist_ok=True)
        self.token = secrets.token_hex()
        self.config = config or {}
        self.python = python
        self.environment = {
            "JUPYTER_DATA_DIR": str(folder / "data"),
            "JUPYTER_CONFIG_DIR": str(folder / "config"),
            "JUPYTER_RUNTIME_DIR": str(folder / "runtime"),
            "JUPYTER_CHAT_STORE_DB_URL": "",
            "JUPYTER_TOKEN": self.token,
            "OPENAI_API_KEY": API_KEY,
            "OPENAI_API_BASE": f"{model_url}/v1",
            "OPENAI_BASE_URL": f"{model_url}/v1",
            "ANTHROPIC_API_KEY": API_KEY,
            "ANTHROPIC_API_BASE": model_url,
            "ANTHROPIC_BASE_URL": model_url,
            "DEEPSEEK_API_KEY": API_KEY,
            "DEEPSEEK_API_BASE": f"{model_url}/v1",
            "GEMINI_API_KEY": API_KEY,
            "GEMINI_API_BASE": f"{model_url}/v1beta",
            # Each of these would otherwise fetch something from the internet.
            "LITELLM_OFFLINE_MODE": "true",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
            "FASTMCP_CHECK_FOR_UPDATES": "off",
        }

    def enable_only(self, *extensions: str) -> None:
        installed: Any = ExtensionConfigManager(read_config_path=jupyter_config_path())
        wanted = {name: name in extensions for name in installed.get_jpserver_extensions()}
        self.config.setdefault("ServerApp", {})["jpserver_extensions"] = wanted

    def write_config(self, folder: Path, **server_traits: Any) -> None:
        config: Json = {
            "ServerApp": {"root_dir": str(self.root), **server_traits},
            "JupyternautExtension": {"initial_language_model": "openai/gpt-4o-mini"},
            "MCPExtensionApp": {"mcp_port": free_port()},
            "PersonaManager": {"builtin_mcp_servers": []},
            "LabApp": {
                "news_url": None,
                "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
                "extension_manager": "readonly",
            },
        }
        config["ServerApp"] |= {"ip": "127.0.0.1", "allow_root": True, "open_browser": False}
        for section, values in self.config.items():
            config[section] = config.get(section, {}) | values
        folder.mkdir(exist_ok=True)
        (folder / "jupyter_server_config.json").write_text(json.dumps(config))

    def __enter__(self) -> "LocalServer":
        self.address = f"127.0.0.1:{(port := free_port())}"
        self.write_config(self.folder / "config", port=port, port_retries=0)
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [self.python, "-m", "jupyter_server"],
                cwd=self.root,
                env=os.environ | self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            wait_for(self._is_up, "the server to start", 120)
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *exc: object) -> None:
        if self.process.poll() is None:
            try:
                self.request("POST", "api/shutdown")
                self.process.wait(30)
            finally:
                self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def request(self, method: str, path: str, body: Any = None) -> Any:
        request = urllib.request.Request(
            f"http://{self.address}/{path}",
            data=None if body is None else json.dumps(body).encode(),
            headers={"Authorization": f"token {self.token}"},
            method=method,
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=60) as response:
            return json.loads(response.read() or "null")

    def conversation(self, path: str) -> Json | None:
        """The stored conversation of the chat file at `path`."""
        query = urllib.parse.urlencode({"path": path})
        found = self.request("GET", f"{STORE}/conversations?{query}")["conversations"]
        return found[0] if found else None

    def messages(self, path: str, query: str = "limit=1000") -> list[Json]:
        conversation = self.conversation(path)
        if conversation is None:
            return []
        route = f"{STORE}/conversations/{conversation['id']}/messages?{query}"
        return list(self.request("GET", route)["messages"])

    def _is_up(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"The server stopped:\n{self.log.read_text()}")
        # Until the server has announced itself, what answers on its port is some other program.
        runtime = Path(self.environment["JUPYTER_RUNTIME_DIR"])
        if not (runtime / f"jpserver-{self.process.pid}.json").exists():
            return False
        try:
            return bool(self.request("GET", "api/status"))
        except OSError:
            return False


class Chat:
    """A chat panel's connection to one `.chat` file."""

    def __init__(self, server: LocalServer, path: str, *, reconnecting: bool = False) -> None:
        """A tab that is `reconnecting` asks for `path` without looking for its file first."""
        self.path = path
        # As a panel does. Once a minute, the host drops any open chat that has no file.
        if not (reconnecting or (server.root / path).exists()):
            (server.root / path).touch()
        self.socket = websocket.create_connection(
            f"ws://{server.address}/api/chat/ws/{urllib.parse.quote(path)}",
            header=[f"Authorization: token {server.token}"],
            timeout=90,
            http_no_proxy=["127.0.0.1"],
            skip_utf8_validation=True,  # The client would do this in Python, very slowly.
        )
        self.opening = self.until(lambda frame: frame.get("action") == "connection")

    def __enter__(self) -> "Chat":
        return self

    def __exit__(self, *exc: object) -> None:
        self.socket.close()

    def send(self, body: str, to: str | None = JUPYTERNAUT, **fields: Any) -> str:
        message = {"id": str(uuid.uuid4()), "body": body, **fields}
        if to:
            message["metadata"] = {"to_persona": to, **message.get("metadata", {})}
        self.socket.send(json.dumps({"type": "client", "action": "send", **message}))
        return str(message["id"])

    def ask(self, body: str) -> None:
        """Send a prompt to Jupyternaut, and wait until it has answered."""
        self.send(body)
        for is_writing in (True, False):
            self.until(lambda f, s=is_writing: f.get("action") == "writing" and f["state"] == s)

    def edit(self, message_id: str, **fields: Any) -> None:
        self.socket.send(
            json.dumps({"type": "client", "action": "edit", "id": message_id, **fields})
        )

    def until(self, wanted: Callable[[Json], Any]) -> Json:
        while not wanted(frame := json.loads(self.socket.recv())):
            pass
        return dict(frame)
