"""A stand-in for a model provider, on loopback. No model runs: every reply is scripted.

It answers in the wire format of the API that the request's path names. See `dialects.py`.
"""

import json
import re
import struct
import threading
import time
import zlib
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote

from . import dialects
from .dialects import Json, Reply

__all__ = ["Json", "Reply", "ScriptedModel", "many_words"]


def many_words(count: int) -> str:
    """Numbered words. They must differ: LiteLLM ends a stream that repeats a chunk 100 times."""
    return "".join(f"word{number} " for number in range(count))


def server_sent(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def json_line(event: Json) -> str:
    return json.dumps(event) + "\n"


def amazon_event(event: Json) -> bytes:
    """An event in Amazon's binary format: lengths, a checksum, headers, JSON and a checksum."""
    ((kind, fields),) = event.items()
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH{len(value)}s", len(name), name, 7, len(value), value)
        for name, value in [(b":event-type", kind.encode()), (b":message-type", b"event")]
    )
    body = headers + json.dumps(fields).encode()
    message = struct.pack(">II", len(body) + 16, len(headers))
    message += struct.pack(">I", zlib.crc32(message)) + body
    return message + struct.pack(">I", zlib.crc32(message))


SERVER_SENT = (server_sent, "text/event-stream")
# A pattern for the path, the events of a reply, and how a stream of those events is sent.
ROUTES = [
    (r"/v1/messages|/messages$", dialects.anthropic_events, SERVER_SENT),
    (r"/responses", dialects.responses_events, SERVER_SENT),
    (r"/embeddings", dialects.embeddings_events, SERVER_SENT),
    (r"/api/chat$", dialects.ollama_events, (json_line, "application/x-ndjson")),
    (r"models/(?P<model>[^/:]+):(?P<stream>stream)?", dialects.gemini_events, SERVER_SENT),
    (
        r"/model/(?P<model>.+)/converse(?P<stream>-stream)?",
        dialects.bedrock_events,
        (amazon_event, "application/vnd.amazon.eventstream"),
    ),
    ("", dialects.openai_events, SERVER_SENT),
]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "ScriptedModel"

    def do_GET(self) -> None:
        """Gemini's list of cached prompts, which is always empty."""
        if "cachedContents" in self.path:
            self.answer({})
        else:
            self.send_error(404)

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "cachedContents" in self.path:
            self.answer({"name": "cachedContents/scripted", "model": request["model"]})
            return
        pattern, dialect, (framed, stream_type) = next(
            route for route in ROUTES if re.search(route[0], self.path)
        )
        if in_path := re.search(pattern, unquote(self.path)).groupdict():
            request |= {"model": in_path["model"], "stream": bool(in_path["stream"])}
        self.server.requests.append(request)
        reply = self.server.script(request)
        time.sleep(reply.delay)
        streams = request.get("stream") and reply.status == 200
        self.send_response(reply.status)
        self.send_header("Content-Type", stream_type if streams else "application/json")
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        id_header = "x-amzn-RequestId" if dialect is dialects.bedrock_events else "x-request-id"
        self.send_header(id_header, f"req_{reply.id}")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        try:
            if reply.status != 200:
                self.send(json.dumps({"error": {"message": reply.text, "type": "scripted"}}))
            elif not streams:
                self.send(json.dumps(next(dialect(request, reply))))
            else:
                for event in dialect(request, reply):
                    self.send(framed(event))
                    time.sleep(reply.pause)
            if not reply.drop:
                self.send("")
        except ConnectionError:
            pass  # The client cancelled.

    def answer(self, body: Json) -> None:
        data = json.dumps(body).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def send(self, piece: str | bytes) -> None:
        data = piece.encode() if isinstance(piece, str) else piece
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *args: Any) -> None:
        pass


class ScriptedModel(ThreadingHTTPServer):
    """Answers each request with `script(request)` while used as a context manager."""

    def __init__(self, script: Callable[[Json], Reply]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = script
        self.requests: list[Json] = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> "ScriptedModel":
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exc: object) -> None:
        self.shutdown()
        self.server_close()
