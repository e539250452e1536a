"""Any conversation becomes a chat file that the host opens and continues."""

import shutil

import pytest
from jupyter_server.auth import Authorizer


async def restore(lab, conversation_id="c"):
    return (await lab.api.post(f"/conversations/{conversation_id}/restore", None))["path"]


async def test_a_conversation_from_rest_opens_whole_and_goes_on_without_copies(lab):
    reply = {
        "id": "a",
        "role": "assistant",
        "body": "Three.",
        "author": {"id": "gpt", "name": "GPT"},
        "metadata": {"generation_info": {"model_name": "x"}, "api_key": "the caller's own"},
        "tool_calls": [{"id": "t", "name": "f"}],
        "references": [{"type": "file", "value": "a.txt", "unknown": 1}, {"type": "url"}],
        "created_at": "2020-01-01T00:00:00Z",
    }
    prompt = {"id": "q", "role": "user", "body": "How many?", "created_at": "2999-01-01T00:00:00Z"}
    await lab.api.post("/conversations", {"id": "c"})
    batch = {"messages": [prompt, reply, {"role": "tool", "body": "3", "tool_call_id": "t"}]}
    stored = (await lab.api.post("/conversations/c/messages", batch))["messages"]
    path = await restore(lab)
    async with lab.open(path) as panel:
        first, second = panel.opening["messages"]
        assert (first["id"], second["id"], second["metadata"]) == ("q", "a", reply["metadata"])
        assert first["time"] < second["time"]
        assert panel.opening["users"][second["sender"]]["display_name"] == "GPT"
        model = lab.settings["chat_manager"].get(panel.opening["id"])
        assert len(model.get_messages()) == 2 == len(model.get_attachments()) + 1
        await panel.send("Next")
    *old, new = await lab.messages(path)
    assert (path, old, new["body"]) == ("How many.chat", stored, "Next")
    assert await lab.shown(path) == ["How many?", "Three.", "Next"]
    assert await restore(lab) == path


@pytest.mark.parametrize(
    ("title", "path"),
    [
        ("../../etc/passwd\0", "etc passwd.chat"),
        (".hidden", "hidden.chat"),
        ("CON", "CON chat.chat"),
        (None, "chat.chat"),
        ("𠀀" * 500, "𠀀" * 50 + ".chat"),
        ("taken", "taken 2.chat"),
    ],
    ids=lambda value: ascii(value)[:12],
)
async def test_a_title_makes_a_safe_and_free_name(lab, title, path):
    (lab.root / "taken.chat").write_text("Not ours.")
    await lab.api.post("/conversations", {"id": "c", "title": title})
    assert await restore(lab) == path
    assert (lab.root / path).exists()
    assert (lab.root / "taken.chat").read_text() == "Not ours."


@pytest.mark.parametrize("loss", ["deleted", "emptied", "replaced", "folder deleted"])
async def test_a_lost_file_comes_back(lab, loss):
    (lab.root / "d").mkdir()
    found = await lab.say("d/a.chat", "one")
    file = lab.root / "d" / "a.chat"
    if loss in ("deleted", "folder deleted"):
        file.unlink() if loss == "deleted" else shutil.rmtree(file.parent)
    else:
        file.write_text("" if loss == "emptied" else '{"metadata": {"id": "another"}}')
    path = await restore(lab, found["id"])
    assert path == {"replaced": "d/a 2.chat", "folder deleted": "a.chat"}.get(loss, "d/a.chat")
    assert (await lab.say(path, "two"))["id"] == found["id"]
    assert await lab.shown(path) == await lab.bodies(path) == ["one", "two"]


@pytest.mark.parametrize(
    ("deleted", "taken", "path"),
    [
        ("sub/a.chat", False, "sub/a.chat"),
        ("sub/a.chat", True, "sub/a 2.chat"),
        ("sub", False, "a.chat"),
    ],
)
async def test_a_file_deleted_in_jupyter_comes_back_where_it_was(lab, deleted, taken, path):
    (lab.root / "sub").mkdir()
    found = await lab.say("sub/a.chat", "one")
    await lab.api.ok("DELETE", f"api/contents/{deleted}")
    assert await lab.at("sub/a.chat") is None
    if taken:
        await lab.say("sub/a.chat", "another chat")
    fork = await lab.api.post(f"/conversations/{found['id']}/fork", {})
    assert await restore(lab, fork["id"]) == "one.chat"
    assert await restore(lab, found["id"]) == path
    assert (await lab.at(path))["metadata"] == found["metadata"]


@pytest.mark.parametrize("last_path", ["../a.chat", "a.py", 7])
async def test_a_last_path_that_cannot_be_used_gives_way_to_the_title(lab, last_path):
    fields = {"id": "c", "title": "Title", "metadata": {"last_path": last_path}}
    await lab.api.post("/conversations", fields)
    assert await restore(lab) == "Title.chat"


async def test_a_notebook_is_forked_again_only_when_more_has_been_said(lab):
    await lab.api.post("/conversations", {"id": "c", "source": "kernel", "path": "n.ipynb"})
    await lab.api.post("/conversations/c/messages", {"role": "user", "body": "one"})
    path = await restore(lab)
    await lab.api.ok("PATCH", "/conversations/c", {"pinned": True, "path": "renamed.ipynb"})
    assert await restore(lab) == path
    await lab.api.post("/conversations/c/messages", {"role": "user", "body": "two"})
    assert await lab.shown(await restore(lab)) == ["one", "two"]
    assert len(await lab.conversations()) == 3


async def test_a_chat_that_is_still_open_gets_its_own_file_back(lab):
    async with lab.open("a.chat") as panel:
        await panel.send("one")
        found = await lab.at("a.chat")
        await lab.api.ok("DELETE", "api/contents/a.chat")
        assert await restore(lab, found["id"]) == "a.chat"
        await panel.send("two")
    assert await lab.bodies("a.chat") == ["one", "two"]


class NoFiles(Authorizer):
    def is_authorized(self, handler, user, action, resource):
        return (action, resource) != ("write", "contents")


@pytest.mark.parametrize("config", [{"ServerApp": {"authorizer_class": NoFiles}}])
async def test_restoring_needs_the_right_to_write_files(lab):
    await lab.api.post("/conversations", {"id": "c"})
    assert (await lab.api("POST", "/conversations/c/restore")).code == 403
    assert list(lab.root.iterdir()) == []


@pytest.mark.parametrize(
    "path",
    ["a\0.chat", "a" * 300 + ".chat", ".a.chat", ".h/a.chat", "../a.chat"],
    ids=lambda p: ascii(p)[:12],
)
async def test_a_stored_path_that_cannot_be_used_gives_way_to_the_title(lab, path):
    await lab.api.post("/conversations", {"id": "c", "title": "Title", "path": path})
    assert await restore(lab) == "Title.chat"


@pytest.mark.parametrize("config", [{"ChatResume": {"repair_files": False}}])
async def test_a_damaged_file_that_was_not_repaired_is_no_answer(lab):
    found = await lab.say("a.chat", "one")
    (lab.root / "a.chat").write_text("{")
    async with lab.open("a.chat"):
        assert await lab.shown(await restore(lab, found["id"])) == ["one"]
    assert (lab.root / "a.chat").read_text() == "{"
