"""Imports ChatGPT's data export.

A conversation there is a tree of messages, and `current_node` is the end of its visible branch.
"""

import mimetypes
from collections.abc import Iterable
from typing import Any

from ...errors import InvalidInputError
from ...ids import fit_id
from ...providers.payload import Payload
from ...providers.summary import finish_reason
from ...records import Author, Generation, JsonObject, Message, ToolCall, now
from ..transcript import (
    FindFile,
    Transcript,
    conversation_from,
    digest,
    rest_of,
    time_of,
    with_branches,
)

SOURCE = "chatgpt"

_TEXT_KEYS = ("text", "result", "content", "user_profile", "user_instructions")


def matches(entry: Payload) -> bool:
    return "mapping" in entry


def read(entry: Payload, find_file: FindFile) -> Transcript:
    nodes = {key: Payload(node) for key, node in entry.object("mapping").items()}
    if not any(node.object("message") for node in nodes.values()):
        raise InvalidInputError("Its `mapping` holds no messages.")
    # The tree is built from `parent`, because some exports have no `children`.
    parents = {key: node.text("parent") for key, node in nodes.items()}

    def read_path(path: Iterable[str]) -> Transcript:
        conversation = conversation_from(
            SOURCE,
            entry.text("conversation_id", "id")
            or digest(next(iter(nodes)), entry.get("create_time")),
            title=entry.text("title"),
            created_at=time_of(entry.get("create_time")) or now(),
            archived=entry.get("is_archived") is True,
            pinned=bool(entry.get("is_starred") or entry.get("pinned_time")),
            metadata=rest_of(
                entry.value, "mapping", "title", "id", "conversation_id", "create_time"
            ),
        )
        transcript = Transcript(conversation)
        for key in path:
            _add(transcript, key, Payload(nodes[key].object("message")), find_file)
        return transcript

    shown = entry.text("current_node")
    return with_branches(parents, shown, lambda k: nodes[k].get("message.create_time"), read_path)


def _add(transcript: Transcript, key: str, node: Payload, find_file: FindFile) -> None:
    """Add a node's message to the transcript, unless it is empty."""
    content, previous = Payload(node.object("content")), transcript.messages[-1:]
    role: Any = node.text("author.role")
    text, kind = _text(content), content.text("content_type")
    is_hidden = node.get("metadata.is_visually_hidden_from_conversation") is True
    if (
        kind == "user_editable_context"
        or role not in ("user", "assistant", "tool")
        or (is_hidden and role == "user")
    ):
        role = "system"
    message = Message(
        id=fit_id(key),
        role=role,
        body=text,
        author=Author(name=name) if (name := node.text("author.name")) else None,
        metadata=dict(node.object("metadata")),
        notice=kind in ("reasoning_recap", "system_error") or (is_hidden and role == "assistant"),
        created_at=time_of(node.get("create_time")) or transcript.latest_time,
    )
    if kind not in ("text", None):
        message.metadata["content"] = content.value
    if kind == "thoughts":
        message.reasoning = "\n\n".join(
            t.text("content", "summary") or "" for t in content.items("thoughts")
        )
    if role == "assistant" and (tool := node.text("recipient")) not in ("all", None):
        message.body, message.notice = "", False
        message.tool_calls = [ToolCall(id=message.id, name=tool or "", arguments=text)]
    if role == "tool" and previous and previous[0].tool_calls:
        message.tool_call_id = previous[0].id
    if (
        role == "assistant"
        and (model := node.text("metadata.model_slug"))
        and (message.body or message.tool_calls)
    ):
        message.generations = [
            Generation(
                id=fit_id(f"{key}:generation"),
                created_at=message.created_at,
                provider="openai",
                model=model,
                finish_reason=finish_reason(node.text("metadata.finish_details.type")),
                request_id=node.text("metadata.request_id"),
            )
        ]
    _attach(transcript, message, node, find_file)
    if text or message.references or message.reasoning or "content" in message.metadata:
        transcript.messages.append(message)


def _text(content: Payload) -> str:
    parts = [
        p.value if isinstance(p.value, str) else p.text("text") for p in content.items("parts")
    ]
    return "\n\n".join(filter(None, [*parts, *(content.text(key) for key in _TEXT_KEYS)]))


def _attach(transcript: Transcript, message: Message, node: Payload, find_file: FindFile) -> None:
    """Add a node's pictures and uploads as references, and attach those that the export has."""
    named: dict[str, JsonObject] = {}
    for part in node.items("content.parts"):
        if pointer := part.text("asset_pointer", "audio_asset_pointer.asset_pointer"):
            named[pointer.rpartition("://")[2]] = part.value
    for attachment in node.items("metadata.attachments"):
        if file_id := attachment.text("id"):
            named[file_id] = attachment.value
    for file_id, reference in named.items():
        message.references.append(reference)
        if found := find_file(file_id):
            name = Payload(reference).text("name") or found[0]
            mime_type = (
                Payload(reference).text("mime_type", "mimeType") or mimetypes.guess_type(name)[0]
            )
            transcript.attach(message, name, mime_type, found[1])
