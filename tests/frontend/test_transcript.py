"""From a search result to working code: finding, reading and reusing what a transcript holds."""

import pytest

from tests.frontend.server import reply, user
from tests.frontend.ui import expect

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

FILLER = "".join(f"Paragraph {n} is about nothing.\n\n" for n in range(80))

# The text of the match that the search result showed, if nothing hides it or scrolls it away.
MATCH_IN_VIEW = """() => {
    const [range] = CSS.highlights.get('jp-ChatStore-bestMatch') ?? [];
    const box = range?.getClientRects()[0];
    const top = box && document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    return top && top === range.startContainer.parentElement ? range.toString() : null;
}"""


def expect_match_in_view(ui, text):
    ui.page.wait_for_function(f"text => ({MATCH_IN_VIEW})() === text", arg=text)


def test_a_search_result_leads_to_its_match_and_works_like_a_row_of_the_list(ui, server):
    rows = "".join(f"row {n}\n" for n in range(200))
    calls = [
        {"name": "list_files", "arguments": {}, "result": "a.csv"},
        {"name": "read_file", "arguments": {"path": "a.csv"}, "result": f"{rows}Chinstrap\n{rows}"},
    ]
    route = server.add(
        reply(f"$x^2$ {FILLER}The **Gentoo** swims.\n\n{FILLER}"),
        reply(FILLER, tool_calls=calls),
        reply(f"{FILLER}See [this](macaroni.md)."),
        *(user(f"Note {n}") for n in range(4997)),
        title="Birds",
    )
    server.add(user("A gentoo"), title="Shelved", archived=True, pinned=True)
    keyboard = ui.page.keyboard

    ui.start().search("gentoo swims")
    keyboard.press("ArrowDown")
    expect(ui.row("Birds").get_by_role("button").first).to_be_focused()
    keyboard.press("Enter")
    expect_match_in_view(ui, "Gentoo")

    ui.search("chinstrap")
    ui.history.get_by_text("Chinstrap", exact=True).click()
    expect_match_in_view(ui, "Chinstrap")
    expect(ui.transcript.locator("details[open] > summary")).to_have_text(["Tool call: read_file"])

    # Rendering hides a link's address, so the raw text is shown, until the reader switches back.
    ui.search("macaroni")
    ui.history.get_by_text("macaroni", exact=True).click()
    expect_match_in_view(ui, "macaroni")
    ui.transcript.get_by_role("button", name="Show raw text", pressed=True).click()
    expect(ui.transcript.get_by_role("link", name="this")).to_be_attached()

    keyboard.press("Control+End")
    expect(ui.transcript.get_by_text("Note 4996")).to_be_in_viewport()
    ui.transcript.get_by_role("button", name="Jump to the start").click()
    expect(ui.transcript.locator("[data-seq='1'] .jp-ChatStore-byline")).to_be_in_viewport()
    expect(ui.messages).to_have_count(26)

    server.store("PATCH", route, {"title": "Penguins"})
    ui.search("gentoo")
    keyboard.press("Enter")
    openers = ui.history.locator(".jp-ChatStore-rowOpener")
    expect(openers).to_contain_text(["Shelved", "Penguins"])
    expect(openers.first).to_be_focused()
    for key, focused in [
        ("End", openers.last),
        ("ArrowUp", openers.first),
        ("ArrowUp", ui.history.get_by_role("searchbox")),
    ]:
        keyboard.press(key)
        expect(focused).to_be_focused()
    expect(ui.row("Shelved")).to_contain_text("Archived")
    ui.row("Shelved").click(button="right")
    expect(ui.page.locator(".lm-Menu").get_by_text("Unpin")).to_be_visible()
    ui.page.locator(".lm-Menu").get_by_text("Unarchive").click()
    expect(ui.row("Shelved")).not_to_contain_text("Archived")

    # A browser without CSS highlights still scrolls down to a match. This one is in a reply that
    # would freeze JupyterLab's renderer.
    ui.page.evaluate("delete window.Highlight, delete CSS.highlights")
    server.add(reply(f"{FILLER}Rockhopper {'`' * 5000}"), title="Stuck")
    ui.search("rockhopper")
    ui.history.get_by_text("Rockhopper", exact=True).click()
    expect(ui.messages).to_contain_text(["Shown as raw text"])
    expect(ui.transcript.get_by_text("Shown as raw text")).not_to_be_in_viewport()


def test_prompts_maths_and_links_read_as_written_and_a_fork_leads_to_its_original(ui, server):
    (server.root / "sub dir").mkdir()
    (server.root / "sub dir/notes.txt").write_text("Field notes")
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="37" height="9"/>'
    (server.root / "sub dir/plot.svg").write_text(svg)
    pasted = "Why?\nclass A:\n    def __init__(self, *a, **b):\n        # <b>no</b>\n        x  = 1"
    route = server.add(
        user(f"{pasted}\n```python\nimport os\n```"),
        reply(
            "So \\(a_1\\), `\\(b\\)` \\[1\\] $5 or $10\n\\[\nc^2\n\\]\n"
            "![plot](plot.svg) [notes](notes.txt)"
        ),
        title="Maths",
        path="sub dir/a.chat",
    )
    ui.start().open("Maths")
    prompt, answer = ui.messages.first, ui.messages.last
    assert prompt.get_by_role("paragraph").inner_text() == pasted
    expect(prompt.locator("pre code span").first).to_have_text("import")
    expect(answer.locator("mjx-container")).to_have_count(2)
    expect(answer.locator("mjx-container[display]")).to_have_count(1)
    expect(answer).to_contain_text("\\(b\\) [1] $5 or $10")
    expect(answer.get_by_role("img", name="plot")).to_have_js_property("naturalWidth", 37)
    answer.get_by_role("link", name="notes").click()
    expect(ui.page.locator(".jp-FileEditor")).to_contain_text("Field notes")

    server.store("POST", f"{route}/fork", {"title": "Again"})
    expect(ui.row("Again")).to_contain_text("Fork")
    expect(ui.row("Maths")).not_to_contain_text("Fork")
    ui.row("Again").get_by_role("button", name="Open the original").click()
    expect(ui.transcript.get_by_role("heading", level=2)).to_have_text("Maths")
    ui.open("Again")
    expect(ui.transcript.get_by_text("Fork of Maths")).to_be_visible()
    expect(answer.get_by_role("img", name="plot")).to_have_js_property("naturalWidth", 37)
    ui.search("init")
    expect(ui.row("__init__").get_by_role("button", name="Open the original")).to_have_count(1)
    server.store("DELETE", route)
    expect(ui.transcript.get_by_text("Fork of a deleted conversation")).to_be_visible()


def test_in_notebook_7_code_is_copied_and_inserted_and_a_wide_table_scrolls(ui, server):
    code = 'if a:\n    re.sub("\\\\(", "$1 \\\\)", "$")'
    indented = code.replace("\n", "\n   ")
    table = "\n".join("|".join([cell] * 12) for cell in ("Measurement", "---", "123456.789"))
    body = f"1. Try:\n\n   ```python\n   {indented}\n   ```\n\n{table}"
    script = "import os\nprint(os.name)"
    call = {"name": "run", "arguments": {"code": script, "timeout": 5}}
    server.add(reply(body, tool_calls=[call]), title="Code")
    server.add_notebook("seven.ipynb", "first", "second")
    ui.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    ui.visit("notebooks/seven.ipynb")
    expect(ui.page.get_by_text("Python 3 (ipykernel)")).to_be_visible()
    ui.page.get_by_role("menuitem", name="View").click()
    for item in ("Left Sidebar", "Chat history"):
        ui.page.locator(".lm-Menu").get_by_text(item).click()
    ui.open("Code")

    def copied_by(button):
        button.click()
        return ui.page.evaluate("navigator.clipboard.readText()")

    assert copied_by(ui.transcript.get_by_role("button", name="Copy code")) == code
    assert copied_by(ui.transcript.get_by_role("button", name="Copy message")) == body

    box = ui.transcript.get_by_role("group", name="Table")
    expect(box).to_be_in_viewport(ratio=1)
    assert box.evaluate("box => box.scrollWidth > 2 * box.clientWidth")
    expect(ui.transcript.get_by_role("button", name="Fork from here")).to_be_in_viewport(ratio=1)

    ui.transcript.get_by_role("button", name="Insert into notebook").click()
    cells = ui.page.locator(".jp-Cell")
    expect(cells).to_contain_text(["source of first", "re.sub", "source of second"])
    active = ui.page.locator(".jp-CodeCell.jp-mod-active")
    assert active.locator(".cm-line").all_text_contents() == code.splitlines()

    ui.transcript.get_by_text("Tool call: run").click()
    fold = ui.transcript.locator("details")
    assert copied_by(fold.get_by_role("button", name="Copy code").last) == script
    ui.transcript.get_by_role("button", name="Show raw text").click()
    assert ui.transcript.locator(".jp-ChatStore-raw").inner_text() == body
    expect(active.locator(".jp-InputPrompt")).to_have_text("[ ]:")
