"""Reads and writes our own export, which loses nothing.

A conversation is one JSON object. Its attachments' bytes are in its `files`, in base64, or else
beside it in an archive, named by their hashes. An archive also has the *ledger*: the usage of every
model call, including those of deleted conversations. And it has the *markers* of deleted chats,
which are ids without any text.
"""

import base64
import io
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import IO, TypeVar

import msgspec

from ..errors import InvalidInputError
from ..providers.payload import Payload
from ..records import Attachment
from ..store import Bundle, Remains, Snapshot
from .json_pieces import Fields, compact
from .transcript import FindFile, Reading, Transcript

T = TypeVar("T")

NAME = "jupyter-chat-store"
VERSION = 1

_HEAD = {"format": NAME, "format_version": VERSION}
_CHUNK = 3 * 2**18  # Base64 can be joined only at multiples of three bytes.


def matches(entry: Payload) -> bool:
    return entry.text("format") == NAME


def read(entry: Payload, find_file: FindFile) -> Reading:
    if not 1 <= (entry.count("format_version") or 0) <= VERSION:
        raise InvalidInputError("Its `format_version` needs a newer release of jupyter-chat-store.")
    if "ledger" in entry:
        return _in_utc(msgspec.convert(entry.value, Remains))
    bundle = _in_utc(msgspec.convert(entry.value, Bundle))
    bundle.notes = {key: _in_utc(notes) for key, notes in (bundle.notes or {}).items()}
    transcript = Transcript(bundle.conversation, bundle.messages, exact=bundle)
    for record in bundle.attachments:
        if isinstance(inline := entry.object("files").get(record.sha256), str):
            transcript.files.append((record, partial(io.BytesIO, base64.b64decode(inline))))
        elif found := find_file(record.sha256):
            transcript.files.append((record, found[1]))
    return transcript


def _in_utc(value: T) -> T:
    """Convert every time in the records to UTC, in place.

    The store takes these records as they are, and another program may have rewritten the file.
    """
    if isinstance(value, list):
        value[:] = map(_in_utc, value)
    elif isinstance(value, msgspec.Struct):
        for name, item in msgspec.structs.asdict(value).items():
            if isinstance(item, datetime):
                setattr(value, name, item.astimezone(UTC))
            else:
                _in_utc(item)
    return value


def encode(bundle: Bundle) -> bytes:
    """A conversation as JSON, without its attachments' bytes."""
    return msgspec.json.encode(_HEAD | msgspec.structs.asdict(bundle))


def encode_remains(remains: Remains) -> bytes:
    """It always has a `ledger`, so release 0.1.0 reads it, and only misses the markers."""
    return msgspec.json.encode(_HEAD | msgspec.structs.asdict(remains))


def pieces(snapshot: Snapshot, open_file: Callable[[Attachment], IO[bytes]]) -> Iterator[bytes]:
    """A conversation as `encode` gives it, and with its attachments' bytes, a piece at a time."""
    notes = Fields(snapshot.notes)
    for message_id, revisions in snapshot.revisions.items():
        notes[message_id] = Fields(
            revisions=iter(revisions), **msgspec.to_builtins(notes[message_id])
        )
    fields = _HEAD | {
        "conversation": snapshot.conversation,
        "messages": iter(snapshot.messages),
        "attachments": snapshot.attachments,
        "notes": notes,
        "title_seq": snapshot.title_seq,
    }
    for number, (name, value) in enumerate(fields.items()):
        yield (b"," if number else b"{") + f'"{name}":'.encode()
        yield from compact(value)
    yield b',"files":{'
    for number, record in enumerate({a.sha256: a for a in snapshot.attachments}.values()):
        yield b"," * bool(number) + f'"{record.sha256}":"'.encode()
        with open_file(record) as file:
            while chunk := file.read(_CHUNK):
                yield base64.b64encode(chunk)
        yield b'"'
    yield b"}}\n"
