"""Real Jupyter AI 2, with LangChain 0.3, in an environment of its own."""

import json

import pytest
import websocket

from tests.harness.local_server import API_KEY, STORE, wait_for
from tests.harness.scripted_model import Reply
from tests.hosts.rig import Rig, text_of
from tests.support import bytes_in, environment_with

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

CONFIG = {
    "AiExtension": {
        "default_language_model": "openai-chat:gpt-4o-mini",
        "default_api_keys": {"OPENAI_API_KEY": API_KEY},
        "model_parameters": {"openai-chat:gpt-4o-mini": {"stream_usage": True}},
    }
}
WORDS = " ".join(f"word{n}" for n in range(30))


class Panel:
    def __init__(self, server, path):
        self.socket = websocket.create_connection(
            f"ws://{server.address}/api/ai/chats",
            header=[f"Authorization: token {server.token}"],
            timeout=60,
            http_no_proxy=["127.0.0.1"],
        )
        self.history = self.until("connection")["history"]["messages"]

    def __enter__(self):
        return self

    def __exit__(self, *exc):
        self.socket.close()

    def send(self, **frame):
        self.socket.send(json.dumps(frame))

    def until(self, kind, **fields):
        while (
            not ({"type": kind} | fields).items()
            <= (frame := json.loads(self.socket.recv())).items()
        ):
            pass
        return frame

    def ask(self, prompt, **fields):
        self.send(prompt=prompt, **fields)
        asked = self.until("human")
        self.until("agent-stream-chunk", stream_complete=True)
        return asked


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jupyter-ai-2")
    return environment_with(folder, "jupyter-ai>=2.31,<3", "langchain-openai<1")


@pytest.fixture
def rig(python, tmp_path):
    rig = Rig(tmp_path, CONFIG, Panel, python=python)
    with rig.model:
        yield rig
    assert rig.our_errors() == []


def conversations(rig):
    """The messages of each conversation, the newest first."""
    found = rig.server.request("GET", f"{STORE}/conversations")["conversations"]
    routes = [f"{STORE}/conversations/{conversation['id']}/messages" for conversation in found]
    return [rig.server.request("GET", route)["messages"] for route in routes]


def settled(rig, *counts):
    def stored():
        found = conversations(rig)
        done = all(m["status"] != "streaming" for messages in found for m in messages)
        return done and [len(messages) for messages in found] == list(counts) and found

    return wait_for(stored, f"conversations of {counts} messages")


def sent_to_model(rig):
    return [text_of(message).strip() for message in rig.model.requests[-1]["messages"][1:]]


def test_the_chat_and_the_memory_outlive_a_restart_until_they_are_cleared(rig):
    reply = Reply("One.", tokens=(62, 43))
    with rig.server, rig.chat() as panel:
        selection = {"type": "text", "source": "x = 1"}
        first = panel.ask(rig.prompt(reply), selection=selection)["body"].strip()
        unwanted = panel.ask(rig.prompt(Reply("Two.")))
        panel.send(type="clear", target=unwanted["id"])
        ((_, answer),) = settled(rig, 2)
        before = rig.server.request("GET", "api/ai/chats/history")["messages"]
        rig.server.request("POST", f"{STORE}/conversations/{answer['conversation_id']}/restore", {})
    assert answer["metadata"]["generation_info"]["finish_reason"] == "stop"
    assert [(g["provider"], g["input_tokens"]) for g in answer["generations"]] == [("openai", 62)]
    assert API_KEY.encode() not in bytes_in(rig.server.database.parent)

    with rig.server, rig.chat() as panel:
        assert sorted(panel.history, key=lambda message: message["time"])[1:] == before[1:]
        assert before[2]["metadata"]["finish_reason"] == "stop"
        panel.ask(third := rig.prompt(Reply("Three.")))
        assert sent_to_model(rig) == [first, "One.", third]
        settled(rig, 4)
        panel.send(prompt="/clear")
        panel.until("clear")
        panel.ask(rig.prompt(Reply("Four.")))
        settled(rig, 2, 4)

    with rig.server, rig.chat() as panel:
        assert [message["body"] for message in panel.history[2:]] == ["Four."]
        panel.send(type="clear")
        panel.until("clear")

    with rig.server, rig.chat() as panel:
        assert len(panel.history) == 1
        panel.ask(fifth := rig.prompt(Reply("Five.")))
        assert sent_to_model(rig) == [fifth]
        settled(rig, 2, 2, 4)


def test_every_handler_and_every_ending(rig):
    with rig.server:
        with rig.chat() as panel:
            error = {"name": "NameError", "value": "x", "traceback": []}
            cell = {"type": "cell-with-error", "source": "x", "error": error}
            panel.ask(f"/fix {rig.prompt(Reply('Define x.', tokens=(5, 1)))}", selection=cell)
            panel.send(prompt="/help")
            panel.until("agent")
            panel.send(prompt=rig.prompt(Reply("No such model.", status=400)))
            panel.until("agent")
            panel.send(prompt=rig.prompt(Reply(WORDS, pause=0.1)))
            panel.until("agent-stream-chunk", content=" word2")
            panel.send(type="stop")
            panel.until("agent-stream-chunk", stream_complete=True)
            for tokens in ((11, 1), (22, 2)):
                panel.send(prompt=rig.prompt(Reply(WORDS, tokens=tokens, pause=0.03)))
                panel.until("agent-stream")
        (messages,) = settled(rig, 12)
    replies = [message for message in messages if message["role"] == "assistant"]
    assert [(m["status"], m["usage"]["calls"], m["usage"]["input_tokens"]) for m in replies] == [
        ("complete", 1, 5),
        ("complete", 0, None),
        ("error", 1, None),
        ("interrupted", 1, None),
        ("complete", 1, 11),
        ("complete", 1, 22),
    ]
    assert replies[-1]["body"] == WORDS
