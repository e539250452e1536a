"""`Bundle`, a whole conversation as it is imported or exported."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct

from ...errors import InvalidInputError
from ...records import MAX_COUNT, Attachment, Conversation, Count, Message, Revision
from ..conversations.deleted_ids import Marker
from ..usage.ledger import LedgerEntry

_Hash = Annotated[str, Meta(pattern=r"^[0-9a-z*]*$")]


class Notes(Struct, omit_defaults=True):
    """What the store knows of a message beyond its record."""

    revisions: list[Revision] = []
    deltas: Count = 0
    request_hash: _Hash | None = None
    host_hash: _Hash | None = None


class Bundle(Struct, kw_only=True):
    """A conversation with all its messages and its attachments' records."""

    conversation: Conversation
    messages: list[Message]
    attachments: list[Attachment] = []
    notes: dict[str, Notes] | None = None
    """By message id. Only the store's own exports have notes. Their records are copied exactly."""
    title_seq: Count | None = None


class Remains(Struct, kw_only=True):
    """A part of what outlives conversations: model calls' usage, and the markers of deletions."""

    ledger: list[LedgerEntry] = []
    deleted: list[Marker] = []


def check_exact(bundle: Bundle, files: Mapping[str, tuple[str, int]]) -> None:
    """Raise `InvalidInputError` unless the store's own export can be copied as it is.

    `files` has the hash and the size of the bytes that came with it, by their attachment's id.
    """
    latest, versions = bundle.conversation.version, [message.version for message in bundle.messages]
    in_order = [message.seq for message in bundle.messages] == list(range(1, len(versions) + 1))
    is_unique = len({m.id for m in bundle.messages}) == len(set(versions)) == len(versions)
    in_range = all(0 <= version <= latest < MAX_COUNT for version in (0, *versions))
    if not (in_order and is_unique and in_range):
        raise InvalidInputError("Its messages' `id`, `seq` and `version` don't fit together.")
    for record in bundle.attachments:
        if files.get(record.id) != (record.sha256, record.size):
            raise InvalidInputError(
                f"The bytes of its attachment {record.id} are missing or wrong."
            )
