"""`ChatStore.archive`: the part of the store for import, export and pruning. It is not public."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from functools import partial

from ...ids import new_id
from ...queries import UsageQuery, UsageReport
from ...records import MAX_COUNT, Conversation, Message
from ..blobs import Upload
from ..conversations import conversations, deleted_ids
from ..conversations.deleted_ids import Marker
from ..conversations.retention import Retention
from ..engine.damage import DamageLog
from ..engine.transaction import Runner
from ..usage import ledger, reports
from ..usage.ledger import LedgerEntry
from . import dump_and_load, journal, matching, snapshots, undoing
from .bundles import Bundle, Remains
from .catalog import Catalog, Rehearsal
from .journal import ImportRecord
from .matching import LoadResult, Plan, Rules
from .snapshots import Excerpt, Snapshot
from .spill import Spill
from .undoing import Undone


class Archive:
    """Runs the functions of this package, `Retention` and `ledger` in transactions."""

    def __init__(
        self,
        read: Runner,
        write: Runner,
        stage: Callable[[Upload], Awaitable[None]],
        collect: Callable[[], Awaitable[None]],
        damage: DamageLog,
    ) -> None:
        self._read, self._write, self._stage, self._damage = read, write, stage, damage
        self._collect = collect

    def damage_seen(self) -> list[str]:
        """A sentence for each damaged row that this store has had to pass over."""
        return sorted(self._damage.seen)

    async def get_even_if_damaged(self, conversation_id: str) -> Conversation:
        """The conversation's record or, if that is damaged, a stand-in for it."""
        return await self._read(lambda tx: conversations.get(tx, conversation_id))

    async def ids(self) -> Sequence[str]:
        return await self._read(dump_and_load.all_ids)

    async def expired(
        self, retention: Retention, *, all_owners: bool
    ) -> dict[str | None, list[Conversation]]:
        return await self._read(lambda tx: retention.listing(tx, all_owners))

    async def delete_expired(self, retention: Retention, conversation_id: str) -> bool:
        return await self._write(lambda tx: retention.delete(tx, conversation_id))

    async def usage_by_owner(self, query: UsageQuery) -> UsageReport:
        """Usage with a row for each owner that the login can see. Release 0.1.0 had this method."""
        return await self._read(lambda tx: reports.report(tx, query, by_owner=True))

    async def dump(self, conversation_id: str) -> Bundle:
        return await self._read(lambda tx: dump_and_load.dump(tx, conversation_id))

    async def snapshot(self, conversation_id: str, spill: Spill) -> Snapshot:
        """Like `dump`, but in bounded memory."""
        return await self._read(lambda tx: snapshots.whole(tx, conversation_id, spill))

    async def excerpt(self, conversation_id: str, spill: Spill, last: int = MAX_COUNT) -> Excerpt:
        """The messages at the `last` positions, and the system messages, in bounded memory."""
        return await self._read(lambda tx: snapshots.excerpt(tx, conversation_id, spill, last))

    async def load(
        self,
        bundle: Bundle,
        files: Mapping[str, Upload],
        rules: Rules | None = None,
        import_id: str | None = None,
    ) -> LoadResult:
        """Store what is new in a bundle. `files` has its attachments' bytes, by their ids."""
        for upload in files.values():
            await self._stage(upload)
        return await self._write(
            lambda tx: dump_and_load.load(tx, bundle, files, rules or Rules(), import_id)
        )

    async def plan(self, bundle: Bundle, rules: Rules, rehearsal: Rehearsal | None) -> Plan:
        """What `load` would do, once the `rehearsal` of a dry run had been stored."""
        return await self._read(lambda tx: matching.plan(Catalog(tx, rehearsal), bundle, rules))

    async def rehearse(
        self,
        bundle: Bundle,
        files: Mapping[str, tuple[str, int]],
        rules: Rules,
        rehearsal: Rehearsal,
    ) -> LoadResult:
        """`load` for a dry run. `files` has only the hash and size of each attachment's bytes."""
        return await self._read(lambda tx: matching.rehearse(tx, bundle, files, rules, rehearsal))

    async def ledger_after(self, generation_id: str, limit: int) -> list[LedgerEntry]:
        return await self._read(lambda tx: ledger.after(tx, generation_id, limit))

    async def markers_after(self, last: Marker | None, limit: int) -> list[Marker]:
        return await self._read(lambda tx: deleted_ids.after(tx, last, limit))

    async def load_remains(self, remains: Remains, import_id: str) -> None:
        await self._write(lambda tx: dump_and_load.load_remains(tx, remains, import_id))

    async def load_hidden_calls(
        self, bundle: Bundle, replies: Sequence[Message], rules: Rules, import_id: str
    ) -> None:
        await self._write(
            lambda tx: dump_and_load.load_hidden_calls(tx, bundle, replies, rules, import_id)
        )

    async def begin_import(self, name: str) -> str:
        """Put an import on the list, and return its id."""
        import_id = new_id()
        await self._write(lambda tx: journal.begin(tx, import_id, name))
        return import_id

    async def imports(self, limit: int) -> list[ImportRecord]:
        return await self._read(lambda tx: journal.listing(tx, limit))

    async def undo(self, import_id: str, in_use: Collection[str]) -> AsyncIterator[Undone]:
        """Undo an import, and yield what became of each conversation.

        Each has a write of its own, so other writes never wait long, and an undo that was stopped
        can be run again. Raises `NotFoundError` if there is no such import.
        """
        keys = await self._read(lambda tx: journal.keys(tx, import_id))
        sharers = await self._read(journal.sharers)
        for key in keys:
            step = partial(undoing.undo, key=key, in_use=in_use, sharers=sharers)
            if undone := await self._write(step):
                yield undone
        await self._write(lambda tx: journal.end_if_empty(tx, import_id))
        await self._collect()

    async def is_offer_answered(self) -> bool:
        return await self._read(journal.is_offer_answered)

    async def answer_offer(self) -> None:
        await self._write(journal.answer_offer)
