"""A message's host hash: a fingerprint of the message as capture last saw it in its chat.

Comparing hashes tells a change that was made in the chat from one that was made over REST, which
reopening the chat must not undo. There is one part for each field that a host holds. It is made
from masked text, because a masked number could be guessed from the hash of the real text.
"""

import hashlib
from typing import Any

import msgspec

from ...credentials.redaction import MASK
from ...jsonsafe import json_safe
from ...records import Message

# A stored hash has one part for each of these fields, in this order. Add only to the end.
FIELDS = ("body", "metadata", "mentions", "mime_model", "references", "edited", "tool_calls")
_PART = 12

DELETED_IN_HOST = "deleted"
"""Stored in place of a hash if the message was deleted in its chat, and not over REST."""
INHERITED = "*"
"""Ends the hash of a fork's message, until the message has been compared with the copied file."""
UNSAVED = "u"
"""Ends the hash of a reply until the chat's file is known to hold the reply as it was hashed."""
FORGOTTEN = "z" * _PART * len(FIELDS)
"""Replaces a hash that was made from text which is now masked."""


def of(message: Message) -> str:
    """The host hash of a message."""
    fields = (json_safe(getattr(message, name)) for name in FIELDS)
    values = (msgspec.json.encode(field, order="sorted") for field in fields)
    return "".join(hashlib.sha256(value).hexdigest()[:_PART] for value in values)


def forgotten(host_hash: str | None) -> str | None:
    """The replacement for a hash that could give masked text away.

    The special values `DELETED_IN_HOST`, `INHERITED` and `UNSAVED` are kept.
    """
    if host_hash is None or len(host_hash) < len(FORGOTTEN):
        return host_hash
    return FORGOTTEN + host_hash[len(FORGOTTEN) :]


def changed_fields(
    last_seen: str | None, hashes: list[str], live: Message, stored: Message
) -> list[str]:
    """The names of the fields that have changed in the host since capture last saw the message.

    Args:
        last_seen: The stored host hash, if there is one.
        hashes: The hashes of the host's message before and after masking. Both are tried, because
            the stored hash may be older than a masking pattern.
        live: The host's message, masked.
        stored: The message in the store.
    """
    if not last_seen:
        # The message was not stored by capture. Take only the fields that the host has a value for,
        # and keep the rest.
        return [name for name in FIELDS if getattr(live, name)]
    if last_seen.startswith(FORGOTTEN):
        is_news = live.body.startswith(stored.body) or (live.edited and not stored.edited)
        return ["body", "edited"] if is_news else []
    return [
        name
        for n, name in enumerate(FIELDS)
        if not any(last_seen.startswith(h[n * _PART : (n + 1) * _PART], n * _PART) for h in hashes)
        and not _is_unmasking(getattr(stored, name), getattr(live, name))
    ]


def _is_unmasking(stored: Any, live: Any) -> bool:
    """Whether `live` differs from `stored` only by showing the text behind its masks.

    That happens once the admin removes a pattern.
    """
    masked, text = (
        msgspec.json.encode(json_safe(v), order="sorted").decode() for v in (stored, live)
    )
    first, *rest = masked.split(MASK)
    if not rest or text.count(MASK) >= len(rest) or not text.startswith(first):
        return False
    at = len(first)
    for piece in rest[:-1]:
        if (at := text.find(piece, at + 1)) < 0:
            return False
        at += len(piece)
    return text.endswith(rest[-1], at + 1)
