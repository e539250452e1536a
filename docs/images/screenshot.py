"""Remakes jupyterlab.png from made-up chats. In a clone, with the `test` extra and Chromium:

PYTHONPATH=. python docs/images/screenshot.py
"""

import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.frontend.server import Server, reply, user
from tests.frontend.ui import Ui
from tests.harness.scripted_model import Reply, ScriptedModel

EARLIER = [
    ("Plot style for the paper", "claude-sonnet-4-5", 200, {"pinned": True, "tags": ["paper"]}),
    ("Why is this merge so slow?", "gpt-4o", 1, {}),
    ("Bootstrap a confidence interval", "claude-sonnet-4-5", 24, {"tags": ["paper", "stats"]}),
    ("Parse dates with mixed time zones", "gpt-4o-mini", 25, {}),
    ("Read Parquet files from S3", "gpt-4o", 72, {}),
]
ANSWER = """Group by species, then take the mean:

```python
penguins.groupby("species")["body_mass_g"].mean()
```"""
REPLIES = iter(
    [
        Reply(ANSWER, tokens=(1412, 38), delay=0.5),
        Reply(
            "The standard error is $s / \\sqrt{n}$, so for each species you first",
            tokens=(1473, 16),
            finish_reason="length",
            delay=0.5,
        ),
    ]
)


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel(lambda request: next(REPLIES)) as model,
        Server(Path(folder), model.url) as server,
        sync_playwright() as playwright,
    ):
        for title, name, hours, fields in EARLIER:
            at = (datetime.now(UTC) - timedelta(hours=hours)).isoformat()
            answer = reply("Like so.", {"model": name}, created_at=at)
            server.add(user(title, created_at=at), answer, **fields)
        (server.root / "penguins.chat").touch()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        ui = Ui(browser.new_page(viewport={"width": 1040, "height": 720}), server)
        expect.set_options(timeout=60_000)
        ui.start("/tree/penguins.chat").show_history()
        for count, prompt in enumerate(("Mean body mass by species?", "And its error?"), 1):
            ui.say(prompt)
            expect(ui.footers).to_have_count(count)
        ui.footers.first.get_by_role("button", name="Good reply").click()
        expect(ui.footers.get_by_role("button", name="Add a comment")).to_be_visible()
        ui.page.mouse.move(0, 0)
        ui.page.screenshot(path=Path(__file__).with_name("jupyterlab.png"))


if __name__ == "__main__":
    main()
