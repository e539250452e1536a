import itertools
import json
from functools import partial
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jupyter_chat_store.queries import SearchQuery
from jupyter_chat_store.store.conversations import appending
from jupyter_chat_store.store.search import all_words, indexing, query, words

MESSAGES = "/conversations/c/messages"
BODIES = {
    "pandas": "Load it with pd.read_csv into a DataFrame, or call getHTTPResponseCode().",
    "accents": "Un CAFÉ à Århus, Straße und smørrebrød; re\u0301sume\u0301.",
    "chinese": "请帮我分析这些数据的趋势",
    "japanese": "このデータを分析してください",
    "korean": "이 데이터를 분석해 주세요",
    "hindi": "यह किताब अच्छी है",
    "operators": "This is NOT near, OR is it? 🐧",
    "order": "penguins eat krill",
    "odd": "a\0b nul and \ud800half",
}
QUERIES = {
    "pandas": [
        "pd.read_csv",
        "read_csv",
        "frame",
        "dataframe",
        "DATAFRAME",
        "DataFr",
        "responsecode",
        "http load",
    ],
    "accents": ["cafe", "Café arhus", "strasse", "smorrebrod", "résumé"],
    "chinese": ["数据", "分析 数据"],
    "japanese": ["データ", "ﾃﾞｰﾀ"],
    "korean": ["데이터", "분석"],
    "hindi": ["किताब"],
    "operators": ["NOT", "not OR NEAR", "near(or)", "🐧"],
    "order": [
        '"penguins eat"',
        "krill penguins",
        "peng",
        '"eat kri',
        "“eat krill”",
        "krill*",
        "-krill:",
    ],
    "odd": ["a\0b", "half"],
    None: [
        '"eat penguins"',
        "peng krill",
        '"peng"',
        "krill NOT",
        "据数",
        "テータ",
        "",
        '"',
        "*",
        "^()",
    ],
}


async def search(api, q, **more):
    return await api.get(f"/search?{urlencode({'q': q, **more})}")


async def found(api, q, **more):
    return [result["message_id"] for result in (await search(api, q, **more))["results"]]


async def say(api, **bodies):
    batch = [{"id": id_, "role": "user", "body": body} for id_, body in bodies.items()]
    await api.post(MESSAGES, {"messages": batch})


async def test_what_people_type_finds_what_they_mean(api):
    await say(api, **BODIES)
    for expected, queries in QUERIES.items():
        for q in queries:
            results = (await search(api, q))["results"]
            assert [result["message_id"] for result in results] == [expected] * bool(expected), q
            assert all(result["matches"] for result in results), q


async def test_a_snippet_is_plain_text_with_offsets_in_code_points(api):
    await say(api, m="far " * 99 + "😀 <b>Café</b>\nin a DataFrame 数据 " + "away " * 99)
    (result,) = (await search(api, "cafe frame 数据"))["results"]
    assert [result["snippet"][start:end] for start, end in result["matches"]] == [
        "Café",
        "Frame",
        "数据",
    ]
    assert "<b>Café</b> in" in result["snippet"]
    assert (len(result["snippet"]) < 170, result["seq"], result["title"][:3]) == (True, 1, "far")


async def test_a_result_says_whether_its_conversation_is_pinned_archived_or_a_fork(api):
    await say(api, m="walrus")
    await api.post("/conversations/c/fork", {"id": "fork", "title": "Again"})
    await api.ok("PATCH", "/conversations/c", {"pinned": True, "archived": True})
    assert {
        r["conversation_id"]: (r["pinned"], r["archived"], r["forked_from"])
        for r in (await search(api, "walrus"))["results"]
        if r["seq"]
    } == {
        "c": (True, True, None),
        "fork": (False, False, {"conversation_id": "c", "message_id": "m"}),
    }


async def test_titles_and_tool_calls_are_searched_and_the_best_comes_first(api):
    call = {"name": "run_query", "arguments": {"sql": "select\nwalrus"}, "result": ["tusk"]}
    await api.post(MESSAGES, {"id": "tool", "role": "assistant", "tool_calls": [call]})
    await say(api, best="seal seal seal", passing="a seal among many other words of no interest")
    await api.ok("PATCH", "/conversations/c", {"title": "Arctic notes"})
    assert await found(api, "run_query walrus tusk") == ["tool"]
    assert await found(api, "seal") == ["best", "passing"]
    (title,) = (await search(api, "arctic"))["results"]
    assert (title["message_id"], title["seq"], title["snippet"]) == (None, None, "Arctic notes")
    await api.ok("PATCH", "/conversations/c", {"title": "Polar notes"})
    assert (await found(api, "arctic"), await found(api, "polar")) == ([], [None])


async def test_it_sees_what_is_finished_and_nothing_that_is_gone(api):
    await api.post(MESSAGES, {"id": "m", "role": "assistant", "status": "streaming", "body": "one"})
    assert await found(api, "one") == []
    await api.ok("PATCH", f"{MESSAGES}/m", {"status": "complete"})
    assert await found(api, "one") == ["m"]
    await api.ok("PATCH", f"{MESSAGES}/m", {"body": "two"})
    assert (await found(api, "one"), await found(api, "two")) == ([], ["m"])
    await api.ok("DELETE", f"{MESSAGES}/m")
    assert await found(api, "two") == []


async def test_filters(api):
    await api.post("/conversations", {"id": "other", "tags": ["t"]})
    old = {"id": "old", "role": "user", "body": "x", "created_at": "2020-01-01T12:00:00Z"}
    reply = {"id": "reply", "role": "assistant", "body": "x", "generations": [{"model": "m"}]}
    await api.post("/conversations/other/messages", old)
    await api.post(MESSAGES, reply)
    for only_old in ({"conversation_id": "other"}, {"tag": "t"}, {"until": "2020-01-02"}):
        assert await found(api, "x", **only_old) == ["old"]
    for only_reply in ({"role": "assistant"}, {"model": "m"}, {"since": "2020-01-01T12:00:01Z"}):
        assert await found(api, "x", **only_reply) == ["reply"]
    assert "old" in await found(api, "x", since=old["created_at"])
    assert await found(api, "x", until=old["created_at"]) == []


async def test_of_equal_matches_the_shorter_comes_first_and_then_the_newer(api):
    bodies = {"older": "seal", "newer": "seal", "long": "seal " + "and more " * 50}
    for day, (id_, body) in enumerate(bodies.items(), 1):
        message = {"id": id_, "role": "user", "body": body}
        await api.post(MESSAGES, message | {"created_at": f"2020-01-0{day}T00:00:00Z"})
    assert await found(api, "seal") == ["newer", "older", "long"]


async def test_a_snippet_shows_where_the_words_meet_and_joins_matches_that_overlap(api):
    await say(api, m="seal " + "far " * 99 + "a seal eats krill")
    (result,) = (await search(api, '"eats krill" krill seal'))["results"]
    marked = [result["snippet"][start:end] for start, end in result["matches"]]
    assert marked == ["seal", "eats krill"]


@pytest.mark.parametrize("limit", [7, 25, 1000])
async def test_paging_reaches_every_match_of_a_common_word(api, monkeypatch, limit):
    monkeypatch.setattr(all_words, "WINDOW", 50)
    words = ("common ", "common ", "commoner ")
    await say(api, **{f"m{n}": words[n % 3] * (1 + n % 5) for n in range(450)})
    seen, cursor = [], ""
    while cursor is not None:
        page = await search(api, "common", limit=limit, cursor=cursor)
        seen += [result["message_id"] for result in page["results"]]
        cursor = page["next_cursor"]
        await api.post(MESSAGES, {"role": "user", "body": "common"})
    assert sorted(seen) == sorted(f"m{n}" for n in range(450))


async def test_large_messages_are_indexed_a_few_at_a_time(store, monkeypatch):
    batches, add = [], indexing.add
    monkeypatch.setattr(indexing, "BATCH_BYTES", 100_000)
    monkeypatch.setattr(indexing, "add", lambda tx, new: batches.append(len(new)) or add(tx, new))
    await store.add_messages("c", [{"role": "user", "body": "krill " * 10_000 + "end"}] * 7)
    assert len((await store.search("end")).results) == 7
    assert batches == [2, 2, 2, 1]


@pytest.mark.sqlite
async def test_a_backlog_of_large_messages_is_not_read_anew_for_each_batch(store, monkeypatch):
    measured, backlog = [], [{"role": "user", "body": "krill " * 1000}] * 40

    def index_all(tx):
        appending.add_all(tx, [appending.Request("c", backlog, is_batch=True)])
        tx.driver.create_function("length", 1, lambda text: measured.append(1) or len(text))
        while not indexing.catch_up(tx).is_done:
            pass

    monkeypatch.setattr(indexing, "BATCH_BYTES", 10_000)
    await store._write(index_all)
    assert 40 <= len(measured) <= 80


@given(
    st.lists(st.sampled_from([*BODIES.values(), " ", "x" * 70, "a\u1100\u1161b"])).map("".join),
    st.integers(1, 40),
)
def test_a_long_text_is_split_in_stretches_with_the_same_result(text, stretch):
    whole = words.to_index(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(words, "_STRETCH", stretch)
        assert words.to_index(text) == whole


async def test_inline_images_weigh_on_neither_the_list_nor_search(api, monkeypatch):
    body = f"![plot](data:image/png;base64,{'QUJD' * 500_000}) of penguins"
    for n in range(5):
        await api.post("/conversations", {"id": f"c{n}"})
        await api.post(f"/conversations/c{n}/messages", {"role": "user", "body": body})
    assert await found(api, "QUJD") == []
    monkeypatch.delattr(query.rows, "decode")  # No snippet may need its whole message.
    results = await search(api, "penguins")
    assert [r["snippet"] for r in results["results"]] == ["![plot](data:…) of penguins"] * 5
    assert len(json.dumps([results, await api.get("/conversations")])) < 10_000


def test_any_text_is_a_valid_query_and_finds_itself(store, jp_asyncio_loop):
    run = jp_asyncio_loop.run_until_complete

    @given(st.text(st.characters() | st.sampled_from('"*^:()-+ aB1_'), max_size=30))
    def check(text):
        message, _ = run(store.add_message("c", {"role": "user", "body": text}))
        results = run(store.search(text, limit=1000)).results
        if any(character.isascii() and character.isalnum() for character in text):
            assert message.id in [result.message_id for result in results]

    check()


async def test_a_filter_gives_the_same_whether_it_or_the_word_is_narrower(store, monkeypatch):
    monkeypatch.setattr(all_words, "WINDOW", 3)
    await store.create_conversation({"id": "tagged", "tags": ["t"]})
    stored = []
    for conversation, count in (("tagged", 60), ("c", 200)):
        for n in range(count):
            body = "common" + " rare" * (n % 25 == 0)
            day, calls = f"2020-01-{1 + n % 9:02}T00:00:00Z", [{"model": "m" * (1 + n % 2 * 300)}]
            role = "user" if n % 3 else "assistant"
            message = {"role": role, "body": body, "created_at": day, "generations": calls}
            stored.append((conversation, message | {"id": f"{conversation}{n}"}))
        await store.add_messages(conversation, [message for _, message in stored[-count:]])
    for filters, passes in (
        ({"tag": "t"}, lambda c, m: c == "tagged"),
        (
            {"conversation_id": "c", "role": "assistant"},
            lambda c, m: c == "c" and m["role"] != "user",
        ),
        ({"model": "m"}, lambda c, m: m["generations"][0]["model"] == "m"),
        ({"model": "m" * 301}, lambda c, m: m["generations"][0]["model"] != "m"),
        ({"since": "2020-01-08", "until": "2020-01-09"}, lambda c, m: "-08T" in m["created_at"]),
    ):
        for q, match in itertools.product(("common", "rare"), ("all", "best")):
            results = (await store.search(q, match=match, limit=1000, **filters)).results
            expected = [m["id"] for c, m in stored if q in m["body"] and passes(c, m)]
            assert sorted(r.message_id for r in results) == sorted(expected) != []


@pytest.mark.sqlite
async def test_the_work_of_a_filtered_search_does_not_grow_with_the_store(store, monkeypatch):
    monkeypatch.setattr(all_words, "WINDOW", 20)
    wanted = {"role": "system", "body": "common", "created_at": "2020-01-01T00:00:00Z"}
    await store.update_conversation("c", {"tags": ["t"]})
    await store.add_messages("c", [wanted | {"generations": [{"model": "m"}]}] * 10)
    await store.create_conversation({"id": "rest"})

    def steps(tx, **filters):
        """How many instructions SQLite runs, which unlike time is the same on every machine."""
        taken = []
        tx.driver.set_progress_handler(lambda: taken.append(1), 10)
        assert len(query.search(tx, SearchQuery(q="common", **filters)).results) == 10
        tx.driver.set_progress_handler(None, 0)
        return len(taken)

    each = {
        "conversation_id": "c",
        "tag": "t",
        "role": "system",
        "model": "m",
        "until": "2021-01-01",
    }
    work = []
    for count in (100, 900):
        await store.add_messages("rest", [{"role": "user", "body": "common"}] * count)
        await store.search("common")
        work.append([await store._read(partial(steps, **{name: each[name]})) for name in each])
    assert all(large < 1.5 * small for small, large in zip(*work, strict=True)), work
