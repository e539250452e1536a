"""Imports a list of OpenAI-style messages, from the Chat Completions or the Responses API.

`providers/openai_messages.py` reads each message. This module adds what only an import needs: ids,
attachments and warnings. Such a list has no ids of its own, so they are made from a hash of all its
content. That keeps apart the examples of a training set, which often open alike.
"""

from ...providers import openai_messages
from ...providers.openai_messages import UnknownRoleError, read_message
from ...providers.payload import Payload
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
    host_id = digest(entry.get("messages"))
    metadata = rest_of(entry.value, "messages", "title")
    transcript = Transcript(
        conversation_from(SOURCE, host_id, title=entry.text("title"), metadata=metadata),
        may_be_training_data=not any(key in entry for key in _SIGNS_OF_A_CHAT),
    )
    warn_of_unread_fields(transcript)
    openai_layout.note_line(transcript.conversation, entry.value)
    for number, item in enumerate(entry.items("messages"), 1):
        previous = transcript.messages[-1] if transcript.messages else None
        try:
            parsed = read_message(item, previous, message_id=f"{host_id}-{number}")
        except UnknownRoleError:
            raise OtherFormatError(f"Its message {number} has no `role` that is known.") from None
        message, files_before = parsed.message, len(transcript.files)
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
