"""Conversations: making, finding, changing and deleting them."""

import base64
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import exists, func, select, tuple_

from ..errors import InvalidInputError, NotFoundError
from ..ids import is_id
from ..queries import ConversationQuery, TagCount
from ..records import Conversation, Id, Time
from . import attachments, markers
from .schema import conversations, tags
from .transaction import CONVERSATION, Change, Transaction, encode, mine, within

CHAT_METADATA = "chat_metadata"
"""Where `metadata` keeps what a host knows of the chat as a whole."""

decode = msgspec.json.Decoder(Conversation).decode

_THIS = mine(conversations) & (conversations.c.id == CONVERSATION)
_READ = select(conversations.c.record).where(_THIS)
_EXISTS = select(conversations.c.last_seq).where(_THIS)
_NOTES = ("last_seq", "title_seq", "retained_from", "imported")
# On a shared database, this lock is what keeps `seq` and `version` free of gaps and repeats.
_LOCK = _READ.add_columns(*(conversations.c[name] for name in _NOTES)).with_for_update()
_UPDATE = conversations.update().where(_THIS)


@dataclass
class Draft:
    """A locked conversation. Whatever changes it calls `next_version`, and it is then saved."""

    tx: Transaction
    record: Conversation
    last_seq: int
    title_seq: int | None
    retained_from: datetime
    imported: bool
    is_changed: bool = False

    @property
    def id(self) -> str:
        return self.record.id

    def next_version(self) -> int:
        self.is_changed = True
        self.record.version += 1
        self.record.updated_at = self.tx.now
        return self.record.version


@contextmanager
def editing(tx: Transaction, conversation_id: str) -> Iterator[Draft]:
    row = _row(tx, _LOCK, conversation_id)
    draft = Draft(tx, decode(row.record), *row[1:])
    yield draft
    if draft.is_changed:
        draft.record = tx.scope.masker.mask(draft.record)
        tx.run(
            _UPDATE,
            draft.id,
            record=encode(draft.record, over=row.record),
            last_seq=draft.last_seq,
            title_seq=draft.title_seq,
            retained_from=draft.retained_from,
            unindexed=True,
            **_lookups(draft.record),
        )
        tx.changes.append(Change(draft.id, draft.record.version, "updated"))


def find(tx: Transaction, conversation_id: str) -> Conversation | None:
    stored = tx.run(_READ, conversation_id).scalar()
    return decode(stored) if stored else None


def get(tx: Transaction, conversation_id: str) -> Conversation:
    return decode(_row(tx, _READ, conversation_id).record)


def require(tx: Transaction, conversation_id: str) -> None:
    _row(tx, _EXISTS, conversation_id)


def insert(tx: Transaction, new: Conversation, *, imported: bool = False) -> Conversation:
    """One that is `imported` is retained from now, however old its messages are."""
    new = tx.scope.masker.mask(new)
    new.version, new.updated_at, new.title = 1, tx.now, new.title or None
    tx.insert(
        conversations,
        id=new.id,
        record=encode(new),
        last_seq=0,
        retained_from=tx.now if imported else min(new.created_at, tx.now),
        imported=imported,
        indexed_version=0,
        unindexed=True,
        **_lookups(new),
    )
    _index_tags(tx, new)
    tx.changes.append(Change(new.id, new.version, "created"))
    return new


def create(tx: Transaction, new: Conversation, root: str) -> tuple[Conversation, bool]:
    """An explicit request for the conversation, which also lifts an earlier deletion's marker."""
    host_id = markers.clear(tx, new.id)
    if stored := find(tx, new.id):
        return stored, False
    new.host_id = new.host_id or host_id
    return insert(tx, _rooted(new, root)), True


def update(draft: Draft, new: Conversation, root: str) -> None:
    old, new = draft.record, draft.tx.scope.masker.mask(_rooted(new, root))
    new.title = new.title or None
    if new.title != old.title:
        draft.title_seq = None
    draft.record = new
    draft.next_version()
    if new.tags != old.tags:
        draft.tx.run(tags.delete().where(within(tags)), draft.id)
        _index_tags(draft.tx, new)


def delete(tx: Transaction, conversation_id: str) -> None:
    old = decode(_row(tx, _LOCK, conversation_id).record)
    if old.host_id is not None:
        markers.leave(tx, old.id, old.host_id, location_of(old))
    attachments.remove(tx, old.id)
    tx.run(conversations.delete().where(_THIS), old.id)
    tx.note_erasure()
    tx.changes.append(Change(old.id, old.version + 1, "deleted"))


def page_json(tx: Transaction, query: ConversationQuery, root: str) -> bytes:
    c = conversations.c
    statement = (
        select(c.record, c.active_at, c.id)
        .where(mine(conversations), c.archived == query.archived)
        .order_by(c.active_at.desc(), c.id.desc())
        .limit(query.limit + 1)
    )
    wanted = {
        c.source: query.source,
        c.host_id: query.host_id,
        c.pinned: query.pinned,
        c.location: None if query.path is None else location(root, query.path),
    }
    statement = statement.where(
        *(col == value for col, value in wanted.items() if value is not None)
    )
    if query.tag is not None:
        tagged = (mine(tags), tags.c.conversation_id == c.id, tags.c.tag == query.tag)
        statement = statement.where(exists().where(*tagged))
    if query.cursor:
        statement = statement.where(tuple_(c.active_at, c.id) < _read_cursor(query.cursor))
    rows = tx.run(statement).all()
    shown, cursor = rows[: query.limit], None
    if len(rows) > query.limit:
        position = msgspec.json.encode((shown[-1].active_at, shown[-1].id))
        cursor = base64.urlsafe_b64encode(position).decode()
    records = [msgspec.Raw(row.record) for row in shown]
    return msgspec.json.encode({"conversations": records, "next_cursor": cursor})


def tag_counts(tx: Transaction) -> list[TagCount]:
    found = tx.run(select(tags.c.tag, func.count()).where(mine(tags)).group_by(tags.c.tag))
    return [TagCount(*row) for row in sorted(found)]


def location(root: str, path: str) -> str:
    """The absolute path, which is the same under whichever root a file is reached."""
    return os.path.normpath(f"{root.rstrip('/')}/{path}")


def location_of(record: Conversation) -> str | None:
    return location(record.root, record.path) if record.root and record.path else None


def checked(conversation_id: str) -> str:
    """Keeps text that no id can be, such as NUL, away from the database."""
    if not is_id(conversation_id):
        raise _not_found(conversation_id)
    return conversation_id


def _row(tx: Transaction, statement: Any, conversation_id: str) -> Any:
    row = tx.run(statement, checked(conversation_id)).first()
    if row is None:
        raise _not_found(conversation_id)
    return row


def _not_found(conversation_id: str) -> NotFoundError:
    return NotFoundError(
        f"There is no conversation with the id {conversation_id[:200]!r}.", "conversation_not_found"
    )


def _rooted(record: Conversation, root: str) -> Conversation:
    record.root = None if record.path is None else record.root or root
    return record


def _lookups(record: Conversation) -> dict[str, Any]:
    return {
        "source": record.source,
        "host_id": record.host_id,
        "location": location_of(record),
        "pinned": record.pinned,
        "archived": record.archived,
        "active_at": record.last_message_at or record.created_at,
        "expires_at": record.expires_at,
    }


def _index_tags(tx: Transaction, record: Conversation) -> None:
    for tag in {tag.replace("\0", "\ufffd") for tag in record.tags}:
        tx.insert(tags, conversation_id=record.id, tag=tag)


def _read_cursor(cursor: str) -> tuple[datetime, str]:
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(cursor), type=tuple[Time, Id])
    except (ValueError, msgspec.DecodeError):
        raise InvalidInputError("Invalid `cursor`: pass a `next_cursor` as it was given.") from None
