"""With us, Jupyternaut sends its model exactly what it sends without us in a chat never closed.

Each script is played on two real servers, and the requests that reach the model are compared.
"""

import json
import re
from contextlib import ExitStack

import pytest

from tests.harness.local_server import Chat, wait_for
from tests.harness.scripted_model import Reply
from tests.hosts.rig import Rig
from tests.support import needs

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

MODELS = [
    "openai/gpt-4o-mini",
    "deepseek/deepseek-reasoner",
    "anthropic/claude-sonnet-4-5",
    "gemini/gemini-2.5-flash",
]
# Jupyternaut's system prompt names the sender, who is otherwise a new random user at each login.
SENDER = {"username": "ada"}


def bash(command):
    return "bash", {"command": command}


def turn(*replies, body="Go on.", **fields):
    return {"body": body, "replies": replies, "fields": fields}


SCRIPTS = {
    "reasoning": [
        turn(Reply("Three.", reasoning="Count the species.")),
        turn(
            Reply(reasoning="Ask the shell.", tool=bash("echo 344")),
            Reply("344 rows.", reasoning="It said 344."),
        ),
    ],
    "text around tool calls": [
        turn(
            Reply("Let me look.", tool=bash("echo one")),
            Reply(" And again, é 数.", reasoning="Once more.", tool=bash("true")),
            Reply("Done."),
        )
    ],
    "placeholders": [
        turn(
            Reply(tool=bash("echo 'https://tides.example/v1?key={TIDE_KEY}'")),
            Reply("Set `Authorization: Bearer $TIDE_TOKEN_2024`."),
        )
    ],
    "a large paste": [turn(Reply("One.")), turn(Reply("Long."), body="tide table " * 25_500)],
    "a file and no text": [
        turn(Reply("A note."), body="", attachments=[{"type": "file", "value": "notes.txt"}])
    ],
    "failures": [
        turn(Reply("Refused.", status=400)),
        turn(Reply(tool=bash("echo kept")), Reply("Refused.", status=400)),
        turn(Reply("Half of an", drop=True)),
        turn(Reply("")),
        turn(Reply(tool=("no_such_tool", {"x": 1.5})), Reply("Sorry.")),
    ],
    "arguments that are not JSON": [
        turn(Reply("Trying.", tool=("bash", "echo not json")), Reply("Oh."))
    ],
}


class Player:
    """Plays scripts on one server."""

    def __init__(self, folder, with_us):
        self.rig = Rig(
            folder, {"ServerApp": {"jpserver_extensions": {"jupyter_chat_store": with_us}}}
        )
        self.rig.model.script = lambda request: (
            self.replies[0] if len(self.replies) == 1 else self.replies.pop(0)
        )
        (self.rig.server.root / "notes.txt").write_text("High tide is at six.")

    def play(self, chat, model, turns):
        """The requests that the turns bring about."""
        requests = self.rig.model.requests
        start = len(requests)
        for each in turns:
            self.replies = list(each["replies"])
            metadata = {"model": {"id": model}}
            chat.send(each["body"], sender=SENDER, metadata=metadata, **each["fields"])
            for is_writing in (True, False):
                chat.until(lambda f, s=is_writing: f.get("action") == "writing" and f["state"] == s)
        # LiteLLM makes up a random id for each of Gemini's tool calls.
        text = re.sub(r"call_[0-9a-f]{28}", "call_id", json.dumps(requests[start:]))
        return json.loads(text.replace(str(self.rig.server.root), "root"))

    def play_reopening(self, path, model, turns):
        requests = []
        for each in turns:
            with Chat(self.rig.server, path) as chat:
                requests += self.play(chat, model, [each])
            self.wait_until_closed(path)
        return requests

    def wait_until_closed(self, path):
        def count(event):
            return self.rig.server.log.read_text().count(f"{event}: {path} ")

        wait_for(lambda: count("Chat closed") == count("New chat detected"), "the chat to close")


@pytest.fixture(scope="module")
def players(tmp_path_factory):
    needs("jupyter_ai_jupyternaut")
    stock, ours = (Player(tmp_path_factory.mktemp("exact"), with_us) for with_us in (False, True))
    with ExitStack() as stack:
        for player in (stock, ours):
            stack.enter_context(player.rig.running())
        yield stock, ours
    assert ours.rig.our_errors() == []
    assert not stock.rig.server.database.exists()


def last_turn():
    return turn(Reply("Noted."), body="What was said?")


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("model", MODELS)
def test_a_chat_sends_the_same_requests_whether_or_not_it_is_reopened(players, model, script):
    stock, ours = players
    turns = [*SCRIPTS[script], last_turn()]
    if script == "arguments that are not JSON" and model.startswith("gemini"):
        turns[0] = turn(Reply("Trying.", tool=("bash", {})), Reply("Oh."))  # It sends only objects.
    name = re.sub(r"\W", "-", f"{model} {script}")
    with Chat(stock.rig.server, f"{name}.chat") as chat:
        expected = stock.play(chat, model, turns)
    assert len(expected) >= len(turns)
    with Chat(ours.rig.server, f"{name}.chat") as chat:
        assert ours.play(chat, model, turns) == expected
    assert ours.play_reopening(f"{name}-reopened.chat", model, turns) == expected


def test_a_restart_changes_nothing_and_the_reasoning_is_stored(players):
    stock, ours = players
    turns = [*SCRIPTS["reasoning"], *SCRIPTS["text around tool calls"]]
    expected = {}
    for number, model in enumerate(MODELS):
        with Chat(stock.rig.server, f"restart-{number}.chat") as chat:
            expected[model] = stock.play(chat, model, [*turns, last_turn()])[-1]
        with Chat(ours.rig.server, f"restart-{number}.chat") as chat:
            ours.play(chat, model, turns)
    ours.rig.server.__exit__()
    ours.rig.server.__enter__()
    for number, model in enumerate(MODELS):
        with Chat(ours.rig.server, f"restart-{number}.chat") as chat:
            assert ours.play(chat, model, [last_turn()]) == [expected[model]]
        stored = ours.rig.server.messages(chat.path)[3]
        assert stored["reasoning"] == "Ask the shell.\n\nIt said 344."
        assert [step["text"] for step in stored["steps"]] == ["", "344 rows."]
    # The comparison is worth something only if the signed thinking is in the requests at all.
    signature = SCRIPTS["reasoning"][1]["replies"][0].signature
    _, deepseek, claude, gemini = map(json.dumps, expected.values())
    assert '"reasoning_content": "Ask the shell."' in deepseek
    assert signature in claude
    assert signature in gemini
