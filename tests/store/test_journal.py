"""SQLite's journal on local and network filesystems. The table of mounts is scripted."""

from types import SimpleNamespace

import psutil
import pytest

from jupyter_chat_store.store.admin import maintenance
from tests.support import bytes_in, sql

pytestmark = pytest.mark.sqlite


@pytest.fixture
def mount(monkeypatch, tmp_path):
    def mount_(kind, options="rw"):
        table = [
            (tmp_path.anchor, "nfs", "rw"),
            (tmp_path, kind, options),
            (tmp_path / "sto", "cifs", "rw"),
        ]
        mounts = [SimpleNamespace(mountpoint=str(p), fstype=k, opts=o) for p, k, o in table]
        monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)

    return mount_


def journal(store):
    return next(finding for finding in maintenance.examine(store) if finding.subject == "journal")


@pytest.mark.parametrize(
    ("kind", "options", "mode"),
    [
        ("ext4", "rw", "wal"),
        ("fuseblk", "rw", "wal"),
        ("nfs4", "rw", "delete"),
        ("smbfs", "rw", "delete"),
        ("fuse.sshfs", "rw", "delete"),
        ("NTFS", "rw,remote", "delete"),
    ],
)
async def test_auto_goes_by_the_nearest_mount(make_store, db_url, mount, kind, options, mode):
    mount(kind, options)
    store = make_store()
    await store.create_conversation({"id": "c"})
    assert sql(db_url, "PRAGMA journal_mode") == [(mode,)]
    assert ("network" in journal(store).detail, journal(store).remedy) == (mode != "wal", None)


async def test_a_store_that_moves_to_nfs_leaves_wal_with_all_it_had(make_store, db_path, mount):
    mount("nfs")
    forced = make_store(journal_mode="wal")
    await forced.create_conversation({"id": "c", "title": "walrus"})
    assert "WAL is unsafe" in journal(forced).remedy
    await forced.close()
    store = make_store()
    assert len((await store.search("walrus")).results) == 1
    assert journal(store).detail == "delete, on a network filesystem (nfs)."
    await store.delete_conversation("c")
    await store.close()
    assert b"alrus" not in bytes_in(db_path.parent)
