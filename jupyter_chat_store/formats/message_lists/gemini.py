"""Imports Gemini's `contents`, alone or as a request with a system instruction."""

from ...providers.gemini_contents import is_content, read_request
from ...providers.generations import summarized
from ...providers.openai_messages import UnknownRoleError
from ...providers.payload import Payload
from ...records import Generation, Message
from ..transcript import FindFile, OtherFormatError, Transcript, digest, rest_of, with_numbers
from .parsed import transcript_of

SOURCE = "gemini"
NAME = "Gemini contents"

# A request has its turns under `contents`, and a saved chat under `history`.
_TURNS_KEYS = ("contents", "history", "messages")
_SYSTEM_KEYS = ("systemInstruction", "system_instruction")
# A program may save these fields of a response with the model's turn.
_USAGE_KEYS = ("usageMetadata", "usage_metadata")
_RESPONSE_KEYS = (*_USAGE_KEYS, "modelVersion", "model_version", "responseId", "response_id")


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
    transcript = transcript_of(SOURCE, listed, metadata, ["thought_signatures", *_RESPONSE_KEYS])
    for message in transcript.messages:
        _add_generation(message)
    # Vertex AI's tuning sets have this form, without the settings that a request has.
    transcript.may_be_training_data = key == "contents" and set(metadata) <= {"tools"}
    return transcript


def _add_generation(message: Message) -> None:
    raw = {key: value for key, value in message.metadata.items() if key in _RESPONSE_KEYS}
    if message.role == "assistant" and any(key in raw for key in _USAGE_KEYS):
        raw |= {key: with_numbers(raw[key]) for key in _USAGE_KEYS if key in raw}
        call = Generation(id=digest(message.id, raw), source="other", raw=raw | {"candidates": []})
        message.generations = [summarized(call)]


def _turns_key(entry: Payload) -> str | None:
    return next((key for key in _TURNS_KEYS if is_message(Payload(entry.get(f"{key}.0")))), None)
