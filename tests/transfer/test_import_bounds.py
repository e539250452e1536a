"""An import's memory and time stay in bounds, whatever shape its file has."""

import asyncio
import json
import zipfile

import pytest

from jupyter_chat_store.api import transfer
from jupyter_chat_store.transfer import json_cursor, json_stream, reading
from tests.transfer.samples import OPENAI, chatgpt, zipped

MANY = [{"role": "user", "content": "x" * 1000}] * 200
TOO_LARGE = [
    json.dumps(MANY),
    "\n".join(map(json.dumps, MANY)),
    json.dumps({"messages": MANY}),
    json.dumps(dict(enumerate(MANY))),
]


async def test_a_conversation_that_is_too_large_is_skipped_however_it_is_laid_out(api, monkeypatch):
    for module in (json_cursor, json_stream, reading):
        monkeypatch.setattr(module, "CHUNK", 5000)
        monkeypatch.setattr(module, "LARGEST_VALUE", 100_000)
    fitting = {"conversations": [chatgpt(str(n)) | {"padding": MANY[:60]} for n in range(3)]}
    files = {f"conversations-{n}.json": text.encode() for n, text in enumerate(TOO_LARGE)}
    report = await api.post("/import", zipped(files | {"fitting.json": fitting}))
    assert report["imported"] == 3
    assert report["skipped"] == [
        {"name": name, "reason": json_stream.TOO_LARGE.reason} for name in files
    ]


async def test_an_archive_that_cannot_be_unpacked_piece_by_piece_is_refused(api):
    for method in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        response = await api("POST", "/import", zipped({"a.json": OPENAI}, method))
        assert response.error == (400, "invalid_archive")


async def test_imports_take_turns(api, monkeypatch):
    steps = []

    async def import_path(*args, **options):
        steps.append("begun")
        await asyncio.sleep(0.1)
        steps.append("ended")
        return transfer.ImportReport()

    monkeypatch.setattr(transfer, "import_path", import_path)
    await asyncio.gather(*(api.post("/import", OPENAI) for _ in range(3)))
    assert steps == ["begun", "ended"] * 3


@pytest.mark.slow
@pytest.mark.sqlite
async def test_a_conversation_with_very_many_files_does_not_hang(api):
    pictures = {"role": "user", "content": [{"file_data": "AA=="}] * 100_000}
    response = await api("POST", "/import", [pictures, {"role": "robot"}], request_timeout=100)
    assert "message 2 has no `role`" in response.json["message"]


async def test_times_in_our_own_export_are_brought_to_utc_or_refused(api):
    def export(time):
        head = {"format": "jupyter-chat-store", "format_version": 1}
        message = {"role": "user", "seq": 1, "generations": [{"created_at": time}]}
        return head | {"conversation": {"id": "c", "updated_at": time}, "messages": [message]}

    refusal = await api("POST", "/import", export("0001-01-01T00:00:00+09:00"))
    assert refusal.error == (400, "nothing_to_import")
    await api.post("/import", export("2026-01-01T09:00:00+09:00"))
    (message,) = (await api.get("/conversations/c/messages"))["messages"]
    assert message["generations"][0]["created_at"] == "2026-01-01T00:00:00Z"
