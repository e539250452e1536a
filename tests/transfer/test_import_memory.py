"""`max_import_memory`: what it refuses. `faults/scripts/memory.py` checks its figures."""

import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_chat_store.transfer import MemoryLimit, import_path, json_cursor, json_stream
from jupyter_chat_store.transfer.memory_budget import Budget
from tests.transfer.samples import zipped

LIMIT = 100_000
MANY = [{"role": "user", "content": f'{n} ]}}"\\' + "x" * 1000} for n in range(60)]
LONG = {"role": "user", "content": "x" * LIMIT}
DENSE = {"role": "user", "content": "x", "data": [[[], {}]] * 1000}
JSON = st.recursive(
    st.none() | st.integers() | st.text('a\\"[},😀', max_size=30),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('a"]', max_size=2), inner),
    max_leaves=20,
)


@pytest.fixture
def config():
    return {"ChatStoreLimits": {"max_import_memory": LIMIT}}


@pytest.fixture(params=[2**20, 5000])
def _any_chunk_size(request, monkeypatch):
    for module in (json_cursor, json_stream):
        monkeypatch.setattr(module, "CHUNK", request.param)


def chat(title, messages=MANY[:1]):
    return {"title": title, "messages": [{"role": "user", "content": title}, *messages]}


def as_lines(values):
    return "\n".join(map(json.dumps, values)).encode()


@pytest.mark.sqlite
@pytest.mark.usefixtures("_any_chunk_size")
async def test_only_the_conversations_that_need_too_much_are_skipped(api):
    # The last can be parsed, but not written: that takes several copies of its one message.
    large = [MANY, [LONG], [DENSE], [{"role": "user", "content": "x" * (LIMIT // 4)}]]
    for number, form in enumerate([list, as_lines, lambda chats: {"conversations": chats}]):
        chats = [one for n in range(4) for one in (chat("Big", large[n]), chat(f"{number} {n}"))]
        report = await api.post("/import", form(chats))
        assert report["imported"] == 4
        names = [f"upload, entry {n} (Big)" for n in (1, 3, 5, 7)]
        assert [skipped["name"] for skipped in report["skipped"]] == names
        for skipped in report["skipped"]:
            assert "100,000 (`ChatStoreLimits.max_import_memory`)" in skipped["reason"]
            assert "`jupyter chat-store import`" in skipped["reason"]


@pytest.mark.sqlite
@pytest.mark.usefixtures("_any_chunk_size")
async def test_a_conversation_is_never_stored_in_part(api):
    turns = [{"from": "human", "value": m["content"]} for m in (MANY[0], LONG, MANY[1])]
    log = [
        {"type": "user", "uuid": f"u{n}", "parentUuid": None, "sessionId": "s", "message": message}
        for n, message in enumerate([MANY[0], LONG, MANY[1]])
    ]
    files = {
        "many.json": MANY * 3,
        "many.jsonl": as_lines(MANY * 3),
        "first.json": [LONG, *MANY[:2]],
        "middle.jsonl": as_lines([MANY[0], LONG, MANY[1]]),
        "sharegpt.json": {"conversations": turns},
        "log.jsonl": as_lines(log),
    }
    report = await api.post("/import", zipped(files | {"fits.json": MANY[:10]}))
    assert (report["imported"], report["skipped_count"]) == (1, len(files))
    assert all("max_import_memory" in skipped["reason"] for skipped in report["skipped"])


@pytest.mark.sqlite
async def test_the_limit_binds_only_the_routes(api, store, jp_root_dir):
    file = jp_root_dir / "large.chat"
    message = {"id": "m", "sender": "me", "body": "x" * LIMIT}
    file.write_text(json.dumps({"messages": [message], "users": {}}))
    (skipped,) = (await api.post("/import/discover", {}))["skipped"]
    assert "max_import_memory" in skipped["reason"]
    assert (await import_path(store, file, name="", max_bytes=0, limit="")).imported == 1


@settings(max_examples=60, deadline=None)
@given(JSON, st.integers(1, 40), st.booleans())
def test_a_value_is_parsed_or_passed_over_wherever_its_chunks_end(value, chunk, is_ascii):
    text = json.dumps([[value], None], ensure_ascii=is_ascii)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_cursor, "CHUNK", chunk)
        whole = list(json_stream.values(io.BytesIO(text.encode()), Budget()))
        tight = list(json_stream.values(io.BytesIO(text.encode()), Budget(MemoryLimit(200, ""))))
    assert whole == [[value], None, json_stream.END_OF_LIST]
    assert tight[1:] == whole[1:]


def test_nested_items_are_parsed_or_passed_over_when_a_chunk_ends_inside_them(monkeypatch):
    """Before Python 3.11.5, a possessive repeat of a plain group got these wrong."""
    value = [1, {"a": [[2], '"]'], "b": {"c": {}}}, [3, [4, [5]]], "\\"] * 4
    text = json.dumps([value, None]).encode()
    for chunk in range(1, 80):
        monkeypatch.setattr(json_cursor, "CHUNK", chunk)
        whole = list(json_stream.values(io.BytesIO(text), Budget()))
        tight = list(json_stream.values(io.BytesIO(text), Budget(MemoryLimit(200, ""))))
        assert whole == [value, None, json_stream.END_OF_LIST]
        assert tight[1:] == whole[1:]


@pytest.mark.sqlite
@pytest.mark.parametrize("damaged_end", [b', {"role": "us', b', "\xff"]'], ids=["cut", "bad byte"])
async def test_a_damaged_line_of_messages_is_not_joined_to_the_next(api, monkeypatch, damaged_end):
    monkeypatch.setattr(json_stream, "CHUNK", 5000)
    damaged = json.dumps(MANY[:6]).encode().removesuffix(b"]") + damaged_end
    lines = [as_lines([MANY[6:7]]), damaged, as_lines([MANY[7:9]])]
    assert (await api.post("/import", b"\n".join(lines)))["skipped_count"] == 1
    found = (await api.get("/conversations"))["conversations"]
    assert {1, 2} <= {conversation["message_count"] for conversation in found}
