"""What a format's reader makes of one conversation, and what readers share."""

import base64
import hashlib
import io
import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import IO, Any

from ..ids import fit_id
from ..records import Attachment, Conversation, Message
from ..store import Bundle, LedgerEntry

_LONG_AGO = datetime.min.replace(tzinfo=UTC)

Opener = Callable[[], IO[bytes]]
FindFile = Callable[[str], tuple[str, Opener] | None]
"""Gives the name and bytes of the file, in the same archive, whose name begins with an id."""


@dataclass
class Transcript:
    conversation: Conversation
    messages: list[Message] = field(default_factory=list)
    files: list[tuple[Attachment, Opener]] = field(default_factory=list)
    branches: list[Callable[[], "Transcript"]] = field(default_factory=list)
    exact: Bundle | None = None
    """Set for our own export, which needs no interpreting."""
    _file_counts: Counter[str] = field(default_factory=Counter)

    @property
    def latest_time(self) -> datetime:
        """For a message that has no time of its own."""
        return self.messages[-1].created_at if self.messages else self.conversation.created_at

    def attach(
        self, message: Message, name: str, mime_type: str | None, source: Opener | bytes
    ) -> None:
        number = self._file_counts[message.id]
        self._file_counts[message.id] += 1
        record = Attachment(
            id=digest(message.id, name, number),
            message_id=message.id,
            name=name,
            mime_type=mime_type or "",
        )
        self.files.append(
            (record, (lambda: io.BytesIO(source)) if isinstance(source, bytes) else source)
        )

    def attach_inline(
        self, message: Message, name: str, data: str, mime_type: str | None = None
    ) -> bool:
        """Attach a `data:` URL or bare base64. False if it is neither."""
        head, _, payload = data.rpartition(",")
        try:
            content = base64.b64decode(payload, validate=True)
        except ValueError:
            return False
        self.attach(
            message, name, head.removeprefix("data:").partition(";")[0] or mime_type, content
        )
        return True


Reading = Transcript | list[LedgerEntry]


def conversation_from(source: str, host_id: str, **fields: Any) -> Conversation:
    given = {name: value for name, value in fields.items() if value is not None}
    return Conversation(id=fit_id(host_id), source=source, host_id=fit_id(host_id), **given)


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def time_of(value: Any) -> datetime | None:
    """From seconds, milliseconds or ISO text. A time without a zone is taken as UTC."""
    try:
        if isinstance(value, str):
            time = datetime.fromisoformat(value)
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def rest_of(entry: Mapping[str, Any], *used: str) -> dict[str, Any]:
    """What a reader didn't understand, to keep as metadata."""
    return {key: value for key, value in entry.items() if key not in used and value is not None}


def with_branches(
    parents: Mapping[str, str | None],
    shown: str | None,
    written: Callable[[str], Any],
    read: Callable[[Iterable[str]], Transcript],
) -> Transcript:
    """Read the path to `shown` through a tree of messages, with every other path as a branch.

    If there is no such message, the path ends at the leaf that was `written` last.
    """
    inner = set(parents.values())
    leaves = [node for node in parents if node not in inner]
    if shown not in parents:
        by_time = sorted(leaves or parents, key=lambda node: time_of(written(node)) or _LONG_AGO)
        shown = by_time[-1] if by_time else None

    def path_to(node: str | None) -> list[str]:
        path: dict[str, None] = {}
        while node is not None and node in parents and node not in path:
            path[node] = None
            node = parents[node]
        return list(reversed(path))

    def branch(other: str) -> Transcript:
        return read(path_to(other))

    visible = read(path_to(shown))
    visible.branches = [partial(branch, leaf) for leaf in leaves if leaf != shown]
    return visible
