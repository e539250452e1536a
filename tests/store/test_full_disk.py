"""Deleting on a disk that really is full."""

import asyncio
import shutil

import pytest

from jupyter_chat_store.errors import NotFoundError, UnavailableError
from jupyter_chat_store.store.admin import full_disk, housekeeping
from jupyter_chat_store.store.engine.backends import reserve
from tests.faults.scripts import disk
from tests.faults.scripts.checks import UnsupportedError
from tests.support import bytes_in, eventually, sql, unavailable

pytestmark = [pytest.mark.slow, pytest.mark.sqlite]

MIB = 2**20
MANY = [{"id": f"m{n}", "role": "user", "body": f"walrus{n} " + "tusk " * 150} for n in range(1200)]
HUGE = [{"id": "m0", "role": "user", "body": "walrus " * 500_000}]


@pytest.fixture
def db_path(tmp_path, monkeypatch):
    monkeypatch.setattr(reserve, "LARGEST", MIB)
    monkeypatch.setattr(housekeeping, "INTERVAL", 600)
    try:
        with disk.small_disk(tmp_path / "disk"):
            yield tmp_path / "disk" / "chat.sqlite"
    except UnsupportedError as error:
        unavailable(str(error))


async def stock(make_store, messages, **traits):
    """Store the chat `c`, and close the store, which leaves no log with spare room in it."""
    store = make_store(**traits)
    await store.create_conversation({"id": "c", "host_id": "chat"})
    await store.create_conversation({"id": "kept"})
    await store.add_message("kept", {"role": "user", "body": "narwhal"})
    for start in range(0, len(messages), 500):
        await store.add_messages("c", messages[start : start + 500])
    assert (await store.search("walrus", match="best")).results
    await store.close()


async def assert_writes_fail(store):
    with pytest.raises(UnavailableError):
        await store.add_message("kept", {"role": "user", "body": "x" * 100_000})


async def die(*_):
    raise asyncio.CancelledError


def before_slices(monkeypatch, action):
    """Await `action` when a deletion is about to delete its first slice of messages."""
    delete_messages = full_disk._delete_messages

    async def act_first(*arguments):
        await action()
        await delete_messages(*arguments)

    monkeypatch.setattr(full_disk, "_delete_messages", act_first)


@pytest.mark.parametrize(
    ("messages", "journal"),
    [(MANY[:3], "wal"), (MANY, "wal"), (MANY, "delete"), (HUGE, "wal")],
    ids=["small", "many messages", "rollback journal", "one huge message"],
)
async def test_deleting_a_conversation_makes_room(make_store, db_path, messages, journal):
    await stock(make_store, messages, journal_mode=journal)
    before = db_path.stat().st_size
    with disk.filled(db_path.parent):
        store, changes = make_store(journal_mode=journal), []
        store.on_change(changes.append)
        await assert_writes_fail(store)
        await store.delete_conversation("c")
        assert [change.action for change in changes] in (["deleted"], ["updated", "deleted"])
        await store.add_message("kept", {"role": "user", "body": "There is room again."})
        assert not (await store.search("walrus")).results
        assert len((await store.search("narwhal")).results) == 1
        await store.close()
    assert sql(db_path, "SELECT count(*) FROM chat_erased") == [(len(messages),)]
    assert sql(db_path, "PRAGMA integrity_check") == [("ok",)]
    await make_store(journal_mode=journal).start()
    await eventually(lambda: sql(db_path, "SELECT erasures FROM chat_store_info") == [(0,)])
    await eventually(lambda: b"walrus" not in bytes_in(db_path.parent))
    assert db_path.stat().st_size <= before


async def test_the_space_of_a_deleted_conversation_goes_back_to_the_disk(
    make_store, db_path, monkeypatch
):
    monkeypatch.setattr(reserve, "LARGEST", 3 * MIB // 2)  # Twice what is left, with a margin.
    await stock(make_store, MANY)
    with disk.filled(db_path.parent):
        store = make_store()
        await store.delete_conversation("c")
        await store.close()
        assert shutil.disk_usage(db_path.parent).free > 3 * MIB


async def test_a_message_and_an_attachment_can_be_deleted(make_store, db_path):
    await stock(make_store, MANY[:3])
    store = make_store(housekeeping=False)
    await store.add_attachment("c", bytes(3 * MIB), {"id": "a"})
    await store.close()
    await (store := make_store(housekeeping=False)).check()
    with disk.filled(db_path.parent):
        await store.delete_attachment("c", "a")
        assert shutil.disk_usage(db_path.parent).free > 3 * MIB
    await (store := make_store()).start()
    await store.close()
    with disk.filled(db_path.parent):
        await assert_writes_fail(store := make_store(housekeeping=False))
        await store.delete_message("c", "m0")
        assert len(await store.all_messages("c")) == 2
        with pytest.raises(NotFoundError):
            await store.delete_conversation("unknown")


async def test_housekeeping_ends_a_deletion_that_was_cut_short(make_store, db_path, monkeypatch):
    await stock(make_store, MANY)
    with disk.filled(db_path.parent):
        with monkeypatch.context() as patch:
            patch.setattr(full_disk, "_delete_messages", die)
            with pytest.raises(asyncio.CancelledError):
                await make_store(housekeeping=False).delete_conversation("c")
        await make_store().start()
        await eventually(lambda: sql(db_path, "SELECT id FROM chat_conversations") == [("kept",)])


async def test_a_deletion_that_was_cut_short_is_ended_even_after_a_change(
    make_store, db_path, monkeypatch
):
    await stock(make_store, MANY)
    store = make_store(housekeeping=False)
    before_slices(monkeypatch, die)
    with disk.filled(db_path.parent), pytest.raises(asyncio.CancelledError):
        await store.delete_conversation("c")
    await store.update_conversation("c", {"archived": True})
    await make_store().start()
    await eventually(lambda: sql(db_path, "SELECT id FROM chat_conversations") == [("kept",)])


async def test_a_deletion_in_slices_spares_a_new_conversation_with_the_same_id(
    make_store, db_path, monkeypatch
):
    async def finish_and_begin_again():
        (db_path.parent / "filler").write_bytes(b"")
        await other.delete_conversation("c")
        await other.create_conversation({"id": "c"})
        await other.add_message("c", {"role": "user", "body": "new"})

    await stock(make_store, MANY)
    store, other = make_store(housekeeping=False), make_store(housekeeping=False)
    before_slices(monkeypatch, finish_and_begin_again)
    with disk.filled(db_path.parent):
        await store.delete_conversation("c")
    assert [message.body for message in await store.all_messages("c")] == ["new"]


async def test_retention_spares_a_conversation_that_is_kept_at_the_last_moment(
    make_store, db_path, monkeypatch
):
    async def keep_when_too_large(database, deletion):
        try:
            return await delete(database, deletion)
        except UnavailableError:
            (db_path.parent / "filler").write_bytes(b"")
            await store.update_conversation("c", {"expires_at": None})
            raise

    await stock(make_store, MANY)
    store, delete = make_store(housekeeping=False), full_disk.delete
    await store.update_conversation("c", {"expires_at": "2020-01-01T00:00:00Z"})
    monkeypatch.setattr(full_disk, "delete", keep_when_too_large)
    with disk.filled(db_path.parent):
        await store._housekeeper._expire()
    assert len(await store.all_messages("c")) == len(MANY)


async def test_a_store_that_starts_on_a_full_disk_lists_what_can_be_deleted(make_store, db_path):
    await stock(make_store, MANY[:3])
    with disk.filled(db_path.parent):
        assert len((await make_store().list_conversations()).conversations) == 2


def test_the_reserve_leaves_half_of_a_quota_free(db_path, monkeypatch):
    """The free space that a disk reports ignores quotas."""
    db_path.touch()
    usage = shutil.disk_usage(db_path.parent)
    (room := db_path.parent / "room").write_bytes(bytes(MIB // 2))
    with disk.filled(db_path.parent):
        room.unlink()
        with monkeypatch.context() as patch:
            patch.setattr(shutil, "disk_usage", lambda _: usage)
            for _ in range(2):
                reserve.Reserve(db_path.parent / "reserve", db_path).top_up()
        assert shutil.disk_usage(db_path.parent).free == MIB // 4
