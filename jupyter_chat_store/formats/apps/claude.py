"""Imports Claude's data export.

In newer exports a conversation is a tree, and the messages of all its branches are in one list.
"""

from collections.abc import Iterable

from ...errors import InvalidInputError
from ...ids import fit_id
from ...providers.payload import Payload
from ...records import Message, ToolCall, now
from ..transcript import (
    FindFile,
    Transcript,
    conversation_from,
    digest,
    rest_of,
    time_of,
    with_branches,
)

SOURCE = "claude"

_USED = ("uuid", "sender", "text", "content", "created_at", "attachments", "files")
_BLOCKS = ("text", "thinking", "tool_use", "tool_result")


def matches(entry: Payload) -> bool:
    return "chat_messages" in entry


def read(entry: Payload, find_file: FindFile) -> Transcript:
    listed = entry.items("chat_messages")
    if not isinstance(entry.get("chat_messages"), list) or not all("sender" in m for m in listed):
        raise InvalidInputError("Its `chat_messages` is not a list of messages with a `sender`.")
    host_id = entry.text("uuid") or digest(entry.get("name"), entry.get("created_at"))
    nodes = {m.text("uuid") or digest(host_id, n): m for n, m in enumerate(listed)}
    is_tree = any(node.text("parent_message_uuid") in nodes for node in listed)
    parents = dict(zip(nodes, [None, *nodes], strict=False))
    if is_tree:
        parents = {key: node.text("parent_message_uuid") for key, node in nodes.items()}

    def read_path(path: Iterable[str]) -> Transcript:
        conversation = conversation_from(
            SOURCE,
            host_id,
            title=entry.text("name"),
            created_at=time_of(entry.get("created_at")) or now(),
            pinned=entry.get("is_starred") is True,
            metadata=rest_of(entry.value, "chat_messages", "uuid", "name", "created_at", "account"),
        )
        transcript = Transcript(conversation)
        for key in path:
            _add(transcript, key, nodes[key])
        return transcript

    shown = entry.text("current_leaf_message_uuid")
    return with_branches(parents, shown, lambda key: nodes[key].get("created_at"), read_path)


def _add(transcript: Transcript, key: str, node: Payload) -> None:
    blocks = node.items("content")

    def joined(kind: str) -> str:
        return "\n\n".join(filter(None, (b.text(kind) for b in blocks if b.get("type") == kind)))

    message = Message(
        id=fit_id(key),
        role="user" if node.get("sender") == "human" else "assistant",
        # Prefer the blocks: `text` repeats them, with a placeholder for each use of a tool.
        body=joined("text") if blocks else node.text("text") or "",
        reasoning=joined("thinking") or None,
        tool_calls=_tool_calls(key, blocks),
        references=[f.value for f in node.items("files") if isinstance(f.value, dict)],
        metadata=rest_of(node.value, *_USED),
        created_at=time_of(node.get("created_at")) or transcript.latest_time,
    )
    if others := [b.value for b in blocks if b.text("type") not in _BLOCKS or b.get("citations")]:
        message.metadata["content"] = others
    for attachment in node.items("attachments"):
        if text := attachment.text("extracted_content"):
            name = attachment.text("file_name") or "pasted.txt"
            transcript.attach(message, name, "text/plain", text.encode(errors="replace"))
            # Claude turns a long paste into an attachment, and leaves the message's text empty.
            message.body = message.body or text
    transcript.messages.append(message)


def _tool_calls(key: str, blocks: list[Payload]) -> list[ToolCall]:
    """The tool calls in a message's blocks. A result without an id answers the first open call."""
    calls: list[ToolCall] = []
    for block in blocks:
        if block.get("type") == "tool_use":
            call_id = block.text("id") or digest(key, len(calls))
            calls.append(
                ToolCall(id=call_id, name=block.text("name") or "", arguments=block.get("input"))
            )
        elif block.get("type") == "tool_result":
            waiting = [call for call in calls if call.result is None]
            named = [call for call in waiting if call.id == block.get("tool_use_id")]
            for call in (named or waiting)[:1]:
                call.result = block.get("content")
    return calls
