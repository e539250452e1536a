"""Reads the conversations' titles, tags, sources and paths, which label a report's rows."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import msgspec
from sqlalchemy import bindparam, select

from ...records import Conversation
from ..engine.prepared import Utf8
from ..engine.schema import conversations
from ..engine.sql_runner import mine
from ..engine.stored_json import Codec, lenient
from ..engine.transaction import Transaction


class Labels(msgspec.Struct, gc=False):
    """The fields of a `Conversation` that reports need."""

    id: str
    title: str | None
    tags: tuple[str, ...]
    source: str
    path: str | None
    root: str | None


_IDS_PER_QUERY = 500
_CODEC = Codec(Conversation)
_DECODER = msgspec.json.Decoder(Labels)
_c = conversations.c
_RECORDS = select(_c.id, Utf8(_c.record)).where(
    mine(conversations), _c.id.in_(bindparam("ids", expanding=True))
)


def labels_of(tx: Transaction, ids: Collection[str]) -> Iterator[Labels]:
    """The labels of the conversations with these ids, apart from any deleted or damaged ones."""
    wanted = sorted(ids)  # Neighbouring ids are on the same pages of the index.
    for start in range(0, len(wanted), _IDS_PER_QUERY):
        found: Any = tx.execute(_RECORDS, ids=wanted[start : start + _IDS_PER_QUERY])
        for conversation_id, stored in found.all():
            if (labels := _decode(stored)) and labels.id == conversation_id:
                yield labels


def _decode(stored: bytes) -> Labels | None:
    if _CODEC.is_current(stored):  # It is as it was written, so its other fields need no check.
        with suppress(*lenient.ERRORS):
            return _DECODER.decode(stored)
    record = _CODEC.decode(stored)
    return msgspec.convert(record, Labels, from_attributes=True) if record else None
