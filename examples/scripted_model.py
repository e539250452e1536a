"""A stand-in for a model provider, on loopback. No model runs: every reply is scripted.

It speaks enough of OpenAI's and Anthropic's wire formats for their real clients.
"""

import json
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class Reply:
    """What the endpoint does with one request."""

    text: str = ""
    tokens: tuple[int, int] | None = (12, 7)
    finish_reason: str = "stop"
    tool: tuple[str, Json] | None = None
    delay: float = 0.0
    """Seconds before the answer begins."""
    pause: float = 0.0
    """Seconds between the words of a stream."""
    drop: bool = False
    """Close the connection before the stream's end."""
    status: int = 200
    """With any other status, `text` is the error message."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

    @property
    def words(self) -> list[str]:
        first, *rest = self.text.split(" ")
        return [first, *(" " + word for word in rest)] if self.text else []


def openai_events(request: Json, reply: Reply) -> Iterator[Json]:
    head = {"id": f"chatcmpl-{reply.id}", "created": int(time.time()), "model": request["model"]}
    message: Json = {"role": "assistant"}
    end: Json = {"index": 0, "finish_reason": reply.finish_reason}
    usage = None
    if reply.tool:
        function = {"name": reply.tool[0], "arguments": json.dumps(reply.tool[1])}
        call = {"index": 0, "id": f"call_{reply.id}", "type": "function", "function": function}
        message["tool_calls"] = [call]
        end["finish_reason"] = "tool_calls"
    if reply.tokens:
        usage = dict(zip(("prompt_tokens", "completion_tokens"), reply.tokens, strict=True))
        usage["total_tokens"] = sum(reply.tokens)
    if not request.get("stream"):
        choice = {**end, "message": {**message, "content": reply.text}}
        yield {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
        return
    head["object"] = "chat.completion.chunk"
    for delta in [*({"role": "assistant", "content": word} for word in reply.words), message]:
        yield {**head, "choices": [{"index": 0, "delta": delta}]}
    if not reply.drop:
        yield {**head, "choices": [{**end, "delta": {}}]}
        if usage and request.get("stream_options", {}).get("include_usage"):
            yield {**head, "choices": [], "usage": usage}


def anthropic_events(request: Json, reply: Reply) -> Iterator[Json]:
    usage = dict(zip(("input_tokens", "output_tokens"), reply.tokens or (), strict=False))
    head = {"id": f"msg_{reply.id}", "type": "message", "role": "assistant", "usage": usage}
    head["model"] = request["model"]
    end = {"stop_reason": "end_turn", "stop_sequence": None}
    if not request.get("stream"):
        yield {**head, **end, "content": [{"type": "text", "text": reply.text}]}
        return
    yield {"type": "message_start", "message": {**head, "content": []}}
    yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
    for word in reply.words:
        delta = {"type": "text_delta", "text": word}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
    if not reply.drop:
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": end, "usage": usage}
        yield {"type": "message_stop"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "ScriptedModel"

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        reply = self.server.script(request)
        time.sleep(reply.delay)
        dialect = anthropic_events if "/messages" in self.path else openai_events
        streams = request.get("stream") and reply.status == 200
        self.send_response(reply.status)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.send_header("x-request-id", f"req_{reply.id}")
        self.end_headers()
        try:
            if reply.status != 200:
                self.send(json.dumps({"error": {"message": reply.text, "type": "scripted"}}))
            elif not streams:
                self.send(json.dumps(next(dialect(request, reply))))
            else:
                for event in dialect(request, reply):
                    name = f"event: {event['type']}\n" if "type" in event else ""
                    self.send(f"{name}data: {json.dumps(event)}\n\n")
                    time.sleep(reply.pause)
            if not reply.drop:
                self.send("")
        except ConnectionError:
            pass  # The client cancelled.

    def send(self, text: str) -> None:
        data = text.encode()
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
