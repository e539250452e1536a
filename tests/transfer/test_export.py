import json

import nbformat
import pytest

from jupyter_chat_store.errors import NotFoundError
from jupyter_chat_store.transfer import export_all, export_one, import_path
from tests.support import sql
from tests.transfer.samples import BODY, PNG, fill


async def exported(api, kind):
    response = await api.download(
        f"{api.base_url}api/chat-store/v1/conversations/c/export?format={kind}"
    )
    assert response.headers["Content-Disposition"].startswith('attachment; filename="How script.')
    return response.body


@pytest.fixture
def filled(api, jp_serverapp, jp_asyncio_loop):
    jp_asyncio_loop.run_until_complete(api.post("/conversations", {"id": "c"}))
    jp_asyncio_loop.run_until_complete(fill(jp_serverapp.web_app.settings["chat_store"]))
    return api


async def test_a_whole_store_comes_back_equal(store, make_store, db_url, db_path, tmp_path):
    await fill(store)
    await store.create_conversation({"id": "deleted"})
    await store.add_message("deleted", {"role": "assistant", "generations": [{"input_tokens": 7}]})
    await store.delete_conversation("deleted")
    with (tmp_path / "all.zip").open("wb") as out:
        assert await export_all(store, out, lambda done, total: None) == (3, [])
    other = make_store(db_url=f"sqlite:///{tmp_path / 'other.sqlite'}")
    for arrival in ("imported", "unchanged"):
        report = await import_path(other, tmp_path / "all.zip", name="", max_bytes=10**9, limit="")
        assert (getattr(report, arrival), report.skipped) == (3, [])
    for id_ in await store.archive.ids():
        assert await other.archive.dump(id_) == await store.archive.dump(id_)
    for table in ("chat_ledger", "chat_feedback", "chat_tags"):
        query = f"SELECT * FROM {table} ORDER BY 2"
        assert sql(tmp_path / "other.sqlite", query) == sql(db_url, query) != []
    with (await other.open_attachment("c", (await other.list_attachments("c"))[0].id))[1] as file:
        assert file.read() == PNG
    assert len((await other.search("script")).results) == 2


async def test_one_conversation_as_json_loses_nothing(filled):
    first = await exported(filled, "json")
    await filled.ok("DELETE", "/conversations/c")
    assert (await filled.post("/import", first))["imported"] == 1
    assert await exported(filled, "json") == first


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda export: export.update(format_version=2), "newer release"),
        (lambda export: export["messages"].reverse(), "don't fit together"),
        (lambda export: export["files"].popitem(), "missing or wrong"),
        (lambda export: export["messages"][1].update(role="robot"), "role"),
    ],
)
async def test_an_export_that_cannot_be_trusted_leaves_nothing(filled, change, cause):
    export = json.loads(await exported(filled, "json"))
    await filled.ok("DELETE", "/conversations/c")
    change(export)
    assert cause in json.dumps((await filled("POST", "/import", export)).json)
    assert (await filled("GET", "/conversations/c")).code == 404


async def test_the_formats_for_people_and_other_programs(filled):
    text = (await exported(filled, "markdown")).decode()
    assert text.startswith("# How? \\# \\<script\\>\n\n## \\<b\\>Ada\\</b\\>\n")
    assert text.endswith(f"{BODY}\n~~~\n")
    notebook = nbformat.reads((await exported(filled, "ipynb")).decode(), 4)
    nbformat.validate(notebook)
    assert [cell.source for cell in notebook.cells if cell.cell_type == "code"] == [
        "print('```')",
        "ls",
    ]
    chat = json.loads(await exported(filled, "chat"))
    assert ([m["id"] for m in chat["messages"]], chat["metadata"]["copied_from"]) == (
        ["q", "a"],
        "h",
    )
    line = await exported(filled, "openai")
    assert json.loads(line) == await filled.get("/conversations/c/context")
    assert (await filled.post("/import", line))["imported"] == 1


async def test_an_unknown_conversation_writes_nothing(store, tmp_path):
    with (tmp_path / "out").open("wb") as out, pytest.raises(NotFoundError):
        await export_one(store, "none", "json", out)
    assert (tmp_path / "out").read_bytes() == b""


async def test_another_conversation_with_the_same_id_is_left_alone(filled):
    export = await exported(filled, "json")
    await filled.ok("DELETE", "/conversations/c")
    other = await filled.post("/conversations", {"id": "c"})
    for arrival in ("imported", "unchanged"):
        assert (await filled.post("/import", export))[arrival] == 1
    assert await filled.get("/conversations/c") == other


async def test_an_archive_has_all_of_a_long_ledger(store, make_store, tmp_path):
    await store.add_message("c", {"role": "assistant", "generations": [{"input_tokens": 1}] * 501})
    await store.delete_conversation("c")
    with (tmp_path / "all.zip").open("wb") as out:
        await export_all(store, out, lambda done, total: None)
    other = make_store(db_url=f"sqlite:///{tmp_path / 'other.sqlite'}")
    await import_path(other, tmp_path / "all.zip", name="", max_bytes=10**9, limit="")
    assert (await other.usage()).total.input_tokens == 501
