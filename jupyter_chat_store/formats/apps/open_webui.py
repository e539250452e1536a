"""Imports Open WebUI's export of chats.

A chat there is a tree of messages, and `currentId` is the end of its visible branch. A reply's
reasoning and tool calls are HTML `details` elements in its text.
"""

import html
import json
import re
from collections.abc import Iterable
from typing import Any

from ...errors import InvalidInputError
from ...ids import fit_id, is_distinctive
from ...providers.openai_messages import UnknownRoleError, read_message
from ...providers.payload import Payload
from ...providers.shapes import anthropic, gemini, ollama
from ...providers.shapes.openai_chat import tokens, tool_call, tool_calls
from ...providers.summary import Summary, known
from ...records import Generation, Message, ToolCall, now
from ..code_blocks import code_blocks
from ..parts import describe_part, keep_parts
from ..transcript import (
    FindFile,
    Transcript,
    conversation_from,
    digest,
    paragraphs,
    rest_of,
    time_of,
    with_branches,
    with_numbers,
)

SOURCE = "open-webui"
NAME = "Open WebUI's export"

_DETAILS = re.compile(
    r'<details\s+type="(reasoning|tool_calls|code_interpreter)"((?:\s+\w+="[^"]*")*)\s*>'
    r"(?:\s*<summary>[^<]*</summary>)?"
    # Reasoning is a quote, and a closing tag inside the quote doesn't end it.
    r"((?:\n(?:>(?:(?!<details type)[^\n])*+)?)++(?=</details>)|.*?)(?:</details>|\Z)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r'\b(\w+)="([^"]*)"')
_THINK_TAG = re.compile(r"\s*<think>(.*?)(?:</think>\s*|\Z)", re.DOTALL)
_USED = ("id", "parentId", "childrenIds", "role", "content", "timestamp", "files", "output")
_CHAT_USED = ("id", "title", "history", "messages", "tags", "timestamp")
_RECORD_USED = ("id", "title", "chat", "user_id", "created_at", "archived", "pinned")


def matches(entry: Payload) -> bool:
    chat = _chat(entry)
    has_tree = isinstance(chat.get("history.messages"), dict)
    first = Payload(chat.get("messages.0"))
    return has_tree or ("role" in first and (chat is not entry or "models" in chat))


def read(entry: Payload, find_file: FindFile) -> Transcript:
    chat = _chat(entry)
    nodes, parents = _tree(chat)
    first = next(iter(nodes.values()), Payload(None))
    host_id = entry.text("id") or chat.text("id")
    if host_id in (None, "local"):  # A chat that was never saved has no id of its own.
        host_id = digest(SOURCE, *(first.get(key) for key in ("id", "timestamp", "content")))
    listed = entry.items("meta.tags") + chat.items("tags")
    tags = [tag.value if isinstance(tag.value, str) else tag.text("name") for tag in listed]
    record = rest_of(entry.value, *_RECORD_USED) if chat is not entry else {}

    def read_path(path: Iterable[str]) -> Transcript:
        conversation = conversation_from(
            SOURCE,
            host_id or "",
            title=entry.text("title") or chat.text("title"),
            tags=list(dict.fromkeys(tag[:200] for tag in tags if tag)),
            created_at=time_of(entry.get("created_at") or chat.get("timestamp")) or now(),
            archived=entry.get("archived") is True,
            pinned=entry.get("pinned") is True,
            metadata=rest_of(chat.value, *_CHAT_USED) | record,
        )
        transcript = Transcript(conversation)
        for key in path:
            _add(transcript, key, nodes[key])
        if transcript.messages and (prompt := chat.text("params.system", "system")):
            system = Message(id="system-prompt", role="system", body=prompt)
            system.created_at = transcript.messages[0].created_at
            transcript.messages.insert(0, system)
        return transcript

    shown = chat.text("history.currentId")
    return with_branches(
        parents, shown, lambda key: nodes[key].get("timestamp"), read_path, has_usage=True
    )


def _chat(entry: Payload) -> Payload:
    """An export has records, each with a `chat`, or else the bare chats."""
    return Payload(entry.get("chat")) if entry.object("chat") else entry


def _tree(chat: Payload) -> tuple[dict[str, Payload], dict[str, str | None]]:
    """The chat's messages and their parents, by id. A chat without a tree has a flat list."""
    nodes = {key: Payload(node) for key, node in chat.object("history.messages").items()}
    # A status that arrives for a deleted message leaves an entry with no role.
    nodes = {key: node for key, node in nodes.items() if "role" in node or node.get("content")}
    if not nodes:
        nodes = {m.text("id") or f"m{n}": m for n, m in enumerate(chat.items("messages"), 1)}
        return nodes, dict(zip(nodes, [None, *nodes], strict=False))
    # Links can be stale. Where a message's parent is gone, another may list it as a child.
    listed_by = {str(c.value): key for key, n in nodes.items() for c in n.items("childrenIds")}
    parents = {key: node.text("parentId") for key, node in nodes.items()}
    return nodes, {key: p if p in nodes else listed_by.get(key) for key, p in parents.items()}


def _add(transcript: Transcript, key: str, node: Payload) -> None:
    item = {name: node.get(name) for name in ("role", "content")}
    try:
        parsed = read_message(Payload(item), message_id=fit_id(key))
    except UnknownRoleError:
        raise InvalidInputError(f"Its message {key!r:.80} has no `role` that is known.") from None
    message = parsed.message
    message.metadata = rest_of(node.value, *_USED)
    message.created_at = time_of(node.get("timestamp")) or transcript.latest_time
    keep_parts(transcript, message, parsed.other_parts)
    for file in node.items("files"):
        url, name = file.text("url") or "", file.text("name") or "image"
        is_attached = url.startswith("data:") and transcript.attach_inline(message, name, url)
        if not is_attached and isinstance(file.value, dict):
            message.references.append(file.value)
    if message.role == "assistant":
        _read_reply(transcript, message, node)
    transcript.add_unless_blank(message)


def _read_reply(transcript: Transcript, message: Message, node: Payload) -> None:
    if thought := _THINK_TAG.match(message.body):
        message.reasoning, message.body = thought[1].strip(), message.body[thought.end() :]
    if elements := _details_outside_code(message.body):
        _take_details(transcript, message, elements)
    else:  # Beside `details` elements, the output only repeats them.
        _read_output(transcript, message, node.items("output"))
    if node.get("error"):
        message.status = "error"
        message.body = message.body or node.text("error.content", "error.message", "error") or ""
    elif node.get("done") is False:
        message.status = "interrupted"
    usage = Payload(with_numbers(node.object("usage", "info")))
    if node.text("model") or usage.value:
        # A chat that is cloned or imported again keeps its messages' ids, so this id is the same.
        content = None if is_distinctive(message.id) else node.get("content")
        call_id = digest(SOURCE, message.id, node.get("timestamp"), content)
        fields = known(Summary(model=node.text("model")), _tokens(usage))
        raw = {"usage": usage.value} if usage.value else None
        message.generations = [
            Generation(id=call_id, created_at=message.created_at, raw=raw, **fields)
        ]


def _tokens(usage: Payload) -> Summary:
    """Open WebUI passes on the provider's own keys."""
    llama_cpp = Summary(
        input_tokens=usage.count("prompt_n"), output_tokens=usage.count("predicted_n")
    )
    responses = Summary(
        cached_input_tokens=usage.count("input_tokens_details.cached_tokens"),
        reasoning_tokens=usage.count("output_tokens_details.reasoning_tokens"),
    )
    found = known(
        llama_cpp,
        ollama.summarize(usage),
        gemini.summarize(Payload({"usageMetadata": usage.value})),
        anthropic.summarize(Payload({"usage": usage.value})),
        responses,
        tokens(usage),
    )
    # The keys don't prove who served the call.
    return found | Summary(provider=None, cost_usd=usage.cost("cost"))


def _details_outside_code(text: str) -> list[re.Match[str]]:
    """Open WebUI's own elements in a reply. One in a code block is part of what the model wrote."""
    elements, at, open_fence = [], 0, ""
    for element in _DETAILS.finditer(text):
        blocks = code_blocks(open_fence + text[at : element.start()])
        open_fence = "".join(f"{block.fence}\n" for block in blocks if not block.is_closed)
        at = element.start() if open_fence else element.end()
        if not open_fence:
            elements.append(element)
    return elements


def _take_details(transcript: Transcript, message: Message, elements: list[re.Match[str]]) -> None:
    """Move the `details` elements out of a reply's body, into its reasoning and its tool calls."""
    text, passages, at = message.body, [], 0
    for element in elements:
        passages.append(text[at : element.start()].strip("\n"))
        kind, inner, at = element[1], element[3].strip("\n"), element.end()
        fields = {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(element[2])}
        call_id = fields.get("id") or digest(message.id, len(message.tool_calls))
        if kind == "reasoning":
            message.reasoning = paragraphs([message.reasoning, _unquoted(inner)]) or None
        elif kind == "code_interpreter":
            call = ToolCall(id=call_id, name=kind, arguments={"code": inner})
            call.result = _decoded(fields.get("output"))
            message.tool_calls.append(call)
        elif "name" in fields:
            call = tool_call(call_id, fields["name"], _decoded(fields.get("arguments")))
            call.result = _decoded(fields.get("result") or html.unescape(inner).strip() or None)
            message.tool_calls.append(call)
        elif listed := _listed_calls(fields):
            message.tool_calls += listed
        else:
            transcript.keep_unplaced(message, "A tool call without a name", element[0])
    message.body = paragraphs([*passages, text[at:].strip("\n")])


def _listed_calls(fields: dict[str, str]) -> list[ToolCall]:
    """Releases of early 2025 put all of a step's calls and results in one element."""
    lists = Payload({key: _decoded(fields.get(key)) for key in ("content", "results")})
    results = {one.text("tool_call_id"): one.get("content") for one in lists.items("results")}
    calls = tool_calls(Payload({"tool_calls": lists.get("content")}))
    for call in calls:
        call.result = results.get(call.id)
    return calls


def _unquoted(quote: str) -> str:
    """Reasoning is a Markdown quote. If it was escaped, it has no bare `<` or `'`."""
    text = re.sub(r"(?m)^(?:>|&gt;) ?", "", quote)
    return text if re.search(r"[<>\"']", text) else html.unescape(text)


def _read_output(transcript: Transcript, message: Message, items: list[Payload]) -> None:
    """Read the reply's `output`, which holds items of OpenAI's Responses API."""
    passages = []
    calls: dict[str | None, ToolCall] = {}
    for item in items:
        if item.get("type") == "open_webui:code_interpreter":
            code = {"type": "code_call", "name": "code_interpreter", "input": item.get("code")}
            item = Payload(item.value | code)
        elif item.get("type") == "message":
            item = Payload({"role": "assistant"} | item.value)
        try:
            parsed = read_message(item)
        except UnknownRoleError:
            transcript.keep_unplaced(message, describe_part(item), item.value)
            continue
        said = parsed.message
        keep_parts(transcript, message, parsed.other_parts)
        message.reasoning = paragraphs([message.reasoning, said.reasoning]) or None
        message.tool_calls += said.tool_calls
        calls |= {call.id: call for call in said.tool_calls}
        if said.tool_call_id in calls:
            calls[said.tool_call_id].result = said.body
        elif item.get("type") == "message":
            passages.append(said.body)
        elif not said.tool_calls and item.get("type") != "reasoning":
            transcript.keep_unplaced(message, describe_part(item), item.value)
    message.body = message.body or paragraphs(passages)


def _decoded(text: str | None) -> Any:
    """An attribute's value, which is JSON unless an early release wrote it."""
    try:
        return json.loads(text) if text else None
    except (ValueError, RecursionError):
        return text
