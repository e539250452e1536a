"""`ChatStore.archive`: the part of the store for import, export and pruning. It is not public."""

from collections.abc import Awaitable, Callable, Mapping, Sequence

from ...queries import UsageQuery, UsageReport
from ...records import Conversation
from ..blobs import Upload
from ..conversations import conversations
from ..conversations.retention import Retention
from ..engine.damage import DamageLog
from ..engine.transaction import Runner
from ..usage import ledger, reports
from ..usage.ledger import LedgerEntry
from . import dump_and_load
from .dump_and_load import Bundle, LoadResult


class Archive:
    """Runs the functions of `dump_and_load`, `Retention` and `ledger` in transactions."""

    def __init__(
        self,
        read: Runner,
        write: Runner,
        stage: Callable[[Upload], Awaitable[None]],
        damage: DamageLog,
    ) -> None:
        self._read, self._write, self._stage, self._damage = read, write, stage, damage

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
        return await self._read(lambda tx: reports.report(tx, query, by_owner=True))

    async def dump(self, conversation_id: str) -> Bundle:
        return await self._read(lambda tx: dump_and_load.dump(tx, conversation_id))

    async def missing_files(self, bundle: Bundle) -> set[str]:
        return await self._read(lambda tx: dump_and_load.missing_files(tx, bundle))

    async def load(self, bundle: Bundle, files: Mapping[str, Upload]) -> LoadResult:
        """Store what is new in a bundle. `files` has its attachments' bytes, by their ids."""
        for upload in files.values():
            await self._stage(upload)
        return await self._write(lambda tx: dump_and_load.load(tx, bundle, files))

    async def ledger_after(self, generation_id: str, limit: int) -> list[LedgerEntry]:
        return await self._read(lambda tx: ledger.after(tx, generation_id, limit))

    async def load_ledger(self, entries: Sequence[LedgerEntry]) -> None:
        await self._write(lambda tx: ledger.add_missing(tx, entries))
