"""Files and cells that are attached to a live message, and files that must not be recorded."""

import json

import pytest

from jupyter_chat_store.capture import snapshots
from jupyter_chat_store.capture.exclusion import is_excluded
from tests.support import bytes_in, eventually, locked


def file(path, **more):
    return {"type": "file", "value": path, **more}


async def contents(lab):
    (message,) = await lab.messages("a.chat")
    return {a["name"]: (await lab.api.download(a["url"])).body for a in message["attachments"]}


async def test_files_and_cells_are_kept_as_they_were_when_sent(lab, db_path):
    cells = [{"id": id_, "cell_type": "raw", "source": id_, "metadata": {}} for id_ in "ab"]
    (lab.root / "n.ipynb").write_text(json.dumps({"cells": cells, "nbformat": 4}))
    (lab.root / "data.bin").write_bytes(b"\xff\0then")
    one_cell = {"type": "notebook", "value": "n.ipynb", "cells": [{"id": "b", "input_type": "raw"}]}
    capture = lab.settings["chat_store_hosts"].capture
    with locked(db_path):
        async with lab.open("a.chat") as panel:
            sent = await panel.send("See these", attachments=[file("data.bin"), one_cell])
            await eventually(lambda: capture._snapshots._waiting_bytes > 50 and capture._outage)
            (lab.root / "data.bin").write_bytes(b"later")
            await panel.edit(sent, body="Edited", edited=True)
    async with lab.open("a.chat") as panel:
        await panel.edit(sent, body="Edited again", edited=True)
    kept = await contents(lab)
    assert (len(kept), kept["data.bin"]) == (2, b"\xff\0then")
    assert json.loads(kept["n.ipynb"])["cells"] == cells[1:]


async def test_a_file_that_cannot_be_kept_costs_no_message(lab, monkeypatch, caplog):
    monkeypatch.setattr(snapshots, "MAX_BYTES", 5)
    (lab.root / "big.txt").write_text("123456")
    (lab.root / "fits.txt").write_text("12345")
    (lab.root.parent / "outside.txt").write_text("out")
    names = ("big.txt", "fits.txt", "missing.txt", "../outside.txt", "")
    async with lab.open("a.chat") as panel:
        await panel.send("See these", attachments=[file(name) for name in names])
    assert await contents(lab) == {"fits.txt": b"12345"}
    assert caplog.text.count("was not kept") == 4


@pytest.mark.parametrize("config", [{"ChatCapture": {"snapshot_attachments": False}}])
async def test_snapshots_can_be_switched_off(lab):
    (lab.root / "a.txt").write_text("text")
    async with lab.open("a.chat") as panel:
        await panel.send("See this", attachments=[file("a.txt")])
    assert await contents(lab) == {}


@pytest.mark.parametrize("config", [{"ChatCapture": {"exclude": ["private", "*.key"]}}])
async def test_excluded_chats_and_files_reach_no_file_of_the_store(lab, db_path):
    (lab.root / "private").mkdir()
    (lab.root / "a.key").write_text("walrus")
    assert await lab.say("private/a.chat", "walrus") is None
    assert await lab.say("private/a.chat") is None
    async with lab.open("a.chat") as panel:
        selection = {"start": [0, 0], "end": [0, 6], "content": "walrus"}
        await panel.send("Public", attachments=[file("private/../a.key", selection=selection)])
        assert await contents(lab) == {}
        await lab.api.ok("PATCH", "api/contents/a.chat", {"path": "private/b.chat"})
        await panel.send("walrus")
    (stored,) = await lab.conversations()
    assert (stored["path"], stored["message_count"]) == (None, 1)
    assert b"walrus" not in bytes_in(db_path.parent)
    assert b"b.chat" not in bytes_in(db_path.parent)


class TestAnExcludedFolderOutsideTheRoot:
    @pytest.fixture(params=["patients/*", "linked-data/patients"])
    def config(self, tmp_path, request):
        (tmp_path / "patients").mkdir()
        (tmp_path / "linked-data").symlink_to(tmp_path)
        return {"ChatCapture": {"exclude": [f"{tmp_path}/{request.param}"]}}

    async def test_links_to_it_are_excluded_too(self, lab, db_path, tmp_path):
        (tmp_path / "patients" / "list.csv").write_text("walrus")
        (lab.root / "ward").symlink_to(tmp_path / "patients")
        (lab.root / "plain.csv").symlink_to(tmp_path / "patients" / "list.csv")
        assert await lab.say("ward/b.chat", "walrus") is None
        async with lab.open("a.chat") as panel:
            await panel.send("Public", attachments=[file("ward/list.csv"), file("plain.csv")])
            assert await contents(lab) == {}
        assert b"walrus" not in bytes_in(db_path.parent)


@pytest.mark.parametrize("config", [{"ChatCapture": {"exclude": ["private"]}}])
async def test_a_closed_chat_in_a_folder_that_becomes_excluded_leaves_no_new_name(lab, db_path):
    (lab.root / "work").mkdir()
    await lab.say("work/a.chat", "Public")
    await lab.api.ok("PATCH", "api/contents/work", {"path": "private"})
    assert [c["path"] for c in await lab.conversations()] == [None]
    assert b"private" not in bytes_in(db_path.parent)


@pytest.mark.parametrize(
    ("glob", "path", "excluded"),
    [
        ("*.chat", "a/b.chat", True),
        ("secret/*", "secret/deep/a.chat", True),
        ("secret/", "work/secret/a.chat", True),
        ("**/hr-*.chat", "hr-1.chat", True),
        ("/root/of/all/x/*", "x/a.chat", True),
        ("secret", "secrets/a.chat", False),
        ("all", "a.chat", False),
        ("*of", "a.chat", False),
        ("/root/of", "a.chat", True),
    ],
)
def test_what_a_glob_excludes(glob, path, excluded):
    assert is_excluded(path, "/root/of/all", [glob]) == excluded
