"""The MCP route of a real server: the protocol, and who may use it."""

import json

import pytest
from jupyter_server.auth import Authorizer

from tests.support import needs

PING = {"jsonrpc": "2.0", "id": 0, "method": "ping"}
INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}


class OnlyReads(Authorizer):
    def is_authorized(self, handler, user, action, resource):
        return action == "read"


@pytest.mark.parametrize("config", [{"ServerApp": {"authorizer_class": OnlyReads}}])
async def test_the_official_client_searches_and_reads_with_only_the_right_to_read(
    api, jp_serverapp, jp_http_port
):
    needs("mcp")
    import httpx
    from mcp import ClientSession, McpError
    from mcp.client.streamable_http import streamable_http_client

    store = jp_serverapp.web_app.settings["chat_store"]
    await store.create_conversation({"id": "c", "title": "Field notes"})
    await store.add_message("c", {"role": "user", "body": "Where do Gentoos nest?"})
    await store.add_message("c", {"role": "assistant", "body": "On Biscoe Island."})
    url = f"http://127.0.0.1:{jp_http_port}{api.base_url}api/chat-store/v1/mcp"
    headers = {"Authorization": f"Bearer {jp_serverapp.identity_provider.token}"}
    async with (
        httpx.AsyncClient(headers=headers, trust_env=False) as http,
        streamable_http_client(url, http_client=http) as (incoming, outgoing, session_id),
        ClientSession(incoming, outgoing) as session,
    ):
        assert (await session.initialize()).serverInfo.name == "jupyter-chat-store"
        assert session_id() is None
        tools = (await session.list_tools()).tools
        assert {t.name: (t.inputSchema["required"], t.annotations.readOnlyHint) for t in tools} == {
            "search_chats": (["query"], True),
            "read_chat": (["conversation_id"], True),
        }
        found = await session.call_tool("search_chats", {"query": "gentoos"})
        hit = json.loads(found.content[0].text)["results"][0]
        assert (hit["title"], hit["snippet"]) == ("Field notes", "Where do Gentoos nest?")
        read = await session.call_tool("read_chat", {n: hit[n] for n in ("conversation_id", "seq")})
        assert json.loads(read.content[0].text)["messages"][1]["text"] == "On Biscoe Island."
        assert (await session.call_tool("read_chat", {})).isError
        with pytest.raises(McpError, match="Use search_chats or read_chat"):
            await session.call_tool("delete_chat", {})
    assert (await api("PUT", "/recall", {"enabled": True})).code == 403


async def test_each_kind_of_message_gets_the_answer_that_the_specification_gives(api):
    assert await api("POST", "/mcp", PING) == (200, {"jsonrpc": "2.0", "id": 0, "result": {}})
    unanswered = (INITIALIZED, INITIALIZED | {"method": "new"}, {"id": 1, "result": {}})
    for message in (*unanswered, [INITIALIZED]):
        assert await api("POST", "/mcp", message) == (202, None)
    batch = await api.post("/mcp", [PING, INITIALIZED, PING | {"id": "b"}])
    assert [response["id"] for response in batch] == [0, "b"]

    for message, expected in [
        (b"", (400, None, -32700)),
        (b'{"jsonrpc":', (400, None, -32700)),
        (b'"\xff"', (400, None, -32700)),
        (b"[" * 60_000, (400, None, -32700)),
        (5, (400, None, -32600)),
        ([], (400, None, -32600)),
        ([PING] * 11, (400, None, -32600)),
        (PING | {"jsonrpc": "1.0"}, (400, None, -32600)),
        (PING | {"id": None}, (400, None, -32600)),
        (PING | {"method": "resources/list"}, (200, 0, -32601)),
        (PING | {"method": "initialize"}, (200, 0, -32602)),
        (PING | {"method": "tools/call", "params": {"arguments": {}}}, (200, 0, -32602)),
    ]:
        code, response = await api("POST", "/mcp", message)
        assert (code, response["id"], response["error"]["code"]) == expected, str(message)[:50]
    assert (await api("POST", "/mcp", b" " * 70_000)).error == (413, "too_large")

    for asked, agreed in [("2025-03-26", "2025-03-26"), ("1999-01-01", "2025-11-25")]:
        initialize = PING | {"method": "initialize", "params": {"protocolVersion": asked}}
        assert (await api.post("/mcp", initialize))["result"]["protocolVersion"] == agreed
        headers = api.headers | {"MCP-Protocol-Version": asked}
        code, _ = await api("POST", "/mcp", PING, headers=headers)
        assert code == (200 if asked == agreed else 400)

    stream = await api.download(f"{api.base_url}api/chat-store/v1/mcp")
    assert (stream.code, stream.headers["Allow"]) == (405, "POST")
    assert (await api("DELETE", "/mcp")).code == 405


@pytest.mark.parametrize("config", [{"ServerApp": {"allow_origin": "https://allowed.example"}}])
async def test_a_foreign_origin_is_refused_even_with_the_token(api, jp_http_port):
    own = f"http://127.0.0.1:{jp_http_port}"
    origins = {own: 200, "https://allowed.example": 200, "https://other.example": 403, "null": 403}
    for origin, code in origins.items():
        headers = api.headers | {"Origin": origin}
        assert (await api("POST", "/mcp", PING, headers=headers)).code == code, origin


async def test_only_a_tool_call_keeps_an_idle_server_alive(api, jp_serverapp):
    settings = jp_serverapp.web_app.settings
    await api.get("/recall")
    for method in ("ping", "tools/list"):
        await api.post("/mcp", PING | {"method": method})
    assert "api_last_activity" not in settings
    await api.post("/mcp", PING | {"method": "tools/call", "params": {"name": "read_chat"}})
    assert "api_last_activity" in settings
