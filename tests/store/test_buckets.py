"""Attachments in object storage, on a local S3 server."""

import asyncio
import os
import secrets
import socket
import sys

import pytest

from jupyter_chat_store.errors import UnavailableError
from jupyter_chat_store.store.admin import maintenance
from jupyter_chat_store.store.attachments import blob_keeper
from jupyter_chat_store.store.blobs import base
from jupyter_chat_store.store.blobs.bucket import Bucket
from jupyter_chat_store.transfer import export_all, import_path
from tests.harness.local_server import free_port
from tests.support import eventually, needs, sql

pytestmark = [pytest.mark.slow, pytest.mark.sqlite]

FILES = "/conversations/c/attachments"
KEYS = {"key": "testing", "secret": "testing"}


@pytest.fixture(scope="module")
def endpoint():
    for package in ("moto", "s3fs"):
        needs(package)
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    server.start()
    yield f"http://127.0.0.1:{port}"
    server.stop()


@pytest.fixture
def traits(endpoint, jp_environ):
    import s3fs

    options, bucket = KEYS | {"endpoint_url": endpoint}, secrets.token_hex(8)
    s3fs.S3FileSystem(**options).mkdir(bucket)
    return {"attachments_url": f"s3://{bucket}/chats", "attachments_options": options}


@pytest.fixture
def objects(traits):
    import s3fs

    fs = s3fs.S3FileSystem(**traits["attachments_options"], use_listings_cache=False)
    return lambda: [
        key.split("/")[3:]
        for key in fs.find(traits["attachments_url"])
        if not key.endswith("/database.json")
    ]


@pytest.fixture
def config(traits):
    return {"ChatStore": traits | {"owner": "ann/..@example.org"}}


async def test_bytes_go_under_the_owners_prefix_and_come_back_through_our_route(api, objects):
    await api.post("/conversations", {"id": "c"})
    content = os.urandom(11 * 2**20)
    record = await api.post(FILES, content)
    sha256 = record["sha256"]
    assert objects() == [["ann%2F%2E%2E%40example%2Eorg", sha256[:2], sha256]]
    assert (await api.download(record["url"])).body == content
    part = await api.download(record["url"], {"Range": "bytes=6000000-6000009"})
    assert (part.code, part.body) == (206, content[6_000_000:6_000_010])
    assert (await api.download(record["url"], {"Authorization": ""})).code == 403
    empty = await api.post(FILES, b"")
    assert (await api.download(empty["url"])).body == b""
    assert (await api("POST", f"{FILES}?message_id=none", b"refused")).code == 404
    assert len(objects()) == 2
    await api.ok("DELETE", "/conversations/c")
    assert objects() == []


async def test_export_import_backup_and_doctor_reach_the_bucket(make_store, traits, tmp_path):
    store, other = make_store(**traits), make_store(**traits, owner="other")
    await store.create_conversation({"id": "c"})
    await store.add_attachment("c", b"walrus", {"id": "a"})
    with (tmp_path / "all.zip").open("wb") as out:
        await export_all(store, out, lambda *_: None)
    await import_path(other, tmp_path / "all.zip", name="all", max_bytes=10**6, limit="")
    await store.delete_conversation("c")
    with (await other.open_attachment("c", "a"))[1] as file:
        assert file.read() == b"walrus"
    assert [finding for finding in maintenance.examine(store) if finding.remedy] == []
    assert maintenance.back_up(store, tmp_path / "copy", lambda *_: None) == 0
    assert [file.read_bytes() for file in tmp_path.glob("copy/*/*/other/??/*")] == [b"walrus"]


async def test_only_old_strays_are_collected(make_store, traits, objects, monkeypatch):
    store = make_store(**traits)
    await store.create_conversation({"id": "c"})
    kept, _ = await store.add_attachment("c", b"kept", {})
    stray = await store.begin_upload()
    stray.finish()
    (await store._blobs()).stage(stray)
    young = make_store(**traits)
    await young._housekeeper._collect_strays()
    assert len(objects()) == 2
    monkeypatch.setattr(base, "STRAY_AGE", -60)
    await make_store(**traits).start()
    await eventually(lambda: [key[-1] for key in objects()] == [kept.sha256])


async def test_a_copy_of_the_database_removes_nothing(
    make_store, traits, objects, tmp_path, monkeypatch
):
    store = make_store(**traits)
    await store.create_conversation({"id": "c"})
    await store.add_attachment("c", b"older", {})
    maintenance.back_up(store, tmp_path / "copy", lambda *_: None)
    await store.add_attachment("c", b"newer", {})
    monkeypatch.setattr(base, "STRAY_AGE", -60)
    copy = make_store(**traits, db_url=f"sqlite:///{tmp_path}/copy/chat.sqlite")
    await copy.delete_conversation("c")
    await copy._blob_keeper.remove_strays()
    assert len(objects()) == 2
    await store.delete_conversation("c")
    assert objects() == []


async def test_storage_that_is_away_fails_attachments_alone(make_store, traits):
    away = KEYS | {"endpoint_url": f"http://127.0.0.1:{free_port()}"}
    store = make_store(**traits | {"attachments_options": away})
    await store.create_conversation({"id": "c"})
    with pytest.raises(UnavailableError, match="Could not connect") as raised:
        await store.add_attachment("c", b"bytes", {})
    assert raised.value.reason == "attachments_unavailable"
    assert await store.list_attachments("c") == []
    assert (await store.add_message("c", {"role": "user"}))[1]


async def test_a_silent_bucket_holds_up_no_write(make_store, traits, monkeypatch):
    store = make_store(**traits)
    await store.create_conversation({"id": "c"})
    await store.add_attachment("c", b"bytes", {"id": "a"})
    monkeypatch.setattr(blob_keeper, "_STORAGE_WAIT", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        away = KEYS | {"endpoint_url": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        cut_off = make_store(**traits | {"attachments_options": away})
        await cut_off.delete_attachment("c", "a")
        await cut_off.add_message("c", {"role": "user"})
        # The first request is still waiting for its answer.
        with silent.accept()[0] as held, pytest.raises(BlockingIOError):
            list(iter(lambda: held.recv(4096, socket.MSG_DONTWAIT), b""))


async def test_a_bucket_that_falls_silent_in_a_removal_holds_up_no_write(
    make_store, traits, objects, monkeypatch, db_path, tmp_path
):
    store, other = make_store(**traits), make_store(**traits, housekeeping=False)
    await store.create_conversation({"id": "c"})
    await store.add_attachment("c", b"bytes", {"id": "a"})
    with socket.create_server(("127.0.0.1", 0)) as silent, monkeypatch.context() as patch:
        silent.settimeout(10)
        away = KEYS | {"endpoint_url": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        cut_off = Bucket(traits["attachments_url"], away, "", tmp_path)
        patch.setattr(await store._blobs(), "remove", cut_off.remove)
        patch.setattr(blob_keeper, "_STORAGE_WAIT", 1)
        deletion = asyncio.create_task(store.delete_attachment("c", "a"))
        with (await asyncio.to_thread(silent.accept))[0]:
            await asyncio.wait_for(store.add_message("c", {"role": "user"}), 5)
            await other.add_attachment("c", b"other bytes", {})
            # The unanswered request could still remove them.
            with pytest.raises(UnavailableError, match="still being removed"):
                await other.add_attachment("c", b"bytes", {})
            await deletion
    assert len(objects()) == 2
    sql(db_path, "UPDATE chat_garbage SET claimed_until = claimed_until - 301000000")
    await other._blob_keeper.remove_deleted()
    assert len(objects()) == 1
    assert (await other.add_attachment("c", b"bytes", {}))[1]


async def test_without_fsspec_the_error_says_what_to_install(make_store, traits, monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec.core", None)
    store = make_store(**traits)
    await store.create_conversation({"id": "c"})
    with pytest.raises(UnavailableError, match="`s3` extra"):
        await store.add_attachment("c", b"bytes", {})
