"""Checks every view and dialog with axe-core, in the light and the dark theme."""

import json
import os
from pathlib import Path

import pytest

from tests.frontend.server import quick_server, reply, user
from tests.frontend.ui import expect
from tests.support import PROJECT, unavailable

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

AXE = Path(os.environ.get("AXE_SCRIPT", PROJECT / "frontend/node_modules/axe-core/axe.min.js"))

# The colours of code are the theme's own, and the same as in a notebook.
FIND_VIOLATIONS = """async node => {
  const { passes, violations } = await axe.run({ include: [node], exclude: ['pre code span'] });
  const contrasts = passes.find(({ id }) => id === 'color-contrast')?.nodes ?? [];
  if (!contrasts.some(({ any }) => any[0].data?.contrastRatio)) {
    throw new Error('axe measured no contrast, so it must take this view for hidden.');
  }
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 120)} ${failureSummary}`)
  );
}"""


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    if not AXE.exists():
        unavailable("needs axe-core: run `npm ci` in frontend/")
    with quick_server(tmp_path_factory.mktemp("server")) as server:
        yield server


def add_samples(server):
    call = {"model": "o3", "input_tokens": 9, "output_tokens": 3, "cost_usd": 0.5}
    route = server.add(
        user("Plot the penguins", id="asked", cell={"path": "a.ipynb", "id": "c"}),
        reply(
            "**Done**, with [a link](other.md).\n\n```python\nimport pandas\n```",
            call | {"finish_reason": "length"},
            id="done",
            reasoning="Easy.",
            tool_calls=[{"name": "read_file", "arguments": {"path": "a.csv"}, "result": "3 rows"}],
        ),
        title="Birds",
        tags=["work"],
    )
    server.attach(route, "asked", "a.csv", "text/csv", b"species\n")
    server.store("PUT", f"{route}/messages/done/feedback", {"rating": -1, "comment": "Too short"})
    server.store("POST", f"{route}/restore", {})
    server.add(user("Shelved penguins"), tags=["old"], archived=True)
    # The history panel offers to import this.
    message = {"id": "m", "body": "Walruses", "sender": "ada", "time": 1e9}
    (server.root / "old.chat").write_text(json.dumps({"messages": [message], "users": {}}))


def tour(ui, odd_file):
    """Show each view and dialog in turn, and yield its name and its element."""
    expect(ui.history.get_by_role("group", name="Offer to import")).to_be_visible()
    ui.row("Birds").hover()
    yield "history", ui.history
    ui.search("penguins")
    expect(ui.history.locator("mark").first).to_be_visible()
    ui.open("Birds")
    yield "search results", ui.history
    ui.search("")
    expect(ui.history.locator("mark")).to_have_count(0)

    expect(ui.transcript.locator("strong")).to_be_visible()
    for fold in ui.transcript.locator("summary").all():
        fold.evaluate("summary => summary.parentElement.open = true")
    expect(ui.transcript).to_contain_text("3 rows")
    yield "transcript and footer", ui.transcript
    ui.transcript.get_by_role("button", name="Generation details").click()
    yield "generation details", ui.dialog
    ui.press("Close")
    ui.transcript.get_by_role("button", name="Edit comment").click()
    expect(ui.dialog.get_by_role("textbox")).to_be_visible()
    yield "comment", ui.dialog
    ui.press("Cancel")

    for item in ("Rename…", "Edit Tags…", "Delete…"):
        ui.act("Birds", item)
        expect(ui.dialog.locator("input")).to_be_visible()
        yield item, ui.dialog
        ui.press("Cancel")
    ui.upload(odd_file)
    ui.page.get_by_role("button", name="Show details").click()
    expect(ui.dialog.get_by_role("listitem")).to_be_visible()
    yield "import details", ui.dialog
    ui.press("Close")
    ui.page.get_by_role("button", name="Undo", exact=True).click()

    ui.history.get_by_role("button", name="Show usage").click()
    ui.usage.get_by_label("Group by").select_option(label="Conversation")
    expect(ui.usage.get_by_role("rowheader", name="Birds")).to_be_visible()
    ui.usage.get_by_role("list", name="Replies to review").hover()
    yield "usage", ui.usage
    with ui.outage():
        ui.history.get_by_role("button", name="Refresh").click()
        expect(ui.usage.get_by_role("alert")).to_be_visible()
        yield "failure", ui.usage
        ui.try_again(ui.usage)
        expect(ui.usage.get_by_role("alert")).to_have_count(0)


def test_axe_finds_nothing_wrong_in_any_view_in_either_theme(ui, server, tmp_path):
    add_samples(server)
    odd_file = tmp_path / "odd.jsonl"
    odd_file.write_text('{"messages": [{"role": "user", "content": "Hello"}]}\n{"odd": 1}\n')
    ui.start().show_history()
    ui.page.add_script_tag(path=AXE)
    # JupyterLab's body has no height, so axe would skip all the text in it as clipped.
    ui.page.add_style_tag(content="body { height: 100vh }")

    found = []
    for theme in ("JupyterLab Light", "JupyterLab Dark"):
        ui.command(f"Use Theme: {theme}")
        expect(ui.page.locator("body")).to_have_attribute("data-jp-theme-name", theme)
        expect(ui.page.locator("#jupyterlab-splash")).to_have_count(0)
        for name, view in tour(ui, odd_file):
            expect(view).to_be_visible()
            found += [f"{theme}, {name}: {each}" for each in view.evaluate(FIND_VIOLATIONS)]
    assert not found, "\n".join(found)
