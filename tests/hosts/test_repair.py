"""Damaged chat files come back from the store, and nothing else is touched."""

import asyncio
import json
import shutil
import sys

import pytest

from jupyter_chat_store.hosts.gate import Gate
from jupyter_chat_store.store import ChatStore
from tests.support import DATA, PROJECT, locked, needs, run

SAMPLE = DATA / "attachment-edit-delete.chat"

DAMAGE = {
    "truncated": lambda data: data[: len(data) // 2],
    "first bytes only": lambda data: data[:9],
    "emptied": lambda data: b"",
    "zeroed": lambda data: b"\0" * len(data),
    "not UTF-8": lambda data: data.replace(b"second", b"\xff"),
    "byte order mark": lambda data: b"\xef\xbb\xbf" + data,
    "another shape": lambda data: b"[]",
}


def damage(file, how="truncated"):
    file.write_bytes(damaged := DAMAGE[how](file.read_bytes()))
    return damaged


def backups(lab):
    return [file.read_bytes() for file in lab.root.glob("*.bak")]


@pytest.mark.parametrize("how", DAMAGE)
async def test_a_damaged_file_is_rebuilt_under_its_old_id(lab, how, caplog):
    file = shutil.copy(SAMPLE, lab.root / "a.chat")
    before, stored = await lab.shown("a.chat"), await lab.messages("a.chat")
    damaged = damage(file, how)
    async with lab.open("a.chat") as panel:
        assert panel.shown == [body for body in before if body]
        assert panel.opening["id"] == stored[0]["conversation_id"]
        assert panel.opening["messages"][0]["attachments"] == [
            {"type": "file", "value": "notes.txt"}
        ]
        await panel.send("Next")
    assert (await lab.messages("a.chat"))[:-1] == stored
    assert backups(lab) == ([damaged] if damaged else [])
    assert "Rebuilt the chat file 'a.chat'" in caplog.text


async def test_whole_messages_that_only_the_damaged_file_has_are_kept(lab):
    await lab.say("a.chat", "one")
    unstored = {"id": "late", "body": "two", "time": 1e10, "sender": "u"}
    lab.rewrite("a.chat", lambda document: document["messages"].append(unstored))
    text = (lab.root / "a.chat").read_text()
    (lab.root / "a.chat").write_text(text[: text.index('"users"')])
    assert await lab.shown("a.chat") == await lab.bodies("a.chat") == ["one", "two"]


async def test_a_damaged_file_that_was_moved_is_known_by_its_messages(lab):
    shutil.copy(SAMPLE, lab.root / "a.chat")
    found = await lab.say("a.chat")
    damage((lab.root / "a.chat").rename(lab.root / "b.chat"))
    assert len(await lab.shown("b.chat")) == found["message_count"]
    assert (await lab.at("b.chat"))["id"] == found["id"]


async def test_tabs_that_open_together_both_get_the_history(lab):
    await lab.say("a.chat", "one")
    damage(lab.root / "a.chat")
    assert await asyncio.gather(lab.shown("a.chat"), lab.shown("a.chat")) == [["one"]] * 2


async def test_another_readable_chat_is_never_touched(lab):
    await lab.say("a.chat", "one")
    (lab.root / "a.chat").write_text(other := '{"messages": [], "metadata": {"id": "other"}}')
    assert await lab.shown("a.chat") == []
    assert ((lab.root / "a.chat").read_text(), backups(lab)) == (other, [])


@pytest.mark.parametrize("outage", [False, True])
@pytest.mark.parametrize("text", ["", "\n", "{}", '{"messages": []}'])
async def test_a_file_emptied_in_the_editor_is_rebuilt(lab, db_path, text, outage):
    await lab.say("a.chat", "one")
    with locked(db_path if outage else ":memory:"):
        async with lab.open("a.chat") as panel:
            await panel.send("two")
        saved = {"type": "file", "format": "text", "content": text}
        await lab.api.ok("PUT", "api/contents/a.chat", saved)
        assert await lab.shown("a.chat") == ["one", "two"]
    assert (len(await lab.conversations()), backups(lab)) == (1, [])


@pytest.mark.parametrize("outage", [False, True])
async def test_a_new_chat_with_an_old_name_stays_empty(lab, db_path, outage):
    await lab.say("untitled.chat", "old")
    (lab.root / "untitled.chat").unlink()
    with locked(db_path if outage else ":memory:"):
        await lab.api.post("api/contents", {"type": "file", "ext": ".chat"})
        assert await lab.shown("untitled.chat") == []


async def test_another_chats_damaged_file_is_backed_up_but_not_filled(lab):
    await lab.say("a.chat", "mine")
    damaged = damage(shutil.copy(SAMPLE, lab.root / "a.chat"))
    assert await lab.shown("a.chat") == []
    assert backups(lab) == [damaged]


async def test_a_file_of_the_same_name_in_another_root_is_not_poured_in(lab, tmp_path):
    elsewhere = {"id": "c", "host_id": "c", "root": str(tmp_path), "path": "a.chat"}
    await lab.api.post("/conversations", elsewhere)
    await lab.api.post("/conversations/c/messages", {"role": "user", "body": "elsewhere"})
    (lab.root / "a.chat").touch()
    assert await lab.shown("a.chat") == []


async def test_a_locked_database_can_still_repair(lab, db_path):
    await lab.say("a.chat", "one")
    damage(lab.root / "a.chat")
    with locked(db_path):
        assert await lab.shown("a.chat") == ["one"]


@pytest.mark.parametrize("config", [{"ChatResume": {"timeout": 0.1}}])
@pytest.mark.parametrize("store_is", ["slow", "down"])
async def test_without_the_store_the_chat_opens_and_the_backup_is_made(lab, monkeypatch, store_is):
    await lab.say("a.chat", "one")
    damaged = damage(lab.root / "a.chat")
    if store_is == "slow":
        monkeypatch.setattr(ChatStore, "start", lambda store: asyncio.sleep(30))
    else:
        await lab.settings["chat_store"].close()
    assert await lab.shown("a.chat") == []
    assert backups(lab) == [damaged]


async def test_a_caller_who_is_logged_out_changes_no_file(lab):
    await lab.say("a.chat", "one")
    damaged = damage(lab.root / "a.chat")
    url = f"{lab.api.base_url}api/chat/ws/a.chat"
    response = await lab.api.client.fetch(url, raise_error=False, follow_redirects=False)
    assert response.code in (302, 403)
    assert ((lab.root / "a.chat").read_bytes(), backups(lab)) == (damaged, [])


@pytest.mark.parametrize("config", [{"ChatResume": {"repair_files": False}}])
async def test_repair_can_be_switched_off(lab):
    await lab.say("a.chat", "one")
    damage(lab.root / "a.chat")
    assert await lab.shown("a.chat") == []
    router = lab.settings["serverapp"].web_app.default_router
    assert not any(isinstance(rule.target, Gate) for rule in router.rules)
    assert "repair_files" in json.dumps((await lab.api.get("/status"))["resume"]["repair"])


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("flags", [[], ["--host-saves"]], ids=["we save", "the host saves"])
def test_a_long_chat_survives_being_killed_during_replies(flags):
    needs("jupyter_ai_jupyternaut")
    output = run(
        sys.executable, "-m", "tests.faults.kill_during_reply", "--rounds", "2", *flags, cwd=PROJECT
    )
    assert "All 2 rounds recovered" in output


async def test_an_emptied_file_that_is_renamed_is_still_repaired(lab):
    await lab.say("a.chat", "one")
    damage(lab.root / "a.chat", "emptied")
    await lab.api.ok("PATCH", "api/contents/a.chat", {"path": "b.chat"})
    assert await lab.shown("b.chat") == ["one"]


async def test_messages_that_only_the_file_has_keep_their_place(lab):
    await lab.api.ok("DELETE", f"/conversations/{(await lab.say('a.chat', 'old'))['id']}")
    await lab.say("a.chat", "new")
    (lab.root / "a.chat").write_text((lab.root / "a.chat").read_text()[:-5])
    assert await lab.shown("a.chat") == ["old", "new"]
    assert await lab.bodies("a.chat") == ["new"]
