"""One server and one scripted model endpoint, shared by all the tests in this folder."""

import pytest

from jupyter_chat_store import connect
from tests.harness.local_server import LocalServer
from tests.harness.scripted_model import Reply, ScriptedModel


def script(request):
    said = request["messages"][-1]["content"]
    said = said if isinstance(said, str) else said[0]["text"]
    if said == "fail":
        return Reply("No such luck.", status=400)
    if said == "use a tool":
        return Reply(tool=("weigh", {"species": "Gentoo"}))
    return Reply(f"Re: {said}", delay=60 if said == "hang" else 0)


@pytest.fixture(scope="package")
def model():
    with ScriptedModel(script) as model:
        yield model


@pytest.fixture(scope="package")
def server(tmp_path_factory, model):
    """Without jupyterlab-chat, which notebooks must not need."""
    config = {"ChatStore": {"timeout": 0.3}, "ChatCapture": {"exclude": ["private"]}}
    server = LocalServer(tmp_path_factory.mktemp("server"), model.url, config)
    server.enable_only("jupyter_chat_store")
    server.environment["IPYTHONDIR"] = str(server.folder / "ipython")
    server.environment["ANTHROPIC_API_URL"] = model.url  # LangChain prefers this variable.
    with server:
        yield server


@pytest.fixture
def client(server):
    with connect(f"http://{server.address}/", server.token) as client:
        yield client


@pytest.fixture
def chat(client):
    return client.create()
