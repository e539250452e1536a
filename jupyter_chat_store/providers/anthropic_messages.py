"""The one reader of Anthropic's messages, whether they come from a file or from a request.

It gives the same form as `openai_messages.py`. Anthropic puts a tool's result in a user message.
Here each result becomes a tool message of its own.
"""

from itertools import groupby

from ..ids import fit_id
from ..records import JsonObject, Message, Role, ToolCall
from .openai_messages import ParsedMessage, UnknownRoleError, read_content
from .payload import Payload
from .shapes.openai_chat import tool_call

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "system": "system"}
_THINKING = ("thinking", "redacted_thinking")


def has_own_blocks(item: Payload) -> bool:
    """Whether a message has a block that only Anthropic's form has, unlike plain text."""
    return any(
        _kind(block) in _THINKING or _is_call(block) or _is_result(block) or "source" in block
        for block in item.items("content")
    )


def read_request(request: Payload) -> list[ParsedMessage]:
    """Read a request's `system` prompt and its `messages`.

    Raises:
        UnknownRoleError: A message has no `role` that is known.
    """
    system = Payload({"role": "system", "content": request.get("system")})
    items = [system] if request.get("system") else []
    return [parsed for item in items + request.items("messages") for parsed in read_message(item)]


def read_message(item: Payload) -> list[ParsedMessage]:
    """Read one message. The tools' results in a user message come first, as tool messages.

    A user message that holds only results gives no user message. Signed thinking is handed back
    among the other fields as `thinking_blocks`, and the text's sources as `citations`.

    Raises:
        UnknownRoleError: The message has no `role` that is known.
    """
    role = _ROLES.get((item.text("role") or "").strip().lower())
    if role is None:
        raise UnknownRoleError("The message has no `role` that is known.")
    content = item.get("content")
    blocks = item.items("content") if isinstance(content, list) else [Payload(content)]
    if role == "assistant":
        return [_read_reply(blocks, _other_fields(item, "role", "content"))]
    results = [_read_result(block) for block in blocks if _is_result(block)]
    body, other_parts = read_content([b.value for b in blocks if not _is_result(b)], role)
    if results and not (body or other_parts):
        return results
    fields = _other_fields(item, "role", "content")
    return [*results, ParsedMessage(Message(role=role, body=body), other_parts, fields)]


def _read_reply(blocks: list[Payload], fields: JsonObject) -> ParsedMessage:
    """Read an assistant's blocks. They hold the results of the tools that Anthropic runs itself."""
    message = Message(role="assistant")
    parsed = ParsedMessage(message, [], fields)
    passages, thoughts = [], []
    open_calls: dict[str, ToolCall] = {}
    # Text is cut into blocks at each citation, so neighbouring text blocks are one passage.
    for is_text, run in groupby(blocks, _is_text):
        if is_text:
            passages.append(read_content([block.value for block in run], "assistant")[0])
            continue
        for block in run:
            if _kind(block) in _THINKING:
                thoughts.append(block.text("thinking"))
                if block.text("signature", "data"):
                    fields.setdefault("thinking_blocks", []).append(block.value)
            elif _is_call(block):
                name, arguments = block.text("name"), block.get("input")
                call_id = block.text("id") or fit_id(f"{len(message.tool_calls)} {name}")
                open_calls[call_id] = tool_call(call_id, name, arguments)
                message.tool_calls.append(open_calls[call_id])
            elif _is_result(block) and (call := _take_answered(open_calls, block)):
                call.result = block.get("content")
            elif block.value not in (None, {}):
                parsed.other_parts.append(block.value)
    message.body = "\n\n".join(filter(None, passages))
    message.reasoning = "\n\n".join(filter(None, thoughts)) or None
    if citations := [found.value for block in blocks for found in block.items("citations")]:
        fields["citations"] = citations
    return parsed


def _take_answered(open_calls: dict[str, ToolCall], result: Payload) -> ToolCall | None:
    """Remove and return the call that a result names. With no id, that is the first open call."""
    return open_calls.pop(result.text("tool_use_id") or next(iter(open_calls), ""), None)


def _read_result(block: Payload) -> ParsedMessage:
    body, other_parts = read_content(block.get("content"), "tool")
    message = Message(role="tool", body=body, tool_call_id=block.text("tool_use_id"))
    fields = _other_fields(block, "type", "content", "tool_use_id", "cache_control")
    return ParsedMessage(message, other_parts, fields)


def _other_fields(item: Payload, *used: str) -> JsonObject:
    return {k: v for k, v in item.value.items() if k not in used and v is not None}


def _kind(block: Payload) -> str:
    return block.text("type") or ""


def _is_text(block: Payload) -> bool:
    return isinstance(block.value, str) or isinstance(block.get("text"), str)


def _is_call(block: Payload) -> bool:
    """Besides `tool_use`, there are `server_tool_use` and `mcp_tool_use`."""
    return _kind(block).endswith("tool_use")


def _is_result(block: Payload) -> bool:
    """Besides `tool_result`, each of Anthropic's own tools has a type for its result."""
    return _kind(block).endswith("tool_result")
