"""Conversations: making, finding, changing and deleting them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from operator import attrgetter
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, select

from ..errors import NotFoundError
from ..ids import is_id
from ..records import Conversation
from . import attachments, markers
from .prepared import Prepared
from .schema import conversations, instant, tags
from .search import fts5
from .transaction import CONVERSATION, Change, Transaction, encode, mine, within

CHAT_METADATA = "chat_metadata"
"""Where `metadata` keeps what a host knows of the chat as a whole."""

decode = msgspec.json.Decoder(Conversation).decode

_THIS = mine(conversations) & (conversations.c.id == CONVERSATION)
_NOTES = ("record", "last_seq", "title_seq", "retained_from", "imported", "unindexed")
_READ = Prepared(select(*(conversations.c[name] for name in _NOTES)).where(_THIS))
_UPDATE = Prepared(conversations.update().where(_THIS))
# The fields behind `_filing_columns`, which seldom change.
_filing_of = attrgetter("source", "host_id", "root", "path", "pinned", "archived", "expires_at")


class Draft(msgspec.Struct):
    """A conversation in a write. Whatever changes it calls `next_version`, and it is saved."""

    tx: Transaction
    id: str
    record: Conversation
    last_seq: int
    title_seq: int | None
    retained_from: datetime
    imported: bool
    as_loaded: tuple[Any, ...]
    """What `save` compares it with."""
    is_changed: bool = False

    def next_version(self) -> int:
        self.is_changed = True
        self.record.version += 1
        self.record.updated_at = self.tx.now
        return self.record.version


@contextmanager
def editing(tx: Transaction, conversation_id: str) -> Iterator[Draft]:
    draft = load(tx, conversation_id)
    yield draft
    save(draft)


def load(tx: Transaction, conversation_id: str) -> Draft:
    """The backend's write lock is what keeps `seq` and `version` free of gaps and repeats."""
    stored, last_seq, title_seq, retained_from, imported, unindexed = _row(tx, conversation_id)
    record = decode(stored)
    as_loaded = stored, _filing_of(record), _active_at(record), unindexed
    notes = last_seq, title_seq, instant(retained_from), imported
    return Draft(tx, conversation_id, record, *notes, as_loaded)


def save(draft: Draft) -> None:
    if not draft.is_changed:
        return
    tx, (stored, filing, active_at, unindexed) = draft.tx, draft.as_loaded
    record = draft.record = tx.scope.masker.mask(draft.record)
    # To name a column is to rewrite its indexes, even with the value that it had.
    indexed = {} if _filing_of(record) == filing else _filing_columns(record)
    if _active_at(record) != active_at:
        indexed["active_at"] = _active_at(record)
    if not unindexed:
        indexed["unindexed"] = True
    tx.write(
        _UPDATE,
        draft.id,
        record=encode(record, over=stored),
        last_seq=draft.last_seq,
        title_seq=draft.title_seq,
        retained_from=draft.retained_from,
        **indexed,
    )
    tx.changes.append(Change(draft.id, record.version, "updated"))


def find(tx: Transaction, conversation_id: str) -> Conversation | None:
    found = tx.quick(_READ, conversation_id).fetchall()
    return decode(found[0][0]) if found else None


def get(tx: Transaction, conversation_id: str) -> Conversation:
    return decode(_row(tx, conversation_id)[0])


def where(tx: Transaction, *rules: ColumnElement[bool]) -> list[Conversation]:
    statement = select(conversations.c.record).where(mine(conversations), *rules)
    return [decode(record) for record in tx.run(statement).scalars()]


def salvage(conversation_id: str, stored: str) -> Conversation:
    """Enough to delete it by. A user who spoils their own rows must not stop an admin's pruning."""
    try:
        return msgspec.structs.replace(decode(stored), id=conversation_id)
    except (msgspec.DecodeError, RecursionError):
        return Conversation(id=conversation_id)


def require(tx: Transaction, conversation_id: str) -> None:
    _row(tx, conversation_id)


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
        active_at=_active_at(new),
        **_filing_columns(new),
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
    old = salvage(conversation_id, _row(tx, conversation_id)[0])
    if old.host_id is not None:
        markers.leave(tx, old.id, old.host_id, location_of(old))
    attachments.remove(tx, old.id)
    tx.run(conversations.delete().where(_THIS), old.id)
    fts5.note_erasure(tx)
    tx.changes.append(Change(old.id, old.version + 1, "deleted"))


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


def _row(tx: Transaction, conversation_id: str) -> Any:
    found = tx.quick(_READ, checked(conversation_id)).fetchall()
    if not found:
        raise _not_found(conversation_id)
    return found[0]


def _not_found(conversation_id: str) -> NotFoundError:
    return NotFoundError(
        f"There is no conversation with the id {conversation_id[:200]!r}.", "conversation_not_found"
    )


def _rooted(record: Conversation, root: str) -> Conversation:
    record.root = None if record.path is None else record.root or root
    return record


def _active_at(record: Conversation) -> datetime:
    return record.last_message_at or record.created_at


def _filing_columns(record: Conversation) -> dict[str, Any]:
    return {
        "source": record.source,
        "host_id": record.host_id,
        "location": location_of(record),
        "pinned": record.pinned,
        "archived": record.archived,
        "expires_at": record.expires_at,
    }


def _index_tags(tx: Transaction, record: Conversation) -> None:
    for tag in {tag.replace("\0", "\ufffd") for tag in record.tags}:
        tx.insert(tags, conversation_id=record.id, tag=tag)
