"""Rows that an earlier or a later release wrote, and rows that are damaged."""

import json

import msgspec
import pytest

from jupyter_chat_store.records import Message
from jupyter_chat_store.store import ChatFile, Lineage, Outcome, Seen
from jupyter_chat_store.store.admin import maintenance
from jupyter_chat_store.store.engine.stored_json import Codec
from jupyter_chat_store.transfer import FORMATS
from tests.support import bytes_in, connected, sql

C = "/conversations/c"
MESSAGES = f"{C}/messages"
DAMAGED = (500, "damaged_record")
REPLY = {
    "id": "b",
    "role": "assistant",
    "body": "walrus b",
    "author": {"name": "Bot"},
    "generations": [{"id": "g1", "input_tokens": 1}, {"id": "g2", "input_tokens": 2}],
    "tool_calls": [{"id": "t", "name": "weigh"}],
    "steps": [{"text": "one"}, {"text": "two"}],
}
DAMAGES = {
    "not JSON": "'?'",
    "cut short": "substr(record, 1, 50)",
    "broken inside": """replace(record, '"metadata":', '"metadata"')""",
    "wrong type": """replace(record, '"metadata":{}', '"metadata":5')""",
    "empty": "'{}'",
}
every_damage = pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)


@pytest.fixture(autouse=True)
def history(api, jp_asyncio_loop):
    async def fill():
        prompts = [{"id": id_, "role": "user", "body": f"walrus {id_}"} for id_ in "ac"]
        await api.post(MESSAGES, {"messages": [prompts[0], REPLY, prompts[1]]})
        await api.post(f"{C}/attachments?id=f&message_id=b", b"tusk")
        await api.ok("PUT", f"{MESSAGES}/b/feedback", {"rating": 1})

    jp_asyncio_loop.run_until_complete(fill())


@pytest.fixture
def server_store(jp_serverapp):
    return jp_serverapp.web_app.settings["chat_store"]


@pytest.fixture
def stored(db_url):
    def stored(table, id_):
        return sql(db_url, f"SELECT record FROM chat_{table} WHERE id = '{id_}'")[0][0]

    return stored


@pytest.fixture
def rewrite(db_url, database, stored):
    """Change a record as another release would."""

    def rewrite(table, id_, change):
        change(record := json.loads(stored(table, id_)))
        text = "?" if database == "sqlite" else "%s"
        with connected(db_url) as connection:
            statement = f"UPDATE chat_{table} SET record = {text} WHERE id = '{id_}'"
            connection.execute(statement, [json.dumps(record)])

    return rewrite


async def ids(api, path=MESSAGES):
    return [message["id"] for message in (await api.get(path))["messages"]]


async def found(api):
    return sorted(result["message_id"] for result in (await api.get("/search?q=walrus"))["results"])


async def exports(api):
    url = f"{api.base_url}api/chat-store/v1{C}/export?format="
    responses = {kind: await api.download(url + kind) for kind in FORMATS}
    assert {response.code for response in responses.values()} == {200}
    return {kind: response.body for kind, response in responses.items()}


async def test_a_later_releases_values_are_read_and_survive_edits(api, rewrite, server_store):
    def from_later_release(record):
        record.update(role="critic", status="queued")
        record["generations"][0].update(source="acme", finish_reason="paused")

    rewrite("messages", "b", from_later_release)
    rewrite("conversations", "c", lambda record: record.update(tags=["x" * 300]))
    assert await found(api) == ["a", "b", "c"]
    await api.ok("PATCH", f"{MESSAGES}/b", {"body": "edited"})
    await api.ok("PATCH", C, {"pinned": True})
    assert (await api.post(f"{C}/fork", {"id": "fork"}))["tags"] == ["x" * 300]
    both = (await server_store.list_conversations()).conversations
    assert len(both) == 2
    for conversation in both:
        assert conversation.tags == ["x" * 300]
        message = (await server_store.all_messages(conversation.id))[1]
        call = message.generations[0]
        assert (message.body, message.role, message.status) == ("edited", "critic", "queued")
        assert (call.source, call.finish_reason) == ("acme", "paused")
    await exports(api)
    await api.get(f"{C}/context")
    assert (await api("PATCH", f"{MESSAGES}/a", {"role": "critic"})).code == 400
    assert (await api("PATCH", C, {"tags": ["y" * 300]})).code == 400


def inner_records(message):
    lists = (message[name] for name in ("generations", "tool_calls", "attachments", "steps"))
    return [message, message["author"], message["usage"], *(i for each in lists for i in each)]


async def test_a_later_releases_nested_fields_survive_edits(api, rewrite, stored, db_url):
    def number_all(message):
        for number, record in enumerate(inner_records(message)):
            record["later"] = number

    rewrite("messages", "b", number_all)
    rewrite("attachments", "f", lambda record: record.update(later=True))
    rewrite("conversations", "c", lambda record: record["usage"].update(later=True))
    await api.ok("PATCH", f"{MESSAGES}/b", {"body": "edited", "attachments": [{"id": "f"}]})
    await api.ok("PATCH", f"{MESSAGES}/b", {"steps": [{"text": "edited"}, {"text": "two"}]})
    assert json.loads(stored("conversations", "c"))["usage"]["later"]
    await api.post(f"{C}/fork", {"id": "fork"})
    for id_ in ("c", "fork"):
        message = (await api.get(f"/conversations/{id_}/messages"))["messages"][1]
        assert [record["later"] for record in inner_records(message)] == list(range(9))
    files = sql(db_url, "SELECT record FROM chat_attachments")
    assert [json.loads(record)["later"] for (record,) in files] == [True, True]
    changes = {"generations": [{"id": "g2"}, {"id": "new"}], "steps": [{"text": "two"}]}
    await api.ok("PATCH", f"{MESSAGES}/b", changes)
    message = (await api.get(MESSAGES))["messages"][1]
    assert [r.get("later") for r in (*message["generations"], *message["steps"])] == [4, None, 8]


async def test_pages_give_old_rows_every_field(api, rewrite):
    await api.ok("DELETE", f"{C}/attachments/f")
    before = await api.get(MESSAGES), await api.get("/conversations")
    rewrite("messages", "a", lambda record: record.pop("steps"))
    rewrite("messages", "b", lambda record: record["generations"][1].pop("request_id"))
    rewrite("conversations", "c", lambda r: (r.pop("expires_at"), r["usage"].pop("cost_usd")))
    assert (await api.get(MESSAGES), await api.get("/conversations")) == before


@pytest.mark.sqlite
def test_a_row_is_not_current_for_a_release_with_another_nested_field():
    def release(*fields):
        inner = msgspec.defstruct("Inner", [(name, int, 0) for name in fields])
        outer = msgspec.defstruct("Outer", [("items", list[inner])])
        return Codec(outer), outer([inner()])

    (codec, record), (later_codec, _) = release("a"), release("a", "b")
    stored = codec.encode(record).encode()
    assert (codec.is_current(stored), later_codec.is_current(stored)) == (True, False)


@every_damage
@pytest.mark.parametrize("was_indexed", [False, True])
async def test_a_damaged_message_costs_no_other(api, db_url, damage, was_indexed, stored, caplog):
    if was_indexed:
        await found(api)
    sql(db_url, f"UPDATE chat_messages SET record = {damage} WHERE id = 'b'")
    before = stored("messages", "b")
    assert await found(api) == await ids(api) == ["a", "c"]
    assert await ids(api, f"{MESSAGES}?limit=1&before=3") == ["a"]
    assert (await api.get(f"{MESSAGES}?limit=2"))["has_more"] is False
    assert len((await api.get(f"{C}/context"))["messages"]) == 2
    exported = (await exports(api))["json"]
    assert (await api("GET", f"{MESSAGES}/b")).error == DAMAGED
    assert (await api("PATCH", f"{MESSAGES}/b", {"body": "new"})).error == DAMAGED
    assert (await api("POST", MESSAGES, REPLY)).error == DAMAGED
    await api.ok("DELETE", f"{C}/attachments/f")
    assert stored("messages", "b") == before
    assert len({r for r in caplog.records if "message 'b'" in r.getMessage()}) == 1
    await api.post(f"{C}/fork", {"id": "fork"})
    await api.ok("DELETE", C)
    assert (await api.post("/import", exported))["imported"] == 1
    assert await ids(api) == await ids(api, "/conversations/fork/messages") == ["a", "c"]


@every_damage
async def test_a_page_is_the_first_to_meet_the_damage(api, db_url, damage):
    sql(db_url, f"UPDATE chat_messages SET record = {damage} WHERE id = 'a'")
    assert await ids(api) == ["b", "c"]


async def test_damage_that_keeps_the_length_leaves_pages_once_it_has_been_met(
    api, db_url, server_store
):
    damage = """replace(record, '"metadata":', '"metadata";')"""
    sql(db_url, f"UPDATE chat_conversations SET record = {damage}")
    assert (await server_store.list_conversations()).conversations == []
    assert (await api.get("/conversations"))["conversations"] == []
    await api.post(f"{C}/fork", {"id": "fork"})
    sql(db_url, f"UPDATE chat_messages SET record = {damage} WHERE id = 'a'")
    assert len((await api.get("/conversations/fork/context"))["messages"]) == 2
    assert await ids(api, "/conversations/fork/messages") == ["b", "c"]


@pytest.mark.sqlite
async def test_a_record_that_is_not_utf_8_costs_no_other(api, db_url):
    damage = "replace(record, 'walrus', CAST(x'ff' AS TEXT))"
    sql(db_url, f"UPDATE chat_messages SET record = {damage} WHERE id = 'b'")
    assert await found(api) == await ids(api) == ["a", "c"]
    await exports(api)
    await api.ok("DELETE", f"{MESSAGES}/b")


async def test_a_damaged_message_is_named_by_doctor_and_can_be_deleted(
    api, db_url, db_path, server_store
):
    def faults():
        return [finding.detail for finding in maintenance.examine(server_store) if finding.remedy]

    await api.post(MESSAGES, {"messages": [{"role": "user"}] * 300})
    sql(db_url, "UPDATE chat_messages SET record = '?' WHERE id = 'b' OR seq = 303")
    assert "2 damaged records: message 'b' in local's conversation 'c'" in faults()[0]
    assert (await api.get("/usage"))["total"]["thumbs_up"] == 1
    assert b"tusk" in bytes_in(db_path.parent / "files")
    await api.ok("DELETE", f"{MESSAGES}/b")
    assert "1 damaged record:" in faults()[0]
    conversation = await api.get(C)
    assert (conversation["message_count"], conversation["usage"]["calls"]) == (302, 0)
    assert (await api.get("/usage"))["total"]["thumbs_up"] == 0
    assert b"tusk" not in bytes_in(db_path.parent / "files")


async def test_a_title_comes_from_the_first_prompt_that_can_be_read(api, db_url):
    sql(db_url, "UPDATE chat_messages SET record = '?' WHERE id = 'a'")
    assert (await api.ok("PATCH", C, {"title": ""}))["title"] == "walrus c"


@every_damage
async def test_a_damaged_conversation_costs_neither_its_messages_nor_others(
    api, db_url, damage, stored
):
    for id_ in ("d", "e"):
        await api.post("/conversations", {"id": id_})
    sql(db_url, f"UPDATE chat_conversations SET record = {damage} WHERE id = 'c'")
    before = stored("conversations", "c")
    assert (await api("GET", C)).error == DAMAGED
    assert (await api("PATCH", C, {"title": "New"})).error == DAMAGED
    await api.post(MESSAGES, {"id": "d", "role": "user", "body": "walrus"})
    assert await found(api) == ["a", "b", "c", "d"]
    await api.ok("DELETE", f"{MESSAGES}/a")
    assert await found(api) == await ids(api) == ["b", "c", "d"]
    page = await api.get("/conversations?limit=2")
    assert ([c["id"] for c in page["conversations"]], page["next_cursor"]) == (["e", "d"], None)
    await exports(api)
    assert (await api.post(f"{C}/fork", {}))["message_count"] == 3
    assert stored("conversations", "c") == before
    await api.ok("DELETE", C)
    assert (await api("GET", C)).code == 404


async def test_a_damaged_attachment_or_revision_costs_no_other(api, db_url, db_path, stored):
    await api.post(f"{C}/attachments?id=other", b"other")
    for body in ("second", "third"):
        await api.ok("PATCH", f"{MESSAGES}/a", {"body": body})
    sql(db_url, "UPDATE chat_attachments SET record = '?' WHERE id = 'f'")
    sql(db_url, "UPDATE chat_revisions SET record = '?' WHERE record LIKE '%walrus%'")
    assert [a["id"] for a in (await api.get(f"{C}/attachments"))["attachments"]] == ["other"]
    assert [r["body"] for r in (await api.get(f"{MESSAGES}/a/revisions"))["revisions"]] == [
        "second"
    ]
    assert (await api("GET", f"{C}/attachments/f")).error == DAMAGED
    await exports(api)
    await api.post(f"{C}/fork", {"id": "fork"})
    await api.ok("DELETE", "/conversations/fork")
    await api.ok("PATCH", f"{MESSAGES}/b", {"attachments": []})
    assert stored("attachments", "f") == "?"
    await api.ok("DELETE", f"{C}/attachments/f")
    assert b"tusk" not in bytes_in(db_path.parent / "files")


async def test_capture_goes_on_around_damaged_rows(server_store, db_url, stored):
    def seen(id_, body=""):
        return Seen(Message(id=id_, role="user", body=body))

    chats, file = server_store.live_chats, ChatFile("jupyter-chat", "chat", "/notes", "a.chat")
    await chats.apply(file, Lineage(), [seen("x"), seen("y")])
    sql(db_url, "UPDATE chat_messages SET record = '?' WHERE id = 'x'")
    sql(db_url, "UPDATE chat_conversations SET record = '?' WHERE id = 'chat'")
    (candidate,) = await chats.candidates(file)
    outcome = Outcome(
        message_id="x",
        status="error",
        generations=None,
        tool_calls=[],
        steps=[],
        generation_info=None,
        reply_to=None,
    )
    changes = [seen("x", "edited"), outcome, seen("z")]
    await chats.apply(file, Lineage(candidate.id), changes)
    assert [message.id for message in await server_store.all_messages("chat")] == ["y", "z"]
    assert stored("messages", "x") == stored("conversations", "chat") == "?"


async def test_a_damaged_stream_keeps_no_other_from_being_interrupted(api, db_url, make_store):
    for id_ in "xy":
        await api.post(MESSAGES, {"id": id_, "role": "assistant", "status": "streaming"})
    sql(db_url, "UPDATE chat_messages SET record = '?' WHERE id = 'x'")
    sql(db_url, "UPDATE chat_messages SET updated_at = 0")
    assert (await make_store().get_message("c", "y")).status == "interrupted"
    assert sql(db_url, "SELECT id FROM chat_messages WHERE writer IS NOT NULL") == []
