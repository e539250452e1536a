"""The limit on a conversation's tags, on each path that takes tags."""

import json

import pytest

from jupyter_chat_store.errors import InvalidInputError
from jupyter_chat_store.records import Conversation, Generation, Message
from jupyter_chat_store.spool.entries import Entry, Origin
from jupyter_chat_store.transfer.importing import import_path
from tests.support import locked

MAX_TAGS = 1000
C = "/conversations/c"
REFUSED = (400, "too_many_tags")
TOO_MANY = [f"tag {number:04}" for number in range(MAX_TAGS + 2)]
MOST, EXTRA = TOO_MANY[:MAX_TAGS], TOO_MANY[MAX_TAGS:]


async def tags_in_use(api):
    return [entry["tag"] for entry in (await api.get("/tags"))["tags"]]


async def test_tags_may_meet_the_limit_but_not_pass_it(api):
    assert (await api.post("/conversations", {"tags": MOST}))["tags"] == MOST
    await api.ok("PATCH", C, {"tags": MOST[1:], "add_tags": MOST[:2]})
    assert (await api("PATCH", C, {"add_tags": ["new"]})).error == REFUSED
    swapped = await api.ok("PATCH", C, {"add_tags": ["new"], "remove_tags": MOST[:1]})
    assert swapped["tags"] == [*MOST[1:], "new"]


async def test_too_many_tags_are_refused_without_waiting_for_the_writer(api, store, db_url):
    with locked(db_url):
        assert (await api("POST", "/conversations", {"tags": TOO_MANY})).error == REFUSED
        for field in ("tags", "add_tags"):
            assert (await api("PATCH", C, {field: TOO_MANY})).error == REFUSED
        with pytest.raises(InvalidInputError, match="limit of 1,000"):
            await store.create_conversation(Conversation(tags=TOO_MANY))
    with pytest.raises(InvalidInputError, match="limit of 1,000"):
        await store.create_conversation({"tags": set(TOO_MANY)})


async def test_a_conversation_from_before_the_limit_keeps_its_tags(api, make_store):
    await make_store(max_tags=len(TOO_MANY)).update_conversation("c", {"tags": TOO_MANY})
    await api.post(f"{C}/messages", {"role": "user", "body": "Hello"})
    await api.ok("PATCH", C, await api.get(C) | {"title": "Old"})
    exported = await api.get(f"{C}/export")
    await api.ok("DELETE", C)
    await api.post("/import", exported)
    assert (await api.get(C))["tags"] == await tags_in_use(api) == TOO_MANY

    assert (await api("PATCH", C, {"tags": [*TOO_MANY[1:], "new"]})).error == REFUSED
    await api.ok("PATCH", C, {"remove_tags": TOO_MANY[:1]})
    assert await tags_in_use(api) == TOO_MANY[1:]
    assert (await api.post(f"{C}/fork", {}))["tags"] == TOO_MANY[1:]


async def test_an_import_keeps_the_tags_that_do_not_fit_in_metadata(api):
    messages = [{"id": "m", "role": "user", "content": "Hello"}]
    open_webui = {"id": "w", "chat": {"messages": messages}, "meta": {"tags": TOO_MANY}}
    report = await api.post("/import", open_webui)
    assert "metadata.extra_tags" in json.dumps(report["warnings"])
    [imported] = (await api.get("/conversations?source=open-webui"))["conversations"]
    assert (imported["tags"], imported["metadata"]["extra_tags"]) == (MOST, EXTRA)


async def test_a_recorded_call_is_stored_whatever_its_tags_and_stays_private(store):
    for tags in (TOO_MANY, ["later", "Private", *TOO_MANY]):
        reply = Message(role="assistant", generations=[Generation()])
        labels = Conversation(id="run", tags=tags)
        entry = Entry(origin=Origin(), conversation=labels, relabels=True, reply=reply)
        await store.live_chats.add_spooled([entry])
    stored = await store.get_conversation("run")
    assert stored.message_count == 2
    assert stored.tags == [*MOST, "Private"]
    assert stored.metadata == {"extra_tags": [*EXTRA, "later"]}


@pytest.mark.parametrize("limit", [2, MAX_TAGS + 1])
async def test_max_tags_sets_the_limit_on_every_path(limit, make_store, tmp_path):
    store, most = make_store(max_tags=limit), TOO_MANY[:limit]
    refusal = rf"limit of {limit:,} \(`ChatStore.max_tags`\)"
    await store.create_conversation({"id": "made", "tags": most})
    with pytest.raises(InvalidInputError, match=refusal):
        await store.create_conversation({"tags": TOO_MANY})
    with pytest.raises(InvalidInputError, match=refusal):
        await store.update_conversation("made", {"add_tags": ["new"]})

    messages = [{"id": "m", "role": "user", "content": "Hello"}]
    file = tmp_path / "chat.json"
    file.write_text(json.dumps({"chat": {"messages": messages}, "meta": {"tags": TOO_MANY}}))
    report = await import_path(store, file, name="chat.json", max_bytes=2**20, limit="1 MiB")
    assert f"first {limit:,} (`ChatStore.max_tags`)" in str(report.warnings)

    for name, tags in (("new", TOO_MANY), ("relabelled", []), ("relabelled", TOO_MANY)):
        labels, reply = Conversation(id=name, tags=tags), Message(role="assistant")
        entry = Entry(origin=Origin(), conversation=labels, relabels=name != "new", reply=reply)
        await store.live_chats.add_spooled([entry])
    assert [one.tags for one in (await store.list_conversations()).conversations] == [most] * 4
