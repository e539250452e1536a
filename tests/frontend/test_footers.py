"""Footers, forks and deletions in Jupyter AI's chat panel, when things come late or go wrong."""

import re

import pytest

from tests.frontend.server import Server, reply, user
from tests.frontend.ui import expect
from tests.harness.local_server import wait_for
from tests.harness.scripted_model import Reply, ScriptedModel, many_words
from tests.hosts.rig import text_of
from tests.support import needs

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

SCRIPT = {"Say nothing.": Reply(""), "Count slowly.": Reply(many_words(3000), pause=0.2)}
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


class ServerAtOneAddress(Server):
    """Keeps its port when it is restarted, so that an open tab can reconnect."""

    port = None

    def write_config(self, folder, port, **traits):
        self.port = self.port or port
        self.address = f"127.0.0.1:{self.port}"
        super().write_config(folder, port=self.port, **traits)


@pytest.fixture(scope="module")
def model():
    def script(request):
        return SCRIPT.get(text_of(request["messages"][-1]), Reply("Noted."))

    with ScriptedModel(script) as model:
        yield model


@pytest.fixture(scope="module")
def server(browser, model, tmp_path_factory):
    needs("jupyter_ai_jupyternaut")
    with ServerAtOneAddress(tmp_path_factory.mktemp("server"), model.url) as server:
        yield server


def conversations(server):
    return server.store("GET", "/conversations")["conversations"]


def top_of(ui, text):
    ui.page.evaluate(TWO_FRAMES)
    return ui.chat.get_by_text(text, exact=True).bounding_box()["y"]


def test_late_footers_move_neither_the_end_of_a_chat_nor_what_is_being_read(ui, server):
    turns = [(user(f"Q{n}"), reply(f"A{n}", {"model": "m"})) for n in range(20)]
    paths = {}
    for title in ("At the end", "In the middle"):
        route = server.add(*sum(turns, ()), title=title)
        paths[title] = server.store("POST", f"{route}/restore", {})["path"]
    held = []
    ui.page.route(re.compile(r"/messages\?"), lambda request: held.append(request))

    def is_request_held():
        ui.page.evaluate(TWO_FRAMES)  # Playwright calls a route's handler only during such a call.
        return bool(held)

    def open_without_footers(path):
        ui.page.locator(".jp-DirListing-item").get_by_text(path).dblclick()
        expect(ui.footers).to_have_count(0)
        expect(ui.chat.get_by_text("A19", exact=True)).to_be_in_viewport()
        wait_for(is_request_held, "the footers' request")

    def let_footers_arrive():
        held.pop().continue_()
        expect(ui.footers).to_have_count(20)

    ui.start()
    open_without_footers(paths["At the end"])
    # On a busy machine, the panel's own scrolling can stop a little short of the end.
    ui.chat.get_by_text("A19", exact=True).evaluate("node => node.scrollIntoView()")
    let_footers_arrive()
    expect(ui.footers.last).to_be_in_viewport(ratio=1, timeout=10_000)

    open_without_footers(paths["In the middle"])
    ui.chat.get_by_text("Q10", exact=True).evaluate("node => node.scrollIntoView()")
    before = top_of(ui, "Q10")
    let_footers_arrive()
    assert top_of(ui, "Q10") == pytest.approx(before, abs=2)


def test_a_fork_offers_its_prompt_links_its_cells_and_closes_when_deleted(ui, server, model):
    server.add_notebook("old.ipynb", "first", "second")
    asked = user("First", cell={"path": "old.ipynb", "id": "second"})
    attached = [{"type": "file", "value": "notes.txt"}]
    (server.root / "notes.txt").write_text("Notes")
    messages = asked, reply("One."), user("Second", references=attached), reply("Two.")
    server.add(*messages, title="Both", source="kernel", path="old.ipynb")
    ui.start().open("Both")
    ui.messages.nth(2).get_by_role("button", name="Fork from here").dblclick()
    box = ui.chat.get_by_role("combobox")
    expect(box).to_have_value("Second")
    expect(box).to_be_focused()
    expect(ui.chat.get_by_text("notes.txt")).to_be_visible()
    ui.say("Second, edited")
    expect(ui.chat.get_by_text("Noted.")).to_be_visible()
    sent = [text_of(message) for message in model.requests[-1]["messages"][1:]]
    assert sent == ["First", "One.", "Second, edited"]
    fork, _original = conversations(server)

    server.request("PATCH", "api/contents/old.ipynb", {"path": "new.ipynb"})
    server.store("PATCH", f"/conversations/{fork['id']}", {"title": "The fork"})
    ui.open("The fork")
    ui.transcript.get_by_role("button", name="Cell in new.ipynb").click()
    expect(ui.page.locator(".jp-Cell.jp-mod-active")).to_contain_text("source of second")

    tab = ui.page.get_by_role("tab", name=fork["path"])
    expect(tab).to_be_visible()
    ui.act("The fork", "Delete…")
    ui.dialog.get_by_role("checkbox").check()
    ui.press("Delete")
    expect(tab).to_have_count(0)
    assert not (server.root / fork["path"]).exists()

    # A fork from the first prompt is empty. This one is deleted from outside the window.
    ui.open("Both")
    ui.messages.first.get_by_role("button", name="Fork from here").click()
    expect(box).to_have_value("First")
    ui.say("Count slowly.")
    expect(ui.chat.get_by_text("word0 word1")).to_be_visible()
    fork, _original = conversations(server)
    server.store("DELETE", f"/conversations/{fork['id']}")
    server.request("DELETE", f"api/contents/{fork['path']}")
    expect(ui.page.get_by_role("tab", name=fork["path"])).to_have_count(0)
    assert not (server.root / fork["path"]).exists()


def test_an_empty_reply_an_interrupted_reply_and_a_comment_through_a_crash(ui, server):
    ui.start()
    ui.page.locator(".jp-LauncherCard").filter(has_text="Chat").first.click()
    ui.say("Say nothing.")
    expect(ui.chat.get_by_text("Jupyternaut Empty reply")).to_be_visible()
    ui.footers.get_by_role("button", name="Bad reply").click()
    ui.say("Count slowly.")
    expect(ui.chat.get_by_text("word0 word1")).to_be_visible()
    bubble, following = (ui.chat.locator(".jp-chat-message").nth(n).bounding_box() for n in (0, 1))
    footer = ui.footers.bounding_box()
    assert footer["x"] < bubble["x"]
    assert bubble["y"] + bubble["height"] < footer["y"] < following["y"] - footer["height"]

    ui.footers.get_by_role("button", name="Add a comment").click()
    server.kill()
    dialog = ui.dialog.filter(has_text="Comment on This Reply")
    dialog.get_by_role("textbox").fill("It said nothing")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_contain_text("The Jupyter server could not be reached.")
    expect(dialog.get_by_role("textbox")).to_have_value("It said nothing")

    server.__enter__()
    dialog.get_by_role("button", name="Save").click()
    expect(ui.footers.first.get_by_label("Edit comment: It said nothing")).to_be_visible()
    expect(ui.footers.last).to_have_text("Interrupted before it finishedgpt-4o-mini")
