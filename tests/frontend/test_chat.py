"""Jupyter AI's own chat panel, with real Jupyternaut and a scripted model endpoint."""

import hashlib
import re

import pytest

from tests.frontend.server import Server, reply, user
from tests.frontend.ui import expect
from tests.harness.scripted_model import Reply, ScriptedModel
from tests.hosts.rig import text_of
from tests.support import needs

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

SCRIPT = {
    "How many penguin species?": Reply("Three, counting the Chinstrap.", tokens=(1412, 38)),
    "Go on at length.": Reply("It all began", finish_reason="length"),
    "Say something rude.": Reply(finish_reason="content_filter"),
}


@pytest.fixture(scope="module")
def model():
    def script(request):
        return SCRIPT.get(text_of(request["messages"][-1]), Reply("Noted."))

    with ScriptedModel(script) as model:
        yield model


@pytest.fixture(scope="module")
def server(browser, model, tmp_path_factory):
    needs("jupyter_ai_jupyternaut")
    with Server(tmp_path_factory.mktemp("server"), model.url) as server:
        yield server


def remembered(ui, model):
    """What the model is sent before a new prompt, less its system prompt."""
    ui.say("And then?")
    expect(ui.chat.get_by_text("Noted.")).to_be_visible()
    *earlier, last = map(text_of, model.requests[-1]["messages"][1:])
    assert last == "And then?"
    return earlier


def test_a_chat_outlives_its_file_and_its_server_with_its_thumb_and_memory(ui, server, model):
    ui.start()
    ui.page.locator(".jp-LauncherCard").filter(has_text="Chat").first.click()
    ui.say("How many penguin species?")
    facts = re.compile(r"gpt-4o-mini · 1,412 tokens in, 38 out · \$0\.000\d+ · [\d.]+m?s")
    expect(ui.footers).to_have_text([facts])
    thumb = ui.footers.get_by_role("button", name="Good reply")
    thumb.click()
    ui.footers.get_by_role("button", name="Add a comment").click()
    ui.answer("Short and right", "Save")
    comment = ui.footers.get_by_role("button", name="Edit comment: Short and right")
    expect(comment).to_be_visible()

    ui.reload(restoring=".chat")
    expect(thumb).to_have_attribute("aria-pressed", "true")
    ui.footers.get_by_role("button", name="Generation details").click()
    expect(ui.dialog).to_contain_text('"finish_reason": "stop"')
    expect(ui.dialog).to_contain_text(f"chatcmpl-{SCRIPT['How many penguin species?'].id}")
    ui.press("Close")

    ui.page.goto("about:blank")
    (stored,) = server.store("GET", "/conversations")["conversations"]
    server.restart(meanwhile=(server.root / stored["path"]).unlink)

    ui.start().search("chinstr")
    ui.open("How many penguin species?")
    expect(ui.messages.last.get_by_label("Good reply")).to_have_attribute("aria-pressed", "true")
    ui.transcript.get_by_role("button", name="Continue in chat").click()
    expect(ui.footers).to_have_text([facts])
    expect(thumb).to_have_attribute("aria-pressed", "true")
    expect(comment).to_be_visible()
    assert remembered(ui, model) == ["How many penguin species?", "Three, counting the Chinstrap."]
    expect(ui.footers).to_have_count(2)
    (continued,) = server.store("GET", "/conversations")["conversations"]
    assert (continued["id"], continued["message_count"]) == (stored["id"], 4)


def test_a_fork_opens_as_a_chat_that_warns_of_cut_off_and_filtered_replies(ui, server, model):
    original = server.add(user("First"), reply("One."), user("Second"), reply("Two."), title="Both")
    ui.start().open("Both")
    ui.messages.nth(1).get_by_role("button", name="Fork from here").click()
    assert remembered(ui, model) == ["First", "One."]
    assert server.store("GET", original)["message_count"] == 4

    ui.say("Go on at length.")
    expect(ui.footers.last).to_contain_text("Cut off at the token limit")
    ui.say("Say something rude.")
    expect(ui.footers.last).to_contain_text("Filtered by the provider")

    ui.page.get_by_role("tab", name="Both", exact=True).click()
    expect(ui.messages).to_have_count(4)


def test_the_footers_of_a_long_chat_share_a_few_requests(ui, server):
    turns = [(user(f"Q{n}"), reply(f"A{n}", {"model": f"model-{n}"})) for n in range(60)]
    route = server.add(*sum(turns, ()), title="Long")
    path = server.store("POST", f"{route}/restore", {})["path"]
    server.store("PATCH", route, {"archived": True})
    ui.start(f"/tree/{path}")
    expect(ui.footers).to_have_text([f"model-{n}" for n in range(60)])
    assert len(ui.requests) < 15

    thumb = ui.footers.last.get_by_role("button", name="Bad reply")
    for rating, pressed in (({"rating": -1, "comment": None}, "true"), (None, "false")):
        thumb.click()
        expect(thumb).to_have_attribute("aria-pressed", pressed)
        assert server.store("GET", f"{route}/messages")["messages"][-1]["feedback"] == rating


def test_notebook_7_shows_the_history_a_transcript_and_the_chat_beside_the_notebook(ui, server):
    server.add_notebook("seven.ipynb", "first", "second")
    cell = {"path": "seven.ipynb", "id": "second"}
    server.add(user("From a cell", cell=cell), reply("Yes.", {"model": "gpt-4o"}))
    ui.visit("notebooks/seven.ipynb")
    expect(ui.page.get_by_text("source of second")).to_be_visible()
    expect(ui.page.get_by_text("Python 3 (ipykernel)")).to_be_visible()
    ui.page.get_by_role("menuitem", name="View").click()
    for item in ("Left Sidebar", "Chat history"):
        ui.page.locator(".lm-Menu").get_by_text(item).click()
    ui.history.get_by_role("button", name="Show usage").click()
    expect(ui.usage.get_by_role("table", name="Usage by Model")).to_contain_text("gpt-4o")

    ui.open("From a cell")
    ui.transcript.get_by_role("button", name="Cell in seven.ipynb").click()
    expect(ui.page.locator(".jp-Cell.jp-mod-active")).to_contain_text("source of second")
    ui.transcript.get_by_role("button", name="Continue in chat").click()
    expect(ui.footers).to_have_text(["gpt-4o"])
    ui.footers.get_by_role("button", name="Good reply").click()
    expect(ui.messages.last.get_by_label("Good reply")).to_have_attribute("aria-pressed", "true")


def test_markup_shows_as_text_or_is_sanitized_and_never_runs(ui, server):
    markup = '<img src="x" onerror="window.ran = true"><script>window.ran = true</script>'
    body = (
        f"zebra {markup}\n\n[a link](javascript:window.ran=true)\n\n"
        '<button data-commandlinker-command="chat-store:show-usage">a button</button>'
    )
    bundle = {"application/javascript": "window.ran = true", "text/html": f"bundle{markup}"}
    route = server.add(
        user(markup, id="asked", author={"name": markup}, cell={"path": markup, "id": "c"}),
        reply("", mime_model={"data": bundle, "trusted": True}),
        reply(
            body,
            {"model": markup, "response_id": markup, "input_tokens": 1},
            reasoning=markup,
            tool_calls=[{"name": markup, "arguments": {markup: markup}, "result": markup}],
            metadata={"generation_info": {markup: markup}},
        ),
        title=markup,
        tags=[markup],
    )
    server.store("PATCH", f"{route}/messages/asked", {"body": "Edited"})
    svg = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="top.ran = true"/>'
    server.attach(route, "asked", markup, "image/svg+xml", svg)

    def harmless():
        expect(
            ui.page.locator("[onerror], [href^='javascript'], .jp-ChatStore script")
        ).to_have_count(0)
        return ui.page.evaluate("window.ran") is None

    ui.start().open(markup)
    expect(ui.history.get_by_text(markup, exact=True)).to_have_count(4)
    expect(ui.page.get_by_role("tab", name=markup)).to_be_visible()
    for fold in ("Earlier revisions", "Reasoning", "Tool call"):
        ui.transcript.get_by_text(fold).click()
    expect(ui.transcript.locator(".jp-ChatStore-rendered img")).to_have_count(3)
    expect(ui.transcript.locator(".jp-ChatStore-code").last).to_have_text(markup)
    ui.transcript.get_by_text("a link").click()
    ui.transcript.get_by_text("a button").click()
    ui.transcript.get_by_role("button", name="Generation details").click()
    expect(ui.dialog.get_by_text(markup, exact=True)).to_have_count(2)
    assert harmless()
    ui.press("Close")
    expect(ui.usage).to_have_count(0)

    ui.act(markup, "Delete…")
    expect(ui.dialog).to_contain_text(markup)
    ui.press("Cancel")
    ui.command("Show Chat Usage")
    expect(ui.usage.get_by_role("rowheader", name=markup)).to_be_visible()
    ui.search("zebra")
    expect(ui.history.locator(".jp-ChatStore-snippet")).to_contain_text('zebra <img src="x"')
    assert harmless()

    ui.search("")
    server.add(reply("Plain.", {"model": markup}), title="For the panel")
    ui.act("For the panel", "Continue in Chat")
    expect(ui.footers).to_have_text([markup])
    assert harmless()


def test_a_chat_that_cannot_be_repaired_says_why(ui, server):
    damaged = b'{"messages": ['
    (server.root / "stuck.chat").write_bytes(damaged)
    # A folder has the name that the backup needs, which stops even root from writing it.
    (server.root / f"stuck.chat.{hashlib.sha256(damaged).hexdigest()[:8]}.bak").mkdir()
    ui.start()
    ui.page.locator(".jp-DirListing-item").get_by_text("stuck.chat", exact=True).dblclick()
    expect(ui.page.get_by_text("damaged and can't be repaired: Is a directory")).to_be_visible()
    assert (server.root / "stuck.chat").read_bytes() == damaged
