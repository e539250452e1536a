"""Real Jupyter AI, whose Jupyternaut and ACP agents get the tools while recall is on."""

import json
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from tests.harness.local_server import STORE, wait_for
from tests.harness.scripted_model import Reply
from tests.hosts.rig import Rig, text_of
from tests.support import bytes_in, needs

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

OURS = {"search_chats", "read_chat"}
# It offers no tools, because it ends at once. Agents are told of it all the same.
USERS_OWN = {"name": "own", "command": sys.executable, "args": ["-c", "input()"], "env": []}


class RecallRig(Rig):
    def __init__(self, folder):
        config = {"PersonaManager": {"builtin_mcp_servers": [USERS_OWN]}}
        super().__init__(folder / "server", config)
        personas = self.server.root / ".jupyter" / "personas"
        shutil.copytree(Path(__file__).with_name("personas"), personas, dirs_exist_ok=True)
        self._given = folder / "given.jsonl"
        # The model's endpoint stands in for a proxy too, so it sees whatever is sent through one.
        for name, value in {"http_proxy": self.model.url, "no_proxy": ""}.items():
            self.server.environment |= {name: value, name.upper(): value}
        self.server.environment["GIVEN"] = str(self._given)

    def store(self, method, route, body=None):
        return self.server.request(method, STORE + route, body)

    def switch(self, enabled):
        self.store("PUT", "/recall", {"enabled": enabled})

    def offered(self):
        """The names of the tools in the model's last request."""
        return {tool["function"]["name"] for tool in self.model.requests[-1]["tools"]}

    def last_result(self):
        return text_of(self.model.requests[-1]["messages"][-1])

    def given(self):
        """The MCP servers of the ACP session that began last, by name."""
        return {s["name"]: s for s in json.loads(self._given.read_text().splitlines()[-1])}

    def ask_agent(self, chat, name, text):
        """What the agent says of its session and prompt, and the results of its tool calls."""
        persona = f"jupyter-ai-personas::recalling_persona::{name}"
        prompt_id = chat.send(text, persona, metadata={"settings": {"__mode__": "plan"}})

        def replies():
            found = [m for m in self.server.messages(chat.path) if m["reply_to"] == prompt_id]
            return found and found[-1]["status"] == "complete" and found

        found = wait_for(replies, "the agent's reply")
        return json.loads(found[-1]["body"]), [c["result"] for m in found for c in m["tool_calls"]]


@pytest.fixture(scope="module")
def shared_rig(tmp_path_factory):
    needs("jupyter_ai_jupyternaut")
    with RecallRig(tmp_path_factory.mktemp("recall")).running() as rig:
        messages = [{"role": "user", "body": "Where do Gentoos nest?"}]
        messages += [{"role": "assistant", "body": "On Biscoe Island."}]
        rig.store("POST", "/conversations", {"id": "older"})
        rig.store("POST", "/conversations/older/messages", {"messages": messages})
        yield rig


@pytest.fixture
def rig(shared_rig):
    shared_rig.switch(False)
    yield shared_rig
    print(shared_rig.server.log.read_text()[-6000:])  # Shown if the test fails.
    assert shared_rig.our_errors() == []
    assert not any("jsonrpc" in request for request in shared_rig.model.requests)


def call(server, secret=None):
    """Start the MCP server as an agent would, and ask it for its tools."""
    ((name, own),) = [(variable["name"], variable["value"]) for variable in server["env"]]
    answer = subprocess.run(
        [server["command"], *server["args"]],
        env={name: own if secret is None else secret},
        input=b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}\n',
        capture_output=True,
        check=True,
    )
    return json.loads(answer.stdout)


def test_jupyternaut_finds_an_answer_in_an_older_chat_and_only_while_recall_is_on(rig):
    with rig.chat() as chat:
        rig.say(chat, Reply("Gentoos nest somewhere."))
        usual = rig.offered()
        assert not OURS & usual
        rig.switch(True)
        search = Reply(tool=("search_chats", {"query": "Gentoos nest"}))
        read = Reply(tool=("read_chat", {"conversation_id": "older", "seq": 1}))
        rig.say(chat, search, read, Reply("Biscoe."))
        assert rig.offered() == usual | OURS
        assert "On Biscoe Island." in rig.last_result()
        searched, _ = rig.server.messages(chat.path)[-1]["tool_calls"]
        hits = json.loads(searched["result"][0]["text"])["results"]
        assert {hit["conversation_id"] for hit in hits} == {"older"}

        own = rig.server.conversation(chat.path)["id"]
        rig.say(chat, Reply(tool=("read_chat", {"conversation_id": own})), Reply("Oh."))
        assert "No conversation with this" in rig.last_result()
        rig.store("POST", f"/conversations/{own}/fork", {})
        rig.say(chat, Reply(tool=("search_chats", {"query": "somewhere"})), Reply("Oh."))
        assert json.loads(rig.last_result())["results"] == []

        rig.switch(False)
        rig.say(chat, Reply("Fine."))
        assert rig.offered() == usual


def test_an_agent_that_loads_sessions_keeps_its_session_and_mode_through_each_switch(rig):
    with rig.chat() as chat:
        first, results = rig.ask_agent(chat, "Loads", "Read older")
        assert (results, rig.given()) == ([], {"own": USERS_OWN})
        for enabled in (True, False, True):
            rig.switch(enabled)
            said, results = rig.ask_agent(chat, "Loads", "Read older")
            assert said == {"session": first["session"], "mode": "plan", "prompt": "Read older"}
            assert ("On Biscoe Island." in str(results)) == enabled
            assert list(rig.given()) == ["own", "chat-store-recall"][: 1 + enabled]
        assert "Replayed" not in str(rig.server.messages(chat.path))


def test_an_agent_that_cannot_load_gets_a_new_session_with_the_chats_messages(rig):
    with rig.chat() as chat:
        first, _ = rig.ask_agent(chat, "Forgets", "Remember the walrus.")
        rig.switch(True)
        said, results = rig.ask_agent(chat, "Forgets", "Read older")
    assert said["session"] != first["session"]
    assert "Remember the walrus." in said["prompt"]
    assert "On Biscoe Island." in str(results)


def test_a_secret_opens_only_the_tools_is_never_written_down_and_ends_with_the_switch(rig):
    rig.switch(True)
    with rig.chat() as chat:
        said, results = rig.ask_agent(chat, "Forgets", "Read older")
        assert "On Biscoe Island." in str(results)
        assert "conversation_history" not in said["prompt"]  # Its first session had the tools.
        server = rig.given()["chat-store-recall"]
        secret = server["env"][0]["value"]
        assert rig.server.token not in str(server)
        assert {tool["name"] for tool in call(server)["result"]["tools"]} == OURS
        for wrong in ("", secret[:-1], "é", rig.server.token):
            assert call(server, wrong)["error"]["code"] == -32001
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for route in ("api/contents", f"{STORE}/conversations"):
            url, headers = (
                f"http://{rig.server.address}/{route}",
                {"Authorization": f"token {secret}"},
            )
            with pytest.raises(urllib.error.HTTPError, match="403"):
                direct.open(urllib.request.Request(url, headers=headers))
        for enabled in (False, True):
            rig.switch(enabled)
            assert call(server)["error"]["code"] == -32001
        rig.ask_agent(chat, "Forgets", "Read older")
        server = rig.given()["chat-store-recall"]
        assert "result" in call(server)
    wait_for(lambda: "error" in call(server), "the closed chat's secret to be refused")
    assert secret.encode() not in bytes_in(rig.server.folder)
