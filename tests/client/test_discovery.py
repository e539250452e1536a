"""How `connect()` finds a server."""

import json
import os
import subprocess
import sys
import tempfile

import pytest

from jupyter_chat_store import ChatStoreError, connect
from tests.harness.local_server import LocalServer, wait_for


@pytest.fixture(autouse=True)
def runtime(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("JUPYTERHUB_", "JPY_"))]:
        monkeypatch.delenv(name)
    (runtime := tmp_path / "runtime").mkdir()
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(runtime))
    return runtime


def test_without_a_server_the_error_says_what_to_pass():
    with pytest.raises(ChatStoreError, match=r"connect\(.*token="):
        connect()


def test_the_parent_is_picked_from_among_other_entries(server, runtime, monkeypatch):
    own = json.loads(next((server.folder / "runtime").glob("jpserver-*.json")).read_text())
    elsewhere = f"http://{server.address}/elsewhere/"
    entries = [own | {"pid": 1, "url": elsewhere}, {"pid": own["pid"], "url": elsewhere}, own, []]
    for number, entry in enumerate(entries):
        (runtime / f"jpserver-{number}.json").write_text(json.dumps(entry))
    (runtime / "jpserver-half-written.json").write_text("{")
    monkeypatch.setenv("JPY_PARENT_PID", str(own["pid"]))
    assert connect().status()["version"]
    assert connect(own["url"]).status()["version"]


def test_an_own_server_is_never_reached_through_a_proxy(server, model, runtime, monkeypatch):
    """A server that listens on every address is listed under its machine's name."""
    url = f"http://{server.address}/"
    entry = {"pid": 7, "url": url, "base_url": "/", "token": server.token}
    (runtime / "jpserver-7.json").write_text(json.dumps(entry))
    for module in ("connection", "discovery"):
        monkeypatch.setattr(f"jupyter_chat_store.client.{module}.is_local", lambda url: False)
    for name, value in {"JPY_PARENT_PID": "7", "http_proxy": model.url, "no_proxy": ""}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("NO_PROXY", raising=False)
    assert connect().status()["version"]
    assert connect(url).status()["version"]
    (runtime / "jpserver-7.json").unlink()
    with pytest.raises(ChatStoreError):
        connect(url, server.token).status()


def test_jupyterhubs_variables_are_used(server, monkeypatch):
    monkeypatch.setenv("JUPYTERHUB_SERVICE_URL", f"http://:{server.address.split(':')[1]}")
    monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", "/")
    monkeypatch.setenv("JUPYTERHUB_API_TOKEN", server.token)
    assert connect().status()["version"]


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs Unix sockets")
def test_a_socket_with_a_base_url_no_login_and_capture_off(
    server, tmp_path, runtime, model, monkeypatch
):
    extensions = server.config["ServerApp"]["jpserver_extensions"]
    environment = os.environ | LocalServer(tmp_path, model.url).environment | {"JUPYTER_TOKEN": ""}
    # A socket's path has to be short.
    with tempfile.TemporaryDirectory() as folder:
        options = [f"--sock={folder}/s", "--ServerApp.base_url=/user/ada/", "--allow-root"]
        options += ["--IdentityProvider.token=", "--ChatCapture.enabled=False"]
        options += [f"--ServerApp.jpserver_extensions={extensions}"]
        command = [sys.executable, "-m", "jupyter_server", *options]
        with subprocess.Popen(command, env=environment, cwd=tmp_path / "root") as process:
            try:
                wait_for(lambda: list(runtime.glob("jpserver-*-open.html")), "the server", 60)
                monkeypatch.setenv("JPY_PARENT_PID", str(process.pid))
                store = connect()
                assert store.create("Socket").add("user", "Hi").seq == 1
                monkeypatch.setattr("jupyter_chat_store.client.discovery.kernel_id", lambda: "k")
                with pytest.raises(ChatStoreError, match=r"ChatCapture\.enabled"):
                    store.notebook()
            finally:
                process.terminate()
