"""The changes that capture reports of a live chat, and how they are cleaned for storing."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...credentials.redaction import mask_secrets, redact
from ...jsonsafe import json_safe
from ...records import Generation, JsonObject, Message, Status, Step, ToolCall
from ..conversations import host_hashes
from ..masking import history_digests
from ..masking.masker import Masker


class Seen(Struct, frozen=True, tag=True):
    """A message was seen in a chat. `message` is the message as its host holds it."""

    message: Message
    secrets: Sequence[str] = ()
    """API keys that the chat has used, to be masked: a provider's error message may repeat them."""
    saved_hash: str | None = None
    """For a change that was saved at shutdown: its host hash, made before it was altered."""
    may_be_unsaved: bool = False
    """Whether this is a reply that the chat's file may never get in this form."""


class Outcome(Struct, frozen=True, tag=True):
    """What the host doesn't know of a reply: how it ended, and the model calls behind it."""

    message_id: str
    status: Status
    generations: list[Generation] | None
    """None leaves the stored generations alone."""
    tool_calls: list[ToolCall]
    generation_info: JsonObject | None
    reply_to: str | None
    unseen: Message | None = None
    """The message to add if the reply never appeared in the chat."""
    steps: list[Step] = []
    is_in_file: bool = False
    """Whether the turn is over, and the chat's file has been saved with the whole reply."""

    def applied_to(self, message: Message) -> Message:
        """A copy of the reply `message` with all of this outcome in it."""
        info = {} if self.generation_info is None else {"generation_info": self.generation_info}
        reasoning = "\n\n".join(step.reasoning for step in self.steps if step.reasoning)
        return replace(
            message,
            status=self.status,
            reply_to=message.reply_to or self.reply_to,
            generations=message.generations if self.generations is None else self.generations,
            tool_calls=self.tool_calls or message.tool_calls,
            steps=self.steps or message.steps,
            reasoning=reasoning or message.reasoning,
            metadata=message.metadata | info,
        )


class Renamed(Struct, frozen=True, tag=True):
    """The chat's file was renamed while it was open. Its tabs still know it by `old_path`."""

    old_path: str


ChatChange = Seen | Outcome | Renamed


class Lineage(Struct, frozen=True):
    """The conversation that a chat continues or, if `is_copy`, branches off from."""

    conversation_id: str | None = None
    is_copy: bool = False


def made_json_safe(change: ChatChange) -> ChatChange:
    """A copy that holds only JSON values. Nothing else is checked, as capture refuses nothing."""
    return msgspec.convert(json_safe(change), type(change))


def without_credentials(seen: Seen) -> Message:
    """The seen message, with API keys and other credentials masked."""
    message, secrets = seen.message, seen.secrets
    return replace(
        message,
        body=message.body if message.role == "user" else mask_secrets(message.body, secrets),
        metadata=redact(message.metadata, secrets),
        mime_model=redact(message.mime_model, secrets)
        if message.tool_calls
        else message.mime_model,
        tool_calls=msgspec.convert(redact(json_safe(message.tool_calls), secrets), list[ToolCall]),
    )


def fit_for_disk(change: ChatChange, masker: Masker) -> ChatChange:
    """Mask a change so that it can wait in a file, holding no more than the database would."""
    change = made_json_safe(change)
    if isinstance(change, Seen):
        message = masker.mask(without_credentials(change))
        if message.status == "streaming":  # The process that was writing it is ending.
            message.status = "interrupted"
        saved_hash = change.saved_hash or host_hashes.of(masker.mask(change.message))
        return replace(change, message=message, secrets=(), saved_hash=saved_hash)
    if isinstance(change, Outcome):
        return replace(
            change,
            status="interrupted" if change.status == "streaming" else change.status,
            generations=masker.mask(change.generations),
            tool_calls=masker.mask(change.tool_calls),
            steps=masker.mask(history_digests.removed(change.steps)) if masker else change.steps,
            generation_info=masker.mask(change.generation_info),
            unseen=masker.mask(change.unseen),
        )
    return change
