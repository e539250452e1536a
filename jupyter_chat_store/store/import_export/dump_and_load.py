"""Reads a whole conversation into memory as a `Bundle`, and stores a bundle."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace
from sqlalchemy import select

from ...credentials.redaction import MASK
from ...jsonsafe import as_text
from ...records import Conversation, Message
from ..attachments import attachments
from ..blobs import Upload
from ..conversations import conversations, deleted_ids, rows
from ..conversations.conversations import ConversationEdit
from ..conversations.rows import Row
from ..engine.schema import conversations as table
from ..engine.schema import ledger as ledger_table
from ..engine.sql_runner import mine
from ..engine.transaction import Transaction
from ..usage import ledger
from . import journal, matching, merging, snapshots
from .bundles import Bundle, Notes, Remains, check_exact
from .catalog import Catalog
from .journal import ConversationEntry, Entry
from .matching import LoadResult, Rules
from .spill import Spill

_GIVEN = (
    *("id", "title", "tags", "pinned", "archived", "metadata", "source", "host_id", "path", "root"),
    *("forked_from", "created_at", "expires_at"),
)


def all_ids(tx: Transaction) -> Sequence[str]:
    return tx.execute(select(table.c.id).where(mine(table)).order_by(table.c.id)).scalars().all()


def dump(tx: Transaction, conversation_id: str) -> Bundle:
    """The whole conversation, less any damaged rows. The messages are numbered without gaps."""
    with Spill() as spill:
        return snapshots.whole(tx, conversation_id, spill).as_bundle()


def load(
    tx: Transaction,
    bundle: Bundle,
    files: Mapping[str, Upload],
    rules: Rules,
    import_id: str | None,
) -> LoadResult:
    """Add what the store lacks of the bundle. `files` has its attachments' bytes, by their ids."""
    plan = matching.plan(Catalog(tx), bundle, rules)
    if plan.result == "deleted" or (plan.result == "unchanged" and not plan.takes_file):
        return plan.result
    entry, record = Entry(), plan.conversation
    if not plan.is_stored:
        entry.cleared_markers = deleted_ids.of_conversation(tx, record.id)
        deleted_ids.clear(tx, record.id)
        new = Conversation(**{name: getattr(record, name) for name in _GIVEN})
        if plan.takes_file:  # `merge` gives it the file, and takes that from any other.
            new.root = new.path = None
        conversations.insert(tx, new, imported=True)
    with conversations.editing(tx, record.id) as edit:
        last_seq, version = edit.last_seq, journal.latest_change(edit) if plan.is_stored else 0
        if bundle.notes is None:
            plan.new = [matching.as_stored(tx, message) for message in plan.new]
            plan.grown = [matching.as_stored(tx, message) for message in plan.grown]
        calls = {call.id: m.id for m in (*plan.new, *plan.grown) for call in m.generations}
        entry.call_ids = _not_in_ledger(tx, list(calls))
        entry.shared_calls = {id_: calls[id_] for id_ in calls.keys() - entry.call_ids}
        rewinds = []
        if bundle.notes is None or plan.is_stored:
            rewinds = merging.merge(edit, bundle, plan, files)
        else:
            _copy(edit, bundle, bundle.notes, files)
    if import_id and plan.result != "unchanged":
        entry.conversation = ConversationEntry(
            id=edit.id,
            created_at=edit.record.created_at,
            is_new=not plan.is_stored,
            last_seq_before=last_seq,
            version_before=version,
            version_after=edit.record.version,
            labels=journal.labels_of(edit),
            rewinds=rewinds,
        )
        journal.add(tx, import_id, entry)
    return plan.result


def load_hidden_calls(
    tx: Transaction, bundle: Bundle, replies: Sequence[Message], rules: Rules, import_id: str
) -> None:
    """Count the calls of `replies` for a stored bundle's conversation, without storing them."""
    owner = matching.plan(Catalog(tx), bundle, rules).conversation.id
    priced = [matching.as_stored(tx, reply) for reply in replies]
    entries = [ledger.entry_of(owner, m.id, call) for m in priced for call in m.generations]
    for start in range(0, len(entries), rows.IDS_PER_QUERY):
        load_remains(tx, Remains(ledger=entries[start : start + rows.IDS_PER_QUERY]), import_id)


def load_remains(tx: Transaction, remains: Remains, import_id: str) -> None:
    """Add what outlives conversations in another store: its usage, and its markers of deletions."""
    entry = Entry(
        call_ids=_not_in_ledger(tx, [call.generation_id for call in remains.ledger]),
        added_markers=deleted_ids.add_missing(tx, remains.deleted),
    )
    ledger.add_missing(tx, remains.ledger)
    if entry.call_ids or entry.added_markers:
        journal.add(tx, import_id, entry)


def _not_in_ledger(tx: Transaction, call_ids: Sequence[str]) -> list[str]:
    column, known = ledger_table.c.generation_id, set[str]()
    for start in range(0, len(call_ids), rows.IDS_PER_QUERY):
        some = column.in_(call_ids[start : start + rows.IDS_PER_QUERY])
        known.update(tx.execute(select(column).where(mine(ledger_table), some)).scalars())
    return [call_id for call_id in call_ids if call_id not in known]


def _copy(
    edit: ConversationEdit, bundle: Bundle, notes: dict[str, Notes], files: Mapping[str, Upload]
) -> None:
    """Fill a new conversation from the store's own export, keeping its versions and revisions."""
    tx, given = edit.tx, bundle.conversation
    check_exact(bundle, {id_: (upload.sha256, upload.size) for id_, upload in files.items()})
    records = {record.id: attachments.put(tx, edit.id, record) for record in bundle.attachments}
    for message in bundle.messages:
        note = notes.get(message.id, Notes())
        message = replace(
            message, attachments=[records[a.id] for a in message.attachments if a.id in records]
        )
        row = Row(message, note.deltas, note.request_hash, note.host_hash)
        if MASK in as_text(tx.context.masker.mask([message, *(r.body for r in note.revisions)])):
            row = row.without_hashes()  # Release 0.1.0 exported hashes of unmasked text.
        rows.save(edit, row, keeps_version=True)
        by_version = {r.version: r for r in note.revisions if 0 <= r.version <= given.version}
        for revision in by_version.values():
            masked = replace(revision, body=tx.context.masker.mask(revision.body))
            encoded = rows.REVISION_CODEC.in_utf8(masked)
            rows.add_revision(edit, message.seq, revision.version, encoded)
    for attachment_id in records:
        tx.context.blobs.keep(files[attachment_id])
    edit.title_seq, edit.is_changed = bundle.title_seq, True
    stamps = {
        name: getattr(given, name) for name in ("title", "version", "updated_at", "last_message_at")
    }
    edit.record = replace(edit.record, **stamps)
