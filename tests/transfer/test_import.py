import http.client
import json
import re
import time
from pathlib import Path

import pytest

from jupyter_chat_store.transfer import json_cursor, json_stream
from tests.harness.local_server import STORE, LocalServer
from tests.support import bytes_in, unavailable
from tests.transfer.samples import (
    CHAT,
    EVERY_FORMAT,
    JUPYTER_AI_2,
    LANGCHAIN,
    OPENAI,
    PNG,
    RESPONSES,
    chatgpt,
    claude,
    node,
    zipped,
)


async def counts(api, content, query=""):
    report = await api.post(f"/import?{query}", content)
    return report["imported"], report["updated"], report["unchanged"], len(report["skipped"])


async def everything(api):
    found = (await api.get("/conversations"))["conversations"]
    return [(await api.get(f"/conversations/{c['id']}/messages"))["messages"] for c in found]


async def imported(api, content):
    assert await counts(api, content) == (1, 0, 0, 0)
    (messages,) = await everything(api)
    return messages


async def file_of(api, message):
    (record,) = message["attachments"]
    return record["name"], record["mime_type"], (await api.download(record["url"])).body


async def test_chatgpt_gives_its_visible_branch_with_its_pictures(api, db_path):
    part = {
        "Export/conversations-000.JSON": [chatgpt()],
        "Export/user.json": {"email": "someone@example.com"},
        "Export/conversation_asset_file_names.json": {"file_0123456789abcdef.dat": "a/plot.png"},
        "Export/file-Uploaded0123456789-chat.json": OPENAI,
        "__MACOSX/Export/._conversations-000.JSON": b"\0\5",
    }
    archive = zipped(
        {
            "part-1.zip": zipped(part),
            "part-2.zip": zipped({"user-1/file_0123456789abcdef.dat": PNG}),
        }
    )
    profile, asked, call, result, answer = await imported(api, archive)
    assert (profile["role"], profile["body"], profile["created_at"]) == (
        "system",
        "Be brief.",
        "2025-10-09T08:53:20Z",
    )
    assert (asked["body"], asked["created_at"]) == ("How many? é", "2025-10-09T08:53:30.500000Z")
    assert await file_of(api, asked) == ("a/plot.png", "image/png", PNG)
    assert (call["tool_calls"][0]["arguments"], result["tool_call_id"]) == ("count()", "call")
    assert [(g["model"], g["finish_reason"]) for g in answer["generations"]] == [
        ("gpt-5", "length")
    ]
    assert b"someone@" not in bytes_in(db_path.parent)


async def test_hidden_branches_are_counted_and_become_forks_on_request(api):
    assert (await api.post("/import", [chatgpt(), claude()]))["branches"] == 2
    assert await counts(api, [chatgpt(), claude()], "branches=true") == (2, 0, 2, 0)
    fork = await api.get("/conversations/gpt-1:regretted")
    assert fork["forked_from"] == {"conversation_id": "gpt-1", "message_id": "asked"}
    assert sorted(messages[-1]["body"] for messages in await everything(api)) == [
        "Fish.",
        "Krill.",
        "Three.",
        "Two.",
    ]


async def test_without_a_current_node_the_newest_leaf_is_shown_and_a_cycle_ends(api):
    looped = chatgpt() | {"current_node": None}
    looped["mapping"]["root"]["parent"] = "profile"
    assert (await imported(api, looped))[-1]["body"] == "Two."


async def test_claude(api, db_path):
    asked, answer = await imported(
        api, zipped({"conversations.json": [claude()], "users.json": [{}]})
    )
    assert (asked["body"], await file_of(api, asked)) == (
        "A long paste",
        ("paste.txt", "text/plain", b"A long paste"),
    )
    assert (answer["body"], answer["reasoning"], answer["created_at"]) == (
        "Krill.",
        "Hmm.",
        "2026-01-01T00:00:03Z",
    )
    assert [(c["name"], c["arguments"], c["result"]) for c in answer["tool_calls"]] == [
        ("search", {"q": "krill"}, "found")
    ]
    assert answer["metadata"]["content"] == [{"type": "token_budget"}]
    assert b"personal" not in bytes_in(db_path.parent)


async def test_openai_chat_messages(api):
    system, asked, call, result, _ = await imported(api, OPENAI)
    assert (system["role"], asked["body"], await file_of(api, asked)) == (
        "system",
        "Weather? é",
        ("image_url", "image/png", PNG),
    )
    assert asked["references"] == OPENAI[1]["content"][2:]
    assert (call["tool_calls"][0]["arguments"], result["tool_call_id"]) == ("{oops", "t")


async def test_openai_responses_items(api):
    _, thought, call, result = await imported(api, RESPONSES)
    assert (thought["reasoning"], call["tool_calls"][0]["id"]) == ("Hmm.", "t")
    assert (result["role"], result["tool_call_id"], result["body"]) == ("tool", "t", "sunny")


async def test_langchain(api):
    asked, answer = await imported(api, LANGCHAIN)
    assert (asked["body"], answer["body"], answer["usage"]["input_tokens"]) == ("Hi", "Hello", 5)
    assert answer["generations"][0]["finish_reason"] == "stop"


async def test_jupyter_ai_2(api):
    asked, answer = await imported(api, JUPYTER_AI_2)
    assert (asked["author"]["name"], answer["reply_to"]) == ("Ada", "q")
    assert answer["generations"][0]["finish_reason"] == "stop"


async def test_chat_files_and_their_copies_stay_apart(api):
    copy = CHAT | {"messages": [*CHAT["messages"][:2], {"id": "own", "body": "Own", "sender": "u"}]}
    folder = zipped(
        {
            "a.chat": CHAT,
            "file_handling.CHAT": copy,
            "bad.chat": b"{",
            "package.json": {"name": "x"},
        }
    )
    assert await counts(api, folder) == (2, 0, 0, 2)
    assert await counts(api, folder) == (0, 0, 2, 2)
    copy["messages"].append({"id": "more", "body": "More", "sender": "u"})
    assert await counts(api, copy) == (0, 1, 0, 0)
    assert sorted(map(len, await everything(api))) == [4, 7]


async def test_a_thread_that_went_another_way_is_a_fork_and_never_spliced(api):
    await imported(api, chatgpt())
    for expected in ((1, 0, 0, 0), (0, 0, 1, 0)):
        assert await counts(api, chatgpt() | {"current_node": "regretted"}) == expected
    assert await counts(api, chatgpt(), "branches=true") == (0, 0, 2, 0)
    assert sorted([m["body"] for m in messages][-1] for messages in await everything(api)) == [
        "Three.",
        "Two.",
    ]


async def test_a_relative_with_the_name_of_its_own_fork_ends_the_search(api):
    def chat(second):
        ids = ("a-long-and-random-id", second)
        messages = [
            {"id": id_, "body": id_, "sender": "u", "time": 1, "type": "msg"} for id_ in ids
        ]
        return {"messages": messages, "users": {}, "metadata": {"id": "a"}}

    await imported(api, chat("one"))
    await api.ok("PATCH", "/conversations/a", {"host_id": "a:two"})
    assert await counts(api, chat("two")) == (1, 0, 0, 0)


async def test_conversations_that_only_begin_alike_stay_apart(api):
    def beginning_alike(id_):
        mapping = {
            "a-long-and-random-id": node(None, "user", "Q"),
            id_: node("a-long-and-random-id", "assistant", id_),
        }
        return {"id": id_, "mapping": mapping}

    assert await counts(api, [beginning_alike("a"), beginning_alike("b")]) == (2, 0, 0, 0)
    await api.post("/conversations/a/fork", {})
    await api.ok("DELETE", "/conversations/a")
    assert await counts(api, beginning_alike("a")) == (1, 0, 0, 0)


async def test_a_deleted_attachment_stays_deleted(api):
    (record,) = (await imported(api, OPENAI))[1]["attachments"]
    await api.ok("DELETE", f"/conversations/{record['conversation_id']}/attachments/{record['id']}")
    assert await counts(api, OPENAI) == (0, 0, 1, 0)


async def test_other_tools_of_the_responses_api_are_not_taken_for_words(api):
    mcp = {"type": "mcp_call", "id": "m", "name": "f", "arguments": "{}", "output": "out"}
    custom = {"type": "custom_tool_call_output", "call_id": "c", "output": "done"}
    _, call, result = await imported(api, [RESPONSES[0], mcp, custom])
    assert (call["body"], call["tool_calls"]) == (
        "",
        [{"id": "m", "name": "f", "arguments": {}, "result": "out"}],
    )
    assert (result["role"], result["body"]) == ("tool", "done")


async def test_a_bad_byte_costs_only_its_line_and_is_reported_from_a_folder_too(api):
    line = json.dumps(chatgpt()).encode()
    report = await api.post(
        "/import", zipped({"a.jsonl": b'{"id": "cut",\n{"a": "\xe9"}\n' + line})
    )
    assert (report["imported"], len(report["skipped"])) == (1, 2)


async def test_a_flipped_byte_in_an_archive_is_never_a_500(api):
    archive = zipped({"é.json": [chatgpt()]})
    codes = set()
    for at in [*range(2, 60), *range(len(archive) - 75, len(archive))]:
        damaged = archive[:at] + bytes([archive[at] ^ 0xFF]) + archive[at + 1 :]
        codes.add((await api("POST", "/import", damaged)).code)
    assert codes - {413} == {200, 400}


async def test_importing_again_adds_only_what_is_new(api):
    assert await counts(api, EVERY_FORMAT) == (7, 0, 0, 0)
    await api.ok("DELETE", "/conversations/gpt-1/messages/profile")
    before, usage = await everything(api), await api.get("/usage")
    assert await counts(api, EVERY_FORMAT) == (0, 0, 7, 0)
    assert (await everything(api), await api.get("/usage")) == (before, usage)
    assert await counts(api, [chatgpt(more=node("answer", "user", "More"))]) == (0, 1, 0, 0)
    assert (await api.get("/conversations/gpt-1"))["message_count"] == 5


@pytest.mark.parametrize(
    "bad",
    [
        {"title": "Bad", "mapping": 7},
        {"title": "Bad", "messages": [{"role": "x"}]},
        {"title": "Bad"},
    ],
)
async def test_a_bad_conversation_is_skipped_with_its_reason(api, bad):
    report = await api.post("/import?name=a.json", [chatgpt("one"), bad, chatgpt("two")])
    (skipped,) = report["skipped"]
    assert (report["imported"], skipped["name"]) == (2, "a.json, entry 2 (Bad)")
    assert skipped["reason"].startswith("It")


async def test_a_broken_line_or_a_cut_file_costs_only_what_is_broken(api):
    one, two, three, four = (json.dumps(chatgpt(id_)) for id_ in "abcd")
    report = await api.post("/import", f"{one[:50]}\n{one}\n{two[:-1]}\n{two}\n".encode())
    assert report["imported"] == 2
    assert [re.search(r"line \d", s["reason"])[0] for s in report["skipped"]] == [
        "line 1",
        "line 3",
    ]
    assert await counts(api, f"[{three},\n{four[:99]}".encode()) == (1, 0, 0, 1)


async def test_how_a_file_was_saved_makes_no_difference(api, monkeypatch):
    await imported(api, OPENAI)
    lines = "\r\n\r\n".join(json.dumps(message, ensure_ascii=False) for message in OPENAI)
    texts = [
        lines,
        json.dumps(OPENAI, indent=2),
        json.dumps({"conversations": [{"messages": OPENAI}]}, indent=0),
    ]
    for chunk in (2**20, 600):
        for module in (json_cursor, json_stream):
            monkeypatch.setattr(module, "CHUNK", chunk)
        for text in texts:
            for encoding in ("utf-8-sig", "utf-16", "utf-16-be"):
                assert await counts(api, text.encode(encoding)) == (0, 0, 1, 0), (text, encoding)


async def test_odd_values_cost_no_conversation(api):
    (message,) = await imported(
        api, b'[{"role": "user", "content": "\\ud800\\u0000", "weight": NaN}]'
    )
    assert (message["body"], message["metadata"]) == ("\ufffd\0", {"weight": "NaN"})


@pytest.mark.parametrize("config", [{"ChatStoreLimits": {"max_import_bytes": 50_000}}])
async def test_an_archive_that_is_too_large_or_leaves_itself_is_refused_whole(api, db_path):
    good, padding = {"conversations.json": [chatgpt()]}, {"padding": b" " * 60_000}
    for name in ("../a", "/etc/a", "C:\\a", "a\\..\\..\\b"):
        assert (await api("POST", "/import", zipped(good | {name: b""}))).error == (
            400,
            "invalid_archive",
        )
    for content in (
        zipped(good | padding),
        zipped(good | {"a.zip": zipped(padding)}),
        padding["padding"],
    ):
        code, error = await api("POST", "/import", content)
        assert (code, "max_import_bytes" in error["message"]) == (413, True)
    assert await everything(api) == []
    assert bytes_in(db_path.parent / "files") == b""


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_200_mb_export_is_imported_in_little_memory(tmp_path):
    def export():
        yield b"["
        for n in range(400):
            long = node("answer", "user", f"{n} " + "penguins " * 55_600)
            yield b"," * bool(n) + json.dumps(chatgpt(f"c{n}", long=long)).encode()
        yield b"]"

    with LocalServer(tmp_path, "http://127.0.0.1:9") as server:
        status = Path(f"/proc/{server.process.pid}/status")
        if not status.exists():
            unavailable("needs Linux's /proc")
        before = int(re.search(r"VmRSS:\s+(\d+)", status.read_text())[1])
        connection = http.client.HTTPConnection(server.address, timeout=500)
        connection.request(
            "POST", f"/{STORE}/import", export(), {"Authorization": f"token {server.token}"}
        )
        time.sleep(1)
        so_far = server.request("GET", f"{STORE}/conversations?limit=1000")["conversations"]
        assert json.load(connection.getresponse())["imported"] == 400 > len(so_far)
        assert int(re.search(r"VmHWM:\s+(\d+)", status.read_text())[1]) - before < 100 * 1024
        server.kill()
