"""A stand-in for a model provider, on loopback. No model runs: every reply is scripted.

It speaks enough of the wire formats of OpenAI, DeepSeek, Anthropic and Gemini for real clients.
"""

import base64
import json
import re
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
    tool: tuple[str, Json | str] | None = None
    """A tool's name and arguments. Arguments that are text are sent as they are, JSON or not."""
    reasoning: str = ""
    """What a reasoning model thinks before it answers."""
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

    @property
    def arguments(self) -> str:
        assert self.tool
        return self.tool[1] if isinstance(self.tool[1], str) else json.dumps(self.tool[1])

    @property
    def signature(self) -> str:
        return base64.b64encode(f"signed by the model: {self.id}".encode()).decode()


def openai_events(request: Json, reply: Reply) -> Iterator[Json]:
    head = {"id": f"chatcmpl-{reply.id}", "created": int(time.time()), "model": request["model"]}
    message: Json = {"role": "assistant"}
    end: Json = {"index": 0, "finish_reason": reply.finish_reason}
    usage = None
    if reply.tool:
        function = {"name": reply.tool[0], "arguments": reply.arguments}
        call = {"index": 0, "id": f"call_{reply.id}", "type": "function", "function": function}
        message["tool_calls"] = [call]
        end["finish_reason"] = "tool_calls"
    if reply.tokens:
        usage = dict(zip(("prompt_tokens", "completion_tokens"), reply.tokens, strict=True))
        usage["total_tokens"] = sum(reply.tokens)
    if not request.get("stream"):
        thought = {"reasoning_content": reply.reasoning} if reply.reasoning else {}
        choice = {**end, "message": {**message, **thought, "content": reply.text}}
        yield {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
        return
    head["object"] = "chat.completion.chunk"
    thoughts = [{"role": "assistant", "reasoning_content": reply.reasoning}] * bool(reply.reasoning)
    words = [{"role": "assistant", "content": word} for word in reply.words]
    for delta in [*thoughts, *words, message]:
        yield {**head, "choices": [{"index": 0, "delta": delta}]}
    if not reply.drop:
        yield {**head, "choices": [{**end, "delta": {}}]}
        if usage and request.get("stream_options", {}).get("include_usage"):
            yield {**head, "choices": [], "usage": usage}


def anthropic_events(request: Json, reply: Reply) -> Iterator[Json]:
    usage = dict(zip(("input_tokens", "output_tokens"), reply.tokens or (), strict=False))
    head = {"id": f"msg_{reply.id}", "type": "message", "role": "assistant", "usage": usage}
    head["model"] = request["model"]
    end = {"stop_reason": "tool_use" if reply.tool else "end_turn", "stop_sequence": None}
    if not request.get("stream"):
        yield {**head, **end, "content": [{"type": "text", "text": reply.text}]}
        return
    yield {"type": "message_start", "message": {**head, "content": []}}
    for index, (block, deltas) in enumerate(anthropic_blocks(reply)):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        if not reply.drop:
            yield {"type": "content_block_stop", "index": index}
    if not reply.drop:
        yield {"type": "message_delta", "delta": end, "usage": usage}
        yield {"type": "message_stop"}


def anthropic_blocks(reply: Reply) -> Iterator[tuple[Json, list[Json]]]:
    """Each content block as it begins, and the deltas that fill it."""
    if reply.reasoning:
        thought = {"type": "thinking_delta", "thinking": reply.reasoning}
        signature = {"type": "signature_delta", "signature": reply.signature}
        yield {"type": "thinking", "thinking": ""}, [thought, signature]
    if reply.text or not reply.tool:
        yield {"type": "text", "text": ""}, [{"type": "text_delta", "text": w} for w in reply.words]
    if reply.tool:
        use = {"type": "tool_use", "id": f"toolu_{reply.id}", "name": reply.tool[0], "input": {}}
        yield use, [{"type": "input_json_delta", "partial_json": reply.arguments}]


def gemini_events(request: Json, reply: Reply) -> Iterator[Json]:
    parts: list[Json] = [{"text": reply.reasoning, "thought": True}] * bool(reply.reasoning)
    parts += [{"text": word} for word in reply.words]
    if reply.tool:
        parts.append({"functionCall": {"name": reply.tool[0], "args": reply.tool[1]}})
    parts = parts or [{"text": ""}]
    if reply.reasoning:
        parts[-1] = parts[-1] | {"thoughtSignature": reply.signature}
    usage = dict(
        zip(("promptTokenCount", "candidatesTokenCount"), reply.tokens or (), strict=False)
    )
    for part in parts:
        event: Json = {"responseId": reply.id, "modelVersion": request["model"]}
        candidate: Json = {"index": 0, "content": {"role": "model", "parts": [part]}}
        if part is parts[-1] and not reply.drop:
            candidate["finishReason"] = "STOP"
            event["usageMetadata"] = usage | {"totalTokenCount": sum(usage.values())}
        yield event | {"candidates": [candidate]}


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
        dialect = anthropic_events if "/messages" in self.path else openai_events
        if gemini := re.search(r"models/([^/:]+):streamGenerateContent", self.path):
            dialect, request = gemini_events, request | {"model": gemini[1], "stream": True}
        self.server.requests.append(request)
        reply = self.server.script(request)
        time.sleep(reply.delay)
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

    def answer(self, body: Json) -> None:
        data = json.dumps(body).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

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
