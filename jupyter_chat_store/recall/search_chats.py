"""The tool `search_chats`."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from typing import Annotated

from msgspec import Meta, Struct

from ..errors import DamagedError, NotFoundError
from ..queries import Moment, SearchResult
from ..records import Id, JsonObject, Message
from ..store.search.snippets import on_one_line
from .quoting import MAX_ANSWER_BYTES, clipped, holds_an_answer, quoted, readable_text
from .scope import Scope

DESCRIPTION = (
    "Search the user's earlier AI chats in Jupyter. Use it when the user refers to something that "
    "was discussed or decided before. Gives the best matches, each with its conversation's title, "
    "a date, a snippet, and the `conversation_id` and `seq` to pass to read_chat."
)

_PAGE = 100
_MAX_MATCHES = 1000
_HITS_PER_CONVERSATION = 3
_TITLE_BYTES = 200
_SNIPPET_BYTES = 600
_LEAD = 1000
"""How many characters before a match `read_chat` should begin, in a long message."""


class Arguments(Struct, kw_only=True, forbid_unknown_fields=True):
    query: Annotated[
        str,
        Meta(min_length=1, max_length=1000, description="A question or some words to look for."),
    ]
    limit: Annotated[int, Meta(ge=1, le=20, description="The most results to give.")] = 8
    conversation_id: Annotated[Id | None, Meta(description="Search only this one.")] = None
    since: Annotated[Moment | None, Meta(description="From this date on, as 2026-01-31.")] = None
    until: Annotated[Moment | None, Meta(description="Only before this date.")] = None


async def run(scope: Scope, arguments: Arguments) -> str:
    """Give the best matches that are in scope, and at most a few from each conversation."""
    results: list[JsonObject] = []
    counts: Counter[str] = Counter()
    seen: set[tuple[str, str]] = set()
    most = arguments.limit if arguments.conversation_id else _HITS_PER_CONVERSATION
    async for match in _matches(scope, arguments):
        # A fork has the same messages as its original, under the same ids.
        content = (match.message_id or match.conversation_id, match.snippet)
        if content in seen or counts[match.conversation_id] == most:
            continue
        if result := await _result(scope, match):
            if len(quoted({"results": [*results, result]}).encode()) > MAX_ANSWER_BYTES:
                break
            results.append(result)
            seen.add(content)
            counts[match.conversation_id] += 1
            if len(results) == arguments.limit:
                break
    if not results:
        return quoted({"results": [], "hint": "Nothing was found. Try other words or dates."})
    return quoted({"results": results})


async def _matches(scope: Scope, arguments: Arguments) -> AsyncIterator[SearchResult]:
    """The store's matches, the best first, whether or not they are in scope."""
    cursor = None
    for _ in range(_MAX_MATCHES // _PAGE):
        page = await scope.store.search(
            arguments.query,
            match="best",
            conversation_id=arguments.conversation_id,
            since=arguments.since,
            until=arguments.until,
            limit=_PAGE,
            cursor=cursor,
        )
        for match in page.results:
            yield match
        if (cursor := page.next_cursor) is None:
            return


async def _result(scope: Scope, match: SearchResult) -> JsonObject | None:
    """Describe a match for the model, or give None if the match must not be shown."""
    if not await scope.offered(match.conversation_id):
        return None
    result: JsonObject = {
        "conversation_id": match.conversation_id,
        "title": clipped(match.title or "", _TITLE_BYTES),
        "date": match.created_at.date(),
    }
    if match.message_id is None:  # It is the conversation that matched, and not a message.
        return result | {"snippet": clipped(match.snippet, _SNIPPET_BYTES)}
    if scope.is_in_current_chat(match.message_id):
        return None
    try:
        message = await scope.store.get_message(match.conversation_id, match.message_id)
    except (NotFoundError, DamagedError):
        return None
    if not await scope.shows(message):
        return None
    has_excluded_files = await scope.has_excluded_files(message)
    place = await asyncio.to_thread(_place, match, message, has_excluded_files)
    return place and result | {"seq": message.seq, "role": message.role, **place}


def _place(match: SearchResult, message: Message, has_excluded_files: bool) -> JsonObject | None:
    """The match's snippet, and its offset if it is far into the message.

    Gives None if the match is only in an excluded file, or in a copy of other conversations.
    """
    text, snippet = readable_text(message), match.snippet
    start = _find(snippet.strip("…"), text)
    if start is None:
        # The snippet runs across parts of the message. Go by its longest matching word instead.
        word = max((snippet[low:high] for low, high in match.matches), key=len, default="")
        start = _find(word, text)
        if has_excluded_files or holds_an_answer(message):
            if start is None:
                return None
            snippet = " ".join(text[max(0, start - 40) : start + 120].split())
    place: JsonObject = {"snippet": clipped(snippet, _SNIPPET_BYTES)}
    if start and start > 2 * _LEAD:
        place["offset"] = start - _LEAD
    return place


def _find(piece: str, text: str) -> int | None:
    """Where a piece of a snippet is in `text`, if it is there."""
    start = on_one_line(text).find(piece) if piece else -1
    return None if start < 0 else start
