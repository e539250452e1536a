"""A stateless MCP server with only tools. It answers JSON-RPC messages, however they arrive."""

from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from .._version import __version__
from ..records import JsonObject
from .scope import Scope
from .tools import TOOLS

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
"""The versions of MCP that we speak, the newest first."""
MAX_REQUEST_BYTES = 64 * 1024
_MAX_BATCH = 10

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
REFUSED = -32001


class RpcRequest(Struct):
    """A JSON-RPC request, or a notification."""

    jsonrpc: Literal["2.0"]
    """The version of JSON-RPC."""
    method: str
    """The MCP method, such as `tools/list` or `tools/call`."""
    id: str | int | UnsetType = UNSET
    """Any id, which the response repeats. A notification has none, and gets no response."""
    params: JsonObject | None = None
    """The method's parameters."""


class RpcError(Struct):
    """Why a JSON-RPC request failed."""

    code: int
    """JSON-RPC's code for the error, such as -32601 for an unknown method."""
    message: str
    """A sentence that names the cause."""


class RpcResponse(Struct, kw_only=True):
    """A JSON-RPC response, with a `result` or an `error`."""

    jsonrpc: Literal["2.0"] = "2.0"
    """The version of JSON-RPC."""
    id: str | int | None
    """The request's id. Null if that could not be read."""
    result: JsonObject | UnsetType = UNSET
    """The method's result. Left out if the request failed."""
    error: RpcError | UnsetType = UNSET
    """Why the request failed. Left out if it succeeded."""


class _Initialize(Struct, rename="camel"):
    protocol_version: str


class _ToolCall(Struct):
    name: str
    arguments: JsonObject | None = None


def failure(code: int, message: str, request_id: str | int | None = None) -> RpcResponse:
    return RpcResponse(id=request_id, error=RpcError(code, message))


class Exchange:
    """Answers one message from a client, or one batch of them as MCP 2025-03-26 allows."""

    def __init__(self, scope: Scope | None) -> None:
        """Without a `scope`, the caller has no right to the tools, and each request is refused."""
        self._scope = scope
        self.has_called_a_tool = False

    async def answer(self, data: bytes) -> RpcResponse | list[RpcResponse] | None:
        """The response to send, or None if `data` needs none."""
        try:
            message = msgspec.json.decode(data)
        except (ValueError, RecursionError) as error:
            return failure(PARSE_ERROR, f"The message is not JSON in UTF-8: {error}.")
        if not isinstance(message, list):
            return await self._answer_one(message)
        if not 1 <= len(message) <= _MAX_BATCH:
            return failure(INVALID_REQUEST, f"A batch must have 1 to {_MAX_BATCH} messages.")
        return [response for one in message if (response := await self._answer_one(one))] or None

    async def _answer_one(self, message: Any) -> RpcResponse | None:
        keys = message.keys() if isinstance(message, dict) else set()
        if "method" not in keys and keys & {"result", "error"}:
            return None  # It is a response, though we never send a request.
        try:
            request = msgspec.convert(message, RpcRequest)
        except msgspec.ValidationError as error:
            return failure(INVALID_REQUEST, f"This is not a JSON-RPC request: {error}.")
        if request.id is UNSET:
            return None
        if self._scope is None:
            return failure(REFUSED, "The user's chat history is no longer available.", request.id)
        try:
            result = await self._run(self._scope, request.method, request.params or {})
        except msgspec.ValidationError as error:
            return failure(INVALID_PARAMS, f"Invalid `params`: {error}.", request.id)
        if isinstance(result, RpcError):
            return RpcResponse(id=request.id, error=result)
        return RpcResponse(id=request.id, result=result)

    async def _run(self, scope: Scope, method: str, params: JsonObject) -> JsonObject | RpcError:
        match method:
            case "initialize":
                wanted = msgspec.convert(params, _Initialize).protocol_version
                return {
                    "protocolVersion": wanted if wanted in VERSIONS else VERSIONS[0],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "jupyter-chat-store", "version": __version__},
                }
            case "ping":
                return {}
            case "tools/list":
                return {"tools": [tool.listing() for tool in TOOLS.values()]}
            case "tools/call":
                call = msgspec.convert(params, _ToolCall)
                if call.name not in TOOLS:
                    return RpcError(INVALID_PARAMS, f"Unknown tool. Use {' or '.join(TOOLS)}.")
                self.has_called_a_tool = True
                return await TOOLS[call.name].call(scope, call.arguments or {})
        return RpcError(METHOD_NOT_FOUND, f"Unknown method {method[:100]!r}.")
