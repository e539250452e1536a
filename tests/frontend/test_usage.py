"""The usage view's groups, dates, download and replies. `test_main_area.py` tests its charts."""

import csv
from typing import get_args

import pytest

from jupyter_chat_store.queries import GroupingName
from tests.frontend.server import quick_server, reply, user
from tests.frontend.ui import Ui, expect
from tests.support import needs

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

FORMULA = '=1+1, said "Søren"'


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    def called(body, at, model, cost, finish_reason="stop", **fields):
        call = {"model": model, "cost_usd": cost, "finish_reason": finish_reason, "created_at": at}
        tokens = {"input_tokens": 123_456_789, "output_tokens": 0} if cost else {}
        return reply(body, call | tokens, created_at=at, **fields)

    with quick_server(tmp_path_factory.mktemp("server")) as server:
        # The browser is in Tokyo, where the first of these is made in February.
        route = server.add(
            user("Name a penguin"),
            called("A puffin.", "2025-01-31T16:00:00Z", "big", 2.5, id="wrong"),
            *(user(f"Filler {n}") for n in range(100)),
            title="Penguins",
            tags=["birds", "work"],
        )
        server.store("PUT", f"{route}/messages/wrong/feedback", {"rating": -1, "comment": "No"})
        server.add(
            called("It all began", "2025-01-10T00:00:00Z", "local", None, "length"),
            reply("Half a", status="interrupted", created_at="2025-01-11T00:00:00Z"),
            reply("Oops", status="error", created_at="2025-01-12T00:00:00Z"),
            title=FORMULA,
        )
        server.store("DELETE", server.add(called("Gone", "2024-11-05T00:00:00Z", "big", 1.0)))
        yield server


@pytest.fixture
def ui(browser, server):
    with browser.new_page() as page:
        yield (ui := Ui(page, server))
    assert ui.errors == []


def test_usage_is_grouped_over_any_dates_and_downloaded_and_leads_to_its_replies(ui):
    ui.start().command("Show Chat Usage")
    ui.usage.get_by_label("Period").select_option(label="All time")
    by, names = ui.usage.get_by_label("Group by"), ui.usage.get_by_role("rowheader")
    expect(names).to_have_text(["big", "local", "Total"])
    offered = by.evaluate("select => [...select.options].map(option => option.value)")
    assert offered == list(get_args(GroupingName))
    by.select_option(label="Month")
    expect(names).to_have_text(["Nov 2024", "Jan 2025", "Feb 2025", "Total"])
    by.select_option(label="Tag")
    expect(names).to_have_text(["birds", "work", "No tag", "Total"])
    by.select_option(label="Conversation")
    expect(names).to_have_text(["Penguins", "Untitled or deleted conversation", FORMULA, "Total"])

    ui.usage.get_by_label("To", exact=True).fill("2025-02-01")
    ui.usage.get_by_label("From").fill("2025-02-02")
    expect(ui.usage).to_contain_text("This period ends before it begins.")
    ui.usage.get_by_label("From").fill("2025-01-01")
    expect(names).to_have_text(["Penguins", FORMULA, "Total"])
    with ui.page.expect_download() as download:
        ui.usage.get_by_role("button", name="Download CSV").click()
    name = "chat-usage-by-conversation-from-2025-01-01-to-2025-02-01.csv"
    assert download.value.suggested_filename == name
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [(r["title"], r["output_tokens"], r["cost_usd"], r["thumbs_down"]) for r in rows] == [
        ("Penguins", "0", "2.5", "1"),
        (f"'{FORMULA}", "", "", "0"),
    ]

    replies = ui.usage.get_by_role("list", name="Replies to review").get_by_role("button")
    for kind, bodies in {
        "Cut off": ["Half a", "It all began"],
        "Failed": ["Oops"],
        "Rated down": ["Prompt: Name a penguinReply: A puffin.Comment: No"],
    }.items():
        ui.usage.get_by_label("Show", exact=True).select_option(label=kind)
        expect(replies).to_contain_text(bodies)
        expect(replies).to_have_count(len(bodies))
    with ui.outage():
        replies.press("Enter")
        expect(ui.transcript.get_by_role("alert")).to_be_visible()
        ui.try_again(ui.transcript)
        expect(ui.messages.filter(has_text="A puffin.")).to_be_in_viewport()


def test_in_notebook_7_usage_fits_its_panel_and_recovers_from_an_outage(ui):
    needs("notebook")
    ui.visit("tree")
    ui.command("Show Chat History")
    ui.history.get_by_role("button", name="Show usage").click()
    ui.usage.get_by_label("Period").select_option(label="All time")
    ui.usage.get_by_label("Group by").select_option(label="Conversation")
    penguins = ui.usage.get_by_role("rowheader").get_by_role("button", name="Penguins")
    expect(penguins).to_be_visible()
    report = ui.usage.get_by_role("region", name="Usage report")
    assert report.evaluate("node => node.scrollWidth <= node.clientWidth && node.clientWidth < 400")

    with ui.outage():
        ui.history.get_by_role("button", name="Refresh").click()
        expect(ui.usage.get_by_role("alert")).to_contain_text("could not be reached")
        expect(ui.history.get_by_role("alert")).to_be_visible()
        expect(ui.usage).not_to_contain_text("$")
        ui.usage.get_by_role("button", name="Try again").press("Enter")
        expect(ui.usage.get_by_role("alert")).to_contain_text("Last tried at")
    ui.page.keyboard.press("Enter")
    expect(ui.usage).to_contain_text("$3.50")
    expect(report).to_be_focused()
    expect(ui.history.get_by_role("alert")).to_have_count(0)

    # The transcript takes the usage view's place, which comes back as it was.
    penguins.click()
    expect(ui.transcript.get_by_role("heading", level=2)).to_have_text("Penguins")
    ui.history.get_by_role("button", name="Show usage").click()
    expect(penguins).to_be_visible()
