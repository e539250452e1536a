"""Reads the files of an import into transcripts, one at a time. All the functions here block."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import IO, Any

import msgspec

from ..errors import InvalidInputError
from ..formats import is_loose_message, reader_of
from ..formats.transcript import FindFile, Reading, Transcript
from ..jsonsafe import json_safe
from ..providers.payload import Payload
from .json_stream import END_OF_LIST, LARGEST_VALUE, TOO_LARGE, Unreadable, values
from .sources import ARCHIVE_ERRORS, Member, Source

_UNKNOWN = "It is not a conversation in any format that is known."


class Skipped(msgspec.Struct):
    """Something that was not imported, and why."""

    name: str
    reason: str


def readings(
    source: Source, progress: Callable[[int, int], None]
) -> Iterator[tuple[str, Reading | Skipped]]:
    """Yield each entry's name for the report, with what was read from it or why it was skipped."""
    total, done = sum(member.size for member in source.texts), 0
    for member in source.texts:
        # Unknown content is reported only in a file that should hold conversations, because an
        # export or a folder has other JSON files too.
        must_hold_some = member.is_asked_for or _is_named_as_conversations(member)
        try:
            with member.open() as stream:
                for number, entry in enumerate(_entries(stream), 1):
                    name = _name(member, entry, number)
                    reading = _read(name, entry, source.find_file)
                    must_hold_some |= reading is not None and not isinstance(entry, Unreadable)
                    is_lines = member.path.suffix.lower() in (".jsonl", ".ndjson")
                    if must_hold_some or (is_lines and reading is not None):
                        yield name, Skipped(name, _UNKNOWN) if reading is None else reading
                    if not stream.closed:
                        progress(done + stream.tell(), total)
        except (*ARCHIVE_ERRORS, OSError) as error:
            yield str(member.path), Skipped(str(member.path), f"It can't be read: {error}.")
        done += member.size
        progress(done, total)


def is_training_set(member: Member) -> bool:
    """Whether a file looks like a training set, such as `train.jsonl`, rather than someone's chats.

    A training set has several examples, in a form such as OpenAI's fine-tuning lines or ShareGPT.
    Only the file's first entries are read.
    """
    try:
        with member.open() as stream:
            found = [_read("", entry, lambda _: None) for entry in islice(_entries(stream), 5)]
    except (*ARCHIVE_ERRORS, OSError):
        return False
    return sum(isinstance(one, Transcript) and one.may_be_training_data for one in found) > 1


def _entries(stream: IO[bytes]) -> Iterator[Any]:
    """Yield the JSON of each conversation in a file.

    Bare messages, in an array or one on each line, are gathered into one conversation.
    """
    loose: list[Any] = []
    size = position = 0
    for value in chain(values(stream), [END_OF_LIST]):
        before, position = position, position if stream.closed else stream.tell()
        if value is END_OF_LIST:
            if loose:
                yield TOO_LARGE if size > LARGEST_VALUE else {"messages": loose}
            loose, size = [], 0
        elif is_loose_message(Payload(value)) or (loose and "type" in Payload(value)):
            size += position - before
            if size <= LARGEST_VALUE or not loose:
                loose.append(value)
        else:
            yield {"messages": value} if isinstance(value, list) else value


def _read(name: str, entry: Any, find_file: FindFile) -> Reading | Skipped | None:
    """Read an entry with its format's reader. Returns None if it is in no known format."""
    if isinstance(entry, Unreadable):
        return Skipped(name, entry.reason)
    payload = Payload(json_safe(entry))
    reader = reader_of(payload)
    try:
        return reader.read(payload, find_file) if reader else None
    except (InvalidInputError, msgspec.ValidationError) as error:
        return Skipped(name, str(error))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, OSError) as error:
        return Skipped(name, f"A field is missing or has the wrong type: {error!r:.200}.")


def _name(member: Member, entry: Any, number: int) -> str:
    title = Payload(entry).text("title", "name", "conversation.title")
    name = f"{member.path}, entry {number}" + (f" ({title[:80]})" if title else "")
    return str(json_safe(str(member.path) if isinstance(entry, Unreadable) else name))


def _is_named_as_conversations(member: Member) -> bool:
    name = member.path.name.lower()
    return name.endswith(".chat") or name.startswith("conversations")
