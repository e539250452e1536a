"""Conversations: making, finding, changing and deleting them.

If a conversation's record is damaged, a stand-in is made from the other columns of its row, so
that its messages can still be read and written. The damaged record is left as it is.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from operator import attrgetter
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, bindparam, func, select

from ... import tag_limit
from ...errors import DamagedError, NotFoundError
from ...ids import is_id
from ...records import Conversation, TagChanges
from ...validation import parse, patched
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
LAST_PATH = "last_path"
"""Where `metadata` keeps the path of a chat file that is gone, so that it can be restored there."""
ABOUT_THE_FILE = (CHAT_METADATA, LAST_PATH)
"""The keys of `metadata` that describe the chat's file, and that no user has set."""

CODEC = Codec(Conversation)

_THIS = mine(conversations) & (conversations.c.id == CONVERSATION)
_RECORD = Utf8(conversations.c.record)
_NOTES = ("last_seq", "title_seq", "retained_from", "imported", "unindexed")
_READ = Prepared(select(_RECORD, *(conversations.c[name] for name in _NOTES)).where(_THIS))
_UPDATE = Prepared(conversations.update().where(_THIS))
_REMOVE_TAG = Prepared(tags.delete().where(within(tags), tags.c.tag == bindparam("tag")))
# The fields that `_indexed_columns` is made from. They seldom change.
_indexed_fields_of = attrgetter(
    "source", "host_id", "root", "path", "pinned", "archived", "expires_at"
)


class ConversationEdit(msgspec.Struct):
    """A conversation that has been loaded to be changed, with its row's bookkeeping columns.

    Code that changes it must call `next_version`, or `save` will write nothing.
    """

    tx: Transaction
    id: str
    record: Conversation
    last_seq: int
    title_seq: int | None
    retained_from: datetime
    imported: bool
    as_loaded: tuple[Any, ...]
    """The values as they were loaded, so that `save` can tell what changed."""
    damage: DamagedError | None
    """Set if `record` is only a stand-in for a damaged record."""
    is_changed: bool = False

    def next_version(self) -> int:
        """Mark the conversation as changed, and return its new version."""
        self.is_changed = True
        self.record.version += 1
        self.record.updated_at = self.tx.now
        return self.record.version


@contextmanager
def editing(tx: Transaction, conversation_id: str) -> Iterator[ConversationEdit]:
    """Load a conversation, and save it when the block ends without an error."""
    edit = load(tx, conversation_id)
    yield edit
    save(edit)


def load(tx: Transaction, conversation_id: str) -> ConversationEdit:
    """Load a conversation, or raise `NotFoundError`.

    Its row needs no lock of its own. An owner's writes never overlap, and that keeps `seq` and
    `version` free of gaps and repeats.
    """
    stored, last_seq, title_seq, retained_from, imported, unindexed = _row(tx, conversation_id)
    record, damage = _read(tx, conversation_id, stored)
    as_loaded = stored, _indexed_fields_of(record), _active_at(record), unindexed
    notes = last_seq, title_seq, instant(retained_from), imported
    return ConversationEdit(tx, conversation_id, record, *notes, as_loaded, damage)


def save(edit: ConversationEdit) -> None:
    """Mask and store the conversation, if it has changed."""
    if not edit.is_changed:
        return
    tx, (stored, indexed_fields, active_at, unindexed) = edit.tx, edit.as_loaded
    record = edit.record = tx.context.masker.mask(edit.record)
    # Set only the indexed columns that changed. Setting a column rewrites its indexes, even if the
    # value is the same.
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
    """Like `get`, but returns None if there is no such conversation."""
    found = tx.execute_prepared(_READ, conversation_id).fetchall()
    return _read(tx, conversation_id, found[0][0])[0] if found else None


def get(tx: Transaction, conversation_id: str) -> Conversation:
    """The conversation's record, or a stand-in if that is damaged. Raises `NotFoundError`."""
    return load(tx, conversation_id).record


def get_undamaged(tx: Transaction, conversation_id: str) -> Conversation:
    """Like `get`, but raises instead of returning a stand-in. For records that a caller sees."""
    edit = load(tx, conversation_id)
    if edit.damage:
        raise edit.damage
    return edit.record


def where(tx: Transaction, *rules: ColumnElement[bool]) -> list[Conversation]:
    """The owner's conversations that meet all the conditions."""
    statement = select(conversations.c.id, _RECORD).where(mine(conversations), *rules)
    found: Any = tx.execute(statement).all()
    return [_read(tx, id_, stored)[0] for id_, stored in found]


def require(tx: Transaction, conversation_id: str) -> None:
    """Raise `NotFoundError` unless the conversation exists."""
    _row(tx, conversation_id)


def insert(tx: Transaction, new: Conversation, *, imported: bool = False) -> Conversation:
    """Store a new conversation.

    If it is `imported`, its retention is counted from now, however old its messages are.
    """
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
    _index_tags(tx, new.id, new.tags)
    tx.changes.append(Change(new.id, new.version, "created"))
    return new


def create(tx: Transaction, new: Conversation, root: str) -> tuple[Conversation, bool]:
    """Create a conversation for a caller, unless it exists. Also returns whether it is new.

    If a conversation with this id was deleted, the store forgets that (see `deleted_ids.py`).
    """
    tag_limit.check(new.tags, tx.context.max_tags)
    host_id = deleted_ids.clear(tx, new.id)
    if find(tx, new.id):
        return get_undamaged(tx, new.id), False
    new.host_id = new.host_id or host_id
    return insert(tx, _rooted(new, root)), True


def changed(tx: Transaction, record: Conversation, changes: object) -> Conversation:
    """A copy of the record with a caller's new values for fields, and tags added or removed."""
    if not isinstance(changes, Mapping):
        return patched(record, changes)  # This raises the usual error.
    fields = dict(changes)
    of_tags = {name: fields.pop(name) for name in TagChanges.__struct_fields__ if name in fields}
    new = patched(record, fields)
    if of_tags:
        wanted = parse(of_tags, TagChanges)
        removed = set(wanted.remove_tags)
        new.tags = list(
            dict.fromkeys([*(t for t in new.tags if t not in removed), *wanted.add_tags])
        )
    tag_limit.check(new.tags, tx.context.max_tags, had=record.tags)
    return new


def update(edit: ConversationEdit, new: Conversation, root: str) -> None:
    """Replace the conversation's record with `new`."""
    if edit.damage:
        raise edit.damage
    old, new = edit.record, edit.tx.context.masker.mask(_rooted(new, root))
    new.title = new.title or None
    if new.title != old.title:
        edit.title_seq = None
    edit.record = new
    edit.next_version()
    if new.tags != old.tags:
        indexed = edit.tx.execute(select(tags.c.tag).where(within(tags)), edit.id).scalars().all()
        _index_tags(edit.tx, edit.id, new.tags, indexed)


def delete(tx: Transaction, conversation_id: str, *, leaves_markers: bool = True) -> None:
    """Delete a conversation. Its markers keep its file from bringing it back."""
    old = get(tx, conversation_id)
    if old.host_id is not None and leaves_markers:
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
    """Return the id, or raise `NotFoundError` if it can't be an id.

    This keeps text such as NUL away from the database.
    """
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
    """Make a record for a damaged conversation from the other columns of its row."""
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
    """Give the record a `root` if, and only if, it has a `path`."""
    record.root = None if record.path is None else record.root or root
    return record


def _active_at(record: Conversation) -> datetime:
    return record.last_message_at or record.created_at


def _indexed_columns(record: Conversation) -> dict[str, Any]:
    """The columns that copy fields of the record, so that conversations can be found by them."""
    return {
        "source": record.source,
        "host_id": record.host_id,
        "location": location_of(record),
        "pinned": record.pinned,
        "archived": record.archived,
        "expires_at": record.expires_at,
    }


def _index_tags(
    tx: Transaction, conversation_id: str, wanted: Sequence[str], indexed: Sequence[str] = ()
) -> None:
    """Make the conversation's rows in the `tags` table go from `indexed` to `wanted`."""
    old, new = set(indexed), {tag.replace("\0", "\ufffd") for tag in wanted}
    # In sorted order, neighbouring rows go to the same pages of the indexes.
    for tag in sorted(old - new):
        tx.execute_later(_REMOVE_TAG, conversation_id, tag=tag)
    for tag in sorted(new - old):
        tx.execute_later(insert_into(tags), conversation_id=conversation_id, tag=tag)
