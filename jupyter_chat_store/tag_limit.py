"""`ChatStore.max_tags`, the limit on a conversation's tags.

Each tag is a row, and other writes wait while it is stored.

Release 0.1.0 had no limit, and the limit can be lowered. So a conversation may already be over it,
and then it may keep its tags or lose some, but it can't gain any. Its forks and its exports keep
them all.
"""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from .errors import InvalidInputError
from .records import Conversation

EXTRA_TAGS = "extra_tags"
"""Where `metadata` keeps the tags that didn't fit."""
PRIVATE_TAG = "private"
"""The tag that hides a conversation from recall."""


def is_private(tag: str) -> bool:
    return tag.strip().casefold() == PRIVATE_TAG


def check(tags: Sequence[str], limit: int, had: Sequence[str] = ()) -> None:
    """Raise `InvalidInputError` if a conversation that `had` some tags can't be given these."""
    if len(tags) > limit and (len(tags) > len(had) or not set(had).issuperset(tags)):
        raise InvalidInputError(
            f"The number of `tags` would be over the limit of {limit:,} (`ChatStore.max_tags`).",
            "too_many_tags",
        )


def longest_list(given: object) -> Sequence[str]:
    """The longer of `tags` and `add_tags`, in a record or in fields that are not yet validated."""
    fields = {"tags": given.tags} if isinstance(given, Conversation) else given
    if not isinstance(fields, Mapping):
        return ()
    lists = (fields.get("tags"), fields.get("add_tags"))
    return max((one for one in lists if isinstance(one, list | tuple)), key=len, default=())


def with_tags_that_fit(record: Conversation, more: Sequence[str], limit: int) -> Conversation:
    """A copy of the record with `more` tags added, for callers that must not be refused.

    Tags that don't fit go to `metadata.extra_tags`. The private tag is added even if it doesn't
    fit, because leaving it out would show the conversation to assistants.
    """
    had = dict.fromkeys(record.tags)
    new = [tag for tag in dict.fromkeys(more) if tag not in had]
    room = max(0, limit - len(had))
    tags, extra = [*had, *new[:room]], new[room:]
    if (private := next(filter(is_private, extra), None)) and not any(map(is_private, tags)):
        tags.append(private)
        extra.remove(private)
    if not extra:
        return replace(record, tags=tags)
    earlier = record.metadata.get(EXTRA_TAGS, [])
    earlier = earlier if isinstance(earlier, list) else [earlier]
    known = {tag for tag in earlier if isinstance(tag, str)}
    kept = earlier + [tag for tag in extra if tag not in known]
    return replace(record, tags=tags, metadata=record.metadata | {EXTRA_TAGS: kept})


def within_limit(record: Conversation, limit: int) -> Conversation:
    """A new conversation with only the tags that fit. See `with_tags_that_fit`."""
    if len(record.tags) <= limit:
        return record
    return with_tags_that_fit(replace(record, tags=[]), record.tags, limit)
