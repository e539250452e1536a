"""The records that the store keeps and the routes carry.

The same class is used for input and output. A field marked `READ_ONLY` is set by the store, and
ignored on input. An unknown figure is `None`, never 0.

Input goes through `validation.parse`, which refuses unknown fields. Decoding a stored record skips
them instead, since a later release may have written it.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct, field

from .ids import ID_PATTERN, new_id

READ_ONLY = Meta(extra_json_schema={"readOnly": True})
MAX_COUNT = 2**53
# Low enough that a database can sum millions of calls without overflow.
MAX_TOKENS = 10**12
MAX_AMOUNT = 1e15

Id = Annotated[str, Meta(pattern=ID_PATTERN)]
Time = Annotated[datetime, Meta(tz=True)]
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Tokens = Annotated[int, Meta(ge=0, le=MAX_TOKENS)]
Amount = Annotated[float, Meta(ge=0, le=MAX_AMOUNT)]
Label = Annotated[str, Meta(min_length=1, max_length=200)]
JsonObject = dict[str, Any]

Role = Literal["user", "assistant", "system", "tool"]
Status = Literal["complete", "streaming", "interrupted", "error"]
Source = Literal["langchain", "litellm", "openai", "anthropic", "other"]
FinishReason = Literal["stop", "length", "tool_calls", "content_filter", "error", "other"]

_Number = TypeVar("_Number", int, float)


def now() -> datetime:
    return datetime.now(UTC)


class Generation(Struct, kw_only=True):
    """One model call: the provider's payload, and a summary that is the same for all providers."""

    id: Id = field(default_factory=new_id)
    created_at: Time = field(default_factory=now)
    source: Source = "other"
    provider: str | None = None
    model: str | None = None
    finish_reason: FinishReason | None = None
    response_id: str | None = None
    request_id: str | None = None
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    cached_input_tokens: Tokens | None = None
    cache_write_tokens: Tokens | None = None
    reasoning_tokens: Tokens | None = None
    cost_usd: Amount | None = None
    cost_source: str | None = None
    duration_ms: Amount | None = None
    first_token_ms: Amount | None = None
    parameters: Annotated[
        JsonObject | None,
        Meta(description="The request's settings, such as `temperature`, and its tools' names."),
    ] = None
    tags: Annotated[list[str] | None, Meta(description="The run's tags in LangChain.")] = None
    metadata: Annotated[JsonObject | None, Meta(description="Its metadata in LangChain.")] = None
    raw: Any = None


class Usage(Struct, kw_only=True, frozen=True):
    """Sums over model calls. A sum is null when no call had that figure."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_input_tokens: int | None = None
    reasoning_tokens: int | None = None
    cost_usd: float | None = None
    calls: int = 0
    calls_without_usage: int = 0
    calls_without_cost: int = 0

    @classmethod
    def of(cls, generations: Iterable[Generation]) -> "Usage":
        calls = (
            cls(
                input_tokens=call.input_tokens,
                output_tokens=call.output_tokens,
                cached_input_tokens=call.cached_input_tokens,
                reasoning_tokens=call.reasoning_tokens,
                cost_usd=call.cost_usd,
                calls=1,
                calls_without_usage=int(None in (call.input_tokens, call.output_tokens)),
                calls_without_cost=int(call.cost_usd is None),
            )
            for call in generations
        )
        return sum(calls, cls())

    def __add__(self, other: "Usage") -> "Usage":
        sums: dict[str, Any] = {
            name: _add(getattr(self, name), getattr(other, name))
            for name in Usage.__struct_fields__
        }
        return Usage(**sums)


def _add(left: _Number | None, right: _Number | None) -> _Number | None:
    if left is None or right is None:
        return right if left is None else left
    # Rounding keeps a sum of costs the same in whatever order it was made.
    return round(left + right, 12)


class Author(Struct, kw_only=True):
    """Who wrote a message. It plays no part in access control."""

    id: str | None = None
    name: str | None = None


class ToolCall(Struct, kw_only=True):
    """A tool that the model called. `result` is null unless this message holds it."""

    id: str = field(default_factory=new_id)
    name: str
    arguments: Any = None
    result: Any = None


class Step(Struct, kw_only=True):
    """What one model call said. A reply that used tools has a step for each call, in order."""

    text: str = ""
    reasoning: str | None = None
    tool_call_ids: Annotated[
        list[str], Meta(description="Which of the message's `tool_calls` this call asked for.")
    ] = []
    original: Annotated[
        JsonObject | None,
        Meta(description="The same output in its library's form, with any reasoning signatures."),
    ] = None


class Cell(Struct, kw_only=True):
    """The notebook cell that a message came from."""

    path: str | None = None
    id: str | None = None


class Attachment(Struct, kw_only=True):
    """A file kept with a conversation. Its bytes are stored outside the record."""

    id: Id = field(default_factory=new_id)
    conversation_id: Id | None = None
    message_id: Id | None = None
    name: str = "attachment"
    mime_type: str = "application/octet-stream"
    size: Annotated[int, READ_ONLY] = 0
    sha256: Annotated[str, READ_ONLY] = ""
    metadata: JsonObject = {}
    url: Annotated[str | None, READ_ONLY] = None


class Feedback(Struct, kw_only=True):
    """A reader's verdict on a message."""

    rating: Literal[1, -1]
    comment: str | None = None


class Message(Struct, kw_only=True):
    """One message of a conversation. `seq` is the only order."""

    id: Id = field(default_factory=new_id)
    conversation_id: Annotated[str, READ_ONLY] = ""
    seq: Annotated[int, READ_ONLY] = 0
    role: Role
    body: str = ""
    author: Author | None = None
    status: Status = "complete"
    reply_to: Id | None = None
    metadata: JsonObject = {}
    generations: list[Generation] = []
    usage: Annotated[Usage, READ_ONLY] = Usage()
    tool_calls: list[ToolCall] = []
    tool_call_id: str | None = None
    attachments: list[Attachment] = []
    cell: Cell | None = None
    feedback: Annotated[Feedback | None, READ_ONLY] = None
    reasoning: str | None = None
    steps: list[Step] = []
    notice: Annotated[bool, Meta(description="Shown to people, never sent to a model.")] = False
    mentions: list[str] = []
    mime_model: Annotated[
        JsonObject | None, Meta(description="A MIME bundle that is shown in place of the body.")
    ] = None
    references: Annotated[
        list[JsonObject], Meta(description="Files and cells that it points at, in its host's form.")
    ] = []
    host_id: Annotated[
        str | None, Meta(description="The id that its host gave it, if that is not `id`.")
    ] = None
    edited: Annotated[bool, READ_ONLY] = False
    deleted: Annotated[bool, READ_ONLY] = False
    next_index: Annotated[int | None, READ_ONLY] = None
    version: Annotated[int, READ_ONLY] = 0
    created_at: Time = field(default_factory=now)
    updated_at: Annotated[Time, READ_ONLY] = field(default_factory=now)


def last_call(message: Message) -> Generation:
    """The model call that describes the message: its last one that names a model.

    If none does, this is its last call. A message without calls gives a blank generation.
    """
    named = (call for call in reversed(message.generations) if call.model)
    return next(named, None) or (message.generations or [Generation()])[-1]


def model_of(message: Message) -> str | None:
    """The name of the model that wrote the message, if it is known."""
    return (last_call(message).model or None) if message.generations else None


class Revision(Struct, kw_only=True):
    """A message's body as it was before an edit, with its version and times."""

    body: str
    version: int
    created_at: Time
    replaced_at: Time


class Delta(Struct, kw_only=True):
    """The next piece of a streaming message. `index` counts from 0."""

    index: Count
    text: str


class ForkedFrom(Struct, kw_only=True):
    """The conversation that a fork was made from, and the last message that they share."""

    conversation_id: Id
    message_id: Id | None = None


class Conversation(Struct, kw_only=True):
    """A conversation. Without a title of its own, it takes the start of its first user message."""

    id: Id = field(default_factory=new_id)
    title: str | None = None
    tags: list[Label] = []
    pinned: bool = False
    archived: bool = False
    metadata: JsonObject = {}
    source: Label = "api"
    host_id: Label | None = None
    path: str | None = None
    root: str | None = None
    forked_from: Annotated[ForkedFrom | None, READ_ONLY] = None
    created_at: Time = field(default_factory=now)
    updated_at: Annotated[Time, READ_ONLY] = field(default_factory=now)
    last_message_at: Annotated[Time | None, READ_ONLY] = None
    expires_at: Time | None = None
    version: Annotated[int, READ_ONLY] = 0
    message_count: Annotated[int, READ_ONLY] = 0
    last_model: Annotated[str | None, READ_ONLY] = None
    usage: Annotated[Usage, READ_ONLY] = Usage()


class MessageBatch(Struct):
    """Messages that are stored together or not at all."""

    messages: list[Message]


class Fork(Struct, kw_only=True):
    """Asks for a copy of a conversation through a message, by default its last."""

    through: Id | None = None
    id: Id = field(default_factory=new_id)
    title: str | None = None
