"""The queries that the store answers, and the pages and reports that it answers with."""

import math
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, tzinfo
from operator import attrgetter
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from .errors import InvalidInputError
from .records import (
    MAX_COUNT,
    Conversation,
    Count,
    FinishReason,
    ForkedFrom,
    Id,
    Message,
    Role,
    Status,
    Time,
    Usage,
)

PREFIX = "/api/chat-store/v1"
"""Where the routes are, under a server's `base_url`."""

Limit = Annotated[int, Meta(ge=1, le=MAX_COUNT)]
GroupingName = Literal[
    "model", "provider", "day", "month", "conversation", "tag", "path", "source", "author"
]
"""What usage can be grouped by. `store/usage/groupings.py` says how each is done."""
Match = Literal["all", "best"]
"""Whether a search needs all of its words, or ranks whatever has any of them."""
Moment = str
"""An RFC 3339 time, or a date for its first moment. `moment` parses it."""


class MessageQuery(Struct, kw_only=True):
    """Which messages to read. By default, the newest."""

    limit: Limit = 50
    """The most messages to return."""
    before: Count | None = None
    """Read the messages just before this `seq`."""
    after: Count | None = None
    """Read the messages just after this `seq`."""
    changed_since: Count | None = None
    """Read the messages that changed after this `version`, in the order of their changes.

    Tombstones are included. It can't be combined with `before` or `after`.
    """
    include_deleted: bool = False
    """Include the tombstones of deleted messages."""


class MessagePage(Struct):
    """Some of a conversation's messages."""

    messages: list[Message]
    """The messages, in ascending order of `seq`, or of `version` with `changed_since`."""
    has_more: bool
    """Whether there are older messages or, with `after` or `changed_since`, later ones."""


class ConversationQuery(Struct, kw_only=True):
    """Which conversations to list."""

    limit: Limit = 50
    """The most conversations to return."""
    cursor: str | None = None
    """The `next_cursor` of the page before, to get the page after it."""
    tag: str | None = None
    """Only conversations with this tag."""
    source: str | None = None
    """Only conversations from this source, such as `jupyter-chat`."""
    host_id: str | None = None
    """Only conversations that their source gave this id."""
    path: str | None = None
    """Only conversations of the file at this path, relative to the server's root."""
    pinned: bool | None = None
    """Only pinned conversations if true, and only the others if false."""
    archived: bool = False
    """List the archived conversations instead of the others."""


class ConversationPage(Struct):
    """A page of conversations."""

    conversations: list[Conversation]
    """The conversations, starting with the one that has the latest message."""
    next_cursor: str | None
    """The `cursor` that asks for the next page. Null on the last page."""


class TagCount(Struct):
    """A tag, and how much it is used."""

    tag: str
    """The tag's text."""
    conversations: int
    """How many conversations have the tag, archived ones included."""


class Tags(Struct):
    """Every tag in use."""

    tags: list[TagCount]
    """The tags, in order of their code points."""


class SearchQuery(Struct, kw_only=True):
    """What to look for, and where."""

    q: str = ""
    """The words to look for. Words in double quotes are a phrase. Any text is a valid query."""
    match: Match = "all"
    """`all` needs every word. `best` ranks whatever has any of them."""
    conversation_id: Id | None = None
    """Only matches in this conversation."""
    role: Role | None = None
    """Only messages with this role."""
    model: str | None = None
    """Only messages that this model wrote."""
    tag: str | None = None
    """Only matches in conversations with this tag."""
    since: Moment | None = None
    """Only matches from this RFC 3339 time on. A date stands for its first moment in UTC."""
    until: Moment | None = None
    """Only matches from before this RFC 3339 time. A date stands for its first moment in UTC."""
    limit: Limit = 20
    """The most results to return."""
    cursor: str | None = None
    """The `next_cursor` of the page before, to get the page after it."""


class SearchResult(Struct, kw_only=True):
    """A message that matches a search, or a conversation whose title or path does."""

    conversation_id: str
    """The conversation that the match is in."""
    message_id: str | None
    """The message that matches. Null if the title or path matches."""
    seq: int | None
    """The message's position in its conversation. Null if the title or path matches."""
    title: str | None
    """The conversation's title."""
    role: Role | None
    """The message's role. Null if the title or path matches."""
    created_at: Time
    """When the message was written or, for a title or path, when the conversation began."""
    snippet: str
    """The text around the match. It is plain text, so escape it before you put it in HTML."""
    matches: list[tuple[int, int]]
    """Where each match starts and ends in `snippet`, in Unicode code points."""
    pinned: bool = False
    """Whether the conversation is pinned."""
    archived: bool = False
    """Whether the conversation is archived."""
    forked_from: ForkedFrom | None = None
    """Where the conversation was forked from. Null unless it is a fork."""


class SearchPage(Struct):
    """A page of search results."""

    results: list[SearchResult]
    """The results, the best first."""
    next_cursor: str | None
    """The `cursor` that asks for the next page. Null on the last page."""


class ReplyQuery(Struct, kw_only=True):
    """Which replies to read, from all conversations."""

    rating: Literal[1, -1] | None = None
    """Only replies that were rated up (1) or down (-1)."""
    model: str | None = None
    """Only replies whose last model call was to this model."""
    provider: str | None = None
    """Only replies whose last model call was served by this provider."""
    finish_reason: FinishReason | None = None
    """Only replies whose last model call stopped for this reason."""
    status: Status | None = None
    """Only replies with this status."""
    tag: str | None = None
    """Only replies in conversations with this tag."""
    source: str | None = None
    """Only replies in conversations from this source, such as `jupyter-chat`."""
    path: str | None = None
    """Only replies in conversations of the file at this path, relative to the server's root."""
    since: Moment | None = None
    """Only replies from this RFC 3339 time on. A date stands for its first moment in UTC."""
    until: Moment | None = None
    """Only replies from before this RFC 3339 time. A date stands for its first moment in UTC."""
    limit: Limit = 50
    """The most replies to return."""
    cursor: str | None = None
    """The `next_cursor` of the page before, to get the page after it."""


class Reply(Struct, kw_only=True):
    """An assistant's message, with its prompt and its conversation.

    A notice is a reply only if it has a model call, or reports a failure.
    """

    message: Message
    """The assistant's message, with its model calls and its rating."""
    prompt: str | None
    """The text of the user's message that it answers. Null if there is none, or it is deleted."""
    conversation_id: str
    """Its conversation. If forks share the reply, one in which it is rated, or else the first."""
    title: str | None
    """That conversation's title."""
    tags: list[str]
    """That conversation's tags."""


class ReplyPage(Struct):
    """A page of replies."""

    replies: list[Reply]
    """The replies, the newest first. A reply that forks share is listed once."""
    next_cursor: str | None
    """The `cursor` that asks for the next page. Null on the last page."""


class UsageQuery(Struct, kw_only=True):
    """Which model calls to add up, and how to group them."""

    by: GroupingName = "model"
    """What each row stands for. `author` is who wrote the prompt.

    `tag`, `path` and `source` are the conversation's. A conversation counts under each of its tags.
    """
    then_by: Literal["model", "provider"] | None = None
    """Split each row by model or by provider."""
    since: Moment | None = None
    """Only calls from this RFC 3339 time on. A date stands for its first moment in `tz`."""
    until: Moment | None = None
    """Only calls from before this RFC 3339 time. A date stands for its first moment in `tz`."""
    tz: str = "UTC"
    """The time zone in which days and months begin, such as `Europe/Oslo`."""
    tag: str | None = None
    """Only calls in conversations with this tag."""
    model: str | None = None
    """Only calls to this model."""
    provider: str | None = None
    """Only calls that this provider served."""
    source: str | None = None
    """Only calls in conversations from this source, such as `jupyter-chat`."""


class UsageRow(Usage, kw_only=True, frozen=True):
    """The usage and feedback of one group, such as a model or a day."""

    key: str | None = None
    """The group's value for `by`. Null for calls that have no such value, and in the total."""
    subkey: str | None = None
    """The group's model or provider, with `then_by`."""
    thumbs_up: int = 0
    """How many messages were rated up."""
    thumbs_down: int = 0
    """How many messages were rated down."""
    title: str | None = None
    """The conversation's title. It is set only with `by=conversation`."""


def sum_of_rows(rows: Sequence[UsageRow]) -> UsageRow:
    """One row with the sums of these rows' figures. It has no keys and no title."""
    sums: dict[str, Any] = {}
    for name in (*Usage.__struct_fields__, "thumbs_up", "thumbs_down"):
        if known := [value for value in map(attrgetter(name), rows) if value is not None]:
            sums[name] = round(math.fsum(known), 12) if name == "cost_usd" else sum(known)
    return UsageRow(**sums)


class UsageReport(Struct):
    """Tokens, cost and feedback, by group and in all."""

    rows: list[UsageRow]
    """A row for each group."""
    total: UsageRow
    """The sums over all groups. A call counts once, even if it is under several tags."""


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
