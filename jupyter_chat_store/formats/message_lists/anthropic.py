"""Imports a list of Anthropic's messages, alone or as a request with a `system` prompt."""

from ...ids import fit_id, is_distinctive
from ...providers.anthropic_messages import has_own_blocks, read_request
from ...providers.generations import summarized
from ...providers.openai_messages import UnknownRoleError
from ...providers.payload import Payload
from ...records import Generation, JsonObject
from ..transcript import FindFile, OtherFormatError, Transcript, digest, rest_of, with_numbers
from .parsed import transcript_of

SOURCE = "anthropic"
NAME = "Anthropic Messages"

# A reply may be a whole response, which has these fields.
_RESPONSE_FIELDS = (
    *("id", "type", "model", "usage", "stop_reason", "stop_sequence", "stop_details"),
    *("container", "context_management"),
)
_KNOWN_FIELDS = (*_RESPONSE_FIELDS, "thinking_blocks", "citations", "is_error")
_OPENAI_FIELDS = ("tool_calls", "tool_call_id", "function_call")


def matches(entry: Payload) -> bool:
    listed = entry.items("messages")
    if not listed or not all("role" in item and "content" in item for item in listed):
        return False
    if any(item.get(key) for item in listed for key in _OPENAI_FIELDS):
        return False
    return bool(entry.get("system")) or any(has_own_blocks(m) or "stop_reason" in m for m in listed)


def read(entry: Payload, find_file: FindFile) -> Transcript:
    try:
        listed = read_request(entry)
    except UnknownRoleError:
        raise OtherFormatError("It has a message with no `role` that is known.") from None
    responses = [parsed for parsed in listed if "usage" in parsed.other_fields]
    for parsed in responses:
        parsed.message.generations = [generation_of(parsed.other_fields)]
    transcript = transcript_of(
        SOURCE, listed, rest_of(entry.value, "messages", "system"), _KNOWN_FIELDS
    )
    for parsed in responses:
        parsed.message.generations[0].id = call_id(parsed.other_fields.get("id"), parsed.message.id)
    # Bedrock's tuning sets have this form, without the settings that a request has.
    transcript.may_be_training_data = set(entry.value) == {"system", "messages"}
    return transcript


def generation_of(response: JsonObject) -> Generation:
    """The model call that a response describes. Its content is left out of `raw`."""
    raw = {"stop_reason": None} | {k: v for k, v in response.items() if k in _RESPONSE_FIELDS}
    if "usage" in raw:
        raw["usage"] = with_numbers(raw["usage"])
    return summarized(Generation(source="anthropic", raw=raw))


def call_id(response_id: object, *context: object) -> str:
    """An id for a model call that is the same in every file that has the call.

    Anthropic's own id is enough. A short one, as a proxy may make, needs `context` to tell calls
    apart.
    """
    if isinstance(response_id, str) and is_distinctive(response_id):
        return fit_id(f"call {response_id}")
    return digest(response_id, *context)
