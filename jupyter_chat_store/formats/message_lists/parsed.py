"""Makes a transcript from the messages that one of the readers in `providers/` has read."""

from collections.abc import Collection, Sequence

from ...providers.openai_messages import ParsedMessage
from ...records import JsonObject
from ..growing_ids import assign_ids
from ..parts import keep_parts
from ..transcript import Transcript, conversation_from

# The settings of a request that are lists or objects, in any provider's form.
_SETTINGS = (
    *("tools", "functions", "tool_choice", "function_call", "response_format", "stream_options"),
    *("stop", "stop_sequences", "thinking", "reasoning", "output_config", "metadata", "tags"),
    *("config", "generationConfig", "generation_config", "toolConfig", "tool_config"),
    *("safetySettings", "safety_settings"),
)
_SPEECH = ("system", "instructions", "response", "reply", "completion", "output", "answer")


def transcript_of(
    source: str, listed: Sequence[ParsedMessage], metadata: JsonObject, known: Collection[str]
) -> Transcript:
    """Give the messages ids, and keep their files and their other fields.

    Args:
        source: The conversation's source.
        listed: The messages.
        metadata: The conversation's metadata.
        known: The other fields that this form's messages have. Any more get a warning.
    """
    # A client moves `cache_control` to the newest message each time that it sends the list.
    files = [
        [part | {"cache_control": None} for part in parsed.other_parts if isinstance(part, dict)]
        for parsed in listed
    ]
    host_id = assign_ids([parsed.message for parsed in listed], files, source)
    transcript = Transcript(conversation_from(source, host_id, metadata=metadata))
    warn_of_unread_fields(transcript)
    for parsed in listed:
        keep_rest(transcript, parsed, known)
        transcript.add_unless_blank(parsed.message)
    return transcript


def warn_of_unread_fields(transcript: Transcript) -> None:
    """Warn of each field beside the messages that may hold more of the conversation.

    Such fields are in the conversation's `metadata`. Ids, names and settings need no warning.
    """
    for key, value in transcript.conversation.metadata.items():
        if value and key not in _SETTINGS and (key in _SPEECH or isinstance(value, list | dict)):
            transcript.warn_unplaced(f"The field `{key}`")


def keep_rest(transcript: Transcript, parsed: ParsedMessage, known: Collection[str]) -> None:
    """Keep a message's other parts and fields, and warn of the fields that are not `known`."""
    parsed.message.metadata |= parsed.other_fields
    keep_parts(transcript, parsed.message, parsed.other_parts)
    for key, value in parsed.other_fields.items():
        if key not in known and value not in ("", [], {}):
            transcript.warn_unplaced(f"A message's field `{key}`")
