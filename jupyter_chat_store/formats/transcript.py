"""`Transcript`, which a format's reader returns, and the helpers that readers share."""

import base64
import hashlib
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import IO, Any

from ..errors import InvalidInputError
from ..ids import fit_id
from ..records import Attachment, Conversation, Message
from ..store import Bundle, Remains

_LONG_AGO = datetime.min.replace(tzinfo=UTC)
_EMPTY_REPLY = "The model's reply was empty."

Opener = Callable[[], IO[bytes]]
FindFile = Callable[[str], tuple[str, Opener] | None]
"""Finds the file in the same import whose name begins with an id. Gives its name and opener."""


class OtherFormatError(InvalidInputError):
    """An entry resembles a reader's format, but the reader can't account for its content."""


@dataclass
class Transcript:
    """One conversation as it was read from a file, ready to be stored."""

    conversation: Conversation
    messages: list[Message] = field(default_factory=list)
    files: list[tuple[Attachment, Opener]] = field(default_factory=list)
    branches: list[Callable[[], "Transcript"]] = field(default_factory=list)
    """A function to read each hidden branch, such as a reply that was regenerated."""
    hidden_replies: list[Message] = field(default_factory=list)
    """The hidden branches' own replies that used tokens. They count even if no branch is stored."""
    exact: Bundle | None = None
    """For our own export, the records to store exactly as they are."""
    warnings: Counter[str] = field(default_factory=Counter)
    """What the reader could not place, as a sentence for the report, and how often it happened."""
    may_be_training_data: bool = False
    """Whether this has the form of an example in a training set, such as a fine-tuning line."""
    _file_counts: Counter[str] = field(default_factory=Counter)

    @property
    def latest_time(self) -> datetime:
        """The last message's time, to use for a following message that has no time of its own."""
        return self.messages[-1].created_at if self.messages else self.conversation.created_at

    def keep_unplaced(self, owner: Message | Conversation, what: str, value: Any) -> None:
        """Keep a value that the reader doesn't understand in `metadata.unplaced`, and warn of it.

        Args:
            owner: The message that the value came with, or else the conversation.
            what: The value's kind, to begin the warning, such as "A part of type `video`".
            value: The value, as it is in the file.
        """
        owner.metadata.setdefault("unplaced", []).append(value)
        self.warn_unplaced(what)

    def warn_unplaced(self, what: str) -> None:
        """Warn of something that the reader doesn't understand, and has put in `metadata`."""
        self.warnings[f"{what[:200]} was not understood, and is kept in `metadata`."] += 1

    def add_unless_blank(self, message: Message) -> None:
        """Append a message, unless it holds nothing and nothing went wrong with it.

        A blank reply that used tokens is still appended, so that its model call is counted. It is
        a notice, because it says nothing.
        """
        if message.status != "complete" or not self.is_blank(message):
            self.messages.append(message)
        elif _used_tokens(message):
            message.body, message.notice = _EMPTY_REPLY, True
            self.messages.append(message)

    def count_hidden(self, hidden: "Transcript") -> None:
        """Count the model calls of messages that are not in this transcript's visible branch."""
        self.hidden_replies += [*filter(_used_tokens, hidden.messages), *hidden.hidden_replies]

    def is_blank(self, message: Message) -> bool:
        """Whether a message has no content of any kind. An empty result of a tool is content."""
        return not (
            message.body.strip()
            or message.reasoning
            or message.tool_calls
            or message.tool_call_id
            or message.references
            or self._file_counts[message.id]
            or "unplaced" in message.metadata
        )

    def attach(
        self, message: Message, name: str, mime_type: str | None, source: Opener | bytes
    ) -> None:
        """Attach a file to a message. The attachment's id is the same on every import."""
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
        """Attach a file that is given as a `data:` URL or as base64. Returns False if it is not."""
        head, _, payload = data.rpartition(",")
        try:
            # Google's clients write the URL-safe alphabet. This call takes both.
            content = base64.b64decode(payload, altchars=b"-_", validate=True)
        except ValueError:
            return False
        self.attach(
            message, name, head.removeprefix("data:").partition(";")[0] or mime_type, content
        )
        return True


def _used_tokens(message: Message) -> bool:
    return any(call.input_tokens or call.output_tokens for call in message.generations)


Reading = Transcript | Remains
"""What a reader returns. Only our own export has usage records beside its conversations."""


def conversation_from(source: str, host_id: str, **fields: Any) -> Conversation:
    """A conversation whose id comes from `host_id`, its id in the program that exported it.

    A field that is None keeps its default.
    """
    given = {name: value for name, value in fields.items() if value is not None}
    return Conversation(id=fit_id(host_id), source=source, host_id=fit_id(host_id), **given)


def digest(*values: object) -> str:
    """An id made from JSON values, for something that has none. Equal values give the same id."""
    hashed = hashlib.sha256()
    for piece in json.JSONEncoder(sort_keys=True).iterencode(values):  # All at once may be huge.
        hashed.update(piece.encode())
    return hashed.hexdigest()[:32]


def time_of(value: Any) -> datetime | None:
    """A time from seconds, milliseconds or ISO text, or else None. The default zone is UTC."""
    try:
        if isinstance(value, str):
            time = datetime.fromisoformat(value)
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def with_numbers(usage: Any) -> Any:
    """A copy of a usage object, in which each count that was written as text is a number."""
    if isinstance(usage, dict):
        return {key: with_numbers(value) for key, value in usage.items()}
    is_count = isinstance(usage, str) and re.fullmatch(r"\s*\d{1,15}(\.0+)?\s*", usage)
    return int(float(usage)) if is_count else usage


def rest_of(entry: Mapping[str, Any], *used: str) -> dict[str, Any]:
    """The fields of `entry` other than those `used`, to keep as metadata."""
    return {key: value for key, value in entry.items() if key not in used and value is not None}


def paragraphs(texts: Iterable[str | None]) -> str:
    """Join texts with an empty line between them, leaving out those that are blank."""
    return "\n\n".join(text for text in texts if text and not text.isspace())


def with_branches(
    parents: Mapping[str, str | None],
    shown: str | None,
    written: Callable[[str], Any],
    read: Callable[[Iterable[str]], Transcript],
    has_usage: bool = False,
) -> Transcript:
    """Read a tree of messages: the path to `shown` is the transcript, and the others are branches.

    Args:
        parents: The id of each message's parent, by the message's id.
        shown: The last message of the visible path. If there is no such message, the path ends
            at the leaf that was written last.
        written: Gives the time at which a message was written.
        read: Makes a transcript from the ids of a path's messages.
        has_usage: Whether the format has token counts. If so, `read` is also given the ids of all
            the hidden messages at once, to find their model calls.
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

    visible = read(path := path_to(shown))
    if has_usage and (hidden := parents.keys() - path):
        with suppress(InvalidInputError):  # A hidden message must not cost the visible ones.
            visible.count_hidden(read([node for node in parents if node in hidden]))
    visible.branches = [partial(branch, leaf) for leaf in leaves if leaf != shown]
    return visible
