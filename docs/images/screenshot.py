"""Remakes jupyterlab.png from made-up chats. In a clone, with the `test` extra and Chromium:

PYTHONPATH=. python docs/images/screenshot.py
"""

import io
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.frontend.server import Server, reply, user
from tests.frontend.ui import Ui

# The title, the reply, and how many days ago it was written.
EARLIER = [
    ("Plot style for the paper", "Shade the bootstrap interval in grey, behind each line.", 9),
    ("Why is this loop so slow?", "Draw all the bootstrap samples in one NumPy call.", 4),
    ("Compare two classifiers", "A paired bootstrap shows whether the gap is noise.", 2),
]
TITLE = "Error bars for penguin body mass"
ANSWER = """Use a bootstrap, which doesn't assume that the masses are normal. It resamples the
rows many times, and takes the mean of each sample. With many rows, the interval comes close to
$\\bar{x} \\pm 1.96\\,s / \\sqrt{n}$.

```python
mass = penguins["body_mass_g"].dropna()
result = scipy.stats.bootstrap((mass,), np.mean)
low, high = result.confidence_interval
```"""


def call(input_tokens, output_tokens, duration_ms, finish_reason="stop"):
    return {
        "model": "gpt-4o",
        "input_tokens": input_tokens,
        "output_tokens": output_tokens,
        "duration_ms": duration_ms,
        "finish_reason": finish_reason,
    }


def add_chats(server):
    for title, answer, days in EARLIER:
        at = (datetime.now(UTC) - timedelta(days=days, minutes=47 * days)).isoformat()
        server.add(user(title, created_at=at), reply(answer, created_at=at))
    jupyternaut = {"name": "Jupyternaut"}
    server.add(
        user("How do I get a 95% interval for the mean body mass?"),
        reply(ANSWER, call(1412, 96, 2100), author=jupyternaut),
        user("And for each species?"),
        reply(
            "Group the rows by species, and then pass each group to",
            call(1523, 12, 600, finish_reason="length"),
            author=jupyternaut,
        ),
        title=TITLE,
        path="penguins.chat",
        tags=["paper", "stats"],
    )


def take_picture(ui):
    # "Insert into notebook" is greyed out unless a notebook is open.
    ui.server.add_notebook("penguins.ipynb", "first")
    ui.start("/tree/penguins.ipynb")
    expect(ui.page.get_by_text("Python 3 (ipykernel) | Idle")).to_be_visible()
    ui.search("bootstrap")
    expect(ui.history.locator(".jp-ChatStore-snippet")).to_have_count(len(EARLIER) + 1)
    ui.row("Use a bootstrap").get_by_role("button").first.click()
    expect(ui.transcript.locator("mjx-container")).to_be_visible()
    ui.transcript.get_by_role("button", name="Good reply").first.click()
    expect(ui.transcript.get_by_role("button", name="Add a comment")).to_be_visible()
    ui.page.mouse.move(0, 0)
    return Image.open(io.BytesIO(ui.page.screenshot()))


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        sync_playwright() as playwright,
    ):
        add_chats(server)
        # Without this flag, text has coloured fringes, which show when the picture is scaled.
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-lcd-text"]
        )
        page = browser.new_page(viewport={"width": 1000, "height": 680}, device_scale_factor=1.5)
        expect.set_options(timeout=60_000)
        picture = take_picture(Ui(page, server))
    # A palette of 256 colours makes the file much smaller.
    small = picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
    small.save(Path(__file__).with_name("jupyterlab.png"), optimize=True)


if __name__ == "__main__":
    main()
