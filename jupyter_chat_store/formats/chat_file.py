"""Reads and writes the `.chat` files of jupyterlab-chat, which is called the *host* here.

Reading is lenient: a message with an odd field is still kept. Capture and resume use this module
too, as well as import and export.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec

from ..credentials.redaction import redact
from ..errors import InvalidInputError
from ..ids import fit_id
from ..jsonsafe import json_safe
from ..providers.payload import Payload
from ..records import Author, Conversation, JsonObject, Message, Role, ToolCall, now
from ..store import CHAT_METADATA
from .json_pieces import Fields, indented
from .transcript import FindFile, Transcript, conversation_from, digest, rest_of, time_of

SOURCE = "jupyter-chat"
SUFFIX = ".chat"
PERSONA_PREFIX = "jupyter-ai-personas::"
SYSTEM_SENDER = "hidden::jupyter_ai_system"

FileState = Literal["present", "damaged", "empty", "absent"]

_SECTIONS = {"messages": list, "users": dict, "attachments": dict, "metadata": dict}
# The keys that an attachment may have. The host passes them to a dataclass, so another would fail.
_ATTACHMENT_KEYS = {
    "file": ("type", "value", "mimetype", "selection"),
    "notebook": ("type", "value", "mimetype", "cells"),
}
_NEXT_ENTRY = re.compile(r"\s*,?\s*")
_TICK = 0.001
_LONGEST_BLANK = 1000
# The id of a large file is first looked for in this many bytes at its end.
_LARGE_FILE, _TAIL = 16 * 2**20, 2**20
_COMPONENTS = "application/vnd.jupyter.chat.components"


def load(data: bytes) -> JsonObject:
    """Parse a chat file. Raises `InvalidInputError` if the host could not read it either."""
    try:
        document = json.loads(data.decode())
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"The chat file is not JSON: {error}.", "invalid_json") from None
    if not isinstance(document, dict):
        raise InvalidInputError("The chat file is not a JSON object.")
    for name, kind in _SECTIONS.items():
        if not isinstance(document.get(name, kind()), kind):
            raise InvalidInputError(f"The chat file's `{name}` has the wrong type.")
    return document


class _Outline(msgspec.Struct):
    """A chat file whose messages are checked to be JSON, but not parsed."""

    messages: list[msgspec.Raw] = []
    users: JsonObject = {}
    attachments: JsonObject = {}
    metadata: JsonObject = {}


def metadata_of(data: bytes) -> JsonObject:
    """A chat file's `metadata`. This raises as `load` does, but is quicker for a long chat."""
    try:
        return msgspec.json.decode(data.decode(), type=_Outline).metadata
    except (msgspec.DecodeError, ValueError, RecursionError):
        # The host accepts more than msgspec does, such as `NaN`.
        return dict(load(data).get("metadata", {}))


def is_blank(data: bytes) -> bool:
    """Whether the file holds nothing of a chat, not even an id: it is empty, `{}` or the like."""
    if len(data) > _LONGEST_BLANK:
        return False
    try:
        return not data.strip() or not any(load(data).values())
    except InvalidInputError:
        return False


def is_same_file(location: str | None, other: str | None) -> bool:
    """Whether two paths name one file, allowing for links and for case. This blocks."""
    try:
        return bool(location and other and Path(location).samefile(other))
    except (OSError, ValueError):
        return False


def salvage(data: bytes) -> list[Message]:
    """Recover the messages that come before the damage in a damaged file."""
    text, entries = data.decode(errors="replace"), []
    found = re.search(r'"messages"\s*:\s*\[\s*', text)
    with suppress(ValueError, RecursionError):
        while found:
            entry, end = json.JSONDecoder().raw_decode(text, found.end())
            entries.append(entry)
            found = _NEXT_ENTRY.match(text, end)
    return to_messages({"messages": entries})


def state_of(location: str | None, host_id: str | None) -> FileState:
    """Whether the file at `location` still holds the chat whose id is `host_id`. This blocks.

    The chat is "absent" if there is no such file, or if the file holds another chat.
    """
    try:
        if host_id and _id_at_end(Path(location or "")) == host_id:
            return "present"
        data = Path(location or "").read_bytes()
        if is_blank(data):
            return "empty"
        document = load(data)
    except (InvalidInputError, PermissionError):
        return "damaged" if location and Path(location).is_file() else "absent"
    except (OSError, ValueError):
        return "absent"
    file_id = document.get("metadata", {}).get("id")
    holds_it = str(file_id) == host_id if file_id else document.get("messages")
    return "present" if holds_it else "absent"


def _id_at_end(file: Path) -> str | None:
    """The id of a large file that ends with its metadata, which saves reading all of it."""
    if file.stat().st_size > _LARGE_FILE:
        with file.open("rb") as stream, suppress(InvalidInputError):
            stream.seek(-_TAIL, os.SEEK_END)
            _, key, rest = stream.read().rpartition(b'\n  "metadata":')
            return Payload(load(b"{" + key + rest)).text("metadata.id") if key else None
    return None


def to_messages(document: JsonObject) -> list[Message]:
    """The records for all the messages of a parsed file."""
    return [to_message(entry, document) for entry in entries_by_id(document).values()]


def entries_by_id(document: JsonObject) -> dict[str, JsonObject]:
    """A parsed file's `messages`. Of two entries with one id, the host shows the later."""
    entries = _typed(document.get("messages"), list, [])
    return {str(e["id"]): e for e in entries if isinstance(e, dict) and "id" in e}


def to_message(entry: JsonObject, document: JsonObject) -> Message:
    """The record for one of a file's `messages`. Values are not copied, or made JSON-safe."""
    host_id, sender = str(entry["id"]), str(entry.get("sender") or "")
    user = _typed(_typed(document.get("users"), dict, {}).get(sender), dict, {})
    attachments = _typed(document.get("attachments"), dict, {})
    role: Role = "assistant" if user.get("bot") or sender.startswith(PERSONA_PREFIX) else "user"
    name = _typed(user.get("display_name") or user.get("name"), str, None)
    body, metadata = entry.get("body"), _typed(entry.get("metadata"), dict, {})
    mime_model = _typed(json_safe(entry.get("mime_model")), dict, None)
    return Message(
        id=(own_id := fit_id(host_id)),
        host_id=None if own_id == host_id else host_id,
        role="system" if sender == SYSTEM_SENDER else role,
        notice=sender == SYSTEM_SENDER,
        body="" if body is None else str(body),
        author=Author(id=sender, name=name),
        metadata=metadata,
        tool_calls=_acp_tool_calls(metadata, mime_model),
        mentions=[str(mention) for mention in _typed(entry.get("mentions"), list, [])],
        mime_model=mime_model,
        references=[
            reference
            for key in _typed(entry.get("attachments"), list, [])
            if isinstance(reference := attachments.get(key) if isinstance(key, str) else key, dict)
        ],
        edited=bool(entry.get("edited")),
        deleted=bool(entry.get("deleted")),
        created_at=time_of(entry.get("time")) or now(),
    )


def to_document(conversation: Conversation, messages: Sequence[Message], host_id: str) -> Fields:
    """The content of a chat file. Messages that a chat panel can't show are left out.

    Its `messages` is an iterator, which fills in its `users` and `attachments` as it goes.
    """
    metadata = _typed(conversation.metadata.get(CHAT_METADATA), dict, {}) | {"id": host_id}
    document = Fields(messages=None, users={}, attachments={}, metadata=metadata)
    times = [m.created_at.timestamp() for m in messages if _is_shown(m)]
    # Make the times ascending and in the past. The host sorts by time, and would put a new
    # message before any that is dated in the future.
    latest = now().timestamp()
    for place in reversed(range(len(times))):
        latest = times[place] = min(times[place], latest - _TICK)
    document["messages"] = map(partial(_to_entry, document), filter(_is_shown, messages), times)
    return document


def _is_shown(message: Message) -> bool:
    shows = message.body or message.mime_model or message.references
    return bool(shows or _acp_tool_calls(message.metadata, None)) and message.role != "tool"


def pieces(document: Fields) -> Iterator[bytes]:
    """Like `dump`, but a piece at a time, for the result of `to_document`."""
    return indented(document, 2)


def dump(document: JsonObject) -> str:
    return json.dumps(document, indent=2)


def _to_entry(document: JsonObject, message: Message, time: float) -> JsonObject:
    """A message as the file holds it. Its author and its references are added to `document`."""
    author = message.author or Author()
    sender = SYSTEM_SENDER if message.role == "system" else author.id or author.name or message.role
    name = author.name or ("System" if message.role == "system" else sender)
    user = {"username": sender, "name": name, "display_name": name, "bot": message.role != "user"}
    if author.name or sender not in document["users"]:
        document["users"][sender] = user
    attached = []
    for reference in message.references:
        keys = _ATTACHMENT_KEYS.get(str(reference.get("type")))
        if keys and isinstance(reference.get("value"), str):
            attached.append(f"attachment-{len(document['attachments'])}")
            document["attachments"][attached[-1]] = {
                k: reference[k] for k in keys if k in reference
            }
    optional = {
        "metadata": message.metadata,
        "mentions": message.mentions,
        "mime_model": message.mime_model if "data" in (message.mime_model or ()) else None,
        "attachments": attached,
        "edited": message.edited,
    }
    return {
        "id": message.host_id if fit_id(message.host_id or "") == message.id else message.id,
        "type": "msg",
        "body": message.body,
        "sender": sender,
        "time": time,
        "raw_time": False,
        **{key: value for key, value in optional.items() if value},
    }


def _acp_tool_calls(metadata: JsonObject, mime_model: JsonObject | None) -> list[ToolCall]:
    """An ACP agent's tool calls, which have a title and a kind but no name.

    jupyter-ai-acp-client 0.3 puts them in the message's metadata, and 0.4 in its MIME model.
    """
    if not (mime_model or "tool_calls" in metadata):  # A shortcut, for a stream's many chunks.
        return []
    component = Payload(mime_model).object("metadata").get(_COMPONENTS)
    return [
        ToolCall(
            id=str(call.get(id_key)),
            name=str(call.get("title") or call.get("kind") or ""),
            arguments=call.get(input_key),
            result=call.get(output_key),
        )
        for calls, id_key, input_key, output_key in (
            (Payload(metadata).items("tool_calls"), "tool_call_id", "raw_input", "raw_output"),
            (Payload(component).items("toolCalls"), "toolCallId", "rawInput", "rawOutput"),
        )
        for call in calls
        if id_key in call
    ]


def _typed(value: Any, kind: type, fallback: Any) -> Any:
    return value if isinstance(value, kind) else fallback


def matches(entry: Payload) -> bool:
    is_shaped = "users" in entry or any(
        "sender" in message for message in entry.items("messages")[:1]
    )
    return isinstance(entry.get("messages"), list) and is_shaped


def read(entry: Payload, find_file: FindFile) -> Transcript:
    if not all("id" in message for message in entry.items("messages")):
        raise InvalidInputError("One of its `messages` has no `id`.")
    messages = to_messages(entry.value)
    host_id = entry.text("metadata.id") or digest(entry.get("messages.0.id"))
    own = redact(rest_of(entry.object("metadata"), "id"))
    conversation = conversation_from(
        SOURCE,
        host_id,
        created_at=messages[0].created_at if messages else None,
        metadata={CHAT_METADATA: own} if own else None,
    )
    for message in messages:
        message.metadata = redact(message.metadata)
        if message.tool_calls:
            message.mime_model = redact(message.mime_model)
            message.tool_calls = _acp_tool_calls(message.metadata, message.mime_model)
    return Transcript(conversation, messages)
