import json

from tests.support import sql

MESSAGES = "/conversations/c/messages"
M = f"{MESSAGES}/m"
MESSAGE = {"id": "m", "role": "user", "body": "one"}


async def page(api, query=""):
    found = await api.get(f"{MESSAGES}?{query}")
    return [message["seq"] for message in found["messages"]], found["has_more"]


async def add(api, count):
    message = {"role": "user", "created_at": "2026-01-01T00:00:00Z"}
    await api.post(MESSAGES, {"messages": [message | {"id": f"m{n + 1}"} for n in range(count)]})


async def test_every_read_gives_a_message_whole(api):
    sent = MESSAGE | {
        "author": {"id": "u", "name": "Ada"},
        "metadata": {"z": [1, {"b": None}], "a": 1.5, "api_key": "the caller's own"},
        "tool_calls": [{"id": "t", "name": "f", "arguments": {"x": 1}, "result": "2"}],
        "cell": {"path": "n.ipynb", "id": "cell"},
        "mentions": ["u"],
        "mime_model": {"data": {"text/plain": "x"}},
        "reasoning": "hmm",
    }
    code, stored = await api("POST", MESSAGES, sent)
    assert code == 201
    assert json.dumps({name: stored[name] for name in sent}) == json.dumps(sent)
    assert await api.get(M) == stored
    for query in ("", "changed_since=0"):
        assert (await api.get(f"{MESSAGES}?{query}"))["messages"] == [stored]


async def test_a_record_that_was_read_can_be_posted_or_patched(api):
    stored = await api.post(MESSAGES, MESSAGE | {"metadata": {"generation_info": {"model": "x"}}})
    assert await api("POST", MESSAGES, stored) == (200, stored)
    copy = await api.post(MESSAGES, stored | {"id": "copy", "seq": 77, "deleted": True})
    assert (copy["seq"], copy["deleted"], copy["generations"]) == (2, False, stored["generations"])
    assert (await api.ok("PATCH", M, stored))["edited"] is False


async def test_odd_values_never_cost_a_message(api):
    body = (
        b'\xef\xbb\xbf{"role": "user", "body": "a\\u0000b\\ud800",'
        b'"generations": [{"cost_usd": NaN}],'
        b'"metadata": {"\\udc00": [NaN, -Infinity, 1e999, 123456789012345678901234567890]}}'
    )
    await api.post(MESSAGES, body)
    (found,) = (await api.get(MESSAGES))["messages"]
    assert found["body"] == "a\0b\ufffd"
    assert found["generations"][0]["cost_usd"] is None
    assert found["metadata"] == {
        "\ufffd": ["NaN", "-Infinity", "Infinity", 123456789012345678901234567890]
    }
    await api.ok("PATCH", "/conversations/c", {"tags": ["\0"]})
    (conversation,) = (await api.get("/conversations?tag=%00"))["conversations"]
    assert (conversation["title"], conversation["tags"]) == ("a\0b\ufffd", ["\0"])
    assert (await api.get("/conversations?tag=%ED%A0%80"))["conversations"] == []


async def test_messages_with_one_timestamp_page_in_order_both_ways(api):
    await add(api, 100)
    assert await page(api) == (list(range(51, 101)), True)
    backwards, more = await page(api, "limit=7")
    while more:
        seqs, more = await page(api, f"limit=7&before={backwards[0]}")
        backwards = seqs + backwards
    forwards, more = await page(api, "limit=7&after=0")
    while more:
        seqs, more = await page(api, f"limit=7&after={forwards[-1]}")
        forwards += seqs
    assert backwards == forwards == list(range(1, 101))
    assert await page(api, "after=3&before=7&limit=3") == ([4, 5, 6], False)


async def test_changed_since_gives_changes_in_order_with_tombstones(api):
    await add(api, 3)
    first = await api.get(f"{MESSAGES}?changed_since=0&limit=2")
    assert await page(api, f"changed_since={first['messages'][-1]['version']}") == ([3], False)
    version = (await api.get("/conversations/c"))["version"]
    await api.ok("DELETE", f"{MESSAGES}/m3")
    await api.ok("PATCH", f"{MESSAGES}/m1", {"body": "edited"})
    assert await page(api, f"changed_since={version}") == ([3, 1], False)


async def test_a_retry_adds_no_copy_even_after_later_changes(api):
    request = MESSAGE | {"generations": [{"model": "x"}], "tool_calls": [{"name": "f"}]}
    await api.post(MESSAGES, request)
    edited = await api.ok("PATCH", M, {"body": "two"})
    assert await api("POST", MESSAGES, request) == (200, edited)
    assert await api("POST", MESSAGES, {"messages": [request]}) == (200, {"messages": [edited]})
    assert (await api("POST", MESSAGES, request | {"body": "other"})).error == (409, "id_taken")
    await api.ok("DELETE", M)
    assert (await api("POST", MESSAGES, request)).error == (410, "message_deleted")
    assert (await api("POST", "/conversations/none/messages", request)).code == 404


async def test_a_batch_is_stored_whole_or_not_at_all(api):
    await api.post(MESSAGES, MESSAGE)
    before = await api.get("/conversations/c")
    good = {"role": "user"}
    assert (await api("POST", MESSAGES, {"messages": [good, MESSAGE | {"body": "x"}]})).code == 409
    assert await api.get("/conversations/c") == before
    code, found = await api("POST", MESSAGES, {"messages": [MESSAGE, good]})
    assert (code, [message["seq"] for message in found["messages"]]) == (201, [1, 2])


async def test_a_stream_takes_each_delta_once_and_in_order(api):
    async def delta(index, text):
        return await api("POST", f"{M}/deltas", {"index": index, "text": text})

    begun = await api.post(MESSAGES, {"id": "m", "role": "assistant", "status": "streaming"})
    assert begun["next_index"] == 0
    for index, text in ((0, "a"), (1, "b"), (1, "b"), (0, "a")):
        found = (await delta(index, text)).json
    assert (found["body"], found["next_index"]) == ("ab", 2)
    assert (await delta(3, "d")).error == (409, "delta_gap")
    ended = await api.ok("PATCH", M, {"status": "complete", "body": "ab."})
    assert (ended["next_index"], ended["edited"]) == (None, False)
    assert await delta(1, "b") == (200, ended)
    assert (await delta(2, "c")).error == (409, "not_streaming")
    assert await api.get(f"{M}/revisions") == {"revisions": []}


async def test_an_edit_keeps_the_old_body_and_replaces_only_what_it_names(api):
    await api.post(MESSAGES, MESSAGE | {"metadata": {"a": 1}})
    for change in ({"body": "two"}, {"metadata": {"b": 2}}, {"body": "three"}):
        found = await api.ok("PATCH", M, change)
    assert (found["body"], found["metadata"], found["edited"]) == ("three", {"b": 2}, True)
    assert [r["body"] for r in (await api.get(f"{M}/revisions"))["revisions"]] == ["one", "two"]


async def test_a_deleted_message_leaves_only_a_tombstone(api):
    await api.post(MESSAGES, MESSAGE | {"metadata": {"a": 1}, "generations": [{"raw": "x"}]})
    assert [await api("DELETE", M), await api("DELETE", M)] == [(204, None)] * 2
    assert await page(api) == ([], False)
    assert await page(api, "include_deleted=true") == ([1], False)
    left = await api.get(f"{M}?include_deleted=true")
    assert (left["deleted"], left["body"], left["metadata"], left["generations"]) == (
        True,
        "",
        {},
        [],
    )
    assert [(await api("GET", path)).code for path in (M, f"{M}/revisions")] == [404, 404]
    assert (await api("PATCH", M, {"body": "back"})).code == 410
    assert (await api("POST", f"{M}/deltas", {"index": 0, "text": "x"})).code == 410
    assert (await api.post(MESSAGES, {"role": "user"}))["seq"] == 2


async def test_a_posted_payload_is_summarized_and_redacted(api):
    raw = {"stop_reason": "max_tokens", "usage": {"output_tokens": 3}, "x-api-key": "hunter2"}
    message = {"role": "assistant", "generations": [{"source": "anthropic", "raw": raw}]}
    (call,) = (await api.post(MESSAGES, message))["generations"]
    assert (call["finish_reason"], call["output_tokens"]) == ("length", 3)
    assert call["raw"] == raw | {"x-api-key": "[redacted]"}


async def test_generation_info_alone_gives_one_generation(api):
    info = {"finish_reason": "stop", "model_name": "x", "token_usage": {"prompt_tokens": 5}}
    found = await api.post(MESSAGES, {"role": "assistant", "metadata": {"generation_info": info}})
    assert found["metadata"] == {"generation_info": info}
    assert [(g["model"], g["input_tokens"]) for g in found["generations"]] == [("x", 5)]


async def test_the_ledger_counts_a_call_once(api, db_url):
    await api.post(MESSAGES, MESSAGE)
    for _ in range(2):
        stored = await api.ok("PATCH", M, {"generations": [{"input_tokens": 5}]})
    await api.post("/conversations", {"id": "copy"})
    await api.post("/conversations/copy/messages", stored)
    assert sql(db_url, "SELECT conversation_id, input_tokens FROM chat_ledger") == [("c", 5)]


async def test_a_request_that_differs_in_any_part_is_no_retry(api):
    await api.post(MESSAGES, MESSAGE)
    await api.post("/conversations/c/attachments?id=f", b"bytes")
    for difference in (
        {"role": "assistant"},
        {"metadata": {"a": 1}},
        {"generations": [{"model": "x"}]},
        {"tool_calls": [{"name": "f"}]},
        {"attachments": [{"id": "f"}]},
    ):
        response = await api("POST", MESSAGES, MESSAGE | difference)
        assert (response.code, response.json.get("reason")) == (409, "id_taken"), difference


async def test_a_message_that_is_twice_in_one_batch_is_stored_once(api):
    first, second = (await api.post(MESSAGES, {"messages": [MESSAGE, MESSAGE]}))["messages"]
    assert (await api.get(MESSAGES))["messages"] == [first] == [second]


async def test_deleting_a_message_again_changes_nothing(api):
    await api.post(MESSAGES, MESSAGE)
    await api.ok("DELETE", M)
    before = await api.get("/conversations/c")
    await api.ok("DELETE", M)
    assert await api.get("/conversations/c") == before


async def test_generation_info_that_an_edit_adds_gives_a_generation(api):
    await api.post(MESSAGES, MESSAGE)
    found = await api.ok("PATCH", M, {"metadata": {"generation_info": {"model_name": "x"}}})
    assert [call["model"] for call in found["generations"]] == ["x"]
