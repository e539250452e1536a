"""The queries that the store answers, and the pages and reports that it answers with."""

from datetime import UTC, date, datetime, time, tzinfo
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from .errors import InvalidInputError
from .records import MAX_COUNT, Conversation, Count, FinishReason, Id, Message, Role, Status, Usage

PREFIX = "/api/chat-store/v1"
"""Where the routes are, under a server's `base_url`."""

Limit = Annotated[int, Meta(ge=1, le=MAX_COUNT)]
GroupingName = Literal[
    "model", "provider", "day", "month", "conversation", "tag", "path", "source", "author"
]
"""What usage can be grouped by. `store/usage/groupings.py` says how each is done."""
Match = Literal["all", "best"]
"""Whether a search needs all of its words, or ranks whatever has any of them."""
Moment = Annotated[str, Meta(description="An RFC 3339 time, or a date for its first moment.")]


class MessageQuery(Struct, kw_only=True):
    """Which messages to read. By default, the newest."""

    limit: Limit = 50
    before: Count | None = None
    after: Count | None = None
    changed_since: Count | None = None
    include_deleted: bool = False


class MessagePage(Struct):
    """Some of a conversation's messages.

    `has_more` says whether there are more in the direction of the query: older ones, or newer ones
    if it gave `after` or `changed_since`.
    """

    messages: list[Message]
    has_more: bool


class ConversationQuery(Struct, kw_only=True):
    """Which conversations to list."""

    limit: Limit = 50
    cursor: str | None = None
    tag: str | None = None
    source: str | None = None
    host_id: str | None = None
    path: str | None = None
    pinned: bool | None = None
    archived: bool = False


class ConversationPage(Struct):
    """Conversations, the most recently active first."""

    conversations: list[Conversation]
    next_cursor: str | None


class TagCount(Struct):
    tag: str
    conversations: int


class Tags(Struct):
    """Every tag in use, archived conversations included, in order of code points."""

    tags: list[TagCount]


class SearchQuery(Struct, kw_only=True):
    """What to look for. `until` is the first moment that is left out."""

    q: str = ""
    match: Annotated[
        Match, Meta(description="`all` needs every word. `best` ranks what has any of them.")
    ] = "all"
    conversation_id: Id | None = None
    role: Role | None = None
    model: str | None = None
    tag: str | None = None
    since: Moment | None = None
    until: Moment | None = None
    limit: Limit = 20
    cursor: str | None = None


class SearchResult(Struct, kw_only=True):
    """A message that matches a search. If `message_id` is null, the title or path matches."""

    conversation_id: str
    message_id: str | None
    seq: int | None
    title: str | None
    role: Role | None
    created_at: datetime
    snippet: str
    matches: Annotated[
        list[tuple[int, int]], Meta(description="Each match's start and end, in code points.")
    ]


class SearchPage(Struct):
    """Matches, the best first."""

    results: list[SearchResult]
    next_cursor: str | None


class ReplyQuery(Struct, kw_only=True):
    """Which replies to read, from all conversations. `until` is the first moment left out."""

    rating: Literal[1, -1] | None = None
    model: str | None = None
    provider: str | None = None
    finish_reason: FinishReason | None = None
    status: Status | None = None
    tag: str | None = None
    source: str | None = None
    path: str | None = None
    since: Moment | None = None
    until: Moment | None = None
    limit: Limit = 50
    cursor: str | None = None


class Reply(Struct, kw_only=True):
    """An assistant's message, with the text of its prompt and the conversation that it is in."""

    message: Message
    prompt: str | None
    conversation_id: str
    title: str | None
    tags: list[str]


class ReplyPage(Struct):
    """Replies, the newest first."""

    replies: list[Reply]
    next_cursor: str | None


class UsageQuery(Struct, kw_only=True):
    """How to group model calls. `then_by` splits each group, and `tz` says where a day begins."""

    by: GroupingName = "model"
    then_by: Literal["model", "provider"] | None = None
    since: Moment | None = None
    until: Moment | None = None
    tz: str = "UTC"
    tag: str | None = None
    model: str | None = None
    provider: str | None = None
    source: str | None = None


class UsageRow(Usage, kw_only=True, frozen=True):
    """The usage and feedback of one group, such as a model or a day, which `key` names."""

    key: str | None = None
    subkey: Annotated[str | None, Meta(description="The model or provider, with `then_by`.")] = None
    thumbs_up: int = 0
    thumbs_down: int = 0
    title: str | None = None


class UsageReport(Struct):
    rows: list[UsageRow]
    total: UsageRow


def moment(text: str, field: str, zone: tzinfo = UTC) -> datetime:
    """Parse a time, or a date as its first moment in `zone`. An error names `field`."""
    try:
        if len(text) == len("2026-01-31"):
            return datetime.combine(msgspec.convert(text, date), time(), zone)
        return msgspec.convert(text, Annotated[datetime, Meta(tz=True)])  # type: ignore[no-any-return]
    except msgspec.ValidationError:
        raise InvalidInputError(
            f"Invalid `{field}`: expected a date, or a time such as 2026-01-31T09:00:00Z."
        ) from None
