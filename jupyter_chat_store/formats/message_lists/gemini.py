"""Imports Gemini's `contents`, alone or as a request with a system instruction."""

from ...providers.gemini_contents import is_content, read_request
from ...providers.openai_messages import UnknownRoleError
from ...providers.payload import Payload
from ..transcript import FindFile, OtherFormatError, Transcript, rest_of
from .parsed import transcript_of

SOURCE = "gemini"
NAME = "Gemini contents"

# A request has its turns under `contents`, and a saved chat under `history`.
_TURNS_KEYS = ("contents", "history", "messages")
_SYSTEM_KEYS = ("systemInstruction", "system_instruction")


def is_message(item: Payload) -> bool:
    """Other programs' messages have `parts` too, but give each part a `type`."""
    return is_content(item) and not any("type" in part for part in item.items("parts"))


def matches(entry: Payload) -> bool:
    return _turns_key(entry) is not None


def read(entry: Payload, find_file: FindFile) -> Transcript:
    key = _turns_key(entry) or ""
    try:
        listed = read_request(Payload(entry.value | {"contents": entry.get(key)}))
    except UnknownRoleError:
        raise OtherFormatError("It has a turn with no `role` that is known.") from None
    metadata = rest_of(entry.value, key, *_SYSTEM_KEYS)
    transcript = transcript_of(SOURCE, listed, metadata, ["thought_signatures"])
    # Vertex AI's tuning sets have this form, without the settings that a request has.
    transcript.may_be_training_data = key == "contents" and set(metadata) <= {"tools"}
    return transcript


def _turns_key(entry: Payload) -> str | None:
    return next((key for key in _TURNS_KEYS if is_message(Payload(entry.get(f"{key}.0")))), None)
