"""Imports Claude's data export.

In newer exports a conversation is a tree, and the messages of all its branches are in one list.
Older exports have one branch, whose messages can be in any order.
"""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, zip_longest

from ...errors import InvalidInputError
from ...ids import fit_id
from ...providers.anthropic_messages import read_message
from ...providers.payload import Payload
from ...records import Message, Role, now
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
from .documents import Documents

SOURCE = "claude"
NAME = "Claude's data export"

_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "assistant"}
_USED = ("uuid", "sender", "text", "content", "created_at", "attachments", "files", "files_v2")
# These blocks are no part of what was said.
_BOOKKEEPING = ("token_budget", "flag")
# Before artifacts were a tool, they and the thoughts about them were tags in a reply's text.
_TAG = re.compile(
    r"(?<!`)<(antThinking|antArtifact)\b([^<>]*)>(.*?)(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE
)
_ATTRIBUTE = re.compile(r'\b(\w+)="([^"]*)"')
_LANGUAGES = {
    "application/vnd.ant.code": "",
    "application/vnd.ant.mermaid": "mermaid",
    "application/vnd.ant.react": "jsx",
    "image/svg+xml": "svg",
    "text/html": "html",
}


def matches(entry: Payload) -> bool:
    return "chat_messages" in entry


def read(entry: Payload, find_file: FindFile) -> Transcript:
    listed = entry.items("chat_messages")
    if not isinstance(entry.get("chat_messages"), list) or not all("sender" in m for m in listed):
        raise InvalidInputError("Its `chat_messages` is not a list of messages with a `sender`.")
    host_id = entry.text("uuid") or digest(entry.get("name"), entry.get("created_at"))
    nodes = {m.text("uuid") or digest(host_id, n): m for n, m in enumerate(listed)}
    if any(node.text("parent_message_uuid") in nodes for node in listed):
        parents = {key: node.text("parent_message_uuid") for key, node in nodes.items()}
    else:
        in_order = _in_time_order(nodes)
        parents = dict(zip(in_order, [None, *in_order], strict=False))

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
        documents = Documents(transcript)
        for key in path:
            _add(transcript, documents, key, nodes[key])
        return transcript

    shown = entry.text("current_leaf_message_uuid")
    return with_branches(parents, shown, lambda key: nodes[key].get("created_at"), read_path)


def _in_time_order(nodes: dict[str, Payload]) -> list[str]:
    """The messages' ids by time. A prompt and its reply can share a time: the prompt goes first."""
    times = {key: time for key, node in nodes.items() if (time := time_of(node.get("created_at")))}
    if len(times) < len(nodes):
        return list(nodes)
    in_order: list[str] = []
    for _, group in groupby(sorted(times, key=times.__getitem__), times.__getitem__):
        tied = list(group)
        prompts = [key for key in tied if _role(nodes[key]) == "user"]
        replies = [key for key in tied if _role(nodes[key]) != "user"]
        in_order += [key for pair in zip_longest(prompts, replies) for key in pair if key]
    return in_order


def _role(node: Payload) -> Role:
    sender = node.text("sender") or ""
    if (role := _ROLES.get(sender.strip().lower())) is None:
        raise InvalidInputError(f"It has a message from {sender[:80]!r}, not a known `sender`.")
    return role


def _add(transcript: Transcript, documents: Documents, key: str, node: Payload) -> None:
    # Most uploads are listed under both keys.
    listed = [
        f for f in (*node.items("files"), *node.items("files_v2")) if isinstance(f.value, dict)
    ]
    files = {file.text("file_uuid") or number: file.value for number, file in enumerate(listed)}
    message = Message(
        id=fit_id(key),
        role=_role(node),
        references=list(files.values()),
        metadata=rest_of(node.value, *_USED),
        created_at=time_of(node.get("created_at")) or transcript.latest_time,
    )
    blocks = node.items("content")
    if kept := [b.value for b in blocks if b.text("type") in _BOOKKEEPING or b.get("citations")]:
        message.metadata["content"] = kept
    blocks = [block for block in blocks if block.text("type") not in _BOOKKEEPING]
    # Prefer the blocks: `text` repeats them, with a placeholder for each use of a tool.
    if not any(block.get("type") != "text" or block.get("text") for block in blocks):
        blocks = [Payload({"type": "text", "text": node.text("text") or ""})]
    parsed = read_message(Payload({"role": "assistant", "content": [b.value for b in blocks]}))[0]
    message.tool_calls, message.reasoning = parsed.message.tool_calls, parsed.message.reasoning
    said = [_said(message, documents, block) for block in _with_passages_whole(blocks)]
    message.body = paragraphs([*said, *_attach_texts(transcript, message, node, any(said))])
    if node.get("stop_reason") == "user_canceled":
        message.status = "interrupted"
    keep_parts(transcript, message, parsed.other_parts)
    documents.attach_changed(message)
    transcript.add_unless_blank(message)


def _with_passages_whole(blocks: list[Payload]) -> Iterator[Payload]:
    """Yield the blocks, but join neighbouring texts that were cut apart at their citations."""
    for is_text, group in groupby(blocks, lambda block: block.get("type") == "text"):
        run = list(group)
        # A citation with a position is about a part of its block, so it cut nothing.
        cited = [citation for block in run for citation in block.items("citations")]
        if is_text and any("start_index" not in citation for citation in cited):
            yield Payload({"type": "text", "text": "".join(b.text("text") or "" for b in run)})
        else:
            yield from run


def _said(message: Message, documents: Documents, block: Payload) -> str | None:
    """What a block adds to the message's body."""
    if block.get("type") == "tool_use":
        return _document(documents, block.text("name"), Payload(block.get("input")))
    if block.get("type") == "voice_note":
        title = block.text("title")
        return paragraphs([title and f"**{title}**", block.text("text")])
    text = block.text("text") or ""
    if message.role == "user" or not _TAG.search(text):
        return text
    pieces, at = [], 0
    for tag in _TAG.finditer(text):
        pieces.append(text[at : tag.start()].strip())
        inner, at = tag[3].strip("\n"), tag.end()
        if tag[1].lower() == "antthinking":
            message.reasoning = paragraphs([message.reasoning, inner])
        else:
            fields = {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(tag[2])}
            written = fields | {"id": fields.get("identifier"), "content": inner}
            pieces.append(_document(documents, "artifacts", Payload(written)) or "")
    return paragraphs([*pieces, text[at:].strip()])


def _document(documents: Documents, tool: str | None, given: Payload) -> str | None:
    """If a call writes or changes an artifact or a file, the text to show for that."""
    key = given.text("id", "path") or ""
    if tool == "artifacts" and (text := given.text("content")):
        language = _LANGUAGES.get(given.text("type") or "")
        return documents.write(key, text, given.text("title"), given.text("language") or language)
    if tool == "create_file" and (text := given.text("file_text")):
        name = key.rpartition("/")[2]
        suffix = name.rpartition(".")[2]
        return documents.write(key, text, name, None if suffix == "md" else suffix)
    if tool in ("artifacts", "str_replace") and (old := given.text("old_str")):
        new = given.text("new_str") or ""
        return documents.update(key, lambda t: t.replace(old, new, 1) if old in t else None, new)
    return None


def _attach_texts(
    transcript: Transcript, message: Message, node: Payload, has_body: bool
) -> list[str]:
    """Attach each paste and each upload's text, and return them as passages for the body.

    Claude read these texts as part of the prompt, so a model that continues the chat needs them.
    """
    passages, pastes = [], 0
    listed = node.items("attachments")
    for attachment in listed:
        name, text = attachment.text("file_name"), attachment.text("extracted_content")
        if text is None:
            message.references += [attachment.value] if isinstance(attachment.value, dict) else []
            continue
        needs_label = name and (has_body or len(listed) > 1)
        passages += [f"**{name}**", text] if needs_label else [text]
        if name is None:
            pastes += 1
            name = "pasted.txt" if pastes == 1 else f"pasted-{pastes}.txt"
        # The export has the text of an upload such as a PDF, and not the file itself.
        name = f"{name.removesuffix('.txt')}.txt"
        transcript.attach(message, name, "text/plain", text.encode())
    return passages
