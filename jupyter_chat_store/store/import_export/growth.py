"""Replies that were unfinished when they were imported, and are further along in a later file.

Such a reply is completed only while it is as an import left it, so that nothing which the user has
changed or removed comes back. The row's `request_hash` holds the `fingerprint` that tells.
"""

import hashlib
from typing import Any, NamedTuple

import msgspec

from ...ids import is_id
from ...records import Message, Status, Usage
from ..conversations.rows import Row

FIELDS = (
    *("body", "reasoning", "status", "tool_calls", "steps", "generations", "metadata"),
    *("references", "mime_model"),
)
"""The fields that a reply takes from the later file."""

_ABSENT = "absent"


def fingerprint(message: Message) -> str:
    """A hash of a masked reply's content. Rating the reply doesn't change it."""
    content = [getattr(message, name) for name in FIELDS if name != "generations"]
    content.append([call.id for call in message.generations])
    content.append([record.id for record in message.attachments])
    return hashlib.sha256(msgspec.json.encode(content, order="sorted")).hexdigest()[:32]


def is_as_imported(row: Row) -> bool:
    """Whether the row is a reply that an import wrote, and nobody has changed since."""
    return row.message.role == "assistant" and row.request_hash == fingerprint(row.message)


class Progress(NamedTuple):
    """How far a reply has come. It holds none of the reply's text, so a dry run can keep many."""

    body_length: int
    body_hash: int
    amounts: tuple[int, ...]
    status: Status

    @classmethod
    def of(cls, message: Message) -> "Progress":
        body, calls = message.body.rstrip(), message.tool_calls
        amounts = (
            len(body),
            len(message.reasoning or ""),
            len(calls),
            sum(call.result is not None for call in calls),
            len(message.generations),
            sum(call.finish_reason is not None for call in message.generations),
            Usage.of(message.generations).output_tokens or 0,
        )
        return cls(len(body), hash(body), amounts, message.status)

    def is_passed_by(self, message: Message, file_has_grown: bool) -> bool:
        """Whether `message` is this reply with more in it, or with a later word on how it ended."""
        later = Progress.of(message)
        # An older copy of the file doesn't know that the reply was stopped, and must not undo that.
        may_end_otherwise = file_has_grown or self.status in ("complete", "streaming")
        return (
            (later.amounts != self.amounts or (later.status != self.status and may_end_otherwise))
            and hash(message.body[: self.body_length]) == self.body_hash
            and all(new >= old for new, old in zip(later.amounts, self.amounts, strict=True))
        )


def fields_of(message: Message) -> Any:
    """The reply's `FIELDS`, as a JSON value for `way_back` and `rewound`."""
    return msgspec.to_builtins({name: getattr(message, name) for name in FIELDS})


def way_back(old: Any, new: Any) -> Any:
    """Instructions for `rewound` to make the JSON value `old` from `new`, which grew out of it.

    They hold lengths, numbers and ids but no text, because they outlive a deleted message. So a
    text that was replaced, and not extended, stays as it is in `new`. None means "leave it".
    """
    if old == new:
        return None
    if isinstance(old, str) and isinstance(new, str) and new.startswith(old):
        return {"length": len(old)}
    if isinstance(old, list) and isinstance(new, list):
        return {"items": [way_back(a, b) for a, b in zip(old, new, strict=False)]}
    if isinstance(old, dict) and isinstance(new, dict):
        return {"values": [way_back(old[k], new[k]) if k in old else _ABSENT for k in sorted(new)]}
    is_text = not is_id(old) if isinstance(old, str) else isinstance(old, list | dict)
    return None if old and is_text else {"was": old}


def rewound(new: Any, way: Any) -> Any:
    """Follow the instructions that `way_back` gave."""
    match way, new:
        case {"length": length}, str():
            return new[:length]
        case {"items": ways}, list():
            return [rewound(item, inner) for item, inner in zip(new, ways, strict=False)]
        case {"values": ways}, dict() if len(ways) == len(new):
            by_key = dict(zip(sorted(new), ways, strict=True))
            return {k: rewound(v, by_key[k]) for k, v in new.items() if by_key[k] != _ABSENT}
        case {"was": old}, _:
            return old
    return new
