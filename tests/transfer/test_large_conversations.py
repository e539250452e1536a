"""A conversation that doesn't fit in memory gives the same answers as one that does.

`faults/scripts/memory.py` checks the memory itself, at full size.
"""

import io
import json
import re
import tempfile
import tracemalloc
from contextlib import closing

import msgspec
import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_chat_store.formats import chat_file, json_pieces
from jupyter_chat_store.resume import saving
from jupyter_chat_store.resume.context import ContextQuery, build_context, context_of
from jupyter_chat_store.store.engine.stored_json import page_buffer
from jupyter_chat_store.store.import_export import spill
from jupyter_chat_store.transfer import FORMATS, export_one
from tests.transfer.samples import fill

JSON = st.recursive(
    st.none() | st.integers(0, 9) | st.text('a\n"😀', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("a\né"), inner, max_size=3),
    max_leaves=8,
)


@pytest.fixture
def no_memory(monkeypatch):
    """Call it to have every record go to the temporary file."""

    def begin():
        monkeypatch.setattr(spill, "AS_OBJECTS", 0)
        monkeypatch.setattr(spill, "IN_MEMORY", 1)
        monkeypatch.setattr(page_buffer, "IN_MEMORY", 1)

    return begin


def lazy(value):
    if isinstance(value, dict):
        return json_pieces.Fields({key: lazy(item) for key, item in value.items()})
    return iter(value) if isinstance(value, list) else value


@settings(max_examples=50, deadline=None)
@given(JSON)
def test_json_in_pieces_is_what_the_encoders_give(value):
    assert b"".join(json_pieces.compact(lazy(value))) == msgspec.json.encode(value)
    assert b"".join(json_pieces.indented(lazy(value), 2)).decode() == json.dumps(value, indent=2)


async def exported(store, kind):
    await export_one(store, "c", kind, out := io.BytesIO())
    return re.sub(rb'\n    "id": "\w{32}"', b"", out.getvalue())  # A chat file gets a new id.


async def test_exports_and_contexts_are_the_same_from_the_temporary_file(store, no_memory):
    await fill(store)
    files = {kind: await exported(store, kind) for kind in FORMATS}
    notebook = files["ipynb"].decode()
    assert nbformat.writes(nbformat.reads(notebook, 4)) + "\n" == notebook
    no_memory()
    assert {kind: await exported(store, kind) for kind in FORMATS} == files
    messages = await store.all_messages("c")
    for query in (ContextQuery(reasoning=True), ContextQuery(last=1), ContextQuery(max_tokens=90)):
        with closing(await context_of(store, "c", query)) as page:
            assert json.loads(page.as_bytes()) == {"messages": build_context(messages, query)}


@pytest.mark.sqlite
async def test_only_a_few_messages_are_in_memory_at_a_time(make_store, no_memory, tmp_path):
    store = make_store(housekeeping=False)
    await store.create_conversation({"id": "c"})
    count, size = 40, 100_000
    roles = ["user", "assistant"] * (count // 2)
    await store.add_messages("c", [{"role": role, "body": "a" + "." * size} for role in roles])
    await store.search("a", match="best")
    no_memory()

    async def export(kind):
        with (tmp_path / "export").open("wb") as file:
            await export_one(store, "c", kind, file)

    async def context(**query):
        (await context_of(store, "c", ContextQuery(**query))).close()

    for work in (
        *map(export, FORMATS),
        *(context(), context(last=count), context(max_tokens=1000)),
        *(store.search("a"), store.fork("c")),
    ):
        tracemalloc.start()
        await work
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < count * size / 2, work


async def test_a_fork_has_every_message_and_revision_of_a_long_conversation(store):
    batch = [{"id": f"m{n}", "role": "user", "body": "é" * 70_000 * (n == 200)} for n in range(402)]
    await store.add_messages("c", batch)
    await store.update_message("c", "m200", {"body": "short"})
    await store.delete_message("c", "m401")
    fork, _ = await store.fork("c")
    assert (fork.message_count, fork.forked_from.message_id) == (401, "m400")
    assert [r.body for r in await store.list_revisions(fork.id, "m200")] == [batch[200]["body"]]


async def test_a_large_chat_is_restored_in_chunks(
    api, jp_root_dir, jp_serverapp, no_memory, monkeypatch
):
    bodies = [f"{number} é" + "." * 500 for number in range(9)]
    batch = [{"role": "user", "body": body} for body in bodies]
    await api.post("/conversations", {"id": "c"})
    await api.post("/conversations/c/messages", {"messages": batch})
    no_memory()
    monkeypatch.setattr(saving, "CHUNK", 1000)
    monkeypatch.setattr(chat_file, "_LARGE_FILE", 1000)
    monkeypatch.setattr(chat_file, "_TAIL", 500)
    chunks, contents = [], jp_serverapp.contents_manager
    save = contents.save
    monkeypatch.setattr(
        contents, "save", lambda m, path: chunks.append(m["chunk"]) or save(m, path)
    )
    file = jp_root_dir / (await api.post("/conversations/c/restore", {}))["path"]
    assert (chunks[:2], chunks[-1], list(jp_root_dir.glob("*.part"))) == ([1, 2], -1, [])
    assert [entry["body"] for entry in json.loads(file.read_text())["messages"]] == bodies
    assert chat_file.state_of(str(file), "another") == "absent"
    file.write_text("Only the end is read." + file.read_text())
    assert chat_file.state_of(str(file), "c") == "present"


@pytest.mark.sqlite
@pytest.mark.parametrize("is_registered", [True, False])
@pytest.mark.parametrize("name", ["pre_save_hook", "post_save_hook"])
async def test_a_save_hook_gets_a_large_restored_chat_whole_and_by_its_name(
    api, jp_root_dir, jp_serverapp, monkeypatch, name, is_registered
):
    await api.post("/conversations", {"id": "c"})
    await api.post("/conversations/c/messages", {"role": "user", "body": "." * 3000})
    monkeypatch.setattr(saving, "CHUNK", 1000)
    seen, contents = [], jp_serverapp.contents_manager

    def hook(model, path=None, os_path=None, **_):
        file = jp_root_dir / (path or os_path)
        seen.append((file, model["content"] or file.read_text()))

    if is_registered:
        getattr(contents, f"register_{name}")(hook)
    else:
        setattr(contents, name, hook)
    file = jp_root_dir / (await api.post("/conversations/c/restore", {}))["path"]
    assert seen == [(file, file.read_text())]


async def test_a_missing_temporary_folder_is_named(api, no_memory, monkeypatch, tmp_path):
    await api.post("/conversations", {"id": "c"})
    await api.post("/conversations/c/messages", {"role": "user", "body": "Hello"})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert (await api("GET", "/conversations/c/context")).code == 200
    no_memory()
    for route in ("context", "export"):
        assert (await api("GET", f"/conversations/c/{route}")).error == (503, "no_temporary_file")
