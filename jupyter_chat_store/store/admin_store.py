"""`AdminStore`, the store as the command line uses it. It is not public."""

import asyncio
import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import BinaryIO

from ..errors import UnavailableError
from ..records import Attachment
from .admin import owners
from .admin.owners import Owners
from .chat_store import ChatStore

_CHUNK = 2**20


class AdminStore(ChatStore):
    """A store that can read one owner's history after another, over the same connections.

    Make it with `housekeeping=False`, so that no background work runs while the owner changes.
    """

    async def owners(self) -> Owners:
        """The owners that this store's database login can see."""
        return await self._database.use(owners.find)

    @contextmanager
    def visiting(self, owner: str) -> Iterator[None]:
        """Within this block, the store's methods read `owner`'s history. Blocks can't overlap."""
        connector = self._database.connector
        damage = connector.damage
        seen_before, damage.seen = damage.seen, set()
        connector.visit(owner)
        try:
            yield
        finally:
            connector.visit(None)
            damage.seen = seen_before | {f"For {owner}: {sentence}" for sentence in damage.seen}

    async def roots_of(self, path: str) -> set[str]:
        """The root folders under which this history has a conversation's file at `path`."""
        return await self._read(partial(owners.roots_of, path=path))

    @contextmanager
    def under_root(self, root: str) -> Iterator[None]:
        """Within this block, the paths that the store is given are relative to `root`."""
        own, self.root = self.root, root
        try:
            yield
        finally:
            self.root = own

    async def open_attachment(
        self, conversation_id: str, attachment_id: str
    ) -> tuple[Attachment, BinaryIO]:
        """Open an attachment. If it is another owner's, check its bytes against its record.

        Otherwise a user could put a link in their folder, and be handed a file of the admin's.
        """
        record, file = await super().open_attachment(conversation_id, attachment_id)
        if self._database.connector.visited_owner is not None:
            await asyncio.to_thread(_check_or_close, file, record)
        return record, file


def _check_or_close(file: BinaryIO, record: Attachment) -> None:
    with ExitStack() as on_failure:
        on_failure.enter_context(file)
        digest = hashlib.sha256()
        for chunk in iter(partial(file.read, _CHUNK), b""):
            digest.update(chunk)
        if digest.hexdigest() != record.sha256:
            raise UnavailableError(
                f"The file of the attachment {record.id!r} has been replaced.",
                "attachments_unavailable",
            )
        file.seek(0)
        on_failure.pop_all()
