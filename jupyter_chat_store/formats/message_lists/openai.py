"""Imports a list of OpenAI-style messages, from the Chat Completions or the Responses API.

`providers/openai_messages.py` reads each message. This module adds what only an import needs: ids
and attachments. Such a list has no ids of its own, so they are made from a hash of its content.
"""

from collections.abc import Iterable
from typing import Any

from ...errors import InvalidInputError
from ...providers.openai_messages import UnknownRoleError, is_message, read_message
from ...providers.payload import Payload
from ...records import Message
from ..transcript import FindFile, Transcript, conversation_from, digest, rest_of

SOURCE = "openai"

_FINE_TUNING_KEYS = {"messages", "tools", "functions", "parallel_tool_calls"}
# The places in a content part that may hold a file's bytes.
_INLINE = (
    *("image_url.url", "image_url", "input_audio.data"),
    *("file.file_data", "file_data", "base64"),
)


def matches(entry: Payload) -> bool:
    return any(map(is_message, entry.items("messages")[:5]))


def read(entry: Payload, find_file: FindFile) -> Transcript:
    host_id = digest(entry.get("messages"))
    metadata = rest_of(entry.value, "messages", "title")
    transcript = Transcript(
        conversation_from(SOURCE, host_id, title=entry.text("title"), metadata=metadata),
        may_be_training_data=set(entry.value) <= _FINE_TUNING_KEYS,
    )
    for number, item in enumerate(entry.items("messages"), 1):
        previous = transcript.messages[-1] if transcript.messages else None
        try:
            parsed = read_message(item, previous, message_id=f"{host_id}-{number}")
        except UnknownRoleError:
            raise InvalidInputError(f"Its message {number} has no `role` that is known.") from None
        parsed.message.metadata = parsed.other_fields
        keep_parts(transcript, parsed.message, parsed.other_parts)
        transcript.messages.append(parsed.message)
    return transcript


def keep_parts(transcript: Transcript, message: Message, parts: Iterable[Any]) -> None:
    """Keep content parts that are not text: inline files as attachments, the rest as references."""
    for part in parts:
        if not _attach(transcript, message, Payload(part)):
            message.references.append(part if isinstance(part, dict) else {"value": part})


def _attach(transcript: Transcript, message: Message, part: Payload) -> bool:
    """Attach the file in a content part to the message. Returns False if the part holds no file."""
    data, audio = part.text(*_INLINE), part.text("input_audio.format")
    name = part.text("file.filename", "filename", "type") or "attachment"
    mime_type = part.text("mime_type") or (audio and f"audio/{audio}")
    return data is not None and transcript.attach_inline(message, name, data, mime_type)
