"""Plans the import of a bundle: which conversation it continues, and what it adds. It only reads.

If the two have diverged, as with a copied file or a prompt that was edited in ChatGPT, the import
becomes a fork. The fork's id is made from the first message that it doesn't share, so a later
import finds the same fork even if it has grown.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from ...ids import fit_id, is_distinctive
from ...records import Conversation, ForkedFrom, Message
from ..conversations import deleted_ids, messages
from ..conversations.conversations import CHAT_METADATA, location_of
from ..engine.transaction import Transaction
from ..live_chats.chat_files import COPIED_FROM
from .bundles import Bundle, check_exact
from .catalog import Catalog, Outline, Rehearsal

LoadResult = Literal["imported", "updated", "unchanged", "deleted"]
"""`deleted` means that the user has deleted the conversation, and it was not brought back."""

CHAT_FILE = "jupyter-chat"
# In these sources, a conversation can lose or change its id, but its messages keep theirs.
KNOWN_BY_MESSAGES = (CHAT_FILE, "jupyter-ai-2")


@dataclass(frozen=True)
class Rules:
    """What planning needs to be told about the file that a bundle was read from."""

    revives: bool = True
    """Whether to bring back a conversation that the user has deleted."""
    has_other_file: Callable[[Conversation], bool] = lambda conversation: True
    """Whether a conversation's file still holds it, and is not this very file. This may block."""


@dataclass
class Plan:
    """What importing a bundle does."""

    conversation: Conversation
    """The conversation that the bundle continues, or else the one to create."""
    is_stored: bool
    new: list[Message] = field(default_factory=list)
    grown: list[Message] = field(default_factory=list)
    """Stored replies that were unfinished, as the bundle has them."""
    takes_file: bool = False
    """Whether the bundle's `.chat` file becomes the conversation's own."""
    was_deleted: bool = False

    @property
    def result(self) -> LoadResult:
        if not self.is_stored:
            return "deleted" if self.was_deleted else "imported"
        return "updated" if self.new or self.grown else "unchanged"

    def wanted_files(self, bundle: Bundle) -> set[str]:
        """The ids of the attachments to store. One that the user deleted is not brought back."""
        if self.was_deleted:
            return set()
        owners = {message.id for message in (*self.new, *self.grown)}
        return {a.id for a in bundle.attachments if not self.is_stored or a.message_id in owners}


def plan(catalog: Catalog, bundle: Bundle, rules: Rules) -> Plan:
    """Work out what the store lacks of the bundle."""
    is_exact = bundle.notes is not None
    found = _place_exact(catalog, bundle) if is_exact else _place(catalog, bundle, rules)
    had = catalog.outlines(found.conversation.id) if found.is_stored else {}
    incoming: dict[str, Message] = {}
    for message in bundle.messages:
        incoming.setdefault(message.id, message)
    found.new = [message for id_, message in incoming.items() if id_ not in had]
    for id_, outline in had.items():
        if outline.progress and id_ in incoming:
            later = as_stored(catalog.tx, incoming[id_])
            if outline.progress.is_passed_by(later, file_has_grown=bool(found.new)):
                found.grown.append(incoming[id_])
    if not rules.revives:
        _leave_out_deleted(catalog, bundle, found)
    if not found.is_stored and not is_exact:
        while catalog.find(found.conversation.id):  # An unrelated conversation has its id.
            found.conversation = replace(
                found.conversation, id=fit_id(f"{found.conversation.id} imported")
            )
    found.takes_file = not is_exact and _takes_file(bundle, found, had, rules)
    return found


def rehearse(
    tx: Transaction,
    bundle: Bundle,
    files: Mapping[str, tuple[str, int]],
    rules: Rules,
    rehearsal: Rehearsal,
) -> LoadResult:
    """Plan a bundle's import for a dry run, and remember what it would have stored."""
    found = plan(Catalog(tx, rehearsal), bundle, rules)
    if found.was_deleted:
        return found.result
    if bundle.notes is not None and not found.is_stored:
        check_exact(bundle, files)
    record, given = found.conversation, bundle.conversation
    if found.takes_file:
        record = replace(record, root=given.root, path=given.path, host_id=given.host_id)
    outlines = {
        message.id: Outline.of(as_stored(tx, message), may_grow=message.role == "assistant")
        for message in (*found.new, *found.grown)
    }
    rehearsal.add(replace(record, metadata={}), outlines)
    return found.result


def as_stored(tx: Transaction, message: Message) -> Message:
    """A copy of another program's message, masked and with its model calls summarized."""
    message = replace(message, attachments=[])
    messages.complete(tx, message, id=messages.shared_call_id(message))
    return tx.context.masker.mask(message)


def _place_exact(catalog: Catalog, bundle: Bundle) -> Plan:
    """Find where a conversation from the store's own export belongs.

    If another conversation has its id, it gets a new id that is the same at each import.
    """
    new = bundle.conversation
    while (stored := catalog.find(new.id)) and stored.created_at != new.created_at:
        new = replace(new, id=fit_id(f"{new.id} {new.created_at.timestamp()}"))
    return Plan(stored or new, stored is not None)


def _place(catalog: Catalog, bundle: Bundle, rules: Rules) -> Plan:
    """Find where a conversation from another program belongs."""
    new, incoming = bundle.conversation, bundle.messages
    relatives, passed = _relatives(catalog, bundle), set()
    while relatives:
        divergences = [(one, _divergence(catalog, one, bundle, rules)) for one in relatives]
        for relative, divergence in divergences:
            if divergence is None:
                return Plan(relative, True)
        source, at = max(divergences, key=lambda pair: pair[1] or 0)
        assert at is not None
        fork_id = fit_id(f"{source.id}:{incoming[at].id}")
        origin = ForkedFrom(
            conversation_id=source.id, message_id=incoming[at - 1].id if at else None
        )
        # A fork with a file keeps that file's id, by which it is found when the file is opened.
        host_id = new.host_id if new.path else fork_id
        new = replace(new, id=fork_id, host_id=host_id, forked_from=origin)
        passed.add(source.id)
        forks = catalog.known_as(fork_id)
        relatives = [one for one in forks if one.source == new.source and one.id not in passed]
    return Plan(new, False)


def _relatives(catalog: Catalog, bundle: Bundle) -> list[Conversation]:
    """The conversations that the bundle may continue, the likeliest first."""
    new, first_id = bundle.conversation, bundle.messages[0].id

    def is_related(stored: Conversation) -> bool:
        if stored.source == new.source and stored.host_id == new.host_id:
            return True
        # A `.chat` file can be made from a conversation of any source.
        may_be = new.source in (stored.source, CHAT_FILE)
        return may_be and not catalog.outlines(stored.id).keys().isdisjoint(ids)

    ids = {message.id for message in bundle.messages}
    found = list(filter(is_related, catalog.known_as(new.host_id or new.id)))
    if new.source == CHAT_FILE:
        former_id = new.metadata.get(CHAT_METADATA, {}).get(COPIED_FROM)
        if not found and isinstance(former_id, str):
            found = list(filter(is_related, catalog.known_as(fit_id(former_id))))
    if not found and new.source == "openai":
        # Release 0.1.0 made a line's id from its messages alone, as their own ids still are.
        namesakes = filter(is_related, catalog.known_as(first_id.rpartition("-")[0]))
        given = {key: value for key, value in new.metadata.items() if key != "openai_layout"}
        by_old_release = (one for one in namesakes if "openai_layout" not in one.metadata)
        found = [one for one in by_old_release if given.items() <= one.metadata.items()]
    if not found and new.source in KNOWN_BY_MESSAGES and is_distinctive(first_id):
        found = list(filter(is_related, catalog.with_message(first_id)))
    here = location_of(new)
    return sorted(found, key=lambda c: (not here or location_of(c) != here, bool(c.forked_from)))


def _divergence(catalog: Catalog, stored: Conversation, bundle: Bundle, rules: Rules) -> int | None:
    """The index of the bundle's first new message, if the stored conversation has diverged.

    Returns None if the bundle has nothing new, or simply continues the stored conversation.
    """
    had, new = catalog.outlines(stored.id), bundle.conversation
    at = next((n for n, message in enumerate(bundle.messages) if message.id not in had), None)
    if at is None:
        return None
    is_another_file = new.path and stored.path and location_of(stored) != location_of(new)
    if is_another_file and rules.has_other_file(stored):
        return at  # Each of the two files goes on in a conversation of its own.
    ids = {message.id for message in bundle.messages}
    for message_id, outline in reversed(had.items()):
        if message_id in ids:
            break
        # An empty reply is only ever in the store, and a `.chat` file has no tools' output. So
        # neither is a sign that the two have diverged.
        is_left_out = outline.is_tool_output and new.source == CHAT_FILE
        if (outline.has_body or outline.is_deleted) and not is_left_out:
            return at
    return None


def _leave_out_deleted(catalog: Catalog, bundle: Bundle, found: Plan) -> None:
    """Take the messages of conversations that the user has deleted out of the plan."""
    given, record = bundle.conversation, found.conversation
    deleted = {
        marker.message_id
        for marker in deleted_ids.of_messages(catalog.tx, [message.id for message in found.new])
        if marker.conversation_id == record.id
        or marker.host_id in (record.host_id, given.host_id)
        or (given.source in KNOWN_BY_MESSAGES and is_distinctive(marker.message_id))
    }
    if found.is_stored:
        found.new = [message for message in found.new if message.id not in deleted]
    else:
        origin = record.forked_from if bundle.notes is None else None
        shared = catalog.outlines(origin.conversation_id) if origin else {}
        found.was_deleted = any(id_ not in shared for id_ in deleted)


def _takes_file(bundle: Bundle, found: Plan, had: dict[str, Outline], rules: Rules) -> bool:
    """A stored chat takes the file if it has none, unless the file is an outdated copy."""
    given, record = bundle.conversation, found.conversation
    if not given.path or not found.is_stored or location_of(record) == location_of(given):
        return bool(given.path)
    ids = {message.id for message in bundle.messages}
    is_whole = all(id_ in ids for id_, outline in had.items() if outline.has_body)
    is_free = not record.path or not rules.has_other_file(record)
    return record.source == given.source and is_whole and is_free
