"""A browser tab with JupyterLab in it, driven by what a user can see."""

import uuid
from contextlib import contextmanager, suppress

from tests.harness.local_server import STORE, wait_for
from tests.support import needs


def expect(actual):
    """Playwright's, imported late so that the tests can be collected where it is missing."""
    needs("playwright")
    from playwright import sync_api

    return sync_api.expect(actual)


class Ui:
    def __init__(self, page, server):
        self.page, self.server = page, server
        self.requests, self.errors = [], []
        page.on("request", self._note_request)
        page.on("pageerror", self._note_error)
        self.history = page.get_by_role("region", name="Chat history")
        self.titles = self.history.locator(".jp-ChatStore-rowTitle")
        self.warnings = self.history.get_by_role("status", name="Recording warnings")
        self.transcript = page.locator(".jp-ChatStore-transcript:visible")
        self.messages = self.transcript.get_by_role("article")
        self.usage = page.locator(".jp-ChatStore-usage")
        self.chat = page.locator(".jp-chat-widget:visible")
        self.footers = self.chat.get_by_role("group", name="About this reply")
        self.dialog = page.get_by_role("dialog")
        self.toasts = page.locator(".jp-toast-message")

    def visit(self, path):
        self.page.goto(f"{self.server.url}{path}?token={self.server.token}")

    def start(self, path=""):
        """Load JupyterLab, in a workspace of its own."""
        self.visit(f"lab/workspaces/{uuid.uuid4().hex}{path}")
        expect(self.page.locator("#jp-main-dock-panel .lm-TabBar-tab").first).to_be_visible()
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
        return self

    def reload(self, restoring):
        """Load the page again, once the saved layout mentions `restoring`."""
        route = "lab/api/workspaces/" + self.page.url.split("/workspaces/")[1].split("/")[0]
        wait_for(
            lambda: (
                restoring
                in str(self.server.request("GET", route)["data"].get("layout-restorer:data"))
            ),
            "a saved layout",
        )
        self.page.reload()
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def command(self, label):
        """Run a command from the palette."""
        from playwright.sync_api import TimeoutError

        palette = self.page.locator(".jp-ModalCommandPalette")
        item = palette.locator(".lm-CommandPalette-itemLabel").get_by_text(label, exact=True).first

        def is_offered():
            # A page that is still starting may ignore the keys, or take the focus back.
            with suppress(TimeoutError):
                self.page.keyboard.press("ControlOrMeta+Shift+C")
                palette.locator("input").fill(label, timeout=3000)
                item.click(trial=True, timeout=3000)
                return True
            return False

        wait_for(is_offered, f"the palette to offer {label}", 60)
        item.click()

    def show_history(self):
        if not self.history.is_visible():
            self.page.get_by_role("tab", name="Chat history").click()

    def search(self, text):
        self.show_history()
        self.history.get_by_role("searchbox").fill(text)

    def row(self, title):
        return self.history.locator(".jp-ChatStore-row").filter(has_text=title)

    def open(self, title):
        self.show_history()
        self.row(title).get_by_role("button").first.click()
        expect(self.transcript.get_by_role("heading", level=2).first).to_contain_text(title)

    def act(self, title, *items):
        """Choose from a row's menu."""
        self.row(title).get_by_role("button", name="Actions for").click()
        for item in items:
            self.page.locator(".lm-Menu").get_by_text(item, exact=True).click()

    def answer(self, text, button):
        self.dialog.get_by_role("textbox").fill(text)
        self.press(button)

    def press(self, button):
        self.dialog.get_by_role("button", name=button).click()
        expect(self.dialog).to_have_count(0)

    def upload(self, *files):
        with self.page.expect_file_chooser() as chooser:
            self.history.get_by_role("button", name="Import conversations").click()
        chooser.value.set_files(files)

    @contextmanager
    def outage(self, status=None):
        """Fail every request to the store: with no answer, or with a proxy's error page."""
        self.page.route(
            f"**/{STORE}/**",
            lambda route: route.fulfill(status=status, body="<html>") if status else route.abort(),
        )
        yield
        self.page.unroute_all()

    def try_again(self, view):
        """End an outage by pressing a view's "Try again".

        Requests are held until the press. Otherwise the view could recover by itself, and take the
        button away.
        """
        held = []
        self.page.route(f"**/{STORE}/**", lambda route: held.append(route))
        view.get_by_role("button", name="Try again").click()
        self.page.route(f"**/{STORE}/**", lambda route: route.continue_())
        for route in held:
            route.continue_()

    def say(self, text):
        """Send a message in the chat panel."""
        expect(self.chat.get_by_text("Jupyternaut").last).to_be_visible()
        box = self.chat.get_by_role("combobox")
        box.fill(text)
        box.press("Enter")

    def _note_request(self, request):
        if STORE in request.url:
            self.requests.append(request.url.partition(STORE)[2])

    def _note_error(self, error):
        if "/jupyter-chat-store/" in (error.stack or ""):
            self.errors.append(error)
