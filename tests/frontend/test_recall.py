"""The recall switch and the footer's links, with real Jupyternaut and a scripted model endpoint."""

import json

import pytest

from tests.frontend.server import Server, reply, user
from tests.frontend.ui import expect
from tests.harness.scripted_model import Reply, ScriptedModel
from tests.hosts.rig import text_of
from tests.support import needs

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

TITLE = "<b>Field notes</b> from the long summer on the Palmer Archipelago"


def script(request):
    """Search, read around the first result, and answer with the last message that was read."""
    last = request["messages"][-1]
    if last["role"] != "tool":
        return Reply(tool=("search_chats", {"query": text_of(last)}))
    answer = json.loads(text_of(last))
    if "results" in answer:
        hit = answer["results"][0]
        return Reply(tool=("read_chat", {name: hit[name] for name in ("conversation_id", "seq")}))
    return Reply(f"You noted: {answer['messages'][-1]['text']}")


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    needs("jupyter_ai_jupyternaut")
    with (
        ScriptedModel(script) as model,
        Server(tmp_path_factory.mktemp("lab"), model.url) as server,
    ):
        yield server


def test_a_user_switches_recall_on_and_follows_a_reply_to_its_source(ui, server):
    older = server.add(user("Where do Gentoos nest?"), reply("On Biscoe Island."), title=TITLE)
    ui.start().show_history()
    switch = ui.history.get_by_role("switch", name="Let assistants read past chats")
    expect(switch).not_to_be_checked()
    expect(ui.history).to_contain_text("sends text from old chats to the provider")
    switch.click()
    expect(switch).to_be_checked()

    ui.page.locator(".jp-LauncherCard").filter(has_text="Chat").first.click()
    ui.say("Where do Gentoos nest?")
    expect(ui.chat.get_by_text("You noted: On Biscoe Island.")).to_be_visible()
    links = ui.footers.get_by_role("list", name="Conversations that this reply read")
    expect(links.get_by_role("button")).to_have_text([TITLE])
    links.get_by_role("button").click()
    expect(ui.messages.last).to_contain_text("On Biscoe Island.")

    server.store("DELETE", older)
    expect(ui.page.locator(".jp-ChatStore-recalled li")).to_have_text(["A deleted conversation"])
