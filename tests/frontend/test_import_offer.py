"""The history panel's one-time offer to import the chat files under the root."""

import json
import uuid

import pytest

from tests.frontend.ui import expect
from tests.support import sql

pytestmark = pytest.mark.slow


def test_the_offer_shows_until_it_is_declined_or_accepted(ui, server):
    for title in ("Penguins", "Walruses"):
        message = {"id": str(uuid.uuid4()), "body": title, "sender": "ada", "time": 1e9}
        (server.root / f"{title}.chat").write_text(json.dumps({"messages": [message], "users": {}}))
    (server.root / "broken.chat").write_text("{")
    offer = ui.history.get_by_role("group", name="Offer to import")
    toasts = ui.page.locator(".jp-toast-message")

    ui.start().show_history()
    expect(offer).to_contain_text("Import 2 chats found here?")
    offer.get_by_role("button", name="No thanks").click()
    expect(offer).to_have_count(0)
    assert server.store("GET", "/import/offer")["count"] == 0

    sql(next(server.folder.rglob("*.sqlite")), "DELETE FROM chat_flags")
    ui.start().show_history()
    offer.get_by_role("button", name="Import").click()
    expect(toasts.filter(has_text="2 new, 0 updated, 0 unchanged, 1 skipped")).to_be_visible()
    expect(ui.titles).to_have_count(2)
    expect(offer).to_have_count(0)
    ui.page.get_by_role("button", name="Show details").click()
    expect(ui.dialog.get_by_role("listitem")).to_contain_text("broken.chat")
    ui.press("Close")
    ui.page.get_by_role("button", name="Undo", exact=True).click()
    expect(toasts.filter(has_text="2 removed")).to_be_visible()
    expect(ui.titles).to_have_count(0)
    assert server.store("GET", "/import/offer")["count"] == 0
