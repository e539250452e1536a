"""The MCP server for outside agents, over streamable HTTP. It has no sessions and no streams."""

from typing import Any

import msgspec
from tornado import web

from ...errors import TooLargeError
from ...recall import Scope, protocol
from ...recall.protocol import RpcRequest, RpcResponse
from ..base import ApiHandler, Error, Operation


class McpHandler(ApiHandler):
    # A client that only pings must not keep an idle server from being culled.
    _track_activity = False

    @Operation(
        {200: (RpcResponse, list[RpcResponse]), 202: None, 400: (RpcResponse, Error)},
        body=(RpcRequest, list[RpcRequest]),
        action="read",
        meanings={
            "body": "A JSON-RPC message, or a batch of them.",
            200: "The response, or a list of responses to a batch.",
            202: "There were only notifications or responses, which get no answer.",
            400: "The request could not be understood.",
        },
    )
    async def post(self) -> None:
        """Answer a message of the Model Context Protocol, such as a call to `search_chats`."""
        self.require_body()
        version = self.request.headers.get("MCP-Protocol-Version")
        if version not in (None, *protocol.VERSIONS):
            message = f"`MCP-Protocol-Version` must be one of {', '.join(protocol.VERSIONS)}."
            self._respond(protocol.failure(protocol.INVALID_REQUEST, message))
            return
        exchange = protocol.Exchange(Scope(self.hosts.capture))
        response = await exchange.answer(bytes(self._message))
        self._track_activity = exchange.has_called_a_tool
        self._respond(response)

    def _respond(self, response: RpcResponse | list[RpcResponse] | None) -> None:
        if response is None:
            self.set_status(202)
            self.finish()
        else:
            was_understood = isinstance(response, list) or response.id is not None
            self.set_status(200 if was_understood else 400)
            self.finish(msgspec.json.encode(response))

    async def begin_body(self) -> None:
        self._message = bytearray()

    async def keep_chunk(self, chunk: bytes) -> None:
        if len(self._message) + len(chunk) > protocol.MAX_REQUEST_BYTES:
            raise TooLargeError(f"An MCP message may have {protocol.MAX_REQUEST_BYTES:,} bytes.")
        self._message += chunk

    def skip_check_origin(self) -> bool:
        """MCP has a server check the origin of every request, even one with a token."""
        return self.request.method == "OPTIONS"

    def check_origin(self, origin_to_satisfy_tornado: str = "") -> bool:
        """Refuse a foreign origin with a 403, as MCP requires. Jupyter would answer 404."""
        if not super().check_origin():
            raise web.HTTPError(403, "This `Origin` is not allowed (`ServerApp.allow_origin`).")
        return True

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        if status_code == 405:  # Clients try GET for a stream, and DELETE to end a session.
            self.set_header("Allow", "POST")
        super().write_error(status_code, **kwargs)
