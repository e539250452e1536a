"""`max_request_memory`: which bodies it refuses. `faults/scripts/memory.py` checks its figures."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jupyter_chat_store.api.body_memory import Estimate
from jupyter_chat_store.api.limits import ChatStoreLimits

MESSAGES = "/conversations/c/messages"
LENGTH = 200_000


@pytest.fixture
def config():
    return {"ChatStoreLimits": {"max_request_memory": 4 * 2**20}}


def message(**fields):
    return {"role": "user", **fields}


async def test_bodies_of_one_size_are_refused_only_if_they_need_too_much_memory(api):
    half = "." * (LENGTH // 2)
    for body in (
        message(body='{"a":[]},\\' * (LENGTH // 10)),
        message(body="😀" + half * 2),
        message(body="数" * (LENGTH // 6)),
        {"messages": [message(body=half), message(body="😀"), message(body=half)]},
    ):
        assert (await api("POST", MESSAGES, body)).code == 201
    for body in (
        message(metadata={"a": [[]] * (LENGTH // 4)}),
        message(reasoning="😀" + half * 2),
        message(body="\ud83d😀" + half * 2),
        message(metadata={"😀" + half * 2: 1}),
        {"messages": [message(body=half * 2, generations=[{}] * 500)]},
    ):
        response = await api("POST", MESSAGES, body)
        assert response.error == (413, "too_large")
        assert "max_request_memory" in response.json["message"]
    assert (await api.get("/conversations/c"))["message_count"] == 6


async def test_a_dense_body_is_refused_before_it_is_decoded(api):
    assert (await api("POST", MESSAGES, b"[]," * LENGTH)).error == (413, "too_large")


def test_the_default_rises_with_max_request_bytes():
    text_of_100_mib = 100 * estimate(b"." * 2**20)
    ChatStoreLimits(max_request_bytes=100 * 2**20).check_memory(text_of_100_mib)
    assert ChatStoreLimits(max_request_bytes=1000).max_request_memory == 400 * 2**20
    assert ChatStoreLimits().max_request_memory == 400 * 2**20


def test_the_default_lets_in_a_body_of_the_largest_size_with_an_emoji():
    limits, memory = ChatStoreLimits(), Estimate()
    body = message(body="😀" + "." * (limits.max_request_bytes // 32))
    memory.add_chunk(json.dumps(body).encode())
    memory.add_decoded(body)
    limits.check_memory(32 * memory.bytes)


def estimate(*chunks):
    memory = Estimate()
    for chunk in chunks:
        memory.add_chunk(chunk)
    return memory.bytes


@given(st.text('\\"[{,:a', max_size=8), st.integers(0, 20), st.integers(0, 20))
def test_what_a_string_holds_and_where_chunks_end_make_no_difference(text, one, other):
    quoted, (first, second) = json.dumps(text), sorted((one, other))
    body = f"[{quoted},[{{}}]]".encode()
    plain = f'["{"a" * (len(quoted) - 2)}",[{{}}]]'.encode()
    assert estimate(body[:first], body[first:second], body[second:]) == estimate(plain)
