"""Folders, dry runs, undoing, and transcripts that have grown."""

import copy
import json
import os
import zipfile

import pytest
from msgspec import convert
from msgspec.structs import replace

from jupyter_chat_store.errors import NotFoundError
from jupyter_chat_store.formats import READERS
from jupyter_chat_store.formats.transcript import Transcript, conversation_from
from jupyter_chat_store.records import Message
from jupyter_chat_store.store.engine import schema
from jupyter_chat_store.transfer import (
    ServerRoot,
    discover,
    export_all,
    import_path,
    report,
    undo_import,
)
from tests.support import bytes_in, sql
from tests.transfer.samples import CHAT, EVERY_FORMAT, OPENAI, PNG, chatgpt, fill, node, zipped

TABLES = ("conversations", "messages", "attachments", "ledger", "erased", "imports")
PROGRESS = (
    *("indexed_version", "stemmed_version", "catalogued_version"),
    *("unindexed", "unstemmed", "uncatalogued"),
)
TIME = "2026-01-01T00:00:00Z"


def write(folder, files):
    for name, content in files.items():
        (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return folder


def run(store, path, **options):
    return import_path(store, path, name=path.name, max_bytes=10**8, limit="", **options)


def rows(db_url):
    """The tables' rows, without the progress of indexing, which goes on in the background."""
    found = {}
    for name in TABLES:
        table = schema.metadata.tables[f"chat_{name}"]
        columns = ", ".join(column.name for column in table.c if column.name not in PROGRESS)
        found[name] = sorted(map(str, sql(db_url, f"SELECT {columns} FROM {table.name}")))
    return found


async def content(store):
    """All that a user can see, apart from versions and the times of changes."""
    found = {"usage": await store.usage(by="conversation")}
    for id_ in await store.archive.ids():
        bundle = await store.archive.dump(id_)
        records = (bundle.conversation, *bundle.messages)
        found[id_] = [replace(r, version=0, updated_at=None) for r in records], bundle.attachments
    return found


class Plain:
    """A format whose messages are the store's own records, to say exactly how a reply grows."""

    @staticmethod
    def matches(entry):
        return "plain" in entry

    @staticmethod
    def read(entry, find_file):
        transcript = Transcript(conversation_from("plain", entry.text("id") or "t"))
        for item in entry.get("plain"):
            transcript.messages.append(message := convert({"created_at": TIME} | item, Message))
            for name in item.get("files", ()):
                transcript.attach(message, name, "text/plain", name.encode())
            if "odd" in item:
                transcript.keep_unplaced(message, "An odd part", item["odd"])
        return transcript


@pytest.fixture
def plain(store, tmp_path):
    READERS.insert(0, Plain)
    yield lambda *messages, **options: run(
        store, write(tmp_path, {"t.json": {"plain": messages}}) / "t.json", **options
    )
    READERS.remove(Plain)


ASKED = {"id": "q", "role": "user", "body": "How many?"}
CALL = {"id": "call-1", "created_at": TIME, "model": "m", "input_tokens": 10, "output_tokens": 1}
BEGUN = {
    "id": "a",
    "role": "assistant",
    "body": "Let me count the walruses",
    "status": "interrupted",
    "tool_calls": [{"id": "t", "name": "count", "arguments": {"of": "tusks"}}],
    "generations": [CALL],
}
FINISHED = BEGUN | {
    "body": "Let me count the walruses. Three.",
    "status": "complete",
    "reasoning": "Easy.",
    "files": ["count.txt"],
    "tool_calls": [BEGUN["tool_calls"][0] | {"result": "3"}],
    "generations": [CALL | {"output_tokens": 5}, CALL | {"id": "call-2"}],
}
MORE = {"id": "q2", "role": "user", "body": "And seals?", "created_at": "2026-02-01T00:00:00Z"}


async def test_a_folder_accounts_for_every_file(store, tmp_path):
    line = json.dumps({"messages": OPENAI[:2]}).encode() + b"\n"
    files = {
        "chats/gpt.json": [chatgpt()],
        "chats/file_0123456789abcdef.png": PNG,
        "README.md": b"# Penguins",
        "package.json": {"name": "x"},
        "broken.json": b"{",
        "empty.jsonl": b"",
        "plot.png": PNG,
        "old.zip": zipped({"a.json": OPENAI}),
        "data/train.jsonl": line + line.replace(b"Weather", b"Rain"),
        "venv/pyvenv.cfg": b"",
        "venv/a.chat": CHAT,
        ".git/a.chat": CHAT,
    }
    folder = write(tmp_path / "work", files)
    (folder / "link").symlink_to(folder / "chats")
    os.mkfifo(folder / "pipe.json")
    done = await run(store, folder)
    reasons = {skipped.name: skipped.reason for skipped in done.skipped}
    assert (done.imported, done.skipped_count) == (1, len(done.skipped))
    assert set(reasons) == {*list(files)[2:9], "venv/", ".git/", "link/", "pipe.json"}
    assert "training set" in reasons["data/train.jsonl"]
    assert "not JSON" in reasons["broken.json"]
    assert (await run(store, folder / "data/train.jsonl")).imported == 2


@pytest.mark.parametrize("name", ["train.jsonl", "sft_train-00001.jsonl", "Validation.json"])
async def test_a_training_set_is_known_by_its_name_whatever_its_columns(store, tmp_path, name):
    examples = [{"title": "Of sets", "messages": [{"role": "user", "content": c}]} for c in "abc"]
    files = {name: examples, "training tips.json": examples, f"one/{name}": chatgpt()}
    done = await run(store, write(tmp_path / "work", files))
    assert (done.imported, [skipped.name for skipped in done.skipped]) == (4, [name])


async def test_a_zip_of_a_folder_is_reported_like_the_folder(store, tmp_path):
    files = {
        "a.json": chatgpt(),
        "users.json": [1],
        "0" * 64: b"",
        "file_0123456789abcdee.png": PNG,
        "venv/pyvenv.cfg": b"",
        "venv/lib/a.json": OPENAI,
        "conda/conda-meta/history": b"",
        "conda/a.json": OPENAI,
        "lib/site-packages/a.json": OPENAI,
        ".git/a.zip": zipped({"a.json": OPENAI}),
        "d/.ipynb_checkpoints/a.chat": CHAT,
        "d/.ipynb_checkpoints/b.chat": CHAT,
    }
    write(tmp_path, {"work.zip": zipped(files)})
    on_disk = await run(store, write(tmp_path / "work", files), dry_run=True)
    assert await run(store, tmp_path / "work.zip", dry_run=True) == on_disk
    assert (on_disk.imported, on_disk.skipped_count) == (1, 8)


async def test_of_a_chat_and_its_copy_the_original_gets_the_conversation(store, tmp_path):
    folder = write(tmp_path / "work", dict.fromkeys(("a-Copy1.chat", "a 2.chat", "a.chat"), CHAT))
    root = ServerRoot(store.root)
    assert (await discover(store, root, 60)).paths == ["work/a.chat"]
    assert (await run(store, folder)).imported == len(await store.live_chats.at("work/a.chat")) == 1


async def test_long_lists_are_cut_short_and_say_so(store, plain, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MOST_LISTED", 2)
    odd = {"plain": [ASKED | {"odd": 1}, BEGUN | {"odd": 2}]}
    files = {f"{n}.png": b"" for n in range(5)} | {f"{n}.json": odd for n in range(4)}
    done = await run(store, write(tmp_path / "work", files))
    assert (done.skipped_count, len(done.skipped), done.warning_count) == (5, 3, 8)
    assert "3 more" in done.skipped[-1].reason
    assert [(w.name, w.count) for w in done.warnings] == [("0.json", 2), ("1.json", 2), ("More", 4)]


async def test_a_dry_run_writes_nothing_and_gives_the_real_figures(
    store, db_url, db_path, tmp_path
):
    await fill(store)
    with (tmp_path / "all.zip").open("wb") as out:
        await export_all(store, out, lambda done, total: None)
    own = json.loads(export_with_files(tmp_path / "all.zip"))
    own["conversation"]["id"] = "without-its-files"
    await run(store, write(tmp_path, {"first.json": chatgpt("stored")}) / "first.json")
    other_way = copy.deepcopy(CHAT)
    other_way["messages"][-1]["id"] = "another"
    files = {
        **{f"1-{n}.json": sample for n, sample in enumerate(EVERY_FORMAT * 2)},
        "2.json": chatgpt(more=node("answer", "user", "More")),
        "3.json": [chatgpt("stored", more=node("answer", "user", "More")), chatgpt("stored")],
        "4.json": [own, {"title": "Bad"}],
        "5.chat": other_way,
        "6.chat": other_way,
        "file_0123456789abcdef.png": PNG,
    }
    folder = write(tmp_path / "work", files)
    await store.search("index")
    before = rows(db_url), bytes_in(db_path.parent / "files")
    dry = await run(store, folder, dry_run=True, with_branches=True)
    assert (rows(db_url), bytes_in(db_path.parent / "files")) == before
    real = await run(store, folder, with_branches=True)
    assert replace(real, id=None, dry_run=True) == dry
    assert (real.updated, real.skipped_count, real.imported > 8) == (2, 2, True)


def export_with_files(path):
    with zipfile.ZipFile(path) as archive:
        exports = (archive.read(n) for n in archive.namelist() if n.startswith("conversations/"))
        return next(text for text in exports if json.loads(text)["attachments"])


async def test_a_grown_transcript_completes_its_reply_and_undo_takes_that_back(
    store, plain, db_url
):
    empty = await content(store)
    first = await plain(ASKED, BEGUN)
    begun = await content(store)
    assert (await plain(ASKED, FINISHED, dry_run=True)).updated == 1
    for _ in range(2):
        second = await plain(ASKED, FINISHED, MORE)
        _, reply, _ = await store.all_messages("t")
        assert (second.updated, reply.body, reply.status) == (1, FINISHED["body"], "complete")
        assert (reply.tool_calls[0].result, reply.attachments[0].name) == ("3", "count.txt")
        assert (await store.usage()).total.output_tokens == 6
        for same in ([ASKED, FINISHED, MORE], [ASKED, BEGUN]):
            assert (await plain(*same)).unchanged == 1
        assert len((await store.search("seals")).results) == 1
        assert "walrus" not in str(sql(db_url, "SELECT * FROM chat_import_entries"))
        assert (await undo_import(store, second.id)).reverted == 1
        assert await content(store) == begun
        assert (await store.search("seals")).results == (await store.search("three")).results == []
    assert (await undo_import(store, first.id)).removed == 1
    assert await content(store) == empty
    with pytest.raises(NotFoundError):
        await undo_import(store, first.id)


async def test_an_older_copy_does_not_undo_that_a_reply_was_stopped(store, plain):
    for status, updated in (("complete", 0), ("interrupted", 1), ("complete", 0)):
        assert (await plain(ASKED, BEGUN | {"status": status})).updated == updated
    assert (await store.get_message("t", "a")).status == "interrupted"


@pytest.mark.parametrize(
    "change", [{"body": "Let me"}, {"tool_calls": []}, "deleted", "rated"], ids=str
)
async def test_what_the_user_did_to_a_reply_stays_done(store, plain, change):
    await plain(ASKED, BEGUN)
    if change == "deleted":
        await store.delete_message("t", "a")
    elif change == "rated":
        await store.set_feedback("t", "a", {"rating": 1})
    else:
        await store.update_message("t", "a", change)
    before = await store.get_message("t", "a", include_deleted=True)
    await plain(ASKED, FINISHED, MORE)
    await plain(ASKED, FINISHED, MORE | {"id": "rewound"})
    after, forked = [
        await store.get_message(c, "a", include_deleted=True) for c in ("t", "t:rewound")
    ]
    if change == "rated":
        assert (after.body, after.feedback) == (FINISHED["body"], before.feedback)
    else:
        assert after == before
        assert (forked.body, forked.tool_calls) == (before.body, before.tool_calls)


async def test_undo_keeps_what_has_gone_on_with_its_usage(store, plain, tmp_path):
    first = await plain(ASKED, FINISHED)
    await store.fork("t", {"id": "fork"})
    second = await run(store, write(tmp_path / "work", {c + ".json": chatgpt(c) for c in "wxyz"}))
    await store.add_message("x", {"role": "user", "body": "More"})
    await store.update_conversation("y", {"pinned": True})
    await store.delete_conversation("z")
    assert [(i.id, i.name, i.imported) for i in await store.archive.imports(5)] == [
        (second.id, "work", 4),
        (first.id, "t.json", 1),
    ]
    undone = await undo_import(store, second.id)
    assert (undone.removed, [kept.id for kept in undone.kept]) == (1, ["x", "y"])
    assert (await undo_import(store, first.id)).removed == 1
    usage = await calls(store)
    assert (usage["fork"], "t" in usage, "w" in usage) == (2, False, False)
    assert await store.archive.ids() == ["c", "fork", "x", "y"]


async def calls(store):
    return {row.key: row.calls for row in (await store.usage(by="conversation")).rows}


@pytest.mark.parametrize("order", ["tuv", "tvu", "utv", "vut"])
async def test_a_call_counts_until_the_last_import_that_has_it_is_undone(
    store, plain, tmp_path, order
):
    """An agent's fork repeats the calls of its original, under the same message ids or others."""
    ids = {}
    for name, reply_id in (("t", "a"), ("u", "a"), ("v", "other")):
        file = {name: {"id": name, "plain": [ASKED, FINISHED | {"id": reply_id}]}}
        ids[name] = (await run(store, write(tmp_path, file) / name)).id
    for name in order:
        assert await calls(store) == {min(ids): 2}
        await undo_import(store, ids.pop(name))
    assert await calls(store) == {}


@pytest.mark.parametrize("step", [1, -1])
async def test_undoing_both_imports_of_a_deleted_chat_leaves_no_usage(store, plain, step):
    first = await plain(ASKED, FINISHED)
    await store.delete_conversation("t")
    for done in [first, await plain(ASKED, FINISHED)][::step]:
        assert await calls(store) == {"t": 2}
        await undo_import(store, done.id)
    assert (await calls(store), await store.archive.ids()) == ({}, ["c"])


async def test_undo_keeps_a_conversation_whose_attachment_was_replaced(store, make_store, tmp_path):
    other = make_store(db_url=f"sqlite:///{tmp_path / 'other.sqlite'}")
    await other.create_conversation({"id": "x"})
    await other.add_attachment("x", PNG, {"name": "old.png"})
    with (tmp_path / "all.zip").open("wb") as out:
        await export_all(other, out, lambda done, total: None)
    done = await run(store, tmp_path / "all.zip")
    await store.delete_attachment("x", (await store.list_attachments("x"))[0].id)
    await store.add_attachment("x", b"Mine", {"name": "new.txt"})
    assert [kept.id for kept in (await undo_import(store, done.id)).kept] == ["x"]


async def test_a_folder_brings_back_no_deleted_chat_and_undo_deletes_it_again(
    store, db_url, tmp_path
):
    folder = write(tmp_path / "work", {"a.json": chatgpt()})
    await run(store, folder)
    await store.delete_conversation("gpt-1")
    (skipped,) = (await run(store, folder)).skipped
    assert "was deleted" in skipped.reason
    before = rows(db_url)
    named = await run(store, folder / "a.json")
    assert named.imported == (await undo_import(store, named.id)).removed == 1
    assert rows(db_url) == before


async def test_a_moved_store_remembers_its_deletions(store, make_store, db_url, tmp_path):
    folder = write(tmp_path / "work", {"Private name.chat": CHAT})
    await run(store, folder)
    (found,) = (await store.list_conversations(path="work/Private name.chat")).conversations
    await store.delete_conversation(found.id)
    with (tmp_path / "all.zip").open("wb") as out:
        await export_all(store, out, lambda done, total: None)
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        text = b"".join(map(archive.read, archive.namelist())).decode()
    assert ("Private" in text, found.title in text) == (False, False)
    other = make_store(db_url=f"sqlite:///{(path := tmp_path / 'other.sqlite')}")
    moved = await run(other, tmp_path / "all.zip")
    query = "SELECT * FROM chat_erased ORDER BY 3"
    assert (moved.skipped, sql(path, query)) == ([], sql(db_url, query))
    assert (await run(other, folder)).imported == 0
    await undo_import(other, moved.id)
    assert sql(path, query) == await other.archive.ids() == []
