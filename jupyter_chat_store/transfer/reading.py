"""Reads the files of an import into transcripts, one at a time. All the functions here block.

A loop's variable would keep one conversation in memory while the next is read, hence each `del`.
"""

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
from .json_cursor import CHUNK, LARGEST_VALUE
from .json_stream import END_OF_LIST, TOO_LARGE, OverBudget, Unreadable, title_of, values
from .memory_budget import Budget, MemoryLimit
from .refusals import of_entry, of_near_miss, of_text
from .sources import ARCHIVE_ERRORS, Member, Source

# A log is read a line at a time and much of it is dropped, so it may be larger than other entries.
LARGEST_LOG = 2**30
# How many of a file's first lines may show that it is a log.
_LOG_HEAD = 20
# The text may take four bytes a character, and is also split into lines.
_MARKDOWN_PER_CHARACTER = 8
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
    source: Source, progress: Callable[[int, int], None], memory: MemoryLimit | None = None
) -> Iterator[tuple[str, Reading | Skipped]]:
    """Yield each entry's name for the report, with what was read from it or why it was skipped."""
    total, done = sum(member.size for member in source.texts), 0
    for member in source.texts:
        # Unknown content is reported only in a file that should hold conversations, because an
        # export or a folder has other JSON files too.
        must_hold_some = member.is_asked_for or _is_named_as_conversations(member)
        try:
            with member.open() as stream:
                budget, number = Budget(memory), 0
                for entry in _entries(stream, budget):
                    name = _name(member, entry, number := number + 1)
                    reading = _read(name, entry, source.find_file, budget)
                    must_hold_some |= reading is not None and not isinstance(entry, Unreadable)
                    is_lines = member.path.suffix.lower() in (".jsonl", ".ndjson")
                    is_reported = must_hold_some or (is_lines and reading is not None)
                    if is_reported and reading is None:
                        reading = Skipped(name, of_entry(entry))
                    del entry
                    if is_reported and reading is not None:
                        yield name, reading
                    del reading
                    if not stream.closed:
                        progress(done + stream.tell(), total)
        except (*ARCHIVE_ERRORS, OSError) as error:
            yield str(member.path), Skipped(str(member.path), f"It can't be read: {error}.")
        done += member.size
        progress(done, total)


def is_training_set(member: Member, memory: MemoryLimit | None = None) -> bool:
    """Whether a file looks like a training set, such as `train.jsonl`, rather than someone's chats.

    A training set has several examples, in a form such as OpenAI's fine-tuning lines or ShareGPT,
    and nothing else. Only the file's first entries are read.
    """
    budget = Budget(memory)

    def is_example(entry: Any) -> bool | None:
        """None if the entry is no conversation."""
        found = None if isinstance(entry, _WholeFile) else _read("", entry, lambda _: None, budget)
        return found.may_be_training_data if isinstance(found, Transcript) else None

    try:
        with member.open() as stream:
            first = list(map(is_example, islice(_entries(stream, budget), 5)))
    except (*ARCHIVE_ERRORS, OSError):
        return False
    return first.count(True) > 1 and False not in first


def _entries(stream: IO[bytes], budget: Budget) -> Iterator[Any]:
    """Yield each conversation in a file: as its JSON, as a `_WholeFile`, or as an `Unreadable`."""
    start = stream.read(_START_BYTES)
    stream.seek(0)
    encoding = json.detect_encoding(start[:4])
    text = start.decode(encoding, "replace").lstrip()
    if jupyter_ai_2_markdown.matches(text):
        yield _WholeFile(lambda: _read_markdown(stream, encoding, budget))
        return
    found, head = values(stream, budget), []
    for value in islice(found, _LOG_HEAD):
        head.append(value)
        del value
        if reader := log_reader_of(Payload(head[-1])):
            lines = chain(_drained(head), found)
            yield _WholeFile(partial(_read_log, reader, lines, stream, budget))
            return
        if reader_of(Payload(head[-1])) or is_loose_message(Payload(head[-1])):
            break
    if head and all(isinstance(v, Unreadable) for v in head) and not _JSON_START.match(text):
        yield Unreadable(of_text(text, head[0].reason))
    else:
        yield from _gathered(chain(_drained(head), found), stream, budget)


def _drained(head: list[Any]) -> Iterator[Any]:
    """Yield the list's items and forget them, so that their memory can be used again."""
    while head:
        yield head.pop(0)


def _gathered(found: Iterator[Any], stream: IO[bytes], budget: Budget) -> Iterator[Any]:
    """Pass on a file's values, but gather its bare messages into one conversation."""
    loose: list[Any] = []
    size = position = used_by_loose = 0
    # A value that was over the budget may have been a bare message. The others must not be stored
    # without it, so the rest of that list's bare messages are dropped.
    has_loose = lacks_one = False
    for value in chain(found, [END_OF_LIST]):
        before, position = position, position if stream.closed else stream.tell()
        ready: list[Any] = []
        if value is END_OF_LIST:
            if loose:
                ready.append(TOO_LARGE if size > LARGEST_VALUE else {"messages": loose})
            loose, size, used_by_loose, has_loose, lacks_one = [], 0, 0, False, False
        elif is_loose_message(Payload(value)) or (has_loose and _may_be_message(Payload(value))):
            size, has_loose = size + position - before, True
            if not lacks_one and (size <= LARGEST_VALUE or not loose):
                loose.append(value)
                used_by_loose = budget.used
        elif isinstance(value, OverBudget):
            if not (has_loose and lacks_one):
                ready.append(value)
            loose, used_by_loose, lacks_one = [], 0, True
        else:
            ready.append({"messages": value} if isinstance(value, list) else value)
        del value
        yield from _drained(ready)
        budget.used = used_by_loose


def _may_be_message(item: Payload) -> bool:
    """Whether a value that follows some bare messages is another, even if it is an odd one."""
    return "type" in item or "role" in item


def _read_markdown(stream: IO[bytes], encoding: str, budget: Budget) -> Transcript:
    file, pieces, size = io.TextIOWrapper(stream, encoding), list[str](), 0
    try:
        while size <= LARGEST_VALUE and not budget.is_over and (piece := file.read(CHUNK)):
            pieces.append(piece)
            size += len(piece)
            budget.add_text(_MARKDOWN_PER_CHARACTER * len(piece))
    except UnicodeError:
        raise InvalidInputError("It is not text in UTF-8 or UTF-16. Save it as UTF-8.") from None
    if budget.is_over:
        raise InvalidInputError(budget.refusal)
    if size > LARGEST_VALUE:
        raise InvalidInputError(TOO_LARGE.reason)
    return jupyter_ai_2_markdown.read("".join(_drained(pieces)))


def _read_log(
    reader: LogReader, found: Iterator[Any], stream: IO[bytes], budget: Budget
) -> Transcript:
    """Read an agent's log. A line that is not JSON costs only itself, and gets a warning."""
    unreadable, ends_unreadable, budget.is_log = 0, False, True

    def lines() -> Iterator[Payload]:
        nonlocal unreadable, ends_unreadable
        for value in found:
            if isinstance(value, OverBudget):
                raise InvalidInputError(value.reason)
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


def _read(name: str, entry: Any, find_file: FindFile, budget: Budget) -> Reading | Skipped | None:
    """Read an entry with its format's reader. Returns None if it is in no known format."""
    if isinstance(entry, Unreadable):
        return Skipped(name, entry.reason)
    try:
        reading = entry.read() if isinstance(entry, _WholeFile) else _read_json(entry, find_file)
        if isinstance(reading, Transcript) and not budget.can_store(reading):
            return Skipped(name, budget.refusal)
        return reading
    except OtherFormatError as error:
        return Skipped(name, of_near_miss(str(error)))
    except (InvalidInputError, msgspec.ValidationError) as error:
        return Skipped(name, str(error))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, OSError) as error:
        return Skipped(name, f"A field is missing or has the wrong type: {error!r:.200}.")


def _read_json(entry: Any, find_file: FindFile) -> Reading | None:
    payload = Payload(json_safe(entry))
    reader = reader_of(payload)
    return reader.read(payload, find_file) if reader else None


def _name(member: Member, entry: Any, number: int) -> str:
    title = entry.title if isinstance(entry, OverBudget) else title_of(entry)
    name = f"{member.path}, entry {number}" + (f" ({title[:80]})" if title else "")
    is_whole_file = isinstance(entry, Unreadable | _WholeFile) and not isinstance(entry, OverBudget)
    return str(json_safe(str(member.path) if is_whole_file else name))


def _is_named_as_conversations(member: Member) -> bool:
    name = member.path.name.lower()
    return name.endswith(".chat") or name.startswith("conversations")
