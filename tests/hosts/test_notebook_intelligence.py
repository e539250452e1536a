"""Real Notebook Intelligence, in an environment of its own."""

import json
import shutil
import uuid
from pathlib import Path

import pytest
import websocket

from tests.harness.local_server import API_KEY, STORE, wait_for
from tests.harness.scripted_model import Reply
from tests.hosts.rig import Rig
from tests.support import bytes_in, environment_with

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

WORDS = " ".join(f"word{n}" for n in range(100))
AGENT = {"chatMode": "agent", "toolSelections": {"builtinToolsets": ["nbi-notebook-edit"]}}


class Panel:
    """One tab. `chat_id` is the id that its panel gives all of its chats."""

    def __init__(self, server, chat_id):
        self.chat_id, self.frames = chat_id, []
        self.socket = websocket.create_connection(
            f"ws://{server.address}/notebook-intelligence/copilot",
            header=[f"Authorization: token {server.token}"],
            timeout=60,
            http_no_proxy=["127.0.0.1"],
        )

    def __enter__(self):
        return self

    def __exit__(self, *exc):
        self.socket.close()

    def send(self, kind, request_id=None, **data):
        frame = {"id": request_id or str(uuid.uuid4()), "type": kind}
        self.socket.send(json.dumps(frame | {"data": {"chatId": self.chat_id, **data}}))
        return frame["id"]

    def begin(self, prompt, **data):
        return self.send("chat-request", prompt=prompt, language="python", filename="", **data)

    def until(self, text):
        while True:
            frame = json.loads(self.socket.recv())
            if "id" in frame:  # The others are news of the host's own state.
                self.frames.append((frame["type"], frame["data"]))
            if frame["type"] == "run-ui-command":
                self.frames.pop()  # It has a random id.
                callback = frame["data"]["callback_id"]
                self.send("run-ui-command-response", frame["id"], callback_id=callback, result=42)
            if text in json.dumps(frame):
                return

    def ask(self, prompt, **data):
        self.begin(prompt, **data)
        self.until("stream-end")


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook-intelligence")
    python = environment_with(folder, "notebook-intelligence>=6.2,<6.3")
    shutil.copy(
        Path(__file__).with_name("scripted_participant.py"), *folder.glob("lib/*/site-packages")
    )
    (extension := folder / "share" / "jupyter" / "nbi_extensions" / "scripted").mkdir(parents=True)
    (extension / "extension.json").write_text('{"class": "scripted_participant.Extension"}')
    return python


def new_rig(python, folder, config=None):
    rig = Rig(folder, config, Panel, python=python)
    values = {"api_key": API_KEY, "model_id": "gpt-4o-mini", "base_url": f"{rig.model.url}/v1"}
    model = {"provider": "openai-compatible", "model": "openai-compatible-chat-model"}
    model["properties"] = [{"id": name, "value": value} for name, value in values.items()]
    settings = {"chat_model": model, "inline_completion_model": {"provider": "none"}}
    (folder / ".jupyter" / "nbi").mkdir(parents=True)
    (folder / ".jupyter" / "nbi" / "config.json").write_text(json.dumps(settings))
    # The host would otherwise download a tokenizer, look for Ollama, and start Claude Code.
    (tokenizers,) = Path(python).parents[1].glob("lib/*/*/litellm/litellm_core_utils/tokenizers")
    rig.server.environment |= {
        "HOME": str(folder),
        "TIKTOKEN_CACHE_DIR": str(tokenizers),
        "NBI_CLAUDE_CLI_PATH": str(folder / "missing"),
        "OLLAMA_HOST": rig.model.url,
        "HTTPS_PROXY": rig.model.url,
        "https_proxy": rig.model.url,
    }
    return rig


@pytest.fixture(scope="module")
def rig(python, tmp_path_factory):
    with new_rig(python, tmp_path_factory.mktemp("server")).running() as rig:
        yield rig
    # When the host refuses a frame, its traceback passes through our wrapper, `call`.
    assert [line for line in rig.our_errors() if not line.endswith(", in call")] == []


def conversations(rig):
    return rig.server.request("GET", f"{STORE}/conversations")["conversations"]


def stored(rig, first_prompt, count):
    """The `count` messages of the conversation that began with `first_prompt`, once finished."""

    def finished():
        for found in (c for c in conversations(rig) if c["title"] == first_prompt):
            assert found["source"] == "notebook-intelligence"
            route = f"{STORE}/conversations/{found['id']}/messages"
            messages = rig.server.request("GET", route)["messages"]
            is_over = all(message["status"] != "streaming" for message in messages)
            return is_over and len(messages) >= count and messages
        return None

    messages = wait_for(finished, f"{count} stored messages")
    assert len(messages) == count
    return messages


def test_a_prompt_and_its_reply_are_stored_with_the_call_behind_it(rig):
    (rig.server.root / "depths.csv").write_text("depth\n12\n")
    file = {"filePath": "depths.csv", "startLine": 1, "endLine": 2, "currentCellContents": None}
    reply = Reply("Twelve metres at most.", reasoning="Read the file.", pause=0.01)
    with rig.chat() as panel:
        panel.ask(text := rig.prompt(reply), additionalContext=[file])
    prompt, answer = stored(rig, text, 2)
    assert (prompt["role"], prompt["references"][0]["value"]) == ("user", "depths.csv")
    assert (answer["body"], answer["reasoning"]) == (reply.text, reply.reasoning)
    assert (answer["status"], answer["reply_to"]) == ("complete", prompt["id"])
    assert [call["response_id"] for call in answer["generations"]] == [f"chatcmpl-{reply.id}"]
    adapters = rig.server.request("GET", f"{STORE}/status")["capture"]["adapters"]
    assert adapters["notebook-intelligence"]["state"] == "on"


def test_agent_mode_keeps_its_tool_calls_and_counts_every_call(rig):
    replies = Reply("Counting.", tool=("get_number_of_cells", {})), Reply("It has 42 cells.")
    with rig.chat() as panel:
        panel.ask(text := rig.prompt(*replies), **AGENT)
    _, answer = stored(rig, text, 2)
    assert answer["body"].startswith("Counting.\n\n")
    assert answer["body"].endswith("\n\nIt has 42 cells.")
    assert [(c["name"], c["result"]) for c in answer["tool_calls"]] == [
        ("get_number_of_cells", "42")
    ]
    assert (answer["status"], answer["usage"]["calls"], answer["usage"]["input_tokens"]) == (
        "complete",
        2,
        24,
    )


def test_an_agent_whose_calls_are_not_heard_keeps_what_the_panel_shows(rig):
    with rig.chat() as panel:
        panel.ask("@scripted Go.")
        panel.ask("@scripted Fail.")
    _, answer, _, broken, notice = stored(rig, "@scripted Go.", 5)
    assert (answer["body"], answer["reasoning"]) == ("Looking.\n\nPenguins.", "Look first.")
    assert [(call["id"], call["name"]) for call in answer["tool_calls"]] == [("t1", "Read a.txt")]
    assert [m["status"] for m in (answer, broken, notice)] == ["complete", "interrupted", "error"]


@pytest.mark.parametrize("how", ["stop", "close the tab"])
def test_a_reply_that_is_cut_short_keeps_its_text(rig, how):
    with rig.chat() as panel:
        request_id = panel.begin(text := rig.prompt(Reply(WORDS, reasoning="Count.", pause=0.05)))
        panel.until("word2")
        if how == "stop":
            panel.send("cancel-chat-request", request_id)
            panel.until("stream-end")
    _, answer = stored(rig, text, 2)
    assert (answer["status"], len(answer["generations"])) == ("interrupted", 1)
    assert answer["reasoning"] == "Count."
    assert WORDS.startswith(answer["body"])
    assert "word2" in answer["body"]


def test_a_failed_call_is_an_error_without_the_key(rig):
    with rig.chat() as panel:
        panel.ask(text := rig.prompt(Reply(f"Bad key: {API_KEY}", status=401)))
        panel.ask(rig.prompt(Reply("Half an answer", drop=True)))
    _, notice, _, half, second_notice = stored(rig, text, 5)
    assert [m["status"] for m in (notice, half, second_notice)] == ["error", "interrupted", "error"]
    assert [call["finish_reason"] for call in notice["generations"]] == ["error"]
    assert half["body"] == "Half an answer"
    assert API_KEY.encode() not in bytes_in(rig.server.database.parent)


def test_each_tab_and_each_new_chat_has_its_own_conversation(rig):
    replies = [Reply(f"This is answer {n}.", pause=0.05) for n in range(3)]
    prompts = [rig.prompt(reply) for reply in replies]
    with rig.chat() as one, rig.chat() as other:
        one.begin(prompts[0])
        other.ask(prompts[1])
        one.until("stream-end")
        one.send("clear-chat-history")
        one.ask(prompts[2])
    for prompt, reply in zip(prompts, replies, strict=True):
        _, answer = stored(rig, prompt, 2)
        assert answer["body"] == reply.text
        assert [call["response_id"] for call in answer["generations"]] == [f"chatcmpl-{reply.id}"]


def test_a_panel_that_reconnects_goes_on_with_its_conversation(rig):
    prompts = [rig.prompt(Reply("Yes.")) for _ in range(3)]
    with rig.chat("reconnecting") as half_dead:
        half_dead.ask(prompts[0])
        with rig.chat("reconnecting") as panel:
            panel.ask(prompts[1])
    with rig.chat("reconnecting") as panel:
        panel.ask(prompts[2])
    assert [message["body"] for message in stored(rig, prompts[0], 6)[::2]] == prompts


def test_a_frame_that_the_host_refuses_does_not_switch_recording_off(rig):
    for bad in ("not JSON", "[]", '{"id": "1", "type": "chat-request", "data": {}}'):
        with rig.chat() as panel:
            panel.socket.send(bad)
    with rig.chat() as panel:
        panel.ask(text := rig.prompt(Reply("Still here.")))
    assert stored(rig, text, 2)[1]["body"] == "Still here."
    assert None not in [conversation["title"] for conversation in conversations(rig)]


def observed(rig):
    """What the panel and the model get from a few fixed prompts."""
    first = len(rig.model.requests)
    scripts = [
        ([Reply("Plain words.", reasoning="Hm.")], {}),
        ([Reply("No.", status=400)], {}),
        ([Reply(tool=("get_number_of_cells", {}), id="same"), Reply("42.")], AGENT),
    ]
    with rig.chat() as panel:
        for number, (replies, data) in enumerate(scripts):
            rig.scripts[text := f"prompt-{number:032}"] = replies
            panel.ask(text, **data)
    return panel.frames, rig.model.requests[first:]


@pytest.mark.parametrize("reason", ["ChatCapture.enabled", "release 6.2"])
def test_when_it_is_off_nothing_is_stored_and_the_host_behaves_the_same(
    rig, python, tmp_path, reason
):
    is_enabled = reason != "ChatCapture.enabled"
    off = new_rig(python, tmp_path, {"ChatCapture": {"enabled": is_enabled}})
    if is_enabled:
        (later := tmp_path / "later" / "notebook_intelligence-6.20.0.dist-info").mkdir(parents=True)
        (later / "METADATA").write_text("Name: notebook-intelligence\nVersion: 6.20.0\n")
        off.server.environment["PYTHONPATH"] = str(later.parent)
    with off.running():
        assert observed(off) == observed(rig)
        capture = off.server.request("GET", f"{STORE}/status")["capture"]
        assert conversations(off) == []
    assert reason in capture["adapters"]["notebook-intelligence"]["reason"]
    assert ["6.20.0" in warning for warning in capture["warnings"]] == [True] * is_enabled
