"""The panel, the store and the model agree, whatever happens to a chat's file or to the server.

A seeded series of acts is played on a real server. After each, all three are compared with a
plain list of the turns that the chat should have.
"""

import json
import random
import re
import shutil
import signal
from dataclasses import dataclass, field
from itertools import count

import pytest

from tests.harness.local_server import STORE, Chat, wait_for
from tests.harness.scripted_model import Reply, many_words
from tests.hosts.rig import text_of
from tests.support import locked

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


def said(messages):
    """Those with text. As its process ends, Jupyternaut may add a notice, with or without us."""
    notice = r"(Error: |An error occurred .*RuntimeError: )Event loop is closed"
    return [m for m in messages if m["body"] and not re.match(notice, m["body"], re.DOTALL)]


@dataclass(frozen=True)
class Turn:
    prompt_id: str
    prompt: str
    shown: str
    """The reply as the panel shows it."""
    remembered: list[str]
    """The reply as the model is told of it."""
    status: str = "complete"


@dataclass
class Story:
    path: str
    turns: list[Turn] = field(default_factory=list)
    tab: Chat | None = None
    older: tuple[bytes, list[Turn]] | None = None


class World:
    def __init__(self, rig, seed):
        self.rig, self.server, self.random = rig, rig.server, random.Random(seed)
        self.numbers = count()
        self.stories = []
        self.replies = set()

    def new_path(self):
        return f"chat-{next(self.numbers)}.chat"

    def new_story(self):
        self.stories.append(story := Story(self.new_path()))
        self.save(story.path, "")
        return story

    def save(self, path, text):
        model = {"type": "file", "format": "text", "content": text}
        self.server.request("PUT", f"api/contents/{path}", model)

    def open(self, story, as_path=None):
        if story.tab is None:
            story.tab = Chat(self.server, as_path or story.path, reconnecting=True)
            assert [m["body"] for m in said(story.tab.opening["messages"])] == self.bodies(story)

    def close(self, story):
        if story.tab:
            line = f"(id={story.tab.opening['id']})"

            def closed():
                lines = [n for n in self.server.log.read_text().splitlines() if line in n]
                return "Chat closed" in lines[-1]

            story.tab.socket.close()
            story.tab = None
            wait_for(closed, "the chat to close")

    def bodies(self, story):
        return [text for turn in story.turns for text in (turn.prompt, turn.shown) if text]

    def ask(self, story):
        self.open(story)
        n = next(self.numbers)
        tool = ("bash", {"command": f"echo result-{n}"})
        answer = Reply(f"Answer {n}.", reasoning=f"Thought {n}. ")
        replies, remembered = self.random.choice(
            [
                ([answer], [answer.text]),
                ([Reply("Look. ", tool=tool), answer], ["Look.", f"result-{n}", answer.text]),
            ]
        )
        prompt, requests = self.rig.prompt(*replies), len(self.rig.model.requests)
        prompt_id = story.tab.send(prompt)
        for is_writing in (True, False):
            story.tab.until(
                lambda f, s=is_writing: f.get("action") == "writing" and f["state"] == s
            )
        sent = [text_of(m).strip() for m in self.rig.model.requests[requests]["messages"][1:-1]]
        assert sent == [text for t in story.turns for text in (t.prompt, *t.remembered) if text]
        shown = "".join(reply.reasoning + reply.text for reply in replies)
        story.turns.append(Turn(prompt_id, prompt, shown, remembered))
        self.replies.add(shown)

    def restart(self):
        """Tabs stay open, and reconnect by the names that they were opened with."""
        self.server.__exit__()
        self.server.__enter__()
        for story in self.stories:
            if tab := story.tab:
                tab.socket.close()
                story.tab = None
                self.open(story, tab.path)

    def check(self):
        def stored(story):
            return said(self.server.messages(story.path))

        def is_settled():
            # What the last server left on disk counts as pending only once this one has read it.
            unsaved = list(self.server.database.parent.glob("unsaved-*/*"))
            capture = self.server.request("GET", f"{STORE}/status")["capture"]
            statuses = {m["status"] for story in self.stories for m in stored(story)}
            return not (unsaved or capture["pending"] or "streaming" in statuses)

        wait_for(is_settled, "capture to catch up")
        for story in self.stories:
            assert [m["body"] for m in stored(story)] == self.bodies(story)
            statuses = [m["status"] for m in stored(story) if m["role"] == "assistant"]
            assert statuses == [turn.status for turn in story.turns]
        files = {file.name for file in self.server.root.glob("*.chat")}
        assert files == {story.path for story in self.stories}
        calls = self.server.request("GET", f"{STORE}/usage")["total"]["calls"]
        assert calls == len(self.rig.model.requests)

    def all_stored_text(self):
        found = self.server.request("GET", f"{STORE}/conversations?limit=1000")["conversations"]
        routes = (f"{STORE}/conversations/{c['id']}/messages?limit=1000" for c in found)
        return {
            m["body"] for route in routes for m in self.server.request("GET", route)["messages"]
        }


def reopen(world, story):
    world.close(story)


def rename_and_restart(world, story):
    world.open(story)
    for _ in range(world.random.randint(1, 2)):
        old, story.path = story.path, world.new_path()
        world.server.request("PATCH", f"api/contents/{old}", {"path": story.path})
    world.restart()


def put_an_older_copy_back(world, story):
    file = world.server.root / story.path
    world.close(story)
    if story.older is None:
        story.older = file.read_bytes(), list(story.turns)
        world.ask(story)
        world.close(story)
    (data, turns), story.older = story.older, (file.read_bytes(), story.turns)
    file.write_bytes(data)
    story.turns = turns


def go_on_in_a_copy_of_a_deleted_chat(world, story):
    world.close(story)
    copy, turns = world.new_path(), list(story.turns)
    shutil.copy(world.server.root / story.path, world.server.root / copy)
    world.ask(story)
    world.close(story)
    world.server.request("DELETE", f"api/contents/{story.path}")
    story.path, story.turns, story.older = copy, turns, None


def duplicate_an_open_chat(world, story):
    world.open(story)
    path = world.server.request("POST", "api/contents", {"copy_from": story.path})["path"]
    world.stories.append(copy := Story(path, list(story.turns)))
    world.ask(copy)


def empty_the_file_in_the_editor(world, story):
    world.close(story)
    world.save(story.path, world.random.choice(["", "{}", "\n"]))


def edit_a_prompt(world, story):
    world.open(story)
    n = world.random.randrange(len(story.turns))
    old, text = story.turns[n], f"Edited {next(world.numbers)}."
    if old.prompt:
        story.tab.edit(old.prompt_id, body=text, edited=True)
        story.turns[n] = Turn(old.prompt_id, text, old.shown, old.remembered, old.status)


def delete_a_prompt(world, story):
    world.open(story)
    old = story.turns[-1]
    if len(story.turns) > 1:
        story.tab.edit(old.prompt_id, body="", deleted=True)
        story.turns[-1] = Turn(old.prompt_id, "", old.shown, old.remembered, old.status)


def begin_a_chat_while_the_database_is_locked(world, _):
    with locked(world.server.database):
        story = world.new_story()
        world.ask(story)
        world.close(story)
        world.ask(story)
    world.check()
    route = f"{STORE}/conversations?host_id={story.tab.opening['id']}"
    assert len(world.server.request("GET", route)["conversations"]) == 1


def terminate_during_a_reply(world, story):
    world.open(story)
    prompt = world.rig.prompt(Reply(many_words(2000), pause=0.02))
    prompt_id = story.tab.send(prompt)
    story.tab.until(lambda frame: frame.get("message", {}).get("body", "").count("word") > 5)
    world.server.process.send_signal(signal.SIGTERM)
    world.server.process.wait(30)
    shown = said(json.loads((world.server.root / story.path).read_text())["messages"])[-1]["body"]
    story.turns.append(Turn(prompt_id, prompt, shown, [shown.strip()], "interrupted"))


def stop_during_a_reply(world, story):
    warnings = [line for line in world.rig.our_log() if not line.startswith("[I")]
    terminate_during_a_reply(world, story)
    assert [line for line in world.rig.our_log() if not line.startswith("[I")] == warnings
    for each in world.stories:
        if each.tab:
            each.tab.socket.close()
        each.tab = None
    world.restart()
    world.check()  # Before the chat is opened, so that its file can't make up for anything.


def stop_during_a_reply_while_the_database_is_locked(world, story):
    with locked(world.server.database):
        world.ask(story)
        terminate_during_a_reply(world, story)
    world.restart()


ACTS = [
    reopen,
    rename_and_restart,
    put_an_older_copy_back,
    put_an_older_copy_back,
    go_on_in_a_copy_of_a_deleted_chat,
    duplicate_an_open_chat,
    empty_the_file_in_the_editor,
    edit_a_prompt,
    delete_a_prompt,
    begin_a_chat_while_the_database_is_locked,
    stop_during_a_reply,
    stop_during_a_reply_while_the_database_is_locked,
]


@pytest.mark.parametrize(("seed", "patterns"), [(1, []), (2, [r"\d{3}-\d{2}-\d{4}"])])
def test_the_panel_the_store_and_the_model_agree(own_rig, seed, patterns):
    own_rig.server.config["ChatStore"]["redact_patterns"] = patterns
    world = World(own_rig, seed)
    with own_rig.server:
        world.ask(world.new_story())
        for act in world.random.sample(ACTS, len(ACTS)):
            story = world.random.choice(world.stories[:2])
            print(act.__name__, story.path)  # Shown if the test fails.
            act(world, story)
            world.ask(story)
            world.check()
        assert world.replies <= world.all_stored_text()
    assert list(own_rig.server.database.parent.glob("unsaved-*/*")) == []
