"""The example's config on a real JupyterHub, with two users and one database."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError

import psutil
import pytest

from tests.harness.local_server import STORE, Chat, LocalServer, free_port, wait_for
from tests.harness.scripted_model import Reply, ScriptedModel
from tests.kernel.notebook import Notebook
from tests.support import PROJECT, needs, sql

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]

# Only who may log in, and how a server is started, differ from a real hub.
CONFIG = """
load_subconfig({example!r})
c.JupyterHub.authenticator_class = "null"
c.JupyterHub.spawner_class = "simple"
c.JupyterHub.bind_url = "http://127.0.0.1:{ports[0]}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{ports[1]}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{ports[2]}"
c.JupyterHub.services = [dict(name="test", api_token={token!r})]
c.JupyterHub.load_roles = [dict(name="admin", services=["test"])]
c.SimpleLocalProcessSpawner.home_dir_template = {folder!r} + "/{{username}}/root"
c.Spawner.http_timeout = c.Spawner.start_timeout = 240
c.Spawner.environment = {environment!r}
"""
READ = """
import json, os
from jupyter_chat_store import connect
store = connect()
said = [m.body for chat in store.list() for m in chat.messages()]
print(json.dumps([said, len(store.search("secret")), " ".join(os.environ.values())]))
"""


@pytest.fixture
def users(admin_url, tmp_path, cli):
    """A client of each user's server, with that user's own token."""
    for package in ("jupyterhub", "configurable_http_proxy", "jupyter_ai_jupyternaut"):
        needs(package)
    cli(admin_url, "db", "upgrade")
    with ScriptedModel(lambda request: Reply(f"Re: {request['messages'][-1]['content']}")) as model:
        hub, ports = LocalServer(tmp_path / "hub", model.url), [free_port() for _ in range(3)]
        hub.address = f"127.0.0.1:{ports[0]}"
        servers = {name: LocalServer(tmp_path / name, model.url) for name in ("alice", "bob")}
        for server in servers.values():
            server.write_config(server.root / ".jupyter")
        environment = {k: v for k, v in hub.environment.items() if not k.startswith("JUPYTER_")}
        example = str(PROJECT / "examples" / "jupyterhub_config.py")
        values = {"ports": ports, "token": hub.token, "environment": environment}
        config = CONFIG.format(example=example, folder=str(tmp_path), **values)
        (hub.folder / "jupyterhub_config.py").write_text(config)
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        with hub.log.open("wb") as log:
            process = psutil.Popen(
                [sys.executable, "-m", "jupyterhub"],
                cwd=hub.folder,
                env=os.environ | {"CHAT_STORE_ADMIN_URL": admin_url, "PATH": path},
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        try:
            yield spawned(hub, servers)
        finally:
            for started in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    started.kill()
            process.wait()
            print(hub.log.read_text())


def spawned(hub, servers):
    def answer(path):
        with suppress(OSError):
            return hub.request("GET", f"hub/api/{path}")

    wait_for(lambda: answer("users") is not None, "the hub", 120)
    for name, server in servers.items():
        hub.request("POST", f"hub/api/users/{name}")
        server.token = hub.request("POST", f"hub/api/users/{name}/tokens", {})["token"]
        server.address, server.log = f"{hub.address}/user/{name}", hub.log
        hub.request("POST", f"hub/api/users/{name}/server")
    wait_for(lambda: all(user["server"] for user in answer("users")), "the users' servers", 240)
    return servers


def test_each_user_chats_and_reads_only_their_own_history(users, admin_url, postgres):
    for name, server in users.items():
        with Chat(server, "same.chat") as chat:
            chat.ask(f"The secret of {name}")
        wait_for(lambda s=server: [m for m in s.messages("same.chat") if m["generations"]], "it")
    for name, server in users.items():
        notebook = Notebook(server, "read.ipynb")
        said, found, environment = json.loads(notebook.run(READ)["stdout"])
        assert (said, found) == ([f"The secret of {name}", f"Re: The secret of {name}"], 2)
        assert postgres.password not in environment
    owners = sql(admin_url, "SELECT owner FROM chat_conversations ORDER BY 1")
    assert owners == [("alice",), ("bob",)]
    users["alice"].address = users["bob"].address
    with pytest.raises(HTTPError, match="403"):
        users["alice"].request("GET", f"{STORE}/conversations")
    assert "postgresql://" not in users["bob"].log.read_text()
