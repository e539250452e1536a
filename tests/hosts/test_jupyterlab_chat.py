"""Capture of real jupyterlab-chat: messages, and the life of a chat's file."""

import json
import shutil

import pytest

from jupyter_chat_store.capture import manager
from jupyter_chat_store.hosts import chat_models
from tests.support import DATA, eventually, locked, sql

SAMPLE = DATA / "attachment-edit-delete.chat"
SAMPLE_ID = json.loads(SAMPLE.read_text())["metadata"]["id"]


def lose_id(document):
    del document["metadata"]["id"]


async def test_a_conversation_begins_with_its_first_message(lab):
    assert await lab.say("a.chat") is None
    found = await lab.say("a.chat", "Hello")
    file_id = json.loads((lab.root / "a.chat").read_text())["metadata"]["id"]
    assert (found["id"], found["host_id"], found["source"]) == (file_id, file_id, "jupyter-chat")
    assert (found["title"], found["root"]) == ("Hello", str(lab.root.resolve()))


async def test_every_edit_and_deletion_is_captured(lab):
    async with lab.open("a.chat") as panel:
        kept, dropped = await panel.send("one"), await panel.send("secret")
        for body in ("two", "two and more"):
            await panel.edit(kept, body=body, edited=True)
        await panel.edit(dropped, body="", deleted=True)
    (found,) = await lab.messages("a.chat")
    assert (found["body"], found["edited"]) == ("two and more", True)
    route = f"/conversations/{found['conversation_id']}/messages/{kept}/revisions"
    assert [r["body"] for r in (await lab.api.get(route))["revisions"]] == ["one", "two"]


async def test_the_history_in_a_file_is_stored_once_and_the_file_untouched(lab):
    shutil.copy(SAMPLE, lab.root / "a.chat")
    first = await lab.say("a.chat")
    assert await lab.say("a.chat") == first
    messages = await lab.messages("a.chat")
    assert [message["role"][0] for message in messages] == list("uauauua")
    assert messages[0]["references"] == [{"type": "file", "value": "notes.txt"}]
    assert messages[0]["created_at"] == first["created_at"] == "2026-12-25T08:40:55.307536Z"
    assert (messages[1]["author"]["name"], messages[4]["edited"]) == ("Jupyternaut", True)
    assert (lab.root / "a.chat").read_bytes() == SAMPLE.read_bytes()


async def test_odd_and_long_histories_cost_no_message(lab):
    odd = [
        {"id": "not an id/", "body": "\0\ud800", "time": "noon", "sender": None, "future": 1},
        {
            "id": "n",
            "body": None,
            "sender": "hidden::jupyter_ai_system",
            "metadata": [float("nan")],
        },
        {"id": "twice", "body": "old"},
        {"id": "twice", "body": "new", "metadata": {"api_key": "hunter2", "n": float("nan")}},
    ]
    many = [{"id": f"m{n}", "body": str(n), "time": 1, "sender": "u"} for n in range(450)]
    (lab.root / "a.chat").write_text(
        json.dumps({"messages": odd + many, "metadata": {"id": "a b"}})
    )
    found = await lab.say("a.chat")
    first, notice, twice, *rest = await lab.messages("a.chat")
    assert (found["host_id"], first["host_id"], first["body"]) == ("a b", "not an id/", "\0\ufffd")
    assert (notice["role"], notice["notice"]) == ("system", True)
    assert (twice["body"], twice["metadata"]) == ("new", {"api_key": "[redacted]", "n": "NaN"})
    assert [message["body"] for message in rest] == [str(n) for n in range(450)]
    assert await lab.say("a.chat") == found


async def test_reopening_undoes_nothing_done_over_rest(lab):
    found = await lab.say("a.chat", "one", "two")
    first, second = await lab.messages("a.chat")
    route = f"/conversations/{found['id']}/messages"
    await lab.api.ok("PATCH", f"{route}/{first['id']}", {"body": "edited"})
    await lab.api.ok("DELETE", f"{route}/{second['id']}")
    async with lab.open("a.chat") as panel:
        await panel.edit(first["id"], metadata={"seen": True})
        await panel.edit(second["id"], body="revived", edited=True)
    assert await lab.bodies("a.chat") == ["edited"]


@pytest.mark.parametrize("missing", [0, 1, 2])
async def test_a_file_that_lacks_a_message_is_a_fork_and_the_original_stays_whole(lab, missing):
    said = ["one", "two", "three"]
    original = await lab.say("a.chat", *said)
    lab.rewrite("a.chat", lambda document: document["messages"].pop(missing))
    fork = await lab.say("a.chat", "four")
    assert fork["forked_from"]["conversation_id"] == original["id"]
    assert await lab.bodies("a.chat") == [*said[:missing], *said[missing + 1 :], "four"]
    assert (await lab.say("a.chat"))["id"] == fork["id"]
    kept = await lab.api.get(f"/conversations/{original['id']}")
    assert (kept["path"], kept["message_count"]) == (None, 3)


async def test_an_older_copy_from_before_a_deletion_is_stored_as_the_panel_shows_it(lab):
    await lab.say("a.chat", "one", "two")
    older = (lab.root / "a.chat").read_bytes()
    async with lab.open("a.chat") as panel:
        await panel.edit(panel.opening["messages"][0]["id"], body="", deleted=True)
    assert await lab.bodies("a.chat") == ["two"]
    (lab.root / "a.chat").write_bytes(older)
    assert await lab.shown("a.chat") == await lab.bodies("a.chat") == ["one", "two"]


async def test_a_message_added_over_rest_makes_no_fork(lab):
    original = await lab.say("a.chat", "one")
    await lab.api.post(f"/conversations/{original['id']}/messages", {"role": "user", "body": "x"})
    assert (await lab.say("a.chat", "two"))["id"] == original["id"]


async def test_a_rename_keeps_the_conversation(lab):
    (lab.root / "old").mkdir()
    found = await lab.say("old/a.chat", "one")
    sibling = await lab.say("older.chat", "other")
    await lab.api.ok("PATCH", "api/contents/old", {"path": "new"})
    assert (await lab.at("new/a.chat"))["id"] == found["id"]
    async with lab.open("new/a.chat") as panel:
        await lab.api.ok("PATCH", "api/contents/new/a.chat", {"path": "b.chat"})
        await panel.send("two")
    assert await lab.bodies("b.chat") == ["one", "two"]
    assert await lab.at("older.chat") == sibling


@pytest.mark.parametrize("keeps_id", [True, False])
async def test_a_file_moved_in_a_terminal_keeps_its_conversation(lab, keeps_id):
    found = await lab.say("a.chat", "one")
    (lab.root / "a.chat").rename(lab.root / "b.chat")
    if not keeps_id:
        lab.rewrite("b.chat", lose_id)
    assert (await lab.say("b.chat", "two"))["id"] == found["id"]
    assert await lab.bodies("b.chat") == ["one", "two"]


async def test_a_file_that_was_saved_over_and_lost_its_id_is_recognised(lab):
    found = await lab.say("a.chat", "one")
    lab.rewrite("a.chat", lose_id)
    model = {"type": "file", "format": "text", "content": (lab.root / "a.chat").read_text()}
    await lab.api.ok("PUT", "api/contents/a.chat", model)
    assert await lab.at("a.chat") == found
    await lab.say("a.chat", "two")
    assert (await lab.say("a.chat"))["id"] == found["id"]


@pytest.mark.parametrize("keeps_id", [True, False])
async def test_a_copy_becomes_a_fork_with_the_metadata_of_its_original(lab, db_path, keeps_id):
    original = await lab.say("a.chat", "shared")
    (shared,) = await lab.messages("a.chat")
    route = f"/conversations/{original['id']}/messages/{shared['id']}"
    calls = (await lab.api.ok("PATCH", route, {"generations": [{"model": "x"}]}))["generations"]
    shutil.copy(lab.root / "a.chat", lab.root / "b.chat")
    if not keeps_id:
        lab.rewrite("b.chat", lose_id)
    await lab.say("a.chat", "only a")
    fork = await lab.say("b.chat", "only b")
    assert fork["forked_from"] == {"conversation_id": original["id"], "message_id": shared["id"]}
    assert (await lab.messages("b.chat"))[0]["generations"] == calls
    await lab.say("a.chat")
    assert (await lab.say("b.chat"))["id"] == fork["id"]
    assert await lab.bodies("a.chat") == ["shared", "only a"]
    assert await lab.bodies("b.chat") == ["shared", "only b"]
    assert sql(db_path, "SELECT count(*) FROM chat_ledger") == [(1,)]


async def test_a_copy_and_its_original_can_be_open_together(lab):
    await lab.say("a.chat", "shared")
    shutil.copy(lab.root / "a.chat", lab.root / "b.chat")
    async with lab.open("a.chat") as original:
        async with lab.open("b.chat") as copy:
            assert copy.opening["id"] != original.opening["id"]
            await original.send("a1")
            await copy.send("b1")
        await original.send("a2")
    assert await lab.bodies("a.chat") == ["shared", "a1", "a2"]
    assert await lab.bodies("b.chat") == ["shared", "b1"]
    await eventually(lambda: not lab.settings["chat_store_hosts"].capture._open)


async def test_a_file_under_another_root_is_another_file(lab, tmp_path):
    shutil.copy(SAMPLE, tmp_path / "a.chat")
    elsewhere = {"id": SAMPLE_ID, "host_id": SAMPLE_ID, "root": str(tmp_path), "path": "a.chat"}
    stored = await lab.api.post("/conversations", elsewhere)
    shutil.copy(SAMPLE, lab.root / "a.chat")
    assert (await lab.say("a.chat"))["forked_from"]["conversation_id"] == SAMPLE_ID
    assert await lab.api.get(f"/conversations/{SAMPLE_ID}") == stored


@pytest.mark.parametrize("how", ["delete", "create", "rename onto", "unseen"])
async def test_a_new_chat_with_an_old_name_is_a_new_conversation(lab, how):
    old = await lab.say("untitled.chat", "old")
    if how == "delete":
        await lab.api.ok("DELETE", "api/contents/untitled.chat")
    else:
        (lab.root / "untitled.chat").unlink()
    if how == "create":
        await lab.api.post("api/contents", {"type": "file", "ext": ".chat"})
    if how == "rename onto":
        (lab.root / "other.chat").touch()
        await lab.api.ok("PATCH", "api/contents/other.chat", {"path": "untitled.chat"})
    assert bool(await lab.at("untitled.chat")) == (how == "unseen")
    await lab.say("untitled.chat", "new")
    assert await lab.bodies("untitled.chat") == ["new"]
    kept = await lab.api.get(f"/conversations/{old['id']}")
    assert (kept["path"], kept["message_count"]) == (None, 1)


@pytest.mark.parametrize("keeps_id", [True, False])
async def test_a_deleted_conversation_is_not_brought_back_by_its_file(lab, keeps_id):
    async with lab.open("a.chat") as panel:
        old = await panel.send("old")
        await lab.api.ok("DELETE", f"/conversations/{(await lab.at('a.chat'))['id']}")
        await panel.edit(old, body="old, edited", edited=True)
    if not keeps_id:
        lab.rewrite("a.chat", lose_id)
    assert await lab.say("a.chat") is None
    await lab.say("a.chat", "new")
    await lab.say("a.chat")
    assert await lab.bodies("a.chat") == ["new"]


async def test_a_deleted_fork_is_not_made_again_from_its_original(lab):
    await lab.say("a.chat", "shared")
    shutil.copy(lab.root / "a.chat", lab.root / "b.chat")
    await lab.api.ok("DELETE", f"/conversations/{(await lab.say('b.chat'))['id']}")
    assert await lab.say("b.chat") is None
    assert await lab.bodies("a.chat") == ["shared"]


@pytest.mark.parametrize("meanwhile", [(), ("two",)])
async def test_posting_a_deleted_conversation_lets_its_file_back_in(lab, meanwhile):
    found = await lab.say("a.chat", "one")
    await lab.api.ok("DELETE", f"/conversations/{found['id']}")
    await lab.say("a.chat", *meanwhile)
    await lab.api.post("/conversations", {"id": found["id"]})
    assert (await lab.say("a.chat"))["id"] == found["id"]
    assert await lab.bodies("a.chat") == [*meanwhile, "one"]


@pytest.mark.parametrize(
    "config", [{}, {"ChatCapture": {"max_backlog": 2}}], ids=["fits", "overflows"]
)
async def test_what_happens_during_an_outage_lands_after_it(lab, db_path, monkeypatch):
    monkeypatch.setattr(manager, "RETRY_INTERVAL", 0.05)
    with locked(db_path):
        async with lab.open("a.chat") as panel:
            ids = [await panel.send(str(n)) for n in range(6)]
            await panel.edit(ids[0], body="", deleted=True)
        await lab.api.ok("PATCH", "api/contents/a.chat", {"path": "b.chat"})

        async def noticed():
            return (await lab.api.get("/status"))["database"]["state"] == "unavailable"

        await eventually(noticed)
    assert await lab.bodies("b.chat") == list("12345")


async def test_an_adapter_that_fails_switches_itself_off_and_the_chat_goes_on(
    lab, monkeypatch, caplog
):
    monkeypatch.delattr(chat_models.chat_file, "to_message")
    assert await lab.say("a.chat", "one", "two") is None
    assert len(json.loads((lab.root / "a.chat").read_text())["messages"]) == 2
    state = (await lab.api.get("/status"))["capture"]["adapters"]["jupyterlab-chat"]
    assert (state["state"], "hooks have changed" in state["reason"]) == ("off", True)
    assert sum("switched off" in record.message for record in caplog.records) == 1


@pytest.mark.parametrize("config", [{"ChatCapture": {"enabled": False}}])
async def test_capture_can_be_switched_off(lab):
    assert await lab.say("a.chat", "one") is None
    state = (await lab.api.get("/status"))["capture"]["adapters"]["jupyterlab-chat"]
    assert "ChatCapture.enabled" in state["reason"]


async def test_a_jupyter_ai_without_our_hooks_is_reported_and_chats_are_still_kept(lab, caplog):
    hosts = lab.settings["chat_store_hosts"]
    hosts.detach()
    lab.settings["jupyter-ai"] = {"persona-managers": {}}
    hosts.start()
    assert (await lab.say("a.chat", "one"))["message_count"] == 1
    reason = (await lab.api.get("/status"))["capture"]["adapters"]["jupyter-ai"]["reason"]
    assert "hooks have changed" in reason
    assert sum(reason in record.message for record in caplog.records) == 1


async def test_a_fork_has_none_of_the_changes_made_after_its_file_was_copied(lab):
    await lab.say("a.chat", "one", "two", "three")
    first, second, third = await lab.messages("a.chat")
    await lab.api.ok("DELETE", f"/conversations/{third['conversation_id']}/messages/{third['id']}")
    shutil.copy(lab.root / "a.chat", lab.root / "b.chat")
    async with lab.open("a.chat") as panel:
        await panel.edit(first["id"], body="edited in a", edited=True)
        await panel.edit(second["id"], body="", deleted=True)
    fork = await lab.say("b.chat")
    assert [(m["body"], m["edited"]) for m in await lab.messages("b.chat")] == [
        ("one", False),
        ("two", False),
    ]
    route = f"/conversations/{fork['id']}/messages/{first['id']}/revisions"
    assert await lab.api.get(route) == {"revisions": []}
    async with lab.open("b.chat") as panel:
        await panel.edit(first["id"], body="edited in b", edited=True)
    await lab.at("b.chat")
    assert [r["body"] for r in (await lab.api.get(route))["revisions"]] == ["one"]


async def test_a_copy_never_takes_the_conversation_of_an_original_that_is_being_rewritten(lab):
    original = await lab.say("a.chat", "one")
    shutil.copy(lab.root / "a.chat", lab.root / "b.chat")
    (lab.root / "a.chat").write_bytes(b"")
    assert (await lab.say("b.chat"))["forked_from"]["conversation_id"] == original["id"]
    assert await lab.shown("a.chat") == ["one"]


async def test_unrelated_files_with_the_same_short_message_ids_stay_apart(lab):
    for name in "ab":
        document = {"messages": [{"id": "m1", "body": name}], "metadata": {"id": name}}
        (lab.root / f"{name}.chat").write_text(json.dumps(document))
        assert (await lab.say(f"{name}.chat"))["forked_from"] is None


async def test_a_message_that_is_edited_before_it_is_stored_keeps_its_first_text(lab):
    message = {"id": "m1", "body": "First", "sender": "ada", "time": 1}
    (lab.root / "a.chat").write_text(json.dumps({"messages": [message]}))
    capture = lab.settings["chat_store_hosts"].capture
    capture._stopping = True  # Nothing is stored for now.
    async with lab.open("a.chat") as panel:
        await panel.edit("m1", body="Second", edited=True)
        capture._stopping = False
        await capture.caught_up("a.chat")
    route = f"/conversations/{(await lab.at('a.chat'))['id']}/messages/m1/revisions"
    assert [each["body"] for each in (await lab.api.get(route))["revisions"]] == ["First"]
