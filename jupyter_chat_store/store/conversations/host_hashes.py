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

# A stored hash has one part for each, in this order: add only to the end.
FIELDS = ("body", "metadata", "mentions", "mime_model", "references", "edited", "tool_calls")
_PART = 12

DELETED_IN_HOST = "deleted"
INHERITED = "*"
"""Ends the hash of a fork's message until the copied file has been compared with it."""
FORGOTTEN = "z" * _PART * len(FIELDS)
"""Replaces a hash that was made from text which is now masked."""


def of(message: Message) -> str:
    fields = (json_safe(getattr(message, name)) for name in FIELDS)
    values = (msgspec.json.encode(field, order="sorted") for field in fields)
    return "".join(hashlib.sha256(value).hexdigest()[:_PART] for value in values)


def forgotten(host_hash: str | None) -> str | None:
    """What takes the place of a hash that must not be kept. Marks such as `deleted` stay."""
    if host_hash is None or len(host_hash) < len(FORGOTTEN):
        return host_hash
    return FORGOTTEN + host_hash[len(FORGOTTEN) :]


def changed_fields(
    last_seen: str | None, hashes: list[str], live: Message, stored: Message
) -> list[str]:
    """The fields that have changed in the host since the hash `last_seen`.

    `live` is the host's message, masked. `hashes` are its hashes before and after masking: the
    first matches if the admin has added a pattern since.
    """
    if not last_seen:
        # The message came by another way, so keep what a host has no place for.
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
    """Whether `live` only shows what `stored` masks, as it does once a pattern is removed."""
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
