"""The journal: a list of the imports, with what each of them added, so that it can be undone.

It holds ids and numbers, and no text of any conversation. So it can outlive what it describes.
"""

import zlib
from collections import defaultdict
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import bindparam, exists, func, select

from ...errors import NotFoundError
from ...ids import is_id
from ...jsonsafe import safe_text
from ...records import Time
from ..conversations.conversations import ABOUT_THE_FILE, ConversationEdit
from ..conversations.deleted_ids import Marker
from ..engine.prepared import Prepared
from ..engine.schema import attachments, flags, import_entries, imports, messages
from ..engine.sql_runner import insert_into, mine, within
from ..engine.transaction import Transaction, encode

_e = import_entries.c
_LOOSE_FILES = Prepared(
    select(attachments.c.id).where(within(attachments), attachments.c.message_id.is_(None))
)
_LAST_NUMBER = Prepared(
    select(func.max(_e.number)).where(mine(import_entries), _e.import_id == bindparam("_id"))
)
_ABOUT = Prepared(select(_e.import_id, _e.number, _e.record).where(within(import_entries)))
_LONGEST_NAME = 500
_OFFER_ANSWERED = "import_offer_answered"


class Key(NamedTuple):
    """Names one entry of the journal."""

    import_id: str
    number: int


class ImportRecord(Struct):
    """An import that can be undone."""

    id: str
    """The id by which to undo the import."""
    name: str
    """The name of what was imported, such as a file's."""
    created_at: Time
    """When the import was made."""
    imported: int
    """How many conversations it created."""
    updated: int
    """How many stored conversations it added to."""


class Rewind(Struct):
    """How to turn a reply that an import completed back into the unfinished one."""

    message_id: str
    way_back: Any
    attachment_ids: list[str]
    """The attachments that the reply gained."""


class ConversationEntry(Struct, kw_only=True, omit_defaults=True):
    """What an import did to one conversation."""

    id: str
    created_at: datetime
    is_new: bool
    last_seq_before: int
    version_before: int
    """The `latest_change` before the import."""
    version_after: int
    labels: int
    """From `labels_of`, to tell whether the user has since renamed or filed the conversation."""
    rewinds: list[Rewind] = []


class Entry(Struct, kw_only=True, omit_defaults=True):
    """What one write of an import did."""

    conversation: ConversationEntry | None = None
    call_ids: list[str] = []
    """The model calls that are in the ledger only because of imports, and leave with this entry."""
    shared_calls: dict[str, str] = {}
    """The calls that the ledger had already, each with the id of its message in this import."""
    added_markers: list[Marker] = []
    cleared_markers: list[Marker] = []
    """The markers of the deleted conversation that was brought back."""


def labels_of(edit: ConversationEdit) -> int:
    """A checksum of what a user can change in a conversation, other than its messages."""
    record = edit.record
    own_title = record.title if edit.title_seq is None else None
    labels = own_title, record.tags, record.pinned, record.archived, record.expires_at
    metadata = {key: value for key, value in record.metadata.items() if key not in ABOUT_THE_FILE}
    files = sorted(id_ for (id_,) in edit.tx.execute_prepared(_LOOSE_FILES, edit.id).fetchall())
    return zlib.crc32(msgspec.json.encode([labels, metadata, files], order="sorted"))


def latest_change(edit: ConversationEdit) -> int:
    """The version at which one of the conversation's messages last changed."""
    newest = select(func.max(messages.c.version)).where(within(messages))
    return edit.tx.execute(newest, edit.id).scalar() or 0


def begin(tx: Transaction, import_id: str, name: str) -> None:
    name = tx.context.masker.mask(safe_text(name))[:_LONGEST_NAME]
    tx.execute_prepared(insert_into(imports), id=import_id, name=name, created_at=tx.now)


def add(tx: Transaction, import_id: str, entry: Entry) -> None:
    change = entry.conversation
    if change and change.is_new:
        # Earlier entries under this id are about a conversation that has since been deleted.
        for key, earlier in _about(tx, change.id):
            earlier.conversation = None
            update(tx, key, earlier)
    ((last,),) = tx.execute_prepared(_LAST_NUMBER, _id=import_id).fetchall()
    tx.execute_later(
        insert_into(import_entries),
        import_id=import_id,
        number=(last or 0) + 1,
        **_columns(entry),
    )


def update(tx: Transaction, key: Key, entry: Entry) -> None:
    tx.execute(import_entries.update().where(*_is_entry(key)).values(_columns(entry)))


def listing(tx: Transaction, limit: int) -> list[ImportRecord]:
    """The latest imports, the newest first."""
    own = mine(import_entries), _e.import_id == imports.c.id
    counts = (
        select(func.count(_e.conversation_id.distinct())).where(*own, rule).scalar_subquery()
        for rule in (_e.is_new, ~_e.is_new)
    )
    statement = select(imports.c.id, imports.c.name, imports.c.created_at, *counts)
    newest = statement.where(mine(imports)).order_by(imports.c.created_at.desc()).limit(limit)
    found: Any = tx.execute(newest)
    return [ImportRecord(*row) for row in found]


def keys(tx: Transaction, import_id: str) -> list[Key]:
    """The keys of an import's entries, the last first. Raises `NotFoundError`."""
    is_listed = exists().where(mine(imports), imports.c.id == import_id)
    if not (is_id(import_id) and tx.execute(select(is_listed)).scalar()):
        raise NotFoundError(
            f"There is no import with the id {import_id[:200]!r}. It may have been undone.",
            "import_not_found",
        )
    own = select(_e.number).where(mine(import_entries), _e.import_id == import_id)
    return [Key(import_id, n) for n in tx.execute(own.order_by(_e.number.desc())).scalars()]


def sharers(tx: Transaction) -> dict[str, list[Key]]:
    """For each model call, the entries that have it in `shared_calls`, the oldest first."""
    shares = _e.record.contains('"shared_calls"', autoescape=True)
    statement = select(_e.import_id, _e.number, _e.record).where(mine(import_entries), shares)
    found: Any = tx.execute(statement.order_by(_e.import_id, _e.number))
    by_call = defaultdict(list)
    for import_id, number, stored in found:
        key = Key(import_id, number)
        for call_id in msgspec.json.decode(stored, type=Entry).shared_calls:
            by_call[call_id].append(key)
    return by_call


def find(tx: Transaction, key: Key) -> Entry | None:
    stored = tx.execute(select(_e.record).where(*_is_entry(key))).scalar()
    return msgspec.json.decode(stored, type=Entry) if stored else None


def remove(tx: Transaction, key: Key) -> None:
    tx.execute(import_entries.delete().where(*_is_entry(key)))


def note_undone(tx: Transaction, undone: ConversationEntry, version: int) -> None:
    """Record that at `version`, a conversation is again as it was before the entry `undone`.

    Undoing made new versions of it. An earlier import must not take those for the user's work.
    """
    for key, entry in _about(tx, undone.id):
        if entry.conversation and entry.conversation.version_after >= undone.version_before:
            entry.conversation.version_after = version
            update(tx, key, entry)


def end_if_empty(tx: Transaction, import_id: str) -> None:
    """Take an import off the list if nothing of it is left to undo."""
    has_entries = exists().where(mine(import_entries), _e.import_id == import_id)
    tx.execute(imports.delete().where(mine(imports), imports.c.id == import_id, ~has_entries))


def is_offer_answered(tx: Transaction) -> bool:
    """Whether the user has accepted or declined the offer to import the chat files they have."""
    is_set = exists().where(mine(flags), flags.c.name == _OFFER_ANSWERED)
    return bool(tx.execute(select(is_set)).scalar())


def answer_offer(tx: Transaction) -> None:
    if not is_offer_answered(tx):
        tx.execute_prepared(insert_into(flags), name=_OFFER_ANSWERED)


def _about(tx: Transaction, conversation_id: str) -> list[tuple[Key, Entry]]:
    """The entries of all imports about one conversation."""
    return [
        (Key(import_id, number), msgspec.json.decode(stored, type=Entry))
        for import_id, number, stored in tx.execute_prepared(_ABOUT, conversation_id).fetchall()
    ]


def _columns(entry: Entry) -> dict[str, Any]:
    change = entry.conversation
    return {
        "conversation_id": change.id if change else None,
        "is_new": change.is_new if change else None,
        "record": encode(entry),
    }


def _is_entry(key: Key) -> tuple[Any, ...]:
    return mine(import_entries), _e.import_id == key.import_id, _e.number == key.number
