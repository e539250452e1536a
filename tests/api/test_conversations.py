from datetime import datetime
from urllib.parse import quote

from jupyter_chat_store.api.events import CHANGE_EVENT
from tests.support import eventually

C = "/conversations/c"


async def listed(api, query=""):
    return [c["id"] for c in (await api.get(f"/conversations?{query}"))["conversations"]]


async def test_create_read_change_and_delete(api):
    made = await api("POST", "/conversations", {"title": "Penguins", "tags": ["birds"]})
    assert (made.code, made.json["source"], made.json["version"]) == (201, "api", 1)
    path = f"/conversations/{made.json['id']}"
    assert await api.get(path) == made.json
    changed = await api.ok("PATCH", path, {"pinned": True, "version": 99})
    assert (changed["title"], changed["pinned"], changed["version"]) == ("Penguins", True, 2)
    before, after = (datetime.fromisoformat(c["updated_at"]) for c in (made.json, changed))
    assert before < after
    assert await api("DELETE", path) == (204, None)
    for verb in ("GET", "PATCH", "DELETE"):
        assert (await api(verb, path)).error == (404, "conversation_not_found")


async def test_posting_an_id_that_exists_gives_the_stored_one(api):
    stored = await api.get(C)
    assert await api("POST", "/conversations", {"id": "c", "title": "Other"}) == (200, stored)
    assert (await api("POST", "/conversations", stored | {"id": "copy"})).code == 201


async def test_deleting_takes_the_messages_with_it(api):
    await api.post(f"{C}/messages", {"id": "m", "role": "user"})
    await api.ok("DELETE", C)
    await api.post("/conversations", {"id": "c"})
    assert (await api.get(f"{C}/messages?include_deleted=true"))["messages"] == []


async def test_the_default_title_follows_the_first_user_message(api):
    async def title():
        return (await api.get(C))["title"]

    roles = {"s": "system", "a": "user", "b": "user"}
    for id_, role in roles.items():
        await api.post(f"{C}/messages", {"id": id_, "role": role, "body": f" {id_}\n says " * 50})
    assert (await title()).startswith("a says a says")
    assert len(await title()) <= 80
    await api.ok("PATCH", f"{C}/messages/a", {"body": "Edited"})
    assert await title() == "Edited"
    await api.ok("PATCH", C, {"title": "Mine"})
    await api.ok("DELETE", f"{C}/messages/a")
    assert await title() == "Mine"
    await api.ok("PATCH", C, {"title": None})
    assert (await title()).startswith("b says")
    await api.ok("DELETE", f"{C}/messages/b")
    assert await title() is None


async def test_the_list_is_by_last_message_and_pages_through_ties(api):
    ids = [f"c{n:02}" for n in range(20)]
    for id_ in ids:
        await api.post("/conversations", {"id": id_, "created_at": "2020-01-01T00:00:00Z"})
    await api.post("/conversations/c03/messages", {"role": "user"})
    seen, cursor = [], ""
    while cursor is not None:
        page = await api.get(f"/conversations?limit=7&cursor={cursor}")
        seen += [c["id"] for c in page["conversations"]]
        cursor = page["next_cursor"]
    assert seen == ["c03", "c", *(id_ for id_ in reversed(ids) if id_ != "c03")]


async def test_filters(api):
    fields = {
        "tagged": {"tags": ["a b", "%"]},
        "pinned": {"pinned": True},
        "archived": {"archived": True},
        "hosted": {"source": "kernel", "host_id": "h", "path": "x/n.ipynb"},
        "elsewhere": {"path": "x/n.ipynb", "root": "/another/root"},
    }
    for id_, values in fields.items():
        await api.post("/conversations", {"id": id_, **values})
    assert "archived" not in await listed(api)
    assert await listed(api, "archived=true") == ["archived"]
    assert await listed(api, "pinned=true") == ["pinned"]
    assert await listed(api, "tag=a+b") == ["tagged"]
    for query in ("source=kernel", "host_id=h", "path=x/n.ipynb"):
        assert await listed(api, query) == ["hosted"]
    await api.ok("PATCH", "/conversations/tagged", {"tags": ["new", "new"]})
    assert (await listed(api, "tag=a+b"), await listed(api, "tag=new")) == ([], ["tagged"])
    await api.ok("PATCH", "/conversations/archived", {"tags": ["new", "Old"]})
    counts = [{"tag": "Old", "conversations": 1}, {"tag": "new", "conversations": 2}]
    assert await api.get("/tags") == {"tags": counts}


async def test_a_path_too_long_for_an_index_is_still_found(api):
    paths = {id_: "".join(map(chr, range(0x4E00, 0x5E00))) + id_ for id_ in "ab"}
    for id_, path in paths.items():
        await api.post("/conversations", {"id": id_, "path": path})
    assert await listed(api, f"path={quote(paths['a'])}") == ["a"]


async def test_totals_say_how_many_calls_they_lack(api):
    calls = {
        "a": {"model": "one", "input_tokens": 10, "output_tokens": 2, "cost_usd": 0.5},
        "b": {"model": "two"},
    }
    for id_, call in calls.items():
        await api.post(f"{C}/messages", {"id": id_, "role": "assistant", "generations": [call]})
    found = await api.get(C)
    assert (found["message_count"], found["last_model"]) == (2, "two")
    assert found["usage"] == {
        "input_tokens": 10,
        "output_tokens": 2,
        "cached_input_tokens": None,
        "reasoning_tokens": None,
        "cost_usd": 0.5,
        "calls": 2,
        "calls_without_usage": 1,
        "calls_without_cost": 1,
    }
    await api.ok("DELETE", f"{C}/messages/b")
    assert (await api.get(C))["last_model"] == "one"
    await api.ok("PATCH", f"{C}/messages/a", {"generations": []})
    found = await api.get(C)
    assert (found["message_count"], found["usage"]["input_tokens"]) == (1, None)


async def test_events_are_coalesced_and_carry_no_text(api, jp_serverapp):
    events = []

    async def listener(logger, schema_id, data):
        if data["conversation_id"] == "e":
            events.append(data)

    jp_serverapp.event_logger.add_listener(schema_id=CHANGE_EVENT, listener=listener)
    await api.post("/conversations", {"id": "e"})
    await eventually(lambda: events)
    await api.post("/conversations/e/messages", {"messages": [{"role": "user", "body": "x"}] * 9})
    await api("POST", "/conversations/e/messages", {"role": "robot"})
    await eventually(lambda: events[1:])
    await api.ok("DELETE", "/conversations/e")
    await eventually(lambda: events[2:])
    assert events == [
        {"conversation_id": "e", "version": version, "action": action}
        for version, action in ((1, "created"), (10, "updated"), (11, "deleted"))
    ]


async def test_a_page_that_ends_on_the_last_conversation_has_no_cursor(api):
    page = await api.get("/conversations?limit=1")
    assert (len(page["conversations"]), page["next_cursor"]) == (1, None)


async def test_a_file_is_found_under_any_root_and_a_conversation_without_one_has_no_root(
    api, jp_root_dir
):
    root = f"{jp_root_dir.resolve()}/x/"
    await api.ok("PATCH", C, {"root": root, "path": "y/../n.ipynb"})
    assert await listed(api, "path=x/n.ipynb") == ["c"]
    assert (await api.ok("PATCH", C, {"path": None}))["root"] is None


async def test_an_old_prompt_changes_neither_the_last_time_nor_the_last_model(api):
    reply = await api.post(f"{C}/messages", {"role": "assistant", "generations": [{"model": "m"}]})
    await api.post(f"{C}/messages", {"role": "user", "created_at": "2020-01-01T00:00:00Z"})
    found = await api.get(C)
    assert (found["last_message_at"], found["last_model"]) == (reply["created_at"], "m")


async def test_a_new_conversation_is_announced_as_created_even_if_it_changes_at_once(
    api, jp_serverapp
):
    events = []

    async def listener(logger, schema_id, data):
        if data["conversation_id"] == "e":
            events.append((data["action"], data["version"]))

    jp_serverapp.event_logger.add_listener(schema_id=CHANGE_EVENT, listener=listener)
    # An import makes the conversation and adds its messages in one commit.
    message = {"id": "m", "body": "Hello", "sender": "u", "time": 1, "type": "msg"}
    await api.post("/import", {"messages": [message], "users": {}, "metadata": {"id": "e"}})
    assert await eventually(lambda: events) == [
        ("created", (await api.get("/conversations/e"))["version"])
    ]


async def test_adding_and_removing_tags_leaves_the_others(api):
    await api.ok("PATCH", "/conversations/c", {"tags": ["a", "b"]})
    await api.ok("PATCH", "/conversations/c", {"add_tags": ["c", "a"]})
    changed = await api.ok("PATCH", "/conversations/c", {"remove_tags": ["b", "unknown"]})
    assert changed["tags"] == ["a", "c"]
    assert (await api("PATCH", "/conversations/c", {"add_tags": [""]}))[0] == 400
    assert [each["tag"] for each in (await api.get("/tags"))["tags"]] == ["a", "c"]
