"""Removing bytes from remote storage outside the write lock. A local URL stands in for a bucket."""

import asyncio
import threading

import pytest

from jupyter_chat_store.errors import UnavailableError
from jupyter_chat_store.store.admin import copying
from jupyter_chat_store.store.attachments import claims
from jupyter_chat_store.store.blobs.base import unavailable
from jupyter_chat_store.store.blobs.bucket import Bucket
from tests.support import bytes_in, needs


@pytest.mark.slow
@pytest.mark.usefixtures("jp_environ")
async def test_a_failed_removal_is_tried_again_and_spares_bytes_that_are_back_in_use(
    make_store, tmp_path, monkeypatch
):
    def fail(*_):
        raise unavailable("Away.")

    needs("fsspec")
    store = make_store(attachments_url=f"local://{tmp_path}/bucket", housekeeping=False)
    for id_ in ("c", "d"):
        await store.create_conversation({"id": id_})
    await store.add_attachment("c", b"walrus", {})
    await store.add_attachment("c", b"narwhal", {})
    with monkeypatch.context() as patch:
        patch.setattr(Bucket, "remove", fail)
        await store.delete_conversation("c")
    assert b"walrus" in bytes_in(tmp_path / "bucket")
    await store.add_attachment("d", b"narwhal", {})
    await store.close()
    left = bytes_in(tmp_path / "bucket")
    assert (b"walrus" in left, b"narwhal" in left) == (False, True)


@pytest.mark.slow
@pytest.mark.usefixtures("jp_environ")
async def test_a_removal_that_is_cancelled_leaves_the_other_files_for_the_shutdown(
    make_store, tmp_path, monkeypatch
):
    has_begun, may_go_on, remove = threading.Event(), threading.Event(), Bucket.remove

    def held_up(bucket, sha256):
        has_begun.set()
        assert may_go_on.wait(10)
        remove(bucket, sha256)

    needs("fsspec")
    store = make_store(attachments_url=f"local://{tmp_path}/bucket", housekeeping=False)
    await store.create_conversation({"id": "c"})
    for number in range(3):
        await store.add_attachment("c", b"walrus %d" % number, {})
    monkeypatch.setattr(Bucket, "remove", held_up)
    deletion = asyncio.create_task(store.delete_conversation("c"))
    assert await asyncio.to_thread(has_begun.wait, 10)
    deletion.cancel()
    await asyncio.wait([deletion])
    may_go_on.set()
    await store.close()
    assert b"walrus" not in bytes_in(tmp_path / "bucket")


@pytest.mark.slow
@pytest.mark.usefixtures("jp_environ")
async def test_a_copy_refuses_bytes_that_are_being_removed(make_store, tmp_path):
    needs("fsspec")
    source = make_store(db_url=f"sqlite:///{tmp_path}/source.sqlite", housekeeping=False)
    await source.create_conversation({"id": "c"})
    record, _ = await source.add_attachment("c", b"walrus", {})
    target = make_store(attachments_url=f"local://{tmp_path}/bucket", housekeeping=False)
    await target._write(lambda tx: claims.take(tx, [record.sha256]))
    with pytest.raises(UnavailableError, match="still being removed"):
        copying.copy(source, target, lambda *_: None, force=False)
