import asyncio
import hashlib
import os
import time
from urllib.parse import quote

import pytest

from jupyter_chat_store.store.blobs.base import STRAY_AGE
from tests.support import eventually, sql

C = "/conversations/c"
DATA = bytes(range(256)) * 10


async def upload(api, query="", data=DATA, kind="image/png", to=C):
    headers = api.headers | {"Content-Type": kind}
    return await api("POST", f"{to}/attachments?{query}", data, headers=headers)


def files(db_path):
    found = (db_path.parent / "files").rglob("*")
    return [file for file in found if file.is_file() and file.name != "database.json"]


async def test_an_upload_is_listed_on_its_message_and_served_back(api, db_url, db_path):
    await api.post(f"{C}/messages", {"id": "m", "role": "user"})
    code, record = await upload(api, "name=plot.png&message_id=m")
    assert (code, record["size"], record["sha256"]) == (
        201,
        len(DATA),
        hashlib.sha256(DATA).hexdigest(),
    )
    assert record["url"] == f"{api.base_url}api/chat-store/v1{C}/attachments/{record['id']}/content"
    assert await api.get(f"{C}/attachments/{record['id']}") == record
    assert (await api.get(f"{C}/attachments"))["attachments"] == [record]
    assert (await api.get(f"{C}/messages/m"))["attachments"] == [record]
    assert (await api.get(f"{C}/messages"))["messages"][0]["attachments"] == [record]
    response = await api.download(record["url"])
    assert (response.body, response.headers["Content-Type"]) == (DATA, "image/png")
    ((store_id,),) = sql(db_url, "SELECT id FROM chat_store_info")
    assert files(db_path)[0].parts[-4:-2] == (store_id, "local")
    assert not sql(db_url, "SELECT 1 FROM chat_messages WHERE record LIKE '%/content%'")
    await api.ok("DELETE", f"{C}/attachments/{record['id']}")
    assert ((await api.get(f"{C}/messages/m"))["attachments"], files(db_path)) == ([], [])
    assert (await api.download(record["url"])).code == 404


async def test_a_message_takes_what_was_uploaded_before_it(api):
    record = (await upload(api)).json
    request = {"id": "m", "role": "user", "attachments": [{"id": record["id"]}]}
    stored = await api.post(f"{C}/messages", request)
    assert stored["attachments"] == [record | {"message_id": "m"}]
    assert await api("POST", f"{C}/messages", request) == (200, stored)
    await api.post("/conversations", {"id": "other"})
    (copy,) = (await api.post("/conversations/other/messages", stored))["attachments"]
    await api.ok("PATCH", f"{C}/messages/m", {"attachments": []})
    assert await api.get(f"{C}/attachments/{record['id']}") == record
    await api.ok("DELETE", C)
    assert (await api.download(copy["url"])).body == DATA


async def test_a_record_from_elsewhere_is_not_taken_for_one_here_with_its_id(api):
    await api.post("/conversations", {"id": "other"})
    await upload(api, "id=plot", b"here")
    elsewhere = (await upload(api, "id=plot", b"there", to="/conversations/other")).json
    (record,) = (await api.post(f"{C}/messages", {"role": "user", "attachments": [elsewhere]}))[
        "attachments"
    ]
    assert (await api.download(record["url"])).body == b"there"
    assert (await api.get(f"{C}/attachments/plot"))["size"] == 4


async def test_range_and_etag(api):
    url = (await upload(api)).json["url"]
    for asked, part in (
        ("0-9", DATA[:10]),
        ("2550-", DATA[2550:]),
        ("-5", DATA[-5:]),
        ("-99999", DATA),
        ("9-99999", DATA[9:]),
    ):
        response = await api.download(url, {"Range": f"bytes={asked}"})
        assert (response.code, response.body) == (206, part)
    assert response.headers["Content-Range"] == "bytes 9-2559/2560"
    assert (await api.download(url, {"Range": "bytes=2560-"})).code == 416
    assert (await api.download(url, {"Range": "bytes=0-1", "If-Range": '"old"'})).body == DATA
    resumed = {"Range": "bytes=0-1", "If-Range": response.headers["ETag"]}
    assert (await api.download(url, resumed)).body == DATA[:2]
    assert (await api.download(url, {"If-None-Match": response.headers["ETag"]})).code == 304
    assert (await api.download((await upload(api, data=b"")).json["url"])).body == b""


@pytest.mark.parametrize("kind", ["text/html", "image/svg+xml", "Text/HTML; x=1", "nonsense"])
async def test_markup_is_never_a_page_and_a_name_is_only_a_name(api, db_path, kind):
    name = '../../é"\r\nSet-Cookie: a=b;\0.html'
    record = (await upload(api, f"name={quote(name)}", kind=kind)).json
    headers = (await api.download(record["url"])).headers
    assert (record["name"], files(db_path)[0].name) == (name, record["sha256"])
    assert headers["Content-Disposition"].startswith(
        'attachment; filename="____Set-Cookie_ a_b__.html"'
    )
    assert "sandbox" in headers["Content-Security-Policy"]
    assert headers["X-Content-Type-Options"] == "nosniff"


async def test_shared_bytes_go_with_their_last_reference(api, db_path):
    await api.post("/conversations", {"id": "other"})
    await api.post("/conversations/other/messages", {"id": "m", "role": "user"})
    await upload(api)
    kept = (await upload(api, "message_id=m", to="/conversations/other")).json
    assert len(files(db_path)) == 1
    await api.ok("DELETE", C)
    assert (await api.download(kept["url"])).body == DATA
    await api.ok("DELETE", "/conversations/other/messages/m")
    assert files(db_path) == []


async def test_an_upload_with_an_id_is_safe_to_repeat(api):
    first = await upload(api, "id=a")
    assert await upload(api, "id=a") == (200, first.json)
    assert (await upload(api, "id=a", b"other")).error == (409, "id_taken")


@pytest.mark.parametrize("config", [{"ChatStoreLimits": {"max_attachment_bytes": 3000}}])
async def test_a_refused_or_broken_upload_leaves_nothing(api, db_path, jp_http_port):
    async def in_pieces(write):
        for _ in range(5):
            await write(DATA)

    assert "max_attachment_bytes" in (await upload(api, data=DATA * 2)).json["message"]
    assert (await api("POST", f"{C}/attachments", body_producer=in_pieces)).code == 413
    assert (await upload(api, "message_id=none")).error == (404, "message_not_found")
    assert (await upload(api, to="/conversations/none")).error == (404, "conversation_not_found")
    assert (await upload(api, kind="multipart/form-data; boundary=x")).code == 400
    await eventually(lambda: not files(db_path))
    _, writer = await asyncio.open_connection("127.0.0.1", jp_http_port)
    writer.write(
        f"POST {api.base_url}api/chat-store/v1{C}/attachments HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: {api.headers['Authorization']}\r\nContent-Length: 99\r\n\r\nhalf".encode()
    )
    await eventually(lambda: files(db_path))
    writer.close()
    await eventually(lambda: not files(db_path))
    assert await api.get(f"{C}/attachments") == {"attachments": []}


async def test_an_upload_with_a_bad_query_is_refused_without_a_traceback(api, caplog):
    assert (await api("POST", f"{C}/attachments?name={'x' * 1001}", b"bytes")).code == 400
    await api.get(C)
    assert "Uncaught" not in caplog.text


async def test_a_folder_that_cannot_be_written_is_a_503_for_attachments_alone(api, db_path):
    (db_path.parent / "files").touch()
    assert (await upload(api)).error == (503, "attachments_unavailable")
    await api.post(f"{C}/messages", {"role": "user"})


async def test_only_this_stores_old_stray_bytes_are_collected(store, make_store, db_path):
    record, _ = await store.add_attachment("c", DATA, {})
    (used,) = files(db_path)
    owner = used.parents[1]
    strays = [owner / "ab" / ("ab" * 32), owner / "incoming" / "left"]
    young, foreign = owner / "cd" / ("cd" * 32), owner.parents[1] / "another" / "local" / "ab" / "x"
    for file in (*strays, young, foreign):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    for file in (*strays, used, foreign):
        os.utime(file, (time.time() - STRAY_AGE - 60,) * 2)
    restarted = make_store()
    await restarted.start()
    await eventually(lambda: set(files(db_path)) == {used, young, foreign})
    with (await restarted.open_attachment("c", record.id))[1] as file:
        assert file.read() == DATA
