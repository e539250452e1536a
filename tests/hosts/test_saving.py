"""An open chat's file is saved atomically, and not for every chunk. All else is as without us."""

import errno
import json
import os
import stat
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from jupyter_chat_store.hosts import file_saver, versions
from jupyter_chat_store.records import Author
from jupyter_chat_store.resume.file_writing import draft_of
from tests.harness.local_server import wait_for
from tests.harness.scripted_model import Reply
from tests.hosts.rig import persona
from tests.support import eventually, run

WITH_AND_WITHOUT = pytest.mark.parametrize("saves", [True, False])


@pytest.fixture
def saves():
    return True


@pytest.fixture
def config(saves):
    return {"ChatResume": {"save_files": saves}}


@pytest.fixture(autouse=True)
def _long_interval(monkeypatch):
    """Chunks wait until something else saves them, unless a test shortens the interval."""
    monkeypatch.setattr(file_saver, "SAVE_INTERVAL", 600)


@pytest.fixture
def unknown_release(monkeypatch):
    monkeypatch.setattr(versions, "version", lambda package: "0.26.0")


class Writer:
    """A persona's turn, with one reply that it streams."""

    def __init__(self, lab, panel):
        from jupyterlab_chat.models import NewMessage

        self.panel, self.model = panel, lab.settings["chat_manager"].get(panel.opening["id"])
        self.chat = lab.settings["chat_store_hosts"]._saving._chats.chat_of(self.model)
        self.turn = self.chat.begin_turn(Author(id="bot"), None)
        self.id = self.model.add_message(NewMessage(body="One", sender="bot"))

    def write(self, text, **fields):
        from jupyterlab_chat.models import Message

        chunk = Message(id=self.id, body=text, time=1, sender="bot", **fields)
        self.model.update_message(chunk, append=True)


@asynccontextmanager
async def replying(lab, path="a.chat"):
    async with lab.open(path) as panel:
        await panel.send("Count.")
        yield Writer(lab, panel)


def files_in(folder):
    return sorted(each.name for each in folder.iterdir() if each.is_file())


def bodies(file):
    return [message["body"] for message in json.loads(file.read_text())["messages"]]


async def test_chunks_wait_but_a_persons_changes_do_not(lab):
    file = lab.root / "a.chat"
    async with replying(lab) as writer:
        writer.write(" two")
        assert bodies(file) == ["Count.", "One"]
        await writer.panel.edit(writer.model.get_messages()[0].id, body="Count up.", edited=True)
        await eventually(lambda: bodies(file) == ["Count up.", "One two"])
        writer.write(" three")
        assert bodies(file) == ["Count up.", "One two"]
    assert bodies(file) == ["Count up.", "One two three"]


async def test_chunks_are_saved_after_an_interval(lab, monkeypatch):
    monkeypatch.setattr(file_saver, "SAVE_INTERVAL", 0.01)
    async with replying(lab) as writer:
        for text, whole in [(" two", "One two"), (" three", "One two three")]:
            writer.write(text)
            await eventually(lambda whole=whole: bodies(lab.root / "a.chat")[1] == whole)


async def test_a_stopping_server_saves_chunks_at_once(lab):
    async with replying(lab) as writer:
        writer.write(" two")
        hosts = lab.settings["chat_store_hosts"]
        await hosts.stop()
        assert bodies(lab.root / "a.chat")[1] == "One two"
        writer.write(" three")
        assert bodies(lab.root / "a.chat")[1] == "One two three"


@pytest.mark.parametrize(
    "odd", [float("nan"), "\ud83d", {1: [[], "\x7f/", -0.0, 10**30]}], ids=type
)
async def test_the_file_has_the_bytes_that_the_host_would_write(lab, odd):
    async with replying(lab) as writer:
        writer.model.set_metadata("odd", [odd, {}, 1e100])
        writer.write(" café 😀\n")
    ours = (lab.root / "a.chat").read_bytes()
    type(writer.model).save(writer.model)
    assert (lab.root / "a.chat").read_bytes() == ours


@WITH_AND_WITHOUT
@pytest.mark.parametrize("link", [os.symlink, os.link])
async def test_links_and_permissions_stay(lab, link):
    (real := lab.root / "real.chat").touch()
    real.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(real, 1234, 5678)
    before = real.stat()
    link(real, lab.root / "a.chat")
    async with replying(lab) as writer:
        writer.write(" two")
    after = real.stat()
    assert (after.st_uid, after.st_gid) == (before.st_uid, before.st_gid)
    assert stat.S_IMODE(after.st_mode) == 0o640
    assert real.samefile(lab.root / "a.chat")
    assert bodies(real) == ["Count.", "One two"]
    assert files_in(lab.root) == ["a.chat", "real.chat"]


@WITH_AND_WITHOUT
@pytest.mark.parametrize(("old", "new"), [("in/a.chat", "in/b.chat"), ("in", "out")])
async def test_waiting_chunks_follow_a_rename(lab, old, new):
    (lab.root / "in").mkdir()
    async with replying(lab, "in/a.chat") as writer:
        writer.write(" two")
        await lab.api.ok("PATCH", f"api/contents/{old}", {"path": new})
    await eventually(lambda: not lab.settings["chats_by_id"])
    (file,) = (each for each in lab.root.glob("*/*") if each.is_file())
    assert file.is_relative_to(lab.root / new)
    assert bodies(file) == ["Count.", "One two"]


@WITH_AND_WITHOUT
async def test_waiting_chunks_do_not_bring_back_a_deleted_file(lab):
    async with replying(lab) as writer:
        writer.write(" two")
        await lab.api.ok("DELETE", "api/contents/a.chat")
    assert files_in(lab.root) == []


@WITH_AND_WITHOUT
@pytest.mark.parametrize("last_change", ["chunk", "message"])
async def test_closing_a_deleted_chat_spares_a_file_that_took_its_name(lab, last_change):
    await lab.say("b.chat", "Another chat")
    async with replying(lab) as writer:
        if last_change == "message":
            await lab.api.ok("DELETE", "api/contents/a.chat")
            await writer.panel.send("This brings the file back.")
        else:
            writer.write(" two")
        await lab.api.ok("DELETE", "api/contents/a.chat")
        lab.settings["chat_store_hosts"]._saving.flush()  # as at the end of a turn
        await lab.api.ok("PATCH", "api/contents/b.chat", {"path": "a.chat"})
    assert bodies(lab.root / "a.chat") == ["Another chat"]


def failing_with(code):
    def fail(*args):
        raise OSError(code, os.strerror(code))

    return fail


async def test_a_change_that_failed_is_not_saved_when_the_chat_closes(lab, monkeypatch):
    async with replying(lab) as writer:
        with monkeypatch.context() as disk:
            disk.setattr(Path, "replace", failing_with(errno.ENOSPC))
            with pytest.raises(OSError, match="No space"):
                Writer(lab, writer.panel)
    assert bodies(lab.root / "a.chat") == ["Count.", "One"]


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.EXDEV])
async def test_a_file_system_that_cannot_rename_is_written_in_place(lab, monkeypatch, code):
    monkeypatch.setattr(Path, "replace", failing_with(code))
    async with replying(lab) as writer:
        writer.write(" two")
    assert bodies(lab.root / "a.chat") == ["Count.", "One two"]
    assert files_in(lab.root) == ["a.chat"]


async def test_a_draft_that_a_crash_left_goes_with_the_next_save_or_with_its_file(lab):
    await lab.say("a.chat", "One")
    draft = draft_of(lab.root / "a.chat")
    draft.write_text("left by a crash")
    await lab.say("a.chat", "Two")
    assert not draft.exists()
    draft.write_text("left by a crash")
    await lab.api.ok("DELETE", "api/contents/a.chat")
    assert files_in(lab.root) == []


async def test_a_file_that_a_crash_left_behind_the_store_does_not_shorten_the_reply(lab):
    file = lab.root / "a.chat"
    async with replying(lab) as writer:
        writer.write(" two")
        at_the_crash = file.read_bytes()
        writer.turn.abandon()
    assert await lab.bodies("a.chat") == ["Count.", "One two"]
    file.write_bytes(at_the_crash)
    assert await lab.shown("a.chat") == ["Count.", "One"]
    reply = (await lab.messages("a.chat"))[1]
    assert (reply["body"], reply["status"], reply["edited"]) == ("One two", "interrupted", False)
    route = f"/conversations/{reply['conversation_id']}/messages/{reply['id']}"
    await lab.api.ok("PATCH", route, {"body": "Edited."})
    await lab.shown("a.chat")
    assert await lab.bodies("a.chat") == ["Count.", "Edited."]


async def test_a_file_that_a_crash_left_behind_the_store_does_not_drop_a_tools_result(lab):
    file, call = lab.root / "a.chat", {"tool_call_id": "t", "title": "Read"}
    async with replying(lab) as writer:
        writer.write("", metadata={"tool_calls": [call]})
        writer.model.save()
        at_the_crash = file.read_bytes()
        writer.write("", metadata={"tool_calls": [call | {"raw_output": "The result"}]})
        writer.turn.abandon()
    file.write_bytes(at_the_crash)
    await lab.shown("a.chat")
    (stored,) = (await lab.messages("a.chat"))[1]["tool_calls"]
    assert stored["result"] == "The result"


@pytest.mark.parametrize("saved", ["One", "One two three"])
@pytest.mark.parametrize("status", ["interrupted", "complete"])
async def test_an_edit_over_rest_after_a_crash_outlasts_the_reopening(lab, saved, status):
    async with replying(lab) as writer:
        writer.write(" two")
    lab.rewrite("a.chat", lambda chat: chat["messages"][1].update(body=saved))
    route = f"/conversations/{(await lab.at('a.chat'))['id']}/messages/{writer.id}"
    await lab.api.ok("PATCH", route, {"status": "interrupted"})  # as the next server does
    await lab.api.ok("PATCH", route, {"body": "Edited.", "status": status})
    assert await lab.shown("a.chat") == ["Count.", saved]
    assert await lab.bodies("a.chat") == ["Count.", "Edited."]
    lab.rewrite("a.chat", lambda chat: chat["messages"][1].update(body="By hand."))
    await lab.shown("a.chat")
    assert await lab.bodies("a.chat") == ["Count.", "By hand."]


@pytest.mark.parametrize(("save_fails", "stored"), [(True, "One two"), (False, "One")])
async def test_without_write_back_a_failed_save_is_told_from_a_cut_by_hand(
    lab, monkeypatch, save_fails, stored
):
    with monkeypatch.context() as disk:
        async with replying(lab) as writer:
            writer.write(" two")
            if save_fails:
                disk.setattr(Path, "replace", failing_with(errno.ENOSPC))
            writer.turn.end()  # It called no model, so there is nothing to write back.
            lab.settings["chat_store_hosts"]._saving.flush()
        await eventually(lambda: not lab.settings["chats_by_id"])
    if not save_fails:
        await lab.conversations()
        lab.rewrite("a.chat", lambda chat: chat["messages"][1].update(body="One"))
    assert await lab.shown("a.chat") == ["Count.", "One"]
    reply = (await lab.messages("a.chat"))[1]
    assert (reply["body"], reply["status"], reply["edited"]) == (stored, "complete", not save_fails)


def reply_after_reopening(rig, path):
    """The body that the panel shows, and the stored reply."""
    with rig.chat(path) as chat:
        chat.send("Hello", to=None)
        return chat.opening["messages"][1]["body"], rig.settled(chat, 3)[1]


def test_a_reply_that_could_not_be_saved_stays_whole_in_the_store(rig):
    with rig.chat() as chat:
        # From the tool call on, a folder is in the way of every save.
        obstacle = draft_of(rig.server.root / chat.path)
        command = f"sh -c 'until mkdir {obstacle}; do sleep 0.1; done'"
        rig.say(chat, Reply("One", tool=("bash", {"command": command})), Reply(" two"))
        whole = rig.settled(chat, 2)[1]["body"]
        assert any("Could not save" in line and chat.path in line for line in rig.our_log())
    wait_for(lambda: f"Chat closed: {chat.path}" in rig.server.log.read_text(), "the chat to close")
    obstacle.rmdir()
    shown, reply = reply_after_reopening(rig, chat.path)
    assert "two" in whole
    assert "two" not in shown
    assert (reply["body"], reply["edited"]) == (whole, False)


def test_a_finished_reply_that_is_cut_by_hand_in_the_file_is_cut_in_the_store(rig):
    with rig.chat() as chat:
        rig.say(chat, Reply("One two"))
        wait_for(lambda: "generation_info" in json.dumps(rig.file(chat.path)), "the write-back")
    document = rig.file(chat.path)
    document["messages"][1]["body"] = "One"
    (rig.server.root / chat.path).write_text(json.dumps(document))
    _, reply = reply_after_reopening(rig, chat.path)
    assert (reply["body"], reply["edited"]) == ("One", True)


async def test_a_release_of_the_host_that_we_do_not_know_saves_for_itself(unknown_release, lab):
    async with replying(lab) as writer:
        writer.write(" two")
        assert bodies(lab.root / "a.chat")[1] == "One two"
    state = (await lab.api.get("/status"))["resume"]["saving"]
    assert state == {"state": "off", "reason": "it needs jupyterlab-chat 0.25"}


def test_the_end_of_a_turn_saves_its_last_chunks(rig):
    # This persona calls no model that we can hear, so no write-back follows to save the file.
    with rig.chat() as chat:
        chat.send("Count.", persona("Counter"))
        rig.settled(chat, 2)
        assert bodies(rig.server.root / chat.path) == ["Count.", "One two"]


@pytest.mark.parametrize(
    ("file_mode", "folder_mode", "outcome"), [(0o400, 0o700, "old"), (0o600, 0o500, "new")]
)
def test_a_read_only_file_is_refused_and_one_in_a_read_only_folder_is_written(
    file_mode, folder_mode, outcome
):
    # In a process of its own, which gives up being root: permissions don't bind root.
    script = f"""
import contextlib, os, pathlib, tempfile
from jupyter_chat_store.resume.file_writing import replace_whole
if os.geteuid() == 0:
    os.setgid(65534), os.setuid(65534)
with tempfile.TemporaryDirectory(dir="/tmp") as folder:
    file = pathlib.Path(folder, "a.chat")
    file.write_text("old")
    file.chmod({file_mode}), os.chmod(folder, {folder_mode})
    with contextlib.suppress(PermissionError):
        replace_whole(file, "new")
    print(file.read_text(), *os.listdir(folder))
"""
    assert run(sys.executable, "-c", script).split() == [outcome, "a.chat"]
