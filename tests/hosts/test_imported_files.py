"""Chat files that are found, imported, exported or restored, and then opened in their host."""

import json
import threading
import uuid

import pytest
from jupyter_server.auth import Authorizer

from jupyter_chat_store.transfer import server_root, undo_import
from tests.transfer.samples import chatgpt


def chat(*bodies, has_id=True):
    messages = [
        {"id": str(uuid.uuid4()), "body": body, "sender": "ada", "time": 1e9 + n, "type": "msg"}
        for n, body in enumerate(bodies)
    ]
    metadata = {"id": uuid.uuid4().hex} if has_id else {}
    return {"messages": messages, "users": {"ada": {"username": "ada"}}, "metadata": metadata}


def put(lab, path, document):
    (file := lab.root / path).parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())
    return file.read_bytes()


async def export(lab, conversation_id):
    route = f"api/chat-store/v1/conversations/{conversation_id}/export?format=chat"
    return (await lab.api.download(lab.api.base_url + route)).body


@pytest.mark.parametrize("has_id", [True, False])
async def test_an_imported_file_keeps_its_path_and_goes_on_in_its_conversation(lab, has_id):
    data = put(lab, "d/a.chat", chat("one", "two", has_id=has_id))
    report = await lab.api.post("/import?path=d/a.chat", data)
    found, (first, _) = await lab.at("d/a.chat"), await lab.messages("d/a.chat")
    assert await lab.shown("d/a.chat") == ["one", "two"]
    await lab.conversations()
    assert (await lab.api.post(f"/imports/{report['id']}/undo", None))["removed"] == 1
    await lab.api.post("/import/discover", None)
    found = await lab.at("d/a.chat")
    await lab.api.ok("PATCH", f"/conversations/{found['id']}/messages/{first['id']}", {"body": "1"})
    assert (await lab.say("d/a.chat", "three"))["id"] == found["id"]
    assert (await lab.bodies("d/a.chat"), len(await lab.conversations())) == (
        ["1", "two", "three"],
        1,
    )


async def test_a_chat_that_is_open_while_a_terminal_undoes_its_import_goes_on_whole(lab):
    report = await lab.api.post("/import?path=a.chat", put(lab, "a.chat", chat("1", "2", "3")))
    async with lab.open("a.chat") as panel:
        await lab.conversations()
        # Unlike the route, the command doesn't know which chats are open.
        await undo_import(lab.settings["chat_store_hosts"].capture.store, report["id"])
        await panel.edit(panel.opening["messages"][1]["id"], body="two")
        await panel.send("4")
        assert await lab.bodies("a.chat") == ["1", "two", "3", "4"]


async def test_an_upload_takes_no_path_whose_file_is_another(lab):
    put(lab, "a.chat", chat("one"))
    await lab.api.post("/import?name=a.chat", chat("other"))
    assert [found["path"] for found in await lab.conversations()] == [None]


async def test_a_copy_that_went_further_has_a_conversation_of_its_own(lab):
    put(lab, "a.chat", original := chat("one"))
    put(lab, "b.chat", original | {"messages": original["messages"] + chat("two")["messages"]})
    assert (await lab.api.post("/import/discover", None))["imported"] == 2
    async with lab.open("a.chat") as panel:
        await panel.send("in a")
        await lab.say("b.chat", "in b")
    assert await lab.bodies("a.chat") == ["one", "in a"]
    assert await lab.bodies("b.chat") == ["one", "two", "in b"]
    assert len(await lab.conversations()) == 2


@pytest.mark.parametrize("source", ["chatgpt", "api"])
@pytest.mark.parametrize("how", ["export", "restore"])
async def test_our_own_chat_file_doubles_nothing(lab, source, how):
    if source == "chatgpt":
        await lab.api.post("/import", chatgpt("c"))
    else:
        await lab.api.post("/conversations", {"id": "c"})
        await lab.api.post("/conversations/c/messages", {"id": "q", "role": "user", "body": "Hi"})
    if how == "export":
        put(lab, path := "out.chat", await export(lab, "c"))
    else:
        path = (await lab.api.post("/conversations/c/restore", None))["path"]
    assert (await lab.api.post("/import", (lab.root / path).read_bytes()))["unchanged"] == 1
    assert (await lab.api.get("/import/discover"))["paths"] == []
    assert (await lab.say(path, "Next"))["id"] == "c"
    assert (await lab.api.post("/import", (lab.root / path).read_bytes()))["unchanged"] == 1
    if source == "chatgpt":
        assert (await lab.api.post("/import", chatgpt("c")))["unchanged"] == 1
    assert len(await lab.conversations()) == 1


@pytest.mark.parametrize("config", [{"ChatResume": {"repair_files": False}}])
async def test_no_file_that_we_write_shares_an_id_with_its_original(lab):
    await lab.api.post("/import", put(lab, "a.chat", chat("one")))
    (found,) = await lab.conversations()
    restored = (await lab.api.post(f"/conversations/{found['id']}/restore", None))["path"]
    for path in ("b.chat", "c.chat"):
        put(lab, path, await export(lab, found["id"]))
    ids = set()
    for path in (restored, "a.chat", "b.chat", "c.chat"):
        async with lab.open(path) as panel:
            ids.add(panel.opening["id"])
            await panel.send(path)
        assert await lab.bodies(path) == ["one", path]
    assert len(ids) == 4


@pytest.mark.parametrize("config", [{"ChatCapture": {"exclude": ["private", "*.secret.chat"]}}])
async def test_discovery_finds_only_chats_that_are_new_and_in_plain_sight(lab, tmp_path):
    hidden = (".a.chat", ".h/a.chat", "private/a.chat", "a.secret.chat", "node_modules/a.chat")
    for path in ("a.chat", "d/e/b.chat", *hidden, "venv/a.chat", "conda/x/a.chat", "../out/a.chat"):
        put(lab, path, chat(path))
    for path in ("venv/pyvenv.cfg", "conda/conda-meta/history", "blank.chat"):
        put(lab, path, b"")
    put(lab, "d/other program.chat", b"hello")
    (lab.root / "link").symlink_to(lab.root.parent / "out")
    (lab.root / "link.chat").symlink_to(lab.root.parent / "out/a.chat")
    await lab.say("known.chat", "one")
    await lab.api.ok("DELETE", f"/conversations/{(await lab.say('deleted.chat', 'one'))['id']}")
    found = {"paths": ["a.chat", "d/e/b.chat"], "timed_out": False}
    assert await lab.api.get("/import/discover") == found
    assert (await lab.api.post("/import/discover?dry_run=true", None))["imported"] == 2
    assert (await lab.api.get("/import/offer"))["count"] == 2
    assert (await lab.api.post("/import/discover", None))["imported"] == 2
    assert {c["path"] for c in await lab.conversations()} == {"known.chat", *found["paths"]}
    put(lab, "later.chat", chat("one"))
    assert (await lab.api.get("/import/offer"))["count"] == 0


@pytest.mark.parametrize("config", [{"ChatStoreLimits": {"max_discovery_seconds": 0.4}}])
async def test_a_stalled_disk_ends_the_search_with_what_it_had_found(lab, monkeypatch):
    put(lab, "d/a.chat", chat("one"))
    put(lab, "d/stalled/b.chat", chat("two"))
    entries, released = server_root._entries, threading.Event()

    def stalling(folder):
        if folder.name == "stalled":
            released.wait(30)
        return entries(folder)

    monkeypatch.setattr(server_root, "_entries", stalling)
    report = await lab.api.post("/import/discover", None)
    released.set()
    assert (report["imported"], report["timed_out"]) == (1, True)


class NoFiles(Authorizer):
    def is_authorized(self, handler, user, action, resource):
        return resource != "contents"


@pytest.mark.parametrize("config", [{"ServerApp": {"authorizer_class": NoFiles}}])
async def test_nothing_is_learned_of_files_without_the_right_to_read_them(lab):
    data = put(lab, "a.chat", chat("one"))
    assert [(await lab.api(verb, "/import/discover")).code for verb in ("GET", "POST")] == [403] * 2
    assert (await lab.api.get("/import/offer"))["count"] == 0
    await lab.api.post("/import?path=a.chat", data)
    assert await lab.at("a.chat") is None
