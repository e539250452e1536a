"""Reads the files of an import into transcripts, one at a time. All the functions here block."""

import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import IO, Any

import msgspec

from ..errors import InvalidInputError
from ..formats import LogReader, is_loose_message, jupyter_ai_2_markdown, log_reader_of, reader_of
from ..formats.transcript import FindFile, OtherFormatError, Reading, Transcript
from ..jsonsafe import json_safe
from ..providers.payload import Payload
from .json_stream import END_OF_LIST, LARGEST_VALUE, TOO_LARGE, Unreadable, values
from .refusals import of_entry, of_near_miss, of_text
from .sources import ARCHIVE_ERRORS, Member, Source

# A log is read a line at a time and much of it is dropped, so it may be larger than other entries.
LARGEST_LOG = 2**30
# How many of a file's first lines may show that it is a log.
_LOG_HEAD = 20
_START_BYTES = 1024
_JSON_START = re.compile(r'[\[\s]*(?:[{"]|$)')
_TORN_END = (
    "The last line is incomplete, and was left out. If the agent is still writing, import the file"
    " again later."
)


class Skipped(msgspec.Struct):
    """Something that was not imported, and why."""

    name: str
    """The file, or the part of a file, that was left out."""
    reason: str
    """Why it was left out."""


@dataclass
class _WholeFile:
    """Takes the place of an entry's JSON, for a file that is one conversation from end to end."""

    read: Callable[[], Transcript]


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
                        yield name, Skipped(name, of_entry(entry)) if reading is None else reading
                    if not stream.closed:
                        progress(done + stream.tell(), total)
        except (*ARCHIVE_ERRORS, OSError) as error:
            yield str(member.path), Skipped(str(member.path), f"It can't be read: {error}.")
        done += member.size
        progress(done, total)


def is_training_set(member: Member) -> bool:
    """Whether a file looks like a training set, such as `train.jsonl`, rather than someone's chats.

    A training set has several examples, in a form such as OpenAI's fine-tuning lines or ShareGPT,
    and nothing else. Only the file's first entries are read.
    """
    try:
        with member.open() as stream:
            first = (e for e in islice(_entries(stream), 5) if not isinstance(e, _WholeFile))
            found = [_read("", entry, lambda _: None) for entry in first]
    except (*ARCHIVE_ERRORS, OSError):
        return False
    chats = [one for one in found if isinstance(one, Transcript)]
    return len(chats) > 1 and all(chat.may_be_training_data for chat in chats)


def _entries(stream: IO[bytes]) -> Iterator[Any]:
    """Yield each conversation in a file: as its JSON, as a `_WholeFile`, or as an `Unreadable`."""
    start = stream.read(_START_BYTES)
    stream.seek(0)
    encoding = json.detect_encoding(start[:4])
    text = start.decode(encoding, "replace").lstrip()
    if jupyter_ai_2_markdown.matches(text):
        yield _WholeFile(lambda: _read_markdown(stream, encoding))
        return
    found, head = values(stream), []
    for value in islice(found, _LOG_HEAD):
        head.append(value)
        line = Payload(value)
        if reader := log_reader_of(line):
            yield _WholeFile(partial(_read_log, reader, chain(head, found), stream))
            return
        if reader_of(line) or is_loose_message(line):
            break
    if head and all(isinstance(v, Unreadable) for v in head) and not _JSON_START.match(text):
        yield Unreadable(of_text(text, head[0].reason))
    else:
        yield from _gathered(chain(_drained(head), found), stream)


def _drained(head: list[Any]) -> Iterator[Any]:
    """Yield the list's items and forget them, so that their memory can be used again."""
    while head:
        yield head.pop(0)


def _gathered(found: Iterator[Any], stream: IO[bytes]) -> Iterator[Any]:
    """Pass on a file's values, but gather its bare messages into one conversation."""
    loose: list[Any] = []
    size = position = 0
    for value in chain(found, [END_OF_LIST]):
        before, position = position, position if stream.closed else stream.tell()
        if value is END_OF_LIST:
            if loose:
                yield TOO_LARGE if size > LARGEST_VALUE else {"messages": loose}
            loose, size = [], 0
        elif is_loose_message(Payload(value)) or (loose and _may_be_message(Payload(value))):
            size += position - before
            if size <= LARGEST_VALUE or not loose:
                loose.append(value)
        else:
            yield {"messages": value} if isinstance(value, list) else value


def _may_be_message(item: Payload) -> bool:
    """Whether a value that follows some bare messages is another, even if it is an odd one."""
    return "type" in item or "role" in item


def _read_markdown(stream: IO[bytes], encoding: str) -> Transcript:
    try:
        text = io.TextIOWrapper(stream, encoding).read(LARGEST_VALUE + 1)
    except UnicodeError:
        raise InvalidInputError("It is not text in UTF-8 or UTF-16. Save it as UTF-8.") from None
    if len(text) > LARGEST_VALUE:
        raise InvalidInputError(TOO_LARGE.reason)
    return jupyter_ai_2_markdown.read(text)


def _read_log(reader: LogReader, found: Iterator[Any], stream: IO[bytes]) -> Transcript:
    """Read an agent's log. A line that is not JSON costs only itself, and gets a warning."""
    unreadable, ends_unreadable = 0, False

    def lines() -> Iterator[Payload]:
        nonlocal unreadable, ends_unreadable
        for value in found:
            if not stream.closed and stream.tell() > LARGEST_LOG:
                raise InvalidInputError(f"It is a log of over {LARGEST_LOG // 2**20:,} MiB.")
            ends_unreadable = isinstance(value, Unreadable)
            if ends_unreadable:
                unreadable += 1
            elif value is not END_OF_LIST:
                yield Payload(json_safe(value))

    transcript = reader.read(lines())
    if ends_unreadable:
        transcript.warnings[_TORN_END] += 1
    if unreadable > ends_unreadable:
        transcript.warnings["A line is not JSON, and was left out."] += unreadable - ends_unreadable
    return transcript


def _read(name: str, entry: Any, find_file: FindFile) -> Reading | Skipped | None:
    """Read an entry with its format's reader. Returns None if it is in no known format."""
    if isinstance(entry, Unreadable):
        return Skipped(name, entry.reason)
    try:
        if isinstance(entry, _WholeFile):
            return entry.read()
        payload = Payload(json_safe(entry))
        reader = reader_of(payload)
        return reader.read(payload, find_file) if reader else None
    except OtherFormatError as error:
        return Skipped(name, of_near_miss(str(error)))
    except (InvalidInputError, msgspec.ValidationError) as error:
        return Skipped(name, str(error))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, OSError) as error:
        return Skipped(name, f"A field is missing or has the wrong type: {error!r:.200}.")


def _name(member: Member, entry: Any, number: int) -> str:
    title = Payload(entry).text("title", "name", "conversation.title")
    name = f"{member.path}, entry {number}" + (f" ({title[:80]})" if title else "")
    is_whole_file = isinstance(entry, Unreadable | _WholeFile)
    return str(json_safe(str(member.path) if is_whole_file else name))


def _is_named_as_conversations(member: Member) -> bool:
    name = member.path.name.lower()
    return name.endswith(".chat") or name.startswith("conversations")
