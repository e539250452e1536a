"""The loopback port on which Jupyter's own assistants reach the tools.

An assistant runs `relay.py` as an MCP server over standard input and output, and the relay connects
here. That works for every ACP agent, whereas HTTP is optional for them. It also works whatever
address, certificate and login Jupyter has, and no HTTP proxy comes in between.

A connection's first line is the caller's secret. Each further line is a JSON-RPC message.
"""

import asyncio
import contextvars
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress

import msgspec

from ..records import JsonObject
from . import relay
from .protocol import MAX_REQUEST_BYTES, Exchange
from .scope import Scope

_SECONDS_FOR_SECRET = 30


class AgentPort:
    """Serves the tools, and nothing else, to whoever has a valid secret."""

    def __init__(self, scope_of: Callable[[bytes], Awaitable[Scope | None]]) -> None:
        """Start listening. `scope_of` gives what a secret may see, or None if it is not valid."""
        self._scope_of = scope_of
        self._connections: set[asyncio.StreamWriter] = set()
        listener = socket.create_server((relay.ADDRESS, 0))
        self._port = listener.getsockname()[1]
        # An empty context, or every connection would inherit that of the task that opened the port.
        self._serving = asyncio.create_task(self._serve(listener), context=contextvars.Context())

    def command(self, secret: str) -> JsonObject:
        """How an MCP client starts the relay. Other users can't see a process's environment."""
        return {
            "command": sys.executable,
            # These flags keep Python from importing anything but its standard library.
            "args": ["-I", "-S", relay.__file__, str(self._port)],
            "env": [{"name": relay.SECRET_VARIABLE, "value": secret}],
        }

    def close(self) -> None:
        """Stop listening, and close each connection, which ends its relay."""
        self._serving.cancel()
        for connection in self._connections:
            connection.close()

    async def _serve(self, listener: socket.socket) -> None:
        server = await asyncio.start_server(self._connected, sock=listener, limit=MAX_REQUEST_BYTES)
        await server.serve_forever()

    async def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._connections.add(writer)
        try:
            # A line that is over the limit raises ValueError.
            with closing(writer), suppress(ConnectionError, TimeoutError, ValueError):
                await self._answer_all(reader, writer)
        finally:
            self._connections.remove(writer)

    async def _answer_all(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Answer until the caller leaves or is refused. Only a valid caller may stay idle."""
        async with asyncio.timeout(_SECONDS_FOR_SECRET) as deadline:
            secret = (await reader.readline()).strip()
            if await self._scope_of(secret):
                deadline.reschedule(None)
            while line := await reader.readline():
                # Check the secret each time, since an agent stays connected for a long time.
                scope = await self._scope_of(secret)
                if response := await Exchange(scope).answer(line):
                    writer.write(msgspec.json.encode(response) + b"\n")
                    await writer.drain()
                if scope is None:
                    return
