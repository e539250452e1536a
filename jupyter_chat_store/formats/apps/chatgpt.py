"""Imports ChatGPT's data export.

A conversation there is a tree of messages, and `current_node` is the end of its visible branch.
"""

import json
import mimetypes
from collections.abc import Iterable

from ...errors import InvalidInputError
from ...ids import fit_id
from ...providers.payload import Payload
from ...providers.summary import finish_reason
from ...records import Author, Generation, JsonObject, Message, Role, ToolCall, now
from ..parts import describe_part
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
from .chatgpt_canvas import Canvas
from .chatgpt_citations import without_invisible_markers, without_markers
from .documents import Documents

SOURCE = "chatgpt"
NAME = "ChatGPT's data export"

_TEXT_KEYS = ("text", "result", "content", "user_profile", "user_instructions")
_KNOWN_CONTENT = (
    *("text", "multimodal_text", "code", "execution_output", "system_error", "computer_output"),
    *("user_editable_context", "tether_quote", "tether_browsing_display", "sonic_webpage"),
)
# The second is a copy, and is often stale.
_WIDGET_STATES = ("widget_state", "tool_response_metadata.venus_widget_state")
# The first exports with reasoning gave it as the output of a tool with this name.
_THINKING_TOOL = "a8km123"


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
        said = [(key, Payload(nodes[key].object("message"))) for key in path]
        return _Thread(Transcript(conversation), find_file).read(said)

    shown = entry.text("current_node")
    return with_branches(parents, shown, lambda k: nodes[k].get("message.create_time"), read_path)


class _Thread:
    """Reads the nodes of one path through the tree. Several nodes can make one message."""

    def __init__(self, transcript: Transcript, find_file: FindFile) -> None:
        self._transcript, self._find_file = transcript, find_file
        self._documents = Documents(transcript)
        self._canvas = Canvas(transcript, self._documents)
        self._thinking: Message | None = None
        """The thoughts that are waiting for their reply."""
        self._open_call: str | None = None
        """The id of the call that a tool's message would answer."""
        self._first_result: Message | None = None
        """The message that holds the results of the latest call."""
        self._outputs: dict[str, list[str]] = {}
        """The texts of the calls that had several results, by the id of the first result."""
        self._reports: list[Message] = []
        """The deep research reports that are waiting for the end of the call's results."""
        self._reports_seen: set[str] = set()

    def read(self, path: list[tuple[str, Payload]]) -> Transcript:
        following = [node for _, node in path[1:]] + [Payload(None)]
        for (key, node), next_node in zip(path, following, strict=False):
            kind = node.text("content.content_type")
            if _is_thought(node):
                self._think(key, node)
            elif kind == "model_editable_context":
                self._add_memory(key, node)
            elif node.value and kind != "reasoning_recap":  # A recap says how long it thought.
                self._add(key, node, next_node)
                self._find_report(key, node)
            if next_node.get("author.role") != "tool":
                self._transcript.messages += self._reports
                self._reports = []
        self._end_thinking()
        for message in self._transcript.messages:
            if message.id in self._outputs:
                message.body = paragraphs(self._outputs[message.id])
        return self._transcript

    def _think(self, key: str, node: Payload) -> None:
        thoughts = [t.text("content", "summary") for t in node.items("content.thoughts")]
        if text := paragraphs([*thoughts, _text(Payload(node.get("content")))]):
            self._thinking = self._thinking or self._message(key, node, "assistant")
            text = without_markers(text, Payload(None)).text
            self._thinking.reasoning = paragraphs([self._thinking.reasoning, text])

    def _end_thinking(self) -> None:
        """Keep thoughts that no reply followed, as a reply that was stopped."""
        if self._thinking:
            self._thinking.status = "interrupted"
            self._transcript.messages.append(self._thinking)
        self._thinking = None

    def _add_memory(self, key: str, node: Payload) -> None:
        """Add what ChatGPT remembered from other chats. It is no reply."""
        message = self._message(key, node, "system")
        message.body, message.notice = node.text("content.model_set_context") or "", True
        self._transcript.add_unless_blank(message)

    def _add(self, key: str, node: Payload, next_node: Payload) -> None:
        message = self._message(key, node, _role(node))
        self._read_content(message, node)
        if message.role == "tool":
            self._add_result(message)
            return
        if message.role == "assistant":
            self._read_reply(message, node, next_node)
        if message.status == "complete" and self._transcript.is_blank(message):
            return
        if message.role == "user":
            self._end_thinking()
        elif message.role == "assistant" and self._thinking and not message.notice:
            message.reasoning, self._thinking = self._thinking.reasoning, None
        if message.role != "system":
            self._open_call = message.id if message.tool_calls else None
        self._transcript.messages.append(message)

    def _message(self, key: str, node: Payload, role: Role) -> Message:
        return Message(
            id=fit_id(key),
            role=role,
            author=Author(name=name) if (name := _author(node)) else None,
            metadata=dict(node.object("metadata")),
            created_at=time_of(node.get("create_time")) or self._transcript.latest_time,
        )

    def _read_content(self, message: Message, node: Payload) -> None:
        content = Payload(node.object("content"))
        kind = content.text("content_type") or "text"
        message.body, message.notice = _text(content), kind == "system_error"
        if kind not in _KNOWN_CONTENT:
            self._transcript.keep_unplaced(message, f"Content of type `{kind}`", content.value)
        elif kind != "text":
            message.metadata["content"] = content.value
        for part in content.items("parts"):
            if isinstance(part.value, dict) and not (part.text("text") or _pointer(part)):
                self._transcript.keep_unplaced(message, describe_part(part), part.value)
        _attach(self._transcript, message, node, self._find_file)

    def _read_reply(self, message: Message, node: Payload, next_node: Payload) -> None:
        """Fill in what only an assistant's message has: a call or sources, and how it ended."""
        metadata, is_blank = Payload(node.get("metadata")), self._transcript.is_blank(message)
        tool = node.text("recipient") or "all"
        # A search has no arguments in its text, but results do follow it.
        if tool != "all" and (not is_blank or next_node.get("author.role") == "tool"):
            message.tool_calls = [ToolCall(id=message.id, name=tool, arguments=message.body)]
            message.body = self._canvas.shown_for(tool, message.body, next_node)
            self._documents.attach_changed(message)
        else:
            message.notice |= _is_hidden(node)
        message.body, sources, unknown_markers = without_markers(message.body, metadata)
        message.references += sources
        for marker in unknown_markers:
            self._transcript.keep_unplaced(message, "A marker in a reply's text", marker)
        ending = metadata.text("finish_details.type")
        is_unfinished = node.get("status") == "in_progress" and ending is None and not is_blank
        if ending == "interrupted" or is_unfinished:
            message.status = "interrupted"
        if model := metadata.text("model_slug"):
            message.generations = [
                Generation(
                    id=fit_id(f"{message.id}:generation"),
                    created_at=message.created_at,
                    provider="openai",
                    model=model,
                    finish_reason=None if ending == "interrupted" else finish_reason(ending),
                    request_id=metadata.text("request_id"),
                )
            ]

    def _add_result(self, message: Message) -> None:
        """Add a tool's output. A model takes one result for each call, so several are joined."""
        transcript = self._transcript
        # An error is the call's result too, so it must reach the context.
        message.tool_call_id, message.notice = self._open_call, False
        message.body = without_invisible_markers(message.body)
        first = self._first_result
        if first is None or first.tool_call_id is None or first.tool_call_id != self._open_call:
            self._first_result = message
            transcript.add_unless_blank(message)
            return
        self._outputs.setdefault(first.id, [first.body]).append(message.body)
        first.references += message.references
        first.metadata.setdefault("more_results", []).append(message.metadata | {"id": message.id})
        for record, _ in reversed(transcript.files):
            if record.message_id != message.id:
                break
            record.message_id = first.id

    def _find_report(self, key: str, node: Payload) -> None:
        """Note a deep research report. It is a whole message, in the state of a tool's widget."""
        widget = Payload(node.get("metadata.chatgpt_sdk"))
        states = (widget.get(path) for path in _WIDGET_STATES)
        reports = (Payload(_parsed(state)).object("report_message") for state in states)
        report = Payload(next(filter(None, reports), None))
        text = _text(Payload(report.get("content")))
        if not text or text in self._reports_seen:
            return
        self._reports_seen.add(text)
        message = self._message(f"{key}:report", report, "assistant")
        self._read_content(message, report)
        self._read_reply(message, report, Payload(None))
        self._reports.append(message)


def _role(node: Payload) -> Role:
    """Custom instructions are a hidden message from the user. They are a system prompt."""
    role = node.get("author.role")
    if node.get("content.content_type") == "user_editable_context":
        return "system"
    if role == "user":
        return "system" if _is_hidden(node) else "user"
    return "assistant" if role == "assistant" else "tool" if role == "tool" else "system"


def _author(node: Payload) -> str | None:
    name = node.text("author.name")
    return None if name == _THINKING_TOOL else name


def _is_thought(node: Payload) -> bool:
    kind, is_call = node.text("content.content_type"), node.text("recipient") not in (None, "all")
    if node.get("author.role") == "assistant" and node.get("channel") == "analysis":
        return kind == "thoughts" or (kind == "text" and not is_call)
    return kind == "thoughts" or node.get("author.name") == _THINKING_TOOL


def _is_hidden(node: Payload) -> bool:
    return node.get("metadata.is_visually_hidden_from_conversation") is True


def _parsed(state: object) -> object:
    try:
        return json.loads(state) if isinstance(state, str) else state
    except (ValueError, RecursionError):
        return None


def _text(content: Payload) -> str:
    parts = [
        p.value if isinstance(p.value, str) else p.text("text") for p in content.items("parts")
    ]
    return "\n\n".join(filter(None, [*parts, *(content.text(key) for key in _TEXT_KEYS)]))


def _pointer(part: Payload) -> str | None:
    """The address of the picture or the recording that a part stands for."""
    return part.text("asset_pointer", "audio_asset_pointer.asset_pointer")


def _attach(transcript: Transcript, message: Message, node: Payload, find_file: FindFile) -> None:
    """Add a node's pictures and uploads as references, and attach those that the export has."""
    named: dict[str, JsonObject] = {}
    for part in node.items("content.parts"):
        if pointer := _pointer(part):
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
