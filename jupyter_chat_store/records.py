"""The records that the store keeps and the routes carry.

The same class is used for input and output. A field marked `READ_ONLY` is set by the store, and
ignored on input. An unknown figure is `None`, never 0. The docstring under a field is also
its description in the OpenAPI document.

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
    """The call's id, made by the store if left out. Usage reports count each id once."""
    created_at: Time = field(default_factory=now)
    """When the call was made. For a new call, the default is now."""
    source: Source = "other"
    """The library whose payload `raw` is. With `other`, the payload is recognised by its shape."""
    provider: str | None = None
    """Who served the call, by LiteLLM's name for them, such as `openai`."""
    model: str | None = None
    """The model's name, without a provider's prefix."""
    finish_reason: FinishReason | None = None
    """Why the model stopped. A full context window is `length`, and a refusal `content_filter`."""
    response_id: str | None = None
    """The provider's id for its response."""
    request_id: str | None = None
    """The provider's id for the HTTP request."""
    input_tokens: Tokens | None = None
    """All input tokens, including `cached_input_tokens` and `cache_write_tokens`."""
    output_tokens: Tokens | None = None
    """All output tokens, including `reasoning_tokens`."""
    cached_input_tokens: Tokens | None = None
    """The input tokens that were read from the provider's cache."""
    cache_write_tokens: Tokens | None = None
    """The input tokens that were written to the provider's cache."""
    reasoning_tokens: Tokens | None = None
    """The output tokens that were spent on reasoning."""
    cost_usd: Amount | None = None
    """The whole cost in US dollars, fixed when stored. Null if any part has no price."""
    cost_source: str | None = None
    """Whether the cost came from the `caller`, `prices`, the `library` or `genai-prices`."""
    duration_ms: Amount | None = None
    """How long the call took, in milliseconds."""
    first_token_ms: Amount | None = None
    """How long the first token took to arrive, in milliseconds."""
    parameters: JsonObject | None = None
    """The request's settings, such as `temperature`, and its tools' names."""
    tags: list[str] | None = None
    """The tags of the LangChain run that made the call."""
    metadata: JsonObject | None = None
    """The metadata of the LangChain run that made the call."""
    raw: Any = None
    """The provider's payload, with credentials masked. It fills in figures that are left out."""


class Usage(Struct, kw_only=True, frozen=True):
    """Sums over model calls. A sum is null when no call had that figure."""

    input_tokens: int | None = None
    """All input tokens, including cached ones."""
    output_tokens: int | None = None
    """All output tokens, including reasoning."""
    cached_input_tokens: int | None = None
    """The input tokens that were read from providers' caches."""
    reasoning_tokens: int | None = None
    """The output tokens that were spent on reasoning."""
    cost_usd: float | None = None
    """The cost in US dollars of the calls whose cost is known."""
    calls: int = 0
    """The number of model calls."""
    calls_without_usage: int = 0
    """How many of the calls lack a count of input tokens or of output tokens."""
    calls_without_cost: int = 0
    """How many of the calls have no known cost."""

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
    """The user's or the persona's id, such as a username."""
    name: str | None = None
    """The name to show."""


class ToolCall(Struct, kw_only=True):
    """A tool that the model called."""

    id: str = field(default_factory=new_id)
    """The call's id, which the `tool_call_id` of a tool's message refers to."""
    name: str
    """The tool's name."""
    arguments: Any = None
    """What the model passed to the tool, usually a JSON object."""
    result: Any = None
    """What the tool returned. Null if that is unknown, or is in a message of its own."""


class Step(Struct, kw_only=True):
    """What one model call said. A reply that used tools has a step for each call, in order."""

    text: str = ""
    """The text that this call wrote."""
    reasoning: str | None = None
    """The reasoning that this call showed."""
    tool_call_ids: list[str] = []
    """Which of the message's `tool_calls` this call asked for."""
    original: JsonObject | None = None
    """The same output in its library's form, with any reasoning signatures."""


class Cell(Struct, kw_only=True):
    """The notebook cell that a message came from."""

    path: str | None = None
    """The notebook's path."""
    id: str | None = None
    """The cell's id in the notebook."""


class Attachment(Struct, kw_only=True):
    """A file kept with a conversation. Its bytes are stored outside the record."""

    id: Id = field(default_factory=new_id)
    """The attachment's id, which is unique in its conversation."""
    conversation_id: Id | None = None
    """The conversation that it is kept with."""
    message_id: Id | None = None
    """The message that it is attached to. Null if it belongs only to the conversation."""
    name: str = "attachment"
    """The file's name."""
    mime_type: str = "application/octet-stream"
    """The file's media type, such as `image/png`."""
    size: Annotated[int, READ_ONLY] = 0
    """The file's size in bytes."""
    sha256: Annotated[str, READ_ONLY] = ""
    """The SHA-256 hash of the bytes, in hexadecimal."""
    metadata: JsonObject = {}
    """More about the file, such as its chat's own reference to it."""
    url: Annotated[str | None, READ_ONLY] = None
    """The path on this server from which to download the bytes. It needs Jupyter's login."""


class Feedback(Struct, kw_only=True):
    """A reader's verdict on a message."""

    rating: Literal[1, -1]
    """1 for thumbs up, or -1 for thumbs down."""
    comment: str | None = None
    """What the reader wrote about the message."""


class Message(Struct, kw_only=True):
    """One message of a conversation."""

    id: Id = field(default_factory=new_id)
    """Unique in the conversation, and made by the store if left out. Give one for safe retries."""
    conversation_id: Annotated[str, READ_ONLY] = ""
    """The conversation that the message is in."""
    seq: Annotated[int, READ_ONLY] = 0
    """The message's position in its conversation, from 1. This is the only order."""
    role: Role
    """Who is speaking. A `system` message instructs the model, and a `tool` message is a result."""
    body: str = ""
    """The text, usually Markdown."""
    author: Author | None = None
    """The person or persona who wrote the message."""
    status: Status = "complete"
    """`streaming` while text is arriving. Then `complete`, `interrupted` or `error`."""
    reply_to: Id | None = None
    """The id of the message that this one answers."""
    metadata: JsonObject = {}
    """Your own data. Without `generations`, the store makes one from a `generation_info` here."""
    generations: list[Generation] = []
    """The model calls behind the message, in order."""
    usage: Annotated[Usage, READ_ONLY] = Usage()
    """The sums over `generations`."""
    tool_calls: list[ToolCall] = []
    """The tools that the model called."""
    tool_call_id: str | None = None
    """In a tool's message, the id of the tool call whose result it holds."""
    attachments: list[Attachment] = []
    """The message's files. A request names files that have been uploaded, each by its `id`.

    To copy a file from another conversation, give its `conversation_id` too. An attachment's other
    fields are ignored in a request.
    """
    cell: Cell | None = None
    """The notebook cell whose code made the model call."""
    feedback: Annotated[Feedback | None, READ_ONLY] = None
    """The message's rating, if it has one."""
    reasoning: str | None = None
    """The reasoning that the model showed, from all the steps."""
    steps: list[Step] = []
    """The output of each model call, from which a model's context is rebuilt."""
    notice: bool = False
    """Whether the message is only shown to people, and never sent to a model."""
    mentions: list[str] = []
    """The usernames of the people and personas that the message mentions."""
    mime_model: JsonObject | None = None
    """A MIME bundle that is shown in place of the body."""
    references: list[JsonObject] = []
    """The files and cells that the message points at, in its chat program's own form."""
    host_id: str | None = None
    """The id that its chat program gave the message, if that is not `id`."""
    edited: Annotated[bool, READ_ONLY] = False
    """Whether the body was changed after the message was finished."""
    deleted: Annotated[bool, READ_ONLY] = False
    """Whether this is a tombstone, which is what is left of a deleted message."""
    next_index: Annotated[int | None, READ_ONLY] = None
    """The `index` that the next delta must have. Null unless the message is streaming."""
    version: Annotated[int, READ_ONLY] = 0
    """The conversation's `version` when this message last changed. See `changed_since`."""
    created_at: Time = field(default_factory=now)
    """When the message was written. For a new message, the default is now."""
    updated_at: Annotated[Time, READ_ONLY] = field(default_factory=now)
    """When the message last changed."""


def last_call(message: Message) -> Generation:
    """The model call that describes the message: its last one that names a model.

    If none does, this is its last call. A message without calls gives a blank generation.
    """
    named = (call for call in reversed(message.generations) if call.model)
    return next(named, None) or (message.generations or [Generation()])[-1]


def model_of(message: Message) -> str | None:
    """The name of the model that wrote the message, if it is known."""
    return (last_call(message).model or None) if message.generations else None


def finish_reason_of(message: Message) -> FinishReason | None:
    """How the message's last model call ended. Its earlier calls only led up to that one."""
    return message.generations[-1].finish_reason if message.generations else None


class Revision(Struct, kw_only=True):
    """A message's body as it was before an edit, with its version and times."""

    body: str
    """The text before the edit."""
    version: int
    """The message's `version` just before the edit."""
    created_at: Time
    """When the message last changed before the edit."""
    replaced_at: Time
    """When the edit was made."""


class Delta(Struct, kw_only=True):
    """The next piece of a streaming message."""

    index: Count
    """The piece's number, from 0. A repeated number is ignored, and a gap is refused."""
    text: str
    """The text to add to the end of the body."""


class ForkedFrom(Struct, kw_only=True):
    """The conversation that a fork was made from, and the last message that they share."""

    conversation_id: Id
    """The original conversation, which may have been deleted since."""
    message_id: Id | None = None
    """The last message that was copied. Null if there was none to copy."""


class Conversation(Struct, kw_only=True):
    """A conversation, without its messages."""

    id: Id = field(default_factory=new_id)
    """The conversation's id, made by the store if left out."""
    title: str | None = None
    """The title. If none is given, it is the start of the first user message that has text."""
    tags: list[Label] = []
    """Labels to filter and group conversations by."""
    pinned: bool = False
    """Whether the conversation is pinned, which exempts it from `ChatStore.retention_days`."""
    archived: bool = False
    """Whether the conversation is left out of lists, unless they ask for archived ones."""
    metadata: JsonObject = {}
    """Your own data about the conversation."""
    source: Label = "api"
    """Where the conversation came from, such as `jupyter-chat`, `chatgpt` or `api`."""
    host_id: Label | None = None
    """The id that its source gave the conversation."""
    path: str | None = None
    """The path of the conversation's chat file, notebook or script, relative to `root`."""
    root: str | None = None
    """The folder that `path` starts from, at first the server's root. Null without a `path`."""
    forked_from: Annotated[ForkedFrom | None, READ_ONLY] = None
    """What the conversation was copied from, if it is a fork."""
    created_at: Time = field(default_factory=now)
    """When the conversation began. For a new conversation, the default is now."""
    updated_at: Annotated[Time, READ_ONLY] = field(default_factory=now)
    """When the conversation or any of its messages last changed."""
    last_message_at: Annotated[Time | None, READ_ONLY] = None
    """The latest `created_at` of any message that it has had. Null if it has had none."""
    expires_at: Time | None = None
    """When the store is to erase the conversation, even if it is pinned."""
    version: Annotated[int, READ_ONLY] = 0
    """A number that rises with each change to the conversation or its messages."""
    message_count: Annotated[int, READ_ONLY] = 0
    """The number of messages, not counting deleted ones."""
    last_model: Annotated[str | None, READ_ONLY] = None
    """The model of the last message that names one."""
    usage: Annotated[Usage, READ_ONLY] = Usage()
    """The sums over the model calls of the messages that it still has."""


class TagChanges(Struct):
    """Changes to some of a conversation's tags, which leave its other tags alone."""

    add_tags: list[Label] = []
    """Tags to add. Unlike `tags`, this can't undo a change that someone else has just made."""
    remove_tags: list[Label] = []
    """Tags to remove, if the conversation has them."""


class MessageBatch(Struct):
    """Messages that are stored together or not at all."""

    messages: list[Message]
    """The messages, in the order of the request."""


class Fork(Struct, kw_only=True):
    """Asks for a copy of a conversation, up to one of its messages."""

    through: Id | None = None
    """The id of the last message to copy. If left out, all are copied."""
    before: Id | None = None
    """The id of the first message to leave out. It can't be combined with `through`."""
    id: Id = field(default_factory=new_id)
    """The fork's id, made by the store if left out. Give one for safe retries."""
    title: str | None = None
    """The fork's title. If left out, it is titled as the original is."""
