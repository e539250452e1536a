"""The guides' examples, read from the pages and run against a real server."""

import json
import os
import re
import sys
import zipfile
from pathlib import Path

import pytest
from traitlets.config import Config

from jupyter_chat_store.store import ChatStore
from tests.harness.local_server import STORE, Chat, LocalServer, wait_for
from tests.harness.scripted_model import Reply, ScriptedModel
from tests.kernel.notebook import Notebook
from tests.support import PROJECT, local_postgres, needs, run

pytestmark = pytest.mark.slow

ANSWER = "There are three species."


def examples(page, language):
    text = (PROJECT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def shell(script, server, **variables):
    """The output of `script`, run in the server's root. Any command that fails is an error."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables |= {"PATH": path, "TOKEN": server.token, "no_proxy": "127.0.0.1"}
    return run(
        "bash", "-ec", script, cwd=server.root, env=os.environ | server.environment | variables
    )


def replies(server, path):
    return [m for m in server.messages(path) if m["generations"] and m["status"] == "complete"]


@pytest.fixture(scope="module")
def requests():
    return []


@pytest.fixture(scope="module")
def server(tmp_path_factory, requests):
    """A server in which Jupyternaut has answered one question."""
    needs("jupyter_ai")

    def script(request):
        requests.append(request)
        return Reply(ANSWER, tokens=(412, 15))

    with ScriptedModel(script) as model:
        server = LocalServer(tmp_path_factory.mktemp("server"), model.url)
        server.environment["IPYTHONDIR"] = str(server.folder / "ipython")
        personas = server.root / ".jupyter" / "personas"
        personas.mkdir(parents=True)
        (personas / "penguin_persona.py").write_text(examples("python", "python")[0])
        (personas / "penguin.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
        with server:
            with Chat(server, "first.chat") as chat:
                chat.send("Can read_csv count the species?")
                wait_for(lambda: replies(server, chat.path), "a reply", 90)
            yield server


@pytest.fixture(scope="module")
def notebook(server):
    notebook = Notebook(server, "examples.ipynb")
    yield notebook
    notebook.stop()


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("chats", f"{ANSWER}\ngpt-4o-mini stop 412 15\n"),
        ("usage", r"gpt-4o-mini \d+ \d+ \d"),
        ("replies", f"Can read_csv count the species\\?,{ANSWER},gpt-4o-mini"),
        ("hosts", r"(?s)'jupyter-ai': \{'state': 'on'.*'repair': \{'state': 'on'"),
        ("attachments", "Gentoo,5076"),
        ("search", r"Loading data \| Why does pd.read_csv"),
        ("providers", "^anthropic stop 12\n$"),
        ("resume", "^Penguins.chat\n$"),
        ("notebooks", f"user Name a penguin.\nassistant {ANSWER}\n"),
    ],
)
def test_a_guide_opens_with_a_cell_that_runs(notebook, page, printed):
    assert re.search(printed, notebook.run(examples(page, "python")[0])["stdout"])


def test_the_clients_examples_run_in_order(notebook):
    blocks, client, stream, tables, langchain = examples("notebooks", "python")[1:]
    assert notebook.run(blocks)["stdout"] == "2\n"
    assert ANSWER in notebook.run(client)["text/html"]
    assert notebook.run(stream)["stdout"] == ANSWER
    assert "gpt-4o" in notebook.run(tables)["text/plain"]
    notebook.run(langchain)
    assert notebook.run("print(history.messages[-1].content)")["stdout"] == f"{ANSWER}\n"


def test_the_example_persona_remembers_and_is_recorded(server, requests):
    persona = "jupyter-ai-personas::penguin_persona::PenguinPersona"
    with Chat(server, "persona.chat") as chat:
        for count, prompt in enumerate(["One", "Two"], 1):
            chat.send(prompt, to=persona)
            wait_for(lambda n=count: len(replies(server, chat.path)) == n, "a reply")
    assert [message["content"] for message in requests[-1]["messages"]] == ["One", ANSWER, "Two"]


def test_the_curl_examples_run(server):
    (server.root / "plot.png").write_bytes(b"a picture")
    script = "".join(examples(page, "sh")[0] for page in ("rest-api", "attachments", "usage"))
    output = shell(script.replace("localhost:8888", server.address), server)
    *_, page, attachment, usage = json.loads(f"[{output.replace('}{', '},{')}]")
    assert page["messages"][-1]["body"] == "How many species?"
    assert (attachment["name"], attachment["size"]) == ("plot.png", 9)
    assert "input_tokens" in usage["total"]


def test_the_command_line_examples_run(server):
    assert "count the species" in shell(examples("command-line", "sh")[0], server)
    shell(examples("import-export", "sh")[0], server)
    assert server.request("GET", f"{STORE}/search?q=Gentoo+penguins+live")["results"]
    assert zipfile.is_zipfile(server.root / "history.zip")
    shell(examples("storage", "sh")[0], server)
    assert (server.root / "chat-backup" / "chat.sqlite").exists()


async def test_the_privacy_settings_and_the_extension_example_run(tmp_path):
    c = Config()
    exec(examples("privacy", "python")[0], {"c": c})
    url = f"sqlite:///{tmp_path / 'chat.sqlite'}"
    store = ChatStore(config=c, db_url=url, attachments_url=str(tmp_path / "files"))
    # The first line only looks the store up in a server. The rest needs a coroutine around it.
    _, *lines = examples("python", "python")[1].replace("Hello", "I am 123-45-6789").splitlines()
    names = {"store": store}
    exec("\n    ".join(["async def example():", *lines, "return page"]), names)
    try:
        assert (await names["example"]()).messages[0].body == "I am [redacted]"
    finally:
        await store.close()


def test_the_postgresql_example_runs(tmp_path):
    with local_postgres() as postgres:
        script = re.sub(r"postgresql://\S+", '"$URL"', examples("postgresql", "sh")[0])
        output = shell(script, LocalServer(tmp_path, ""), URL=postgres.create_database())
    assert f"127.0.0.1:{postgres.port}" in output
