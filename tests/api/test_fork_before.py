"""A fork can stop just short of a message."""


async def test_a_fork_before_a_message_leaves_it_out_and_is_safe_to_repeat(api):
    await api.post("/conversations", {"id": "c"})
    messages = [{"id": id_, "role": "user", "body": id_} for id_ in ("one", "two")]
    await api.post("/conversations/c/messages", {"messages": messages})
    for before, count, last in (("one", 0, None), ("two", 1, "one")):
        request = {"id": f"before-{before}", "before": before}
        fork = await api.post("/conversations/c/fork", request)
        assert (fork["message_count"], fork["forked_from"]["message_id"]) == (count, last)
        assert await api.post("/conversations/c/fork", request) == fork

    for request, code in (
        ({"before": "absent"}, 404),
        ({"before": "two", "through": "one"}, 400),
        ({"before": "one", "id": "before-two"}, 409),
    ):
        assert (await api("POST", "/conversations/c/fork", request)).code == code
