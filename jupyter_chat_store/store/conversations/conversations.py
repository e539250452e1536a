"""Conversations: making, finding, changing and deleting them.

If a conversation's record is damaged, a stand-in is made from the other columns of its row, so
that its messages can still be read and written. The damaged record is left as it is.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from operator import attrgetter
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, func, select

from ...errors import DamagedError, NotFoundError
from ...ids import is_id
from ...records import Conversation
from ..attachments import attachments
from ..engine import erasures
from ..engine.prepared import Prepared, Utf8
from ..engine.schema import conversations, instant, messages, tags
from ..engine.sql_runner import CONVERSATION, insert_into, mine, within
from ..engine.stored_json import Codec
from ..engine.transaction import Change, Transaction
from . import deleted_ids

CHAT_METADATA = "chat_metadata"
"""Where `metadata` keeps what a host knows of the chat as a whole."""

CODEC = Codec(Conversation)

_THIS = mine(conversations) & (conversations.c.id == CONVERSATION)
_RECORD = Utf8(conversations.c.record)
_NOTES = ("last_seq", "title_seq", "retained_from", "imported", "unindexed")
_READ = Prepared(select(_RECORD, *(conversations.c[name] for name in _NOTES)).where(_THIS))
_UPDATE = Prepared(conversations.update().where(_THIS))
# The fields behind `_indexed_columns`, which seldom change.
_indexed_fields_of = attrgetter(
    "source", "host_id", "root", "path", "pinned", "archived", "expires_at"
)


class ConversationEdit(msgspec.Struct):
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
    damage: DamagedError | None
    """Set if `record` is only a stand-in for a damaged record."""
    is_changed: bool = False

    def next_version(self) -> int:
        self.is_changed = True
        self.record.version += 1
        self.record.updated_at = self.tx.now
        return self.record.version


@contextmanager
def editing(tx: Transaction, conversation_id: str) -> Iterator[ConversationEdit]:
    edit = load(tx, conversation_id)
    yield edit
    save(edit)


def load(tx: Transaction, conversation_id: str) -> ConversationEdit:
    """The backend's write lock is what keeps `seq` and `version` free of gaps and repeats."""
    stored, last_seq, title_seq, retained_from, imported, unindexed = _row(tx, conversation_id)
    record, damage = _read(tx, conversation_id, stored)
    as_loaded = stored, _indexed_fields_of(record), _active_at(record), unindexed
    notes = last_seq, title_seq, instant(retained_from), imported
    return ConversationEdit(tx, conversation_id, record, *notes, as_loaded, damage)


def save(edit: ConversationEdit) -> None:
    if not edit.is_changed:
        return
    tx, (stored, indexed_fields, active_at, unindexed) = edit.tx, edit.as_loaded
    record = edit.record = tx.context.masker.mask(edit.record)
    # To name a column is to rewrite its indexes, even with the value that it had.
    indexed = {} if _indexed_fields_of(record) == indexed_fields else _indexed_columns(record)
    if _active_at(record) != active_at:
        indexed["active_at"] = _active_at(record)
    if not unindexed:
        indexed["unindexed"] = True
    columns = {"last_seq": edit.last_seq, "retained_from": edit.retained_from, **indexed}
    if not edit.damage:
        columns |= {"record": CODEC.encode(record, over=stored), "title_seq": edit.title_seq}
    tx.execute_later(_UPDATE, edit.id, **columns)
    tx.changes.append(Change(edit.id, record.version, "updated"))


def find(tx: Transaction, conversation_id: str) -> Conversation | None:
    found = tx.execute_prepared(_READ, conversation_id).fetchall()
    return _read(tx, conversation_id, found[0][0])[0] if found else None


def get(tx: Transaction, conversation_id: str) -> Conversation:
    return load(tx, conversation_id).record


def get_undamaged(tx: Transaction, conversation_id: str) -> Conversation:
    """Like `get`, but raises instead of returning a stand-in. For records that a caller sees."""
    edit = load(tx, conversation_id)
    if edit.damage:
        raise edit.damage
    return edit.record


def where(tx: Transaction, *rules: ColumnElement[bool]) -> list[Conversation]:
    statement = select(conversations.c.id, _RECORD).where(mine(conversations), *rules)
    found: Any = tx.execute(statement).all()
    return [_read(tx, id_, stored)[0] for id_, stored in found]


def require(tx: Transaction, conversation_id: str) -> None:
    _row(tx, conversation_id)


def insert(tx: Transaction, new: Conversation, *, imported: bool = False) -> Conversation:
    """One that is `imported` is retained from now, however old its messages are."""
    new = tx.context.masker.mask(new)
    new.version, new.updated_at, new.title = 1, tx.now, new.title or None
    tx.execute_prepared(
        insert_into(conversations),
        id=new.id,
        record=CODEC.encode(new),
        last_seq=0,
        retained_from=tx.now if imported else min(new.created_at, tx.now),
        imported=imported,
        indexed_version=0,
        unindexed=True,
        active_at=_active_at(new),
        **_indexed_columns(new),
    )
    _index_tags(tx, new)
    tx.changes.append(Change(new.id, new.version, "created"))
    return new


def create(tx: Transaction, new: Conversation, root: str) -> tuple[Conversation, bool]:
    """An explicit request for the conversation, which also lifts an earlier deletion's marker."""
    host_id = deleted_ids.clear(tx, new.id)
    if find(tx, new.id):
        return get_undamaged(tx, new.id), False
    new.host_id = new.host_id or host_id
    return insert(tx, _rooted(new, root)), True


def update(edit: ConversationEdit, new: Conversation, root: str) -> None:
    if edit.damage:
        raise edit.damage
    old, new = edit.record, edit.tx.context.masker.mask(_rooted(new, root))
    new.title = new.title or None
    if new.title != old.title:
        edit.title_seq = None
    edit.record = new
    edit.next_version()
    if new.tags != old.tags:
        edit.tx.execute(tags.delete().where(within(tags)), edit.id)
        _index_tags(edit.tx, new)


def delete(tx: Transaction, conversation_id: str) -> None:
    old = get(tx, conversation_id)
    if old.host_id is not None:
        deleted_ids.remember(tx, old.id, old.host_id, location_of(old))
    attachments.remove(tx, old.id)
    tx.execute(conversations.delete().where(_THIS), old.id)
    erasures.note(tx)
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
    found = tx.execute_prepared(_READ, checked(conversation_id)).fetchall()
    if not found:
        raise _not_found(conversation_id)
    return found[0]


def _read(
    tx: Transaction, conversation_id: str, stored: bytes
) -> tuple[Conversation, DamagedError | None]:
    if record := CODEC.decode(stored, id=conversation_id):
        return record, None
    return _stand_in(tx, conversation_id), tx.context.damage.report(conversation_id)


def _stand_in(tx: Transaction, conversation_id: str) -> Conversation:
    columns = (column for column in conversations.c if column.name != "record")
    row = tx.execute(select(*columns).where(_THIS), conversation_id).one()
    newest = tx.execute(
        select(func.max(messages.c.version)).where(within(messages)), conversation_id
    )
    root, path = os.path.split(row.location) if row.location else (None, None)
    return Conversation(
        id=conversation_id,
        source=row.source,
        host_id=row.host_id,
        root=root,
        path=path,
        pinned=row.pinned,
        archived=row.archived,
        created_at=row.active_at,
        expires_at=row.expires_at,
        version=max(newest.scalar() or 1, row.indexed_version),
    )


def _not_found(conversation_id: str) -> NotFoundError:
    return NotFoundError(
        f"There is no conversation with the id {conversation_id[:200]!r}.", "conversation_not_found"
    )


def _rooted(record: Conversation, root: str) -> Conversation:
    record.root = None if record.path is None else record.root or root
    return record


def _active_at(record: Conversation) -> datetime:
    return record.last_message_at or record.created_at


def _indexed_columns(record: Conversation) -> dict[str, Any]:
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
        tx.execute_later(insert_into(tags), conversation_id=record.id, tag=tag)
