"""The usage report's groupings and filters. What counts as a call is in `test_forks_and_usage`."""

import pytest


@pytest.fixture
def course(api, jp_asyncio_loop):
    """Calls of 1, 2, 4 and 8 dollars, so that a sum tells which calls are in it."""

    async def ask(conversation, author, cost, model, time):
        call = {"model": model, "provider": f"{model}-inc", "cost_usd": cost, "created_at": time}
        prompt = {"id": f"q{cost}", "role": "user", "body": "Why?", "author": author}
        reply = {"id": f"a{cost}", "role": "assistant", "author": {"name": "Bot"}}
        batch = [prompt, reply | {"generations": [call], "created_at": time}]
        await api.post(f"/conversations/{conversation}/messages", {"messages": batch})

    async def fill():
        await api.ok("PATCH", "/conversations/c", {"title": "Both", "tags": ["lab", "week 1"]})
        lab = {"id": "d", "tags": ["lab"], "source": "notebook", "path": "sub/a.ipynb"}
        await api.post("/conversations", lab)
        await api.post("/conversations", {"id": "e", "title": "Gone", "tags": ["lab"]})
        await ask("c", {"id": "1", "name": "Ada"}, 1, "m", "2026-01-31T23:30:00Z")
        await ask("c", {"id": "bo"}, 2, "n", "2026-02-10T09:00:00Z")
        await ask("d", None, 4, "m", "2026-02-11T09:00:00Z")
        await ask("e", {"name": "Ada"}, 8, "n", "2026-03-01T09:00:00Z")
        await api.ok("PUT", "/conversations/c/messages/a2/feedback", {"rating": -1})
        await api.post("/conversations/c/fork", {})
        await api.ok("DELETE", "/conversations/e")

    jp_asyncio_loop.run_until_complete(fill())


async def costs(api, query, *names):
    report = await api.get(f"/usage?{query}")
    names = names or ("cost_usd", "thumbs_down")
    return [tuple(row[n] for n in ("key", *names)) for row in report["rows"]], report["total"][
        "cost_usd"
    ]


async def test_each_grouping_gives_its_rows_and_the_same_total(api, course):
    expected = {
        "month": [("2026-01", 1, 0), ("2026-02", 6, 1), ("2026-03", 8, 0)],
        "month&tz=Europe/Oslo": [("2026-02", 7, 1), ("2026-03", 8, 0)],
        "tag": [("lab", 7, 1), ("week 1", 3, 1), (None, 8, 0)],
        "path": [("sub/a.ipynb", 4, 0), (None, 11, 1)],
        "source": [("api", 3, 1), ("notebook", 4, 0), (None, 8, 0)],
        "author": [("Ada", 1, 0), ("bo", 2, 1), (None, 12, 0)],
    }
    for by, rows in expected.items():
        assert await costs(api, f"by={by}") == (rows, 15), by
    titles = [("c", "Both"), ("d", "Why?"), ("e", None)]
    assert await costs(api, "by=conversation", "title") == (titles, 15)
    split = [("lab", "m", 5), ("lab", "n", 2), ("week 1", "m", 1), ("week 1", "n", 2)]
    assert await costs(api, "by=tag&then_by=model&tag=lab", "subkey", "cost_usd") == (split, 7)


async def test_filters_narrow_the_calls_and_the_ratings(api, course):
    expected = {
        "tag=week+1": ([("m", 1, 0), ("n", 2, 1)], 3),
        "model=m": ([("m", 5, 0)], 5),
        "provider=n-inc": ([("n", 10, 1)], 10),
        "source=notebook": ([("m", 4, 0)], 4),
        "source=notebook&tag=week+1": ([], None),
    }
    for query, report in expected.items():
        assert await costs(api, query) == report, query


async def test_a_deleted_prompt_leaves_no_name_behind(api, course):
    assert ("Ada", 1, 0) in (await costs(api, "by=author"))[0]
    await api.ok("DELETE", "/conversations/c/messages/q1")
    assert await costs(api, "by=author") == ([("bo", 2, 1), (None, 13, 0)], 15)


async def test_files_under_two_roots_are_not_added_together(api, course):
    await api.ok("PATCH", "/conversations/c", {"root": "/a", "path": "sub/a.ipynb"})
    await api.ok("PATCH", "/conversations/d", {"root": "/b"})
    rows = [("/a/sub/a.ipynb", 3), ("/b/sub/a.ipynb", 4), (None, 8)]
    assert await costs(api, "by=path", "cost_usd") == (rows, 15)
