"""The dialogs that change a conversation, and the notice of an import."""

import json

import pytest

from tests.frontend.server import quick_server, user
from tests.frontend.ui import Ui, expect

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with quick_server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture(scope="module")
def ui(browser, server):
    """One page for all these tests, each of which has its own conversations."""
    with browser.new_page() as page:
        (ui := Ui(page, server)).start().show_history()
        yield ui
    assert ui.errors == []


@pytest.fixture(autouse=True)
def _tidy_page(ui):
    """Keep a test that fails with a dialog open from failing the next."""
    yield
    ui.page.unroute_all()
    ui.page.keyboard.press("Escape")


def test_a_dialog_that_fails_keeps_what_was_typed_and_says_why(ui, server):
    route = server.add(user("To rename"))
    title = "Why the Gentoo penguins of Biscoe Island are heavier than the others"
    field, alert = ui.dialog.get_by_role("textbox"), ui.dialog.get_by_role("alert")
    ui.act("To rename", "Rename…")
    expect(field).to_be_focused()
    ui.page.keyboard.insert_text(title)
    assert field.evaluate("field => field.scrollWidth <= field.clientWidth")

    with ui.outage():
        ui.page.keyboard.press("Enter")
        expect(alert).to_have_text("The Jupyter server could not be reached.")
    with ui.outage(502):
        ui.page.keyboard.press("Enter")
        expect(alert).to_contain_text("It may be stopped or restarting.")
    expect(field).to_have_value(title)
    ui.press("Rename")
    assert server.store("GET", route)["title"] == title

    ui.act(title, "Rename…")
    field.fill("Too late")
    server.store("DELETE", route)
    ui.page.keyboard.press("Enter")
    expect(alert).to_have_text("This conversation has been deleted.")
    ui.press("Cancel")


def test_a_file_that_cannot_be_deleted_can_be_tried_again(ui, server):
    route = server.add(user("To delete"))
    file = server.root / server.store("POST", f"{route}/restore", {})["path"]
    ui.act("To delete", "Delete…")
    expect(ui.dialog.get_by_role("button", name="Cancel")).to_be_focused()
    ui.dialog.get_by_role("checkbox").check()
    ui.page.route("**/api/contents/*.chat*", lambda route: route.abort())
    ui.dialog.get_by_role("button", name="Delete").click()
    expect(ui.dialog.get_by_role("alert")).to_contain_text("is deleted, but its file is not")
    ui.page.unroute_all()
    ui.press("Delete")
    assert not file.exists()


def test_tags_are_suggested_once_and_another_tabs_change_is_kept(ui, server):
    for tag in ("Thesis", "thesis", "thesis", "theory"):
        server.add(user("Tagged already"), tags=[tag])
    route = server.add(user("To tag"), tags=["mine", "theirs", "kept"])
    field = ui.dialog.get_by_role("textbox")
    ui.act("To tag", "Edit Tags…")
    expect(field).to_be_focused()
    server.store("PATCH", route, {"tags": ["mine", "kept", "from the other tab"]})

    field.fill("x" * 201)
    field.press("Enter")
    expect(ui.dialog.get_by_role("alert")).to_have_text("A tag can have at most 200 characters.")
    field.fill("theirs, kept, THE")
    suggestions = ui.dialog.get_by_role("group", name="Suggested tags").get_by_role("button")
    expect(suggestions).to_have_text(["thesis", "theory"])
    for key in ("Tab", "Enter"):
        ui.page.keyboard.press(key)
    ui.page.keyboard.type("new")
    expect(field).to_have_value("theirs, kept, thesis, new")
    ui.press("Save")
    assert server.store("GET", route)["tags"] == ["kept", "from the other tab", "thesis", "new"]


def chatgpt_export():
    """A conversation whose reply was regenerated, and then had a part of an unknown kind."""

    def node(id_, parent, role, content):
        message = {"id": id_, "author": {"role": role}, "create_time": 1e9, "content": content}
        return {"id": id_, "parent": parent, "message": message}

    nodes = [
        node("asked", None, "user", {"content_type": "text", "parts": ["Name a penguin"]}),
        node("hidden", "asked", "assistant", {"content_type": "text", "parts": ["Gentoo"]}),
        node("shown", "asked", "assistant", {"content_type": "hologram"}),
    ]
    mapping = {node["id"]: node for node in nodes}
    return [{"id": "export", "title": "Exported", "current_node": "shown", "mapping": mapping}]


def test_each_imported_file_has_its_own_notice_which_says_if_its_list_is_cut_short(ui, tmp_path):
    (export := tmp_path / "conversations.json").write_text(json.dumps(chatgpt_export()))
    lines = [{"messages": [{"role": "user", "content": "Hello"}]}, *[{"odd": 1}] * 1005]
    odd = tmp_path / f"batch-{'long' * 40}-7.jsonl"
    odd.write_text("\n".join(map(json.dumps, lines)))
    ui.upload(export, odd)

    expect(ui.toasts.filter(has_text="conversations.json")).to_have_text(
        "conversations.json: 1 new, 0 updated, 0 unchanged, 0 skipped. "
        "1 hidden branch left out. 1 warning."
    )
    notice = ui.page.get_by_role("alert").filter(has_text="batch-long")
    expect(notice).to_contain_text("-7.jsonl: 1 new, 0 updated, 0 unchanged, 1,005 skipped.")
    notice.get_by_role("button", name="Show details").click()
    expect(ui.dialog).to_contain_text("This list is cut short. It has the first 1,000 of 1,005.")
    expect(ui.dialog.locator("li")).to_have_count(1000)
    ui.press("Close")
