"""Imports LibreChat's JSON export of a conversation.

The messages are nested in `messagesTree`, or listed in `messages`. Either can hold every branch.
Of the replies to one message, LibreChat shows the last.
"""

import re
from collections.abc import Iterable

from ...errors import InvalidInputError
from ...ids import fit_id
from ...providers.payload import Payload
from ...providers.shapes.openai_chat import tool_call
from ...providers.summary import finish_reason
from ...records import Author, Generation, Message, ToolCall, now
from ..parts import keep_parts
from ..transcript import (
    FindFile,
    Transcript,
    conversation_from,
    digest,
    paragraphs,
    rest_of,
    time_of,
    with_branches,
)

SOURCE = "librechat"
NAME = "LibreChat's JSON export"

_USED = (
    *("messageId", "parentMessageId", "conversationId", "children", "isCreatedByUser", "sender"),
    *("text", "content", "createdAt", "files", "user"),
)
# A web search's citation, and the characters around cited text. Models write them escaped too.
_CITATION = re.compile(r" ?(?:\ue202|\\ue202)turn\d+[a-z]+\d+|[\ue200-\ue204]|\\ue20[0-4]")
_OLD_THINKING = re.compile(r":::thinking(.*?):::\s*", re.DOTALL)


def matches(entry: Payload) -> bool:
    first = Payload(entry.object("messagesTree.0", "messages.0"))
    return "conversationId" in entry and ("messagesTree" in entry or "isCreatedByUser" in first)


def read(entry: Payload, find_file: FindFile) -> Transcript:
    nodes, parents = _tree(entry)
    first = next(iter(nodes.values()), Payload(None))
    host_id = entry.text("conversationId")
    if host_id in (None, "new"):
        host_id = first.text("conversationId") or digest(SOURCE, first.get("messageId"))

    def read_path(path: Iterable[str]) -> Transcript:
        conversation = conversation_from(
            SOURCE,
            host_id or "",
            title=entry.text("title"),
            created_at=time_of(first.get("createdAt")) or now(),
            metadata=rest_of(entry.value, "conversationId", "title", "messages", "messagesTree"),
        )
        transcript = Transcript(conversation)
        for key in path:
            _add(transcript, key, nodes[key])
        return transcript

    last_child = {parent: key for key, parent in parents.items()}
    shown = None
    while shown in last_child:
        shown = last_child.pop(shown)
    return with_branches(parents, shown, lambda key: nodes[key].get("createdAt"), read_path)


def _tree(entry: Payload) -> tuple[dict[str, Payload], dict[str, str | None]]:
    """The messages and their parents, by id, with siblings in the file's order."""
    nodes: dict[str, Payload] = {}
    parents: dict[str, str | None] = {}
    top = entry.items("messagesTree") or entry.items("messages")
    waiting: list[tuple[Payload, str | None]] = [(node, None) for node in reversed(top)]
    while waiting:
        node, holder = waiting.pop()
        if node.value is None:
            continue
        if not isinstance(node.value, dict):
            raise InvalidInputError("It has a message that is not an object.")
        key = node.text("messageId") or f"m{len(nodes) + 1}"
        nodes[key], parents[key] = node, holder or node.text("parentMessageId")
        waiting += [(child, key) for child in reversed(node.items("children"))]
    parents = {key: parent if parent in nodes else None for key, parent in parents.items()}
    if not any(parents.values()) and entry.get("branches") is not True:
        parents = dict(zip(nodes, [None, *nodes], strict=False))
    return nodes, parents


def _add(transcript: Transcript, key: str, node: Payload) -> None:
    message = Message(
        id=fit_id(key),
        role="user" if node.get("isCreatedByUser") else "assistant",
        author=Author(name=name) if (name := node.text("sender")) else None,
        references=[file.value for file in node.items("files") if isinstance(file.value, dict)],
        metadata=rest_of(node.value, *_USED),
        created_at=time_of(node.get("createdAt")) or transcript.latest_time,
    )
    # `content` wins over `text`, which is then empty or repeats it.
    said = [_read_part(transcript, message, part) for part in node.items("content")]
    message.body = paragraphs(said) or node.text("text") or ""
    if message.role == "assistant":
        _finish_reply(message, node)
    transcript.add_unless_blank(message)


def _read_part(transcript: Transcript, message: Message, part: Payload) -> str | None:
    """Put a part of the content in the message, and return any text that it has for the body."""
    kind = part.text("type")
    if kind == "text":
        return part.text("text", "text.value")
    if kind == "error":
        message.status = "error"
        return part.text("error", "text", "text.value")
    if kind == "think":
        thought = (part.text("think", "think.value") or "").strip()
        thought = thought.removeprefix("<think>").removesuffix("</think>").strip()
        message.reasoning = paragraphs([message.reasoning, thought]) or None
    elif kind == "tool_call" and part.object("tool_call"):
        message.tool_calls.append(_tool_call(Payload(part.get("tool_call"))))
    elif kind == "agent_update":
        message.metadata.setdefault("agent_updates", []).append(part.get("agent_update"))
    elif part.value is not None:
        keep_parts(transcript, message, [part.value])
    return None


def _tool_call(call: Payload) -> ToolCall:
    """An agent's call is flat. A call through the Assistants API is under its type's key."""
    kind = call.text("type") or ""
    inner = Payload(call.object(kind) or call.value)
    arguments = inner.get("args") or inner.get("arguments") or inner.get("input")
    found = tool_call(call.text("id"), inner.text("name") or kind, arguments)
    found.result = inner.get("outputs") or inner.get("output")
    return found


def _finish_reply(message: Message, node: Payload) -> None:
    if thought := _OLD_THINKING.match(message.body):
        message.reasoning, message.body = thought[1].strip(), message.body[thought.end() :]
    if re.search(r"(?:\ue202|\\ue202)turn\d", message.body):
        message.body = _CITATION.sub("", message.body)
    if node.get("error"):
        message.status = "error"
    elif node.get("unfinished") and message.status == "complete":
        message.status = "interrupted"
    # `tokenCount` is the size of one message, and not what the call used.
    if model := node.text("model"):
        message.generations = [
            Generation(
                id=digest(SOURCE, message.id, node.text("createdAt") or message.body),
                created_at=message.created_at,
                model=model,
                finish_reason=finish_reason(node.text("finish_reason")),
            )
        ]
