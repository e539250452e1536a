"""What each release stored opens whole, and can be written to."""

import json
import logging
import shutil

import pytest

from jupyter_chat_store import __version__
from jupyter_chat_store.records import Message
from jupyter_chat_store.store import ChatFile, Lineage, Seen
from jupyter_chat_store.store.admin import maintenance
from jupyter_chat_store.transfer import undo_import
from jupyter_chat_store.transfer.intake import Intake, folder_of
from tests.store.freeze import RELEASES, contents, import_file
from tests.support import run


def like(frozen, found):
    """`found`, less the fields that later releases have added."""
    if isinstance(frozen, dict) and isinstance(found, dict):
        return {key: like(frozen[key], found[key]) for key in frozen if key in found}
    if isinstance(frozen, list) and isinstance(found, list) and len(frozen) == len(found):
        return list(map(like, frozen, found))
    return found


def test_this_release_is_frozen():
    assert (RELEASES / __version__).is_dir(), "Run: python -m tests.store.freeze"


@pytest.mark.parametrize("release", sorted(folder.name for folder in RELEASES.iterdir()))
async def test_a_frozen_database_opens_whole(release, database, make_store, tmp_path, request):
    folder = shutil.copytree(RELEASES / release / database, tmp_path / "frozen")
    url = f"sqlite:///{folder}/chat.sqlite"
    if database == "postgresql":
        url = request.getfixturevalue("postgres").create_database()
        from tests.harness.local_postgres import programs

        run(programs() / "psql", "--set=ON_ERROR_STOP=1", f"--file={folder / 'chat.sql'}", url)
    store = make_store(db_url=url, attachments_url=str(folder / "attachments"))
    maintenance.upgrade(store)
    frozen = json.loads((folder / "contents.json").read_text())
    assert like(frozen, await contents(store)) == frozen
    assert [finding for finding in maintenance.examine(store) if finding.remedy] == []

    deleted = ChatFile("jupyter-chat", "gone", "/home/notes", "gone.chat")
    old = Seen(Message(id="gone-1", role="user", body="Hello"))
    assert await store.live_chats.apply(deleted, Lineage(), [old]) == Lineage()
    revived = await store.append_delta("birds", "s", {"index": 1, "text": " reply"})
    assert revived.body == "Half a reply"
    assert (await store.add_message("birds", {"role": "user", "body": "walrus"}))[0].seq == 6
    await store.delete_message("birds", "a")
    found = [(await store.search(q, conversation_id="birds")).results for q in ("walrus", "frame")]
    assert list(map(len, found)) == [1, 0]
    for record in frozen.get("imports", []):
        assert (await undo_import(store, record["id"])).removed == 1


def releases_with(path):
    return sorted(folder.name for folder in RELEASES.iterdir() if (folder / path).exists())


@pytest.mark.parametrize("release", releases_with("sqlite/export.zip"))
async def test_a_frozen_export_is_imported_whole(release, database, make_store):
    store, folder = make_store(), RELEASES / release / database
    await import_file(store, folder / "export.zip")
    frozen = json.loads((folder / "contents.json").read_text())
    del frozen["imports"]  # An export doesn't have the list of imports.
    assert like(frozen, await contents(store)) == frozen


@pytest.mark.parametrize("release", releases_with("spool"))
async def test_a_frozen_spool_is_taken_in(release, make_store, monkeypatch, tmp_path):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))  # The spool is in there.

    async def leave_as_it_is(origin):
        return origin

    store = make_store()
    shutil.copytree(RELEASES / release / "spool", folder_of(store))
    intake = Intake(store, leave_as_it_is, logging.getLogger())
    await intake.take_in()
    await intake.close()
    bodies = [message.body for message in await store.all_messages("spooled")]
    assert bodies == ["Be brief.", "Which seal is [redacted]?", "The grey one."]
