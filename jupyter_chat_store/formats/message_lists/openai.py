"""Imports a list of OpenAI-style messages, from the Chat Completions or the Responses API.

`providers/openai_messages.py` reads each message. This module adds what only an import needs: ids,
attachments and warnings. Such a list has no ids of its own, so they are made from a hash of all its
content. That keeps apart the examples of a training set, which often open alike.
"""

from ...providers import openai_messages
from ...providers.openai_messages import UnknownRoleError, read_message
from ...providers.payload import Payload
from ...records import Message
from ..parts import describe_part
from ..transcript import FindFile, OtherFormatError, Transcript, conversation_from, digest, rest_of
from . import openai_layout
from .parsed import keep_rest, warn_of_unread_fields

SOURCE = "openai"
NAME = "OpenAI-style messages"

# A saved chat or a logged request may have one of these. An example in a training set has none.
_SIGNS_OF_A_CHAT = ("title", "created", "created_at", "createdAt", "timestamp", "time", "date")
_CONTENT_KEYS = ("content", "tool_calls", "function_call", "refusal", "audio")
_KNOWN_FIELDS = (
    *("id", "type", "status", "phase", "weight", "refusal", "audio", "annotations", "reasoning"),
    *("call_id", "summary", "encrypted_content", "cache_control"),
)


def is_message(item: Payload) -> bool:
    """A `role` alone proves nothing: a list of people has one too."""
    if "role" in item:
        return any(key in item for key in _CONTENT_KEYS)
    return openai_messages.is_message(item)


def matches(entry: Payload) -> bool:
    return any(map(is_message, entry.items("messages")[:5]))


def read(entry: Payload, find_file: FindFile) -> Transcript:
    host_id = messages_id = digest(entry.get("messages"))
    is_example = not any(key in entry for key in _SIGNS_OF_A_CHAT)
    if is_example and len(entry.value) > 1:
        host_id = digest(entry.value)  # Two examples can differ only in their `tools`.
    metadata = rest_of(entry.value, "messages", "title")
    transcript = Transcript(
        conversation_from(SOURCE, host_id, title=entry.text("title"), metadata=metadata),
        may_be_training_data=is_example,
    )
    warn_of_unread_fields(transcript)
    openai_layout.note_line(transcript.conversation, entry.value)
    open_calls: list[str] = []
    for number, item in enumerate(entry.items("messages"), 1):
        try:
            parsed = read_message(item, message_id=f"{messages_id}-{number}")
        except UnknownRoleError:
            raise OtherFormatError(f"Its message {number} has no `role` that is known.") from None
        message, files_before = parsed.message, len(transcript.files)
        open_calls = _pair(message, open_calls)
        is_other_item = parsed.other_fields is item.value
        keep_rest(transcript, parsed, item.value if is_other_item else _KNOWN_FIELDS)
        if transcript.is_blank(message) and message.role == "assistant":
            # It stays, so that the list can be exported again, but it is no finished reply.
            if "role" in item:
                message.status = "interrupted"
            else:
                message.role, message.notice = "system", True
            if is_other_item:
                transcript.warn_unplaced(describe_part(item))
        openai_layout.note_message(message, item.value, transcript.files[files_before:])
        transcript.messages.append(message)
    is_read = (m.body or m.tool_calls or m.reasoning or m.references for m in transcript.messages)
    if transcript.warnings and not (transcript.files or any(is_read)):
        raise OtherFormatError("It looks like a list of messages, but none has text that is known.")
    return transcript


def _pair(message: Message, open_calls: list[str]) -> list[str]:
    """Tie a result that names no call to the first open call. Returns the calls still open."""
    if message.role != "tool":
        return [call.id for call in message.tool_calls]
    message.tool_call_id = message.tool_call_id or next(iter(open_calls), None)
    return [call_id for call_id in open_calls if call_id != message.tool_call_id]
