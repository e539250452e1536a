"""The side panel."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.frontend.server import reply, user
from tests.frontend.ui import expect
from tests.harness.local_server import STORE
from tests.support import locked

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


def test_it_lists_pinned_first_then_by_day_and_loads_more_on_scroll(ui, server):
    now = datetime(2026, 3, 10, 3, tzinfo=UTC)
    ui.page.clock.set_fixed_time(now)

    def add(title, hours, **fields):
        at = (now - timedelta(hours=hours)).isoformat()
        server.add(
            user(title, created_at=at), reply("Hi", {"model": "o3"}, created_at=at), **fields
        )

    # It is noon in the browser's time zone, so these two share a day there, and not in UTC.
    add("Late morning", 1)
    add("Small hours", 11, source="chatgpt")
    add("Last night", 13)
    add("Kept", 999, pinned=True)
    older = [f"Older {n}" for n in range(60)]
    for n, title in enumerate(older):
        add(title, 48 + n / 100)

    ui.start().show_history()
    expect(ui.titles).to_have_text(
        ["Kept", "Late morning", "Small hours", "Last night", *older[:46]]
    )
    headings = ui.history.get_by_role("heading", level=3)
    expect(headings).to_have_text(["Pinned", "Today", "Yesterday", "Mar 8, 2026"])
    expect(ui.row("Late morning")).to_contain_text(re.compile(r"11:00\sAM · o3"))
    ui.row("Older 45").hover()
    ui.page.mouse.wheel(0, 5000)
    expect(ui.titles).to_have_count(64)

    add("Just now", 0)
    expect(ui.titles).to_have_count(64)
    expect(ui.titles.nth(1)).to_have_text("Just now")


def test_search_highlights_matches_and_jumps_to_the_message(ui, server):
    filler = [user(f"Filler {n}") for n in range(200)]
    server.add(*filler, reply("🐧🐧 The Gentoo swims fastest."), *filler, title="Birds")
    server.add(user("Gentoo is a Linux too"), title="Shelved", archived=True, tags=["linux"])
    ui.start().search("gent")
    expect(ui.history.locator("mark")).to_have_text(["Gentoo", "Gentoo"])

    ui.open("Birds")
    target = ui.messages.filter(has_text="The Gentoo swims")
    expect(target).to_be_in_viewport()
    expect(target).to_have_attribute("aria-current", "true")
    ui.transcript.get_by_role("button", name="Show later messages").scroll_into_view_if_needed()
    expect(ui.messages).to_have_count(100)
    ui.transcript.get_by_role("button", name="Jump to the latest").click()
    expect(ui.transcript.locator("[data-seq='401']")).to_be_in_viewport()

    ui.history.get_by_label("Filter by tag").select_option("linux")
    expect(ui.titles).to_have_text(["Shelved"])
    ui.search("are gentoos fast")
    expect(ui.history).to_contain_text("These are the best matches.")
    expect(ui.history.locator("mark")).to_have_text(["Gentoo"])
    ui.search("emperor")
    expect(ui.history).to_contain_text("Nothing matches this search.")


def test_a_conversation_can_be_renamed_tagged_pinned_and_archived(ui, server):
    route = server.add(user("Older"))
    server.add(user("Newer"))
    ui.start().show_history()

    ui.row("Newer").get_by_role("button").first.focus()
    for key in ("ArrowDown", "Tab", "Enter"):
        ui.page.keyboard.press(key)
    expect(ui.page.locator(".lm-Menu")).to_be_focused()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        ui.page.keyboard.press(key)
    ui.answer("Renamed", "Rename")
    expect(ui.history.get_by_role("button", name="Actions for Renamed")).to_be_focused()

    ui.act("Renamed", "Edit Tags…")
    ui.answer("work, birds,, work", "Save")
    ui.act("Renamed", "Pin")
    expect(ui.titles).to_have_text(["Renamed", "Newer"])
    ui.history.get_by_label("Filter by tag").select_option("birds")
    expect(ui.titles).to_have_text(["Renamed"])
    ui.history.get_by_label("Filter by tag").select_option("")
    expect(ui.titles).to_have_count(2)

    ui.act("Renamed", "Archive")
    expect(ui.titles).to_have_text(["Newer"])
    expect(ui.row("Newer").get_by_role("button").first).to_be_focused()
    stored = server.store("GET", route)
    assert (stored["tags"], stored["pinned"], stored["archived"]) == (["work", "birds"], True, True)

    ui.history.get_by_role("button", name="Show archived conversations").click()
    ui.open("Renamed")
    ui.command("Unarchive Conversation")
    expect(ui.history).to_contain_text("No conversations match these filters.")


def test_deleting_asks_first_and_removes_only_its_own_file_when_told_to(ui, server):
    files = {}
    for title in ("Keep the file", "Drop the file"):
        route = server.add(user(title))
        files[title] = server.root / server.store("POST", f"{route}/restore", {})["path"]
    server.add(user("Elsewhere"), path="Keep the file.chat", root=str(server.folder / "other"))
    ui.start().open("Elsewhere")

    ui.act("Elsewhere", "Delete…")
    expect(ui.dialog).to_contain_text('Permanently delete "Elsewhere"')
    expect(ui.dialog.get_by_role("checkbox")).to_have_count(0)
    ui.press("Delete")
    expect(ui.transcript).to_contain_text("This conversation has been deleted.")

    ui.act("Drop the file", "Delete…")
    ui.press("Cancel")
    ui.act("Keep the file", "Delete…")
    ui.press("Delete")
    expect(ui.titles).to_have_text(["Drop the file"])
    ui.act("Drop the file", "Delete…")
    ui.dialog.get_by_label("Also delete the file Drop the file.chat").check()
    with ui.page.expect_response(lambda r: r.request.method == "DELETE" and "contents" in r.url):
        ui.press("Delete")
    expect(ui.history).to_contain_text("No conversations yet.")
    assert [title for title, file in files.items() if file.exists()] == ["Keep the file"]


def test_an_export_can_be_imported_again_and_a_bad_file_says_why(ui, server, tmp_path):
    route = server.add(user("Søren's penguins"), reply("Three."))
    ui.start().show_history()
    with ui.page.expect_download() as download:
        ui.act("penguins", "Export As", "JSON")
    assert download.value.suggested_filename == "Søren s penguins.json"
    server.store("DELETE", route)
    expect(ui.titles).to_have_count(0)

    (mixed := tmp_path / "mixed.jsonl").write_text(
        json.dumps(json.loads(download.value.path().read_text("utf-8"))) + '\n{"odd": 1}\n'
    )
    ui.upload(mixed)
    expect(ui.toasts).to_have_text("mixed.jsonl: 1 new, 0 updated, 0 unchanged, 1 skipped.")
    expect(ui.titles).to_have_text(["Søren's penguins"])
    ui.page.get_by_role("button", name="Show details").click()
    expect(ui.dialog.get_by_role("listitem")).to_contain_text("mixed.jsonl")
    ui.press("Close")

    (bad := tmp_path / "notes.txt").write_text("Not a conversation.")
    ui.upload(bad)
    expect(ui.toasts.filter(has_text="not JSON")).to_contain_text("Could not import notes.txt.")


def test_the_notebook_filter_and_a_cells_link_follow_the_notebook(ui, server):
    server.add_notebook("old.ipynb", *(f"cell-{n}" for n in range(60)))
    asked = user("Penguins in a cell", cell={"path": "old.ipynb", "id": "cell-50"})
    lost = user("Gone", cell={"path": "old.ipynb", "id": "removed"})
    server.add(asked, lost, source="kernel", path="old.ipynb")
    server.add(user("Penguins in a chat"))
    server.request("PATCH", "api/contents/old.ipynb", {"path": "new.ipynb"})
    ui.start().open("Penguins in a cell")
    only = ui.history.get_by_role("button", name="Only the current notebook")
    expect(only).to_be_disabled()

    ui.messages.first.get_by_role("button", name="Cell in new.ipynb").click()
    active = ui.page.locator(".jp-Cell.jp-mod-active")
    expect(active).to_contain_text("source of cell-50")
    expect(active).to_be_in_viewport()
    only.click()
    expect(ui.titles).to_have_text(["Penguins in a cell"])
    ui.search("penguins")
    expect(ui.history.locator("mark")).to_have_count(1)

    ui.open("Penguins in a cell")
    ui.messages.last.get_by_role("button", name="Cell in new.ipynb").click()
    expect(ui.page.get_by_text("That cell is no longer in new.ipynb.")).to_be_visible()


def test_it_never_polls_and_catches_up_on_focus_when_events_are_lost(ui, server):
    ui.page.clock.install()
    ui.page.route_web_socket(re.compile("api/events/subscribe"), lambda socket: None)
    server.add(user("First"))
    ui.start()
    assert ui.requests == []
    ui.show_history()
    expect(ui.titles).to_have_text(["First"])

    server.add(user("Second"))
    ui.requests.clear()
    for _ in range(3):
        ui.page.clock.fast_forward("10:00")
    expect(ui.titles).to_have_text(["First"])
    assert ui.requests == []
    ui.page.evaluate("window.dispatchEvent(new Event('focus'))")
    expect(ui.titles).to_have_text(["Second", "First"])


def test_a_supported_host_gets_no_warning(ui):
    with ui.page.expect_response(re.compile(f"{STORE}/status")) as status:
        ui.start().show_history()
    assert status.value.json()["capture"]["warnings"] == []
    expect(ui.history).to_contain_text("Your chats will appear here")
    expect(ui.warnings).to_be_empty()


def test_a_failure_is_shown_with_its_cause_and_can_be_retried(ui, server):
    server.add(user("Still here"))
    ui.start().show_history()
    expect(ui.titles).to_have_text(["Still here"])
    with locked(server.database):
        ui.act("Still here", "Pin")
        expect(ui.page.locator(".jp-toast-message")).to_contain_text("database")

    with ui.outage():
        ui.search("still")
        expect(ui.history.get_by_role("alert")).to_contain_text("could not be reached")
        ui.try_again(ui.history)
        expect(ui.history.locator("mark")).to_have_text(["Still"])
    expect(ui.history.get_by_role("alert")).to_have_count(0)
