"""Only the database that owns the attachments' folder removes files from it."""

import os
import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from jupyter_chat_store.store.admin import maintenance


@pytest.fixture
def folder(db_path):
    return db_path.parent / "files"


@pytest.fixture
def held(folder):
    return lambda: {file.read_bytes() for file in folder.glob("*/*/??/*")}


class SQLiteFiles:
    def __init__(self, folder):
        self.folder = folder

    def copy(self, url):
        target = self.folder / f"copy-{len(list(self.folder.glob('copy-*')))}.sqlite"
        with closing(sqlite3.connect(path(url))) as old, closing(sqlite3.connect(target)) as new:
            old.backup(new)
        return f"sqlite:///{target}"

    def move(self, url, to=None):
        return f"sqlite:///{path(url).replace(path(to) if to else self.folder / 'moved.sqlite')}"


class PostgresDatabases:
    def __init__(self, cluster):
        self.cluster = cluster

    def copy(self, url):
        server, _, name = url.rpartition("/")
        return f"{server}/{self.cluster.create_database(f'TEMPLATE {name}').rpartition('/')[2]}"

    def move(self, url, to=None):
        (server, _, name), target = url.rpartition("/"), (to or f"{url}_moved").rpartition("/")[2]
        self.cluster.execute(f"DROP DATABASE IF EXISTS {target}")
        self.cluster.execute(f"ALTER DATABASE {name} RENAME TO {target}")
        return f"{server}/{target}"


def path(url):
    return Path(url.removeprefix("sqlite:///"))


@pytest.fixture
def databases(database, tmp_path, request):
    if database == "sqlite":
        return SQLiteFiles(tmp_path)
    return PostgresDatabases(request.getfixturevalue("postgres"))


@pytest.fixture
def serve(make_store, folder):
    """Runs a store through its chores, and through an upload or a deletion."""

    async def serve(url, add=None, delete=None, **traits):
        for file in folder.glob("*/*/??/*"):
            os.utime(file, (0, 0))  # Old enough to be taken for a stray.
        store = make_store(db_url=url, **traits)
        await store.start()
        await store._blob_keeper.remove_strays()
        if add:
            await store.create_conversation({"id": add})
            await store.add_attachment(add, add.encode(), {})
        if delete:
            await store.delete_conversation(delete)
        await store.close()
        return store

    return serve


@pytest.fixture(params=["usual place", "other place"])
def live(request, db_url, databases, serve, jp_asyncio_loop):
    """An SQLite database in the usual place is beside its folder. Any other has only the mark."""
    if request.param == "usual place":
        return db_url
    jp_asyncio_loop.run_until_complete(serve(db_url))
    url = databases.copy(db_url)
    if db_url.startswith("sqlite"):
        path(db_url).unlink()
    return url


def faults(store):
    return " ".join(finding.detail for finding in maintenance.examine(store) if finding.remedy)


def remove_marks(folder):
    """As release 0.1.0 leaves a folder."""
    (mark,) = folder.glob("*/*/database.json")
    mark.unlink()


@pytest.mark.parametrize("is_marked", [True, False])
async def test_an_old_copy_removes_nothing(live, serve, databases, held, folder, is_marked):
    await serve(live, add="old")
    copy = databases.copy(live)
    await serve(live, add="new")
    if not is_marked:
        remove_marks(folder)
    assert "doesn't own" in faults(await serve(copy, delete="old"))
    await serve(copy, add="own")
    assert held() == {b"old", b"new", b"own"}


async def test_an_exact_copy_removes_nothing_and_the_original_still_does(
    live, serve, databases, held
):
    await serve(live, add="old")
    await serve(databases.copy(live), delete="old")
    assert held() == {b"old"}
    assert faults(await serve(live, delete="old")) == ""
    assert held() == set()


async def test_an_unmarked_folder_goes_to_the_database_that_knows_all_its_files(
    live, serve, databases, held, folder
):
    await serve(live, add="old")
    copy = databases.copy(live)
    await serve(live, add="new")
    remove_marks(folder)
    await serve(copy)
    await serve(live, delete="new")
    await serve(copy, delete="old")
    assert held() == {b"old"}


@pytest.mark.sqlite
async def test_an_unmarked_folder_goes_to_the_database_beside_it(
    db_url, serve, databases, held, folder
):
    await serve(db_url, add="old")
    remove_marks(folder)
    await serve(databases.copy(db_url), delete="old")
    assert held() == {b"old"}


@pytest.mark.sqlite
async def test_a_backup_marks_the_folder_first(live, serve, held, folder, tmp_path):
    store = await serve(live, add="old")
    remove_marks(folder)
    maintenance.back_up(store, tmp_path / "backup", lambda *_: None)
    await serve(f"sqlite:///{tmp_path}/backup/chat.sqlite", delete="old")
    assert held() == {b"old"}


async def test_a_database_that_was_left_behind_keeps_its_successors_files(
    live, serve, databases, held
):
    await serve(live, add="old")
    successor = databases.copy(live)
    await serve(successor, add="new")
    await serve(live)
    assert held() == {b"old", b"new"}
    maintenance.claim_attachments(await serve(successor, delete="old"), all_owners=False)
    assert faults(await serve(successor)) == ""
    assert held() == {b"new"}


async def test_a_moved_database_still_erases(live, serve, databases, held):
    await serve(live, add="old")
    moved = databases.move(live)
    assert faults(await serve(moved, delete="old")) == ""
    assert held() == set()
    databases.move(moved, to=live)  # For the fixture to drop.


async def test_a_backup_in_the_originals_place_still_erases(live, serve, databases, held):
    await serve(live, add="old")
    backup = databases.copy(live)
    await serve(live, add="new")
    assert faults(await serve(databases.move(backup, to=live), delete="old")) == ""
    assert held() == set()


@pytest.mark.sqlite
async def test_a_copy_of_the_whole_store_owns_its_own_folder(
    db_url, serve, held, db_path, tmp_path
):
    await serve(db_url, add="old")
    copy = shutil.copytree(db_path.parent, tmp_path / "copy")
    await serve(f"sqlite:///{copy}/chat.sqlite", delete="old", attachments_url=str(copy / "files"))
    assert (held(), list(copy.glob("files/*/*/??/*"))) == ({b"old"}, [])


@pytest.mark.sqlite
async def test_another_machine_owns_the_folder_only_with_the_same_file(
    serve, databases, held, tmp_path, monkeypatch
):
    url = f"sqlite:///{tmp_path}/mine.sqlite"
    for name in ("first", "second"):
        await serve(url, add=name)
    monkeypatch.setattr(socket, "gethostname", lambda: "next-container")
    await serve(url, delete="first")
    monkeypatch.setattr(socket, "gethostname", lambda: "laptop")
    await serve(databases.move(databases.copy(url), to=url), delete="second")
    assert held() == {b"second"}
