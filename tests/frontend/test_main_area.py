"""The transcript and the usage view, where Jupyter AI is not installed."""

import re
from datetime import UTC, datetime

import pytest

from tests.frontend.server import Server, reply, user
from tests.frontend.ui import expect
from tests.support import environment_with, run

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("without-jupyter-ai")
    python = environment_with(folder / "env", "jupyterlab>=4,<5")
    with Server(folder, installed_bundle=True, python=python) as server:
        yield server


def test_without_jupyter_ai_there_is_no_chat_to_continue_and_a_fork_is_a_transcript(ui, server):
    modules = run(server.python, "-c", "import pkgutil; print(*pkgutil.iter_modules())")
    assert not re.search("jupyter_ai|jupyterlab_chat", modules)
    server.add(user("First"), reply("One."), user("Second"))
    ui.start().open("First")
    ui.transcript.get_by_role("button", name="Conversation actions").click()
    expect(ui.page.get_by_role("menuitem").get_by_text("Rename…")).to_be_visible()
    expect(ui.page.get_by_text("Continue in chat").filter(visible=True)).to_have_count(0)
    ui.page.keyboard.press("Escape")

    ui.messages.nth(1).get_by_role("button", name="Fork from here").click()
    expect(ui.messages).to_contain_text(["First", "One."])
    ui.transcript.get_by_role("button", name="Open the original").click()
    expect(ui.messages).to_have_count(3)
    assert list(server.root.glob("*.chat")) == []


def test_a_transcript_shows_every_part_of_a_message_and_is_back_after_a_reload(ui, server):
    call = {"model": "o3", "input_tokens": 1200, "output_tokens": 30, "duration_ms": 1500}
    route = server.add(
        user("Plot it", id="asked", references=[{"type": "file", "value": "huge.parquet"}]),
        reply(
            "**Done**: $e^{i\\pi}$\n\n```python\nimport pandas\n```",
            tool_calls=[{"name": "read_file", "arguments": {"path": "a.csv"}, "result": "3 rows"}],
            generations=[call | {"cost_usd": 0.0042}, call],
        ),
        reply("Half a", status="interrupted"),
    )
    server.store("PATCH", f"{route}/messages/asked", {"body": "Plot it in red"})
    svg = b'<svg xmlns="http://www.w3.org/2000/svg" width="37" height="9"/>'
    server.attach(route, "asked", "plot.svg", "image/svg+xml", svg)
    server.attach(route, "asked", "a.csv", "text/csv", b"species\nGentoo\n")
    ui.start().open("Plot it")
    asked, done, half = (ui.messages.nth(n) for n in range(3))

    expect(done.locator("strong")).to_have_text("Done")
    expect(done.locator("mjx-container")).to_be_visible()
    expect(done.locator("pre code span").first).to_have_text("import")
    expect(done.get_by_role("group", name="About this reply")).to_have_text(
        "o3 · 2,400 tokens in, 60 out · at least $0.0042 · 3s"
    )
    expect(done).not_to_contain_text("3 rows")
    done.get_by_text("Tool call: read_file").click()
    expect(done.locator(".jp-ChatStore-code")).to_contain_text(['"path": "a.csv"', "3 rows"])
    expect(half).to_contain_text("Interrupted before it finished")

    expect(asked.get_by_role("img", name="plot.svg")).to_have_js_property("naturalWidth", 37)
    expect(asked.get_by_role("listitem").last).to_contain_text("huge.parquet")
    with ui.page.expect_download() as download:
        asked.get_by_role("link", name="a.csv").click()
    assert download.value.path().read_bytes() == b"species\nGentoo\n"
    asked.get_by_text("Earlier revisions").click()
    expect(asked.locator("details p")).to_have_text("Plot it")

    ui.reload(restoring="chat-store-transcript")
    expect(ui.messages).to_have_count(3)


def test_a_transcript_follows_a_stream_an_edit_and_a_deletion(ui, server):
    route = server.add(*(user(f"Note {n}", id=f"m{n}") for n in range(30)))
    ui.start().open("Note 0")
    server.store("POST", f"{route}/messages", reply("", id="live", status="streaming"))
    last = ui.messages.last
    expect(last).to_contain_text("Still writing…")
    for index in range(2):
        delta = {"index": index, "text": "More $x^2$.\n\n" * 30 + f"End {index}\n\n"}
        server.store("POST", f"{route}/messages/live/deltas", delta)
        expect(last.get_by_text(f"End {index}")).to_be_in_viewport()
    server.store("PATCH", f"{route}/messages/live", {"status": "complete"})
    expect(last.get_by_role("button", name="Good reply")).to_be_in_viewport()

    server.store("PATCH", f"{route}/messages/m1", {"body": "Corrected"})
    server.store("DELETE", f"{route}/messages/m2")
    expect(ui.messages).to_have_count(30)
    expect(ui.messages.nth(1)).to_contain_text("Corrected")


def test_ten_thousand_messages_open_as_one_page_and_scrolling_keeps_the_place(ui, server):
    route = server.add(*(user(f"Message {n}") for n in range(1, 10_001)), title="Huge")
    ui.start().open("Huge")
    expect(ui.transcript.get_by_text("Message 10000")).to_be_in_viewport()
    expect(ui.messages).to_have_count(50)
    assert len([url for url in ui.requests if url.startswith(f"{route}/messages")]) == 1

    ui.transcript.get_by_role("region", name="Messages").press("Home")
    expect(ui.transcript.get_by_text("Message 9901")).to_be_attached()
    expect(ui.transcript.get_by_text("Message 9950")).to_be_attached()
    expect(ui.transcript.get_by_text("Message 9951")).to_be_in_viewport()
    expect(ui.messages).to_have_count(100)


def test_usage_is_charted_by_local_day_and_model(ui, server):
    ui.page.clock.set_fixed_time(datetime(2025, 6, 30, 3, tzinfo=UTC))

    def called(model, at, tokens, cost=None):
        call = {"model": model, "input_tokens": tokens, "output_tokens": 0, "cost_usd": cost}
        server.add(reply("Hi", call | {"created_at": f"2025-{at}:00:00Z"}))

    ui.start().command("Show Chat Usage")
    expect(ui.usage).to_contain_text("No model was called in this period.")
    called("big", "06-29T16", 3000, 1.5)  # The 30th, in the browser's time zone.
    called("local", "06-29T16", 1000)
    called("big", "06-20T01", 2000, 1.0)
    called("big", "01-01T01", 9000, 9.0)

    rows = ui.usage.get_by_role("table", name="Usage by Model").get_by_role("row")
    expect(rows.last.get_by_role("cell")).to_have_text(["3", "6,000", "0", "$2.50", "0", "0"])
    expect(rows.filter(has_text="local").get_by_role("cell").nth(3)).to_have_text("\N{EN DASH}")
    expect(ui.usage).to_contain_text("1 call has no known cost")

    def bars(chart):
        found = ui.usage.get_by_role("img", name=chart).locator("[title]").all()
        return {bar.get_attribute("title"): bar.bounding_box()["height"] for bar in found}

    tokens = bars("Tokens by day")
    unit = tokens["Jun 30, 2025 · local · 1,000"]
    assert {title: round(height / unit) for title, height in tokens.items()} == {
        "Jun 20, 2025 · big · 2,000": 2,
        "Jun 30, 2025 · big · 3,000": 3,
        "Jun 30, 2025 · local · 1,000": 1,
    }
    assert list(bars("Cost by day")) == ["Jun 20, 2025 · big · $1.00", "Jun 30, 2025 · big · $1.50"]

    ui.usage.get_by_label("Period").select_option(label="Last 7 days")
    ui.usage.get_by_text("By day and model", exact=True).click()
    days = ui.usage.get_by_role("table", name="By day and model").get_by_role("rowheader")
    expect(days).to_have_text(["Jun 30, 2025 · big", "Jun 30, 2025 · local"])
