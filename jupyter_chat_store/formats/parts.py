"""Keeps the parts of a message that are not text, in the form of any provider or library."""

from collections.abc import Iterable
from typing import Any

from ..providers.payload import Payload
from ..records import Message
from .transcript import Transcript

INLINE_PATHS = (
    *("image_url.url", "image_url", "input_audio.data", "file.file_data", "file_data"),  # OpenAI
    *("source.data", "inlineData.data", "inline_data.data", "base64", "data"),
)
"""The places in a part that may hold a file's bytes, as base64 or as a `data:` URL."""

_NAME_PATHS = (
    *("file.filename", "filename", "title", "inlineData.displayName", "inline_data.display_name"),
    "type",
)
_MIME_TYPE_PATHS = (
    *("mime_type", "mimeType", "source.media_type"),
    *("inlineData.mimeType", "inlineData.mime_type", "inline_data.mime_type"),
)
_FILE_TYPES = (
    *("image", "image_url", "image_file", "input_image", "audio", "input_audio", "video"),
    *("file", "input_file", "document", "container_upload", "search_result", "tool_reference"),
)
_GEMINI_FILE_KEYS = ("inlineData", "inline_data", "fileData", "file_data")


def keep_parts(transcript: Transcript, message: Message, parts: Iterable[Any]) -> None:
    """Keep each part with its message.

    A file that is in the part becomes an attachment, and a file that is elsewhere a reference. Any
    other part is kept in `metadata`, with a warning.
    """
    for part in map(Payload, parts):
        if not _is_file(part):
            transcript.keep_unplaced(message, describe_part(part), part.value)
        elif not _attach(transcript, message, part):
            message.references.append(part.value)


def describe_part(part: Payload) -> str:
    """Words for a part, to begin a warning."""
    if kind := part.text("type", "content_type"):
        return f"A part of type `{kind}`"
    if isinstance(part.value, dict) and part.value:
        return f"A part with the key `{next(iter(part.value))}`"
    return "A part of a message"


def _is_file(part: Payload) -> bool:
    return part.text("type") in _FILE_TYPES or any(key in part for key in _GEMINI_FILE_KEYS)


def _attach(transcript: Transcript, message: Message, part: Payload) -> bool:
    """Attach the file in a part to the message. Returns False if the part holds no file."""
    data, audio = part.text(*INLINE_PATHS), part.text("input_audio.format")
    name = part.text(*_NAME_PATHS) or "attachment"
    mime_type = part.text(*_MIME_TYPE_PATHS) or (audio and f"audio/{audio}")
    if data is not None and part.get("source.type") == "text":
        transcript.attach(message, name, mime_type or "text/plain", data.encode())
        return True
    return data is not None and transcript.attach_inline(message, name, data, mime_type)
