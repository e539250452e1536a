"""A scripted `Reply` in the wire format of each provider, as far as real clients need it."""

import base64
import json
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]
VECTOR = [0.25, -0.125, 0.875]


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
        block = {"type": "text", "text": reply.text}
        if reply.tool:
            block = {"type": "tool_use", "id": f"toolu_{reply.id}", "name": reply.tool[0]}
            block["input"] = reply.tool[1]
        yield {**head, **end, "content": [block]}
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
    for some in [[part] for part in parts] if request.get("stream") else [parts]:
        event: Json = {"responseId": reply.id, "modelVersion": request["model"]}
        candidate: Json = {"index": 0, "content": {"role": "model", "parts": some}}
        if some[-1] is parts[-1] and not reply.drop:
            candidate["finishReason"] = "STOP"
            event["usageMetadata"] = usage | {"totalTokenCount": sum(usage.values())}
        yield event | {"candidates": [candidate]}


def responses_events(request: Json, reply: Reply) -> Iterator[Json]:
    """OpenAI's Responses API."""
    head = {"id": f"resp_{reply.id}", "object": "response", "model": request["model"]}
    head |= {"created_at": 1, "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    part = {"type": "output_text", "text": reply.text, "annotations": []}
    item = {"id": f"msg_{reply.id}", "type": "message", "role": "assistant", "content": [part]}
    if reply.tool:
        item = {"id": f"fc_{reply.id}", "type": "function_call", "call_id": f"call_{reply.id}"}
        item |= {"name": reply.tool[0], "arguments": reply.arguments}
    usage: Json = counts(reply, "input_tokens", "output_tokens", "total_tokens")
    usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    output = [item | {"status": "completed"}]
    whole = head | {"status": "completed", "output": output, "usage": usage}
    if not request.get("stream"):
        yield whole
        return
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    yield {"type": "response.created", "response": head | {"status": "in_progress", "output": []}}
    yield {"type": "response.output_item.added", **place, "item": item | {"content": []}}
    if reply.text:
        yield {"type": "response.content_part.added", **place, "part": part | {"text": ""}}
    for word in reply.words:
        yield {"type": "response.output_text.delta", **place, "delta": word}
    if not reply.drop:
        yield {"type": "response.output_item.done", **place, "item": output[0]}
        yield {"type": "response.completed", "response": whole}


def embeddings_events(request: Json, reply: Reply) -> Iterator[Json]:
    texts = request["input"] if isinstance(request["input"], list) else [request["input"]]
    data = [{"object": "embedding", "index": n, "embedding": VECTOR} for n in range(len(texts))]
    usage = dict.fromkeys(("prompt_tokens", "total_tokens"), (reply.tokens or (0,))[0])
    yield {"object": "list", "model": request["model"], "data": data, "usage": usage}


def ollama_events(request: Json, reply: Reply) -> Iterator[Json]:
    head = {"model": request["model"], "done": False}
    message: Json = {"role": "assistant", "content": "" if request.get("stream") else reply.text}
    if reply.tool:
        message["tool_calls"] = [{"function": {"name": reply.tool[0], "arguments": reply.tool[1]}}]
    for word in reply.words if request.get("stream") else ():
        yield head | {"message": {"role": "assistant", "content": word}}
    if not reply.drop:
        end = {"done": True, "done_reason": "stop", "message": message}
        yield head | end | counts(reply, "prompt_eval_count", "eval_count")


def bedrock_events(request: Json, reply: Reply) -> Iterator[Json]:
    """Bedrock's Converse API."""
    end = {"stopReason": "tool_use" if reply.tool else "end_turn"}
    usage = counts(reply, "inputTokens", "outputTokens", "totalTokens")
    figures = {"usage": usage, "metrics": {"latencyMs": 5}}
    use = reply.tool and {"toolUseId": f"tooluse_{reply.id}", "name": reply.tool[0]}
    if not request.get("stream"):
        block = {"toolUse": use | {"input": reply.tool[1]}} if use else {"text": reply.text}
        yield {"output": {"message": {"role": "assistant", "content": [block]}}} | end | figures
        return
    yield {"messageStart": {"role": "assistant"}}
    for word in reply.words:
        yield {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": word}}}
    if use:
        yield {"contentBlockStart": {"contentBlockIndex": 1, "start": {"toolUse": use}}}
        delta = {"toolUse": {"input": reply.arguments}}
        yield {"contentBlockDelta": {"contentBlockIndex": 1, "delta": delta}}
    if not reply.drop:
        yield {"messageStop": end}
        yield {"metadata": figures}


def counts(reply: Reply, *names: str) -> Json:
    """The reply's input, output and total tokens, under a provider's names for them."""
    figures = (*reply.tokens, sum(reply.tokens)) if reply.tokens else ()
    return dict(zip(names, figures, strict=False))
