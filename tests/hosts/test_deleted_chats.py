"""An open chat ends once both its conversation and its file have been deleted."""

import asyncio

import pytest


@pytest.mark.parametrize("file_first", [False, True])
async def test_the_text_of_a_deleted_chat_stays_gone(lab, file_first):
    async with lab.open("other.chat") as other, lab.open("a.chat") as panel:
        await panel.send("secret")
        routes = [f"/conversations/{(await lab.at('a.chat'))['id']}", "api/contents/a.chat"]
        model = lab.settings["chat_manager"].get(panel.opening["id"])
        with model.keep_alive():  # As a persona does while it writes a reply.
            for route in reversed(routes) if file_first else routes:
                await lab.api.ok("DELETE", route)
            while await asyncio.wait_for(panel.socket.read_message(), 10):
                pass
            assert panel.socket.close_code == 1000
            model.update_message(model.get_messages()[0])
            assert not (lab.root / "a.chat").exists()
            assert await lab.shown("a.chat") == []
        await other.send("Still here")
    assert [c["title"] for c in await lab.conversations()] == ["Still here"]


async def test_a_chat_that_went_on_in_a_new_conversation_outlives_its_file(lab):
    async with lab.open("a.chat") as panel:
        await panel.send("old")
        await lab.api.ok("DELETE", f"/conversations/{(await lab.at('a.chat'))['id']}")
        await panel.send("new")
        assert await lab.bodies("a.chat") == ["new"]
        await lab.api.ok("DELETE", "api/contents/a.chat")
        await panel.send("newer")
    assert await lab.bodies("a.chat") == ["new", "newer"]
