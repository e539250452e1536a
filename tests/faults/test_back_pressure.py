"""What a request holds of `max_pending_bytes`, and that it gives it back however it ends."""

import asyncio
import json

import pytest

from tests.support import eventually, locked

MESSAGES = "/conversations/c/messages"
MIB = 2**20


@pytest.fixture
def config():
    return {"ChatStoreLimits": {"max_pending_bytes": 2 * MIB}, "ChatStore": {"timeout": 60}}


@pytest.fixture
def limits(api, jp_serverapp, jp_asyncio_loop):
    jp_asyncio_loop.run_until_complete(api.post("/conversations", {"id": "c"}))
    return jp_serverapp.web_app.settings["chat_store_limits"]


def message(size):
    return json.dumps({"role": "user", "body": "." * size}).encode()


@pytest.fixture
def send(api, jp_http_port):
    async def send(body, length=None):
        """The connection, whose reply is left unread."""
        _, writer = await asyncio.open_connection("127.0.0.1", jp_http_port)
        headers = api.headers | {"Host": "127.0.0.1", "Content-Length": length or len(body)}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        url = f"{api.base_url}api/chat-store/v1{MESSAGES}"
        writer.write(f"POST {url} HTTP/1.1\r\n{head}\r\n".encode() + body)
        await writer.drain()
        return writer

    return send


async def test_a_waiting_write_holds_its_room_even_if_its_client_leaves(api, limits, send, db_path):
    dense = {"role": "user", "metadata": {"values": [0] * 20_000}}
    with locked(db_path):
        connection = await send(body := message(MIB))
        await eventually(lambda: limits.pending_bytes >= len(body))
        connection.close()
        small = asyncio.create_task(api("POST", MESSAGES, message(10)))
        await eventually(lambda: limits.pending_bytes > len(body) + 64)
        for refused in (body, dense):
            assert (await api("POST", MESSAGES, refused)).error == (503, "store_busy")
    assert (await small).code == 201
    await eventually(lambda: limits.pending_bytes == 0)


async def test_room_comes_back_however_a_request_ends(api, limits, send):
    async def count_is(count):
        return (await api.get("/conversations/c"))["message_count"] == count

    half_sent = await send(message(1000), length=MIB)
    await eventually(lambda: limits.pending_bytes)
    half_sent.close()
    await eventually(lambda: limits.pending_bytes == 0)

    never_read = await send(message(16 * MIB))
    await eventually(lambda: count_is(1), 60)
    never_read.close()
    await eventually(lambda: limits.pending_bytes == 0)

    assert (await api("POST", MESSAGES, b"{")).code == 400
    await eventually(lambda: limits.pending_bytes == 0)
