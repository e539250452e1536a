import shutil

import pytest

from tests.frontend.server import Server
from tests.frontend.ui import Ui
from tests.support import needs, unavailable

# Nothing waits this long unless it is failing, or the machine is very busy.
PATIENCE_MS = 60_000


@pytest.fixture
def jp_asyncio_loop():
    """Playwright keeps this thread's loop running, and pytest-jupyter's fixture would close it."""


@pytest.fixture
def jp_server_cleanup():
    """No server runs in this process."""


@pytest.fixture(scope="module")
def browser():
    """By module, so that its loop has stopped before tests of another kind need theirs."""
    needs("playwright")
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium") or unavailable("needs chromium on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=chromium).new_context(
            viewport={"width": 1280, "height": 900}, locale="en-US", timezone_id="Asia/Tokyo"
        )
        context.set_default_timeout(PATIENCE_MS)
        yield context


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    needs("jupyterlab")
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def ui(browser, server):
    server.clear()
    with browser.new_page() as page:
        yield (ui := Ui(page, server))
    assert ui.errors == []
