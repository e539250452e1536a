"""Finds the prompt in a request, for the APIs that have no module of their own for messages."""

from typing import Any

from ...jsonsafe import as_text
from ...records import JsonObject, Message
from .. import anthropic_messages
from ..openai_messages import ParsedMessage, UnknownRoleError, read_content, read_message
from ..payload import Payload


def openai_chat(request: Payload) -> list[ParsedMessage]:
    """OpenAI's chat completions, and Ollama's chat."""
    return read_sent_messages(request.get("messages"))


def openai_responses(request: Payload) -> list[ParsedMessage]:
    return _system(request.text("instructions")) + read_sent_messages(request.get("input"))


def read_sent_messages(sent: Any) -> list[ParsedMessage]:
    """Read a text, or a list of texts and OpenAI-style messages, that was sent to a model."""
    found: list[ParsedMessage] = []
    for item in sent if isinstance(sent, list) else [sent]:
        parsed = read_sent_message(item, found[-1].message if found else None)
        if not _says_nothing(item, parsed):
            found.append(parsed)
    return found


def read_sent_message(item: Any, previous: Message | None = None) -> ParsedMessage:
    """Read one item of a prompt. The call has been made, so no item can be refused."""
    if not isinstance(item, dict):
        item = {"role": "user", "content": item if isinstance(item, str) else None}
    try:
        return read_message(Payload(item), previous)
    except UnknownRoleError:
        parsed = read_message(Payload(item | {"role": "user"}), previous)
        if item.get("role"):
            parsed.message.metadata["role"] = item["role"]
        return parsed


def _says_nothing(item: Any, parsed: ParsedMessage) -> bool:
    """Whether this is an empty prompt, or a Responses item such as encrypted reasoning.

    An empty reply or an empty result of a tool does not count: it is a turn in the conversation.
    """
    message = parsed.message
    if message.body or message.reasoning or message.tool_calls:
        return False
    is_reply = message.role == "assistant" and "role" in Payload(item)
    is_turn = is_reply or message.role in ("system", "tool")
    return not (is_turn or message.metadata or parsed.other_parts)


def bare_prompt(request: Payload) -> list[ParsedMessage]:
    """OpenAI's older completions, and Ollama's generate."""
    body, other_parts = read_content(request.get("prompt"), "user")
    prompt = ParsedMessage(Message(role="user", body=body), other_parts[:1], {})
    return [*_system(request.text("system")), prompt]


def embedded_texts(request: Payload) -> list[ParsedMessage]:
    """All the texts of an embeddings request as one message, which is no part of a dialogue."""
    inputs = request.get("input") or request.get("prompt")
    if inputs is None:  # Gemini
        each = request.items("requests") or [request]
        inputs = [part.value for one in each for part in one.items("content.parts")]
    body, other_parts = read_content(inputs, "user")
    # Some libraries send the texts as lists of token ids, which only their tokenizer can read.
    omitted = [{"type": "input that is not text"}] if other_parts else []
    return [ParsedMessage(Message(role="user", body=body, notice=True), omitted, {})]


def bedrock_converse(request: Payload) -> list[ParsedMessage]:
    """Converse has the same blocks as Anthropic's API, under other names."""
    messages = [
        {"role": message.get("role"), "content": _anthropic_blocks(message.items("content"))}
        for message in request.items("messages")
    ]
    renamed = {"system": _anthropic_blocks(request.items("system")), "messages": messages}
    return anthropic_messages.read_request(Payload(renamed))


def _anthropic_blocks(blocks: list[Payload]) -> list[Any]:
    return [_anthropic_block(block) for block in blocks if "cachePoint" not in block]


def _anthropic_block(block: Payload) -> JsonObject:
    if use := block.object("toolUse"):
        return use | {"type": "tool_use", "id": use.get("toolUseId")}
    if result := block.object("toolResult"):
        content = _anthropic_blocks(block.items("toolResult.content"))
        return {"type": "tool_result", "tool_use_id": result.get("toolUseId"), "content": content}
    if "reasoningContent" in block:
        return {"type": "thinking", "thinking": block.text("reasoningContent.reasoningText.text")}
    if "json" in block:
        return {"type": "text", "text": as_text(block.get("json"))}
    # A block's only key is its type.
    return {"type": next(iter(block.value), None), "text": block.text("text")}


def _system(text: str | None) -> list[ParsedMessage]:
    return [ParsedMessage(Message(role="system", body=text), [], {})] if text else []
