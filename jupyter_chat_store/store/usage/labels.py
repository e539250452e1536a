"""Finds the conversations' titles, tags, sources and paths, which label a report's rows.

Many conversations share a tag or a source, so SQL groups by those. Titles and paths are only in the
records, and a report by them has about a row for each conversation anyway.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import msgspec
from sqlalchemy import ColumnElement, Table, bindparam, func, select

from ...records import Conversation
from ..engine.prepared import Utf8
from ..engine.schema import conversations, tags
from ..engine.sql_runner import mine, same_conversation
from ..engine.stored_json import Codec, lenient
from ..engine.transaction import Transaction


class Labels(msgspec.Struct, gc=False):
    """The fields of a `Conversation` that reports read from its record."""

    id: str
    title: str | None
    path: str | None
    root: str | None


_IDS_PER_QUERY = 500
_CODEC = Codec(Conversation)
_DECODER = msgspec.json.Decoder(Labels)
_c = conversations.c
_RECORDS = select(_c.id, Utf8(_c.record)).where(
    mine(conversations), _c.id.in_(bindparam("ids", expanding=True))
)


def source_of(table: Table) -> ColumnElement[str]:
    """The source of each row's conversation, for a query of a table that has `conversation_id`."""
    its_conversation = _c.owner == table.c.owner, _c.id == table.c.conversation_id
    return select(_c.source).where(*its_conversation).scalar_subquery()


def tags_of(table: Table) -> ColumnElement[str]:
    """Like `source_of`, for all of the conversation's tags as one text. `split_tags` reads it."""
    # Commas separate the tags, so a tag's own commas are escaped, as they would be in a URL.
    quoted = func.replace(func.replace(tags.c.tag, "%", "%25"), ",", "%2C")
    joined = func.aggregate_strings(quoted, ",")
    return select(joined).where(same_conversation(tags, table)).scalar_subquery()


def split_tags(joined: str) -> list[str]:
    return [unquote(tag) for tag in joined.split(",")]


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
