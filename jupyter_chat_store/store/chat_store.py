"""The store as its callers see it: one object for all conversations, every method async."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from ..errors import ChatStoreError, UnavailableError
from ..queries import (
    ConversationPage,
    ConversationQuery,
    MessagePage,
    MessageQuery,
    SearchPage,
    SearchQuery,
    TagCount,
    UsageQuery,
    UsageReport,
)
from ..records import (
    MAX_COUNT,
    Attachment,
    Conversation,
    Delta,
    Feedback,
    Fork,
    Message,
    Revision,
)
from ..validation import parse, patched
from .admin.housekeeping import Housekeeper
from .attachments import attachments
from .attachments.blob_keeper import BlobKeeper
from .blobs import Blobs, Upload
from .conversations import (
    appending,
    conversations,
    forks,
    listing,
    messages,
    pages,
    totals,
    uploads,
)
from .conversations.conversations import ConversationEdit
from .conversations.retention import Retention
from .engine.commits import BatchableWrite
from .engine.connector import Connector
from .engine.database import Database, closed
from .engine.stored_json import lenient
from .engine.transaction import Change, Rating, Transaction
from .import_export.archive import Archive
from .live_chats.live_chats import LiveChats
from .search import indexing
from .search.query import search
from .settings import StoreSettings
from .usage import reports

T = TypeVar("T")
Fields = Mapping[str, Any]


class ChatStore(StoreSettings):
    """Conversations and their messages.

    Wherever a method takes a record, it also takes a mapping of that record's fields. A write
    that returns is on disk. One that raises has changed nothing, and its `ChatStoreError` says
    why: bad input, an unknown or deleted id, a conflict, or a database that is unavailable.
    It may be called from any event loop, and from several at once.
    """

    def __init__(
        self,
        root: str = ".",
        url: str = "",
        expires: bool = True,
        *,
        housekeeping: bool = True,
        **kwargs: Any,
    ) -> None:
        """Conversations' paths are under the folder `root`, and the routes under `url`.

        Without `expires`, it doesn't delete expired conversations in the background. Without
        `housekeeping`, it does nothing in the background, and finishes its own erasures at `close`.
        """
        super().__init__(**kwargs)
        self.root = str(Path(root).expanduser().resolve())
        self._observers: list[Callable[[Change | Rating], None]] = []
        self._database = Database(Connector(self, url), self._notify)
        retention = Retention(self.retention_days, self.max_retention_days) if expires else None
        self._blob_keeper = BlobKeeper(self._database, self.log)
        self._housekeeper = Housekeeper(
            self._database, self._blob_keeper, retention, self.log, in_background=housekeeping
        )
        self._closed = False
        self.archive = Archive(
            self._read, self._write, self._stage, self._database.connector.damage
        )
        self.live_chats = LiveChats(self.root, self._read, self._write)

    async def start(self) -> None:
        """Open the database now rather than at first use. A failure is left for calls to report."""
        if self._closed:
            raise closed()
        await self._housekeeper.start()

    async def close(self) -> None:
        if not self._closed:
            self._closed = True
            await self._housekeeper.stop()
            await asyncio.to_thread(self._database.close)
            self._blob_keeper.close()

    async def check(self) -> None:
        """Raise `UnavailableError` if the database can't be read, or still can't be written."""
        await self.start()
        await self._housekeeper.check()

    def on_change(self, callback: Callable[[Change | Rating], None]) -> None:
        """Call back after each commit, for each conversation that it changed.

        Calls come on the event loop that started the store, for as long as that loop runs.
        """
        self._observers.append(callback)

    async def create_conversation(
        self, conversation: Conversation | Fields | None = None
    ) -> tuple[Conversation, bool]:
        """The conversation, and whether it is new. If its id exists, the stored one is given."""
        fields = conversation or {}
        return await self._write(
            lambda tx: conversations.create(tx, parse(fields, Conversation), self.root)
        )

    async def get_conversation(self, conversation_id: str) -> Conversation:
        return await self._read(lambda tx: conversations.get_undamaged(tx, conversation_id))

    async def list_conversations(self, **query: Any) -> ConversationPage:
        """Takes the fields of `ConversationQuery`."""
        checked = parse(query, ConversationQuery)
        return await self._page(
            ConversationPage, lambda tx, check: listing.as_json(tx, checked, self.root, check)
        )

    async def list_conversations_json(self, query: ConversationQuery) -> bytes:
        return await self._read(lambda tx: listing.as_json(tx, query, self.root))

    async def list_tags(self) -> list[TagCount]:
        return await self._read(listing.tag_counts)

    async def update_conversation(self, conversation_id: str, changes: Fields) -> Conversation:
        """Replace the fields that `changes` names. An empty title brings back the default one."""

        def update(edit: ConversationEdit) -> Conversation:
            conversations.update(edit, patched(edit.record, changes), self.root)
            if edit.record.title is None:
                totals.retitle(edit)
            return edit.record

        return await self._edit(conversation_id, update)

    async def delete_conversation(self, conversation_id: str) -> None:
        await self._write(lambda tx: conversations.delete(tx, conversation_id))
        await self._housekeeper.collect()

    async def fork(
        self, conversation_id: str, request: Fork | Fields | None = None
    ) -> tuple[Conversation, bool]:
        """The fork, and whether it is new."""
        fields = request or {}
        return await self._write(lambda tx: forks.fork(tx, conversation_id, parse(fields, Fork)))

    async def add_message(
        self, conversation_id: str, message: Message | Fields
    ) -> tuple[Message, bool]:
        """The stored message, and whether it is new. Repeating a call with an id adds no copy."""
        return (await self._add(appending.Request(conversation_id, [message], False)))[0]

    async def add_messages(
        self, conversation_id: str, batch: Sequence[Message | Fields]
    ) -> tuple[list[Message], bool]:
        """Add all or none. Gives the stored messages, and whether any is new."""
        added = await self._add(appending.Request(conversation_id, batch, True))
        return [message for message, _ in added], any(is_new for _, is_new in added)

    async def get_message(
        self, conversation_id: str, message_id: str, *, include_deleted: bool = False
    ) -> Message:
        return await self._read(
            lambda tx: messages.get(tx, conversation_id, message_id, include_deleted)
        )

    async def list_messages(self, conversation_id: str, **query: Any) -> MessagePage:
        """Takes the fields of `MessageQuery`."""
        checked = parse(query, MessageQuery)
        return await self._page(
            MessagePage, lambda tx, check: pages.as_json(tx, conversation_id, checked, check)
        )

    async def all_messages(
        self, conversation_id: str, *, include_deleted: bool = False
    ) -> list[Message]:
        query = {"limit": MAX_COUNT, "include_deleted": include_deleted}
        return (await self.list_messages(conversation_id, **query)).messages

    async def list_messages_json(self, conversation_id: str, query: MessageQuery) -> bytes:
        return await self._read(lambda tx: pages.as_json(tx, conversation_id, query))

    async def update_message(
        self, conversation_id: str, message_id: str, changes: Fields
    ) -> Message:
        """Replace the fields that `changes` names. A finished body is kept as a revision."""
        return await self._edit(conversation_id, lambda d: messages.update(d, message_id, changes))

    async def append_delta(
        self, conversation_id: str, message_id: str, delta: Delta | Fields
    ) -> Message:
        return await self._edit(
            conversation_id, lambda d: messages.extend(d, message_id, parse(delta, Delta))
        )

    async def delete_message(self, conversation_id: str, message_id: str) -> None:
        await self._edit(conversation_id, lambda d: messages.delete(d, message_id))
        await self._housekeeper.collect()

    async def list_revisions(self, conversation_id: str, message_id: str) -> list[Revision]:
        return await self._read(lambda tx: messages.revisions_of(tx, conversation_id, message_id))

    async def set_feedback(
        self, conversation_id: str, message_id: str, feedback: Feedback | Fields | None
    ) -> Feedback | None:
        """`None` takes it back."""
        checked = None if feedback is None else parse(feedback, Feedback)
        return await self._edit(conversation_id, lambda d: messages.rate(d, message_id, checked))

    async def begin_upload(self) -> Upload:
        """Somewhere to write an attachment piece by piece. Add it or discard it."""
        return await asyncio.to_thread((await self._blobs()).begin)

    async def add_attachment(
        self, conversation_id: str, content: bytes | Upload, fields: Attachment | Fields
    ) -> tuple[Attachment, bool]:
        """The stored record, and whether it is new."""
        upload = content if isinstance(content, Upload) else await self.begin_upload()
        try:
            if isinstance(content, bytes):
                await asyncio.to_thread(upload.write, content)
            await asyncio.to_thread(upload.finish)
            record = parse(fields, Attachment)
            await self._stage(upload)
            return await self._edit(conversation_id, lambda d: uploads.add(d, record, upload))
        except ChatStoreError as error:
            if not isinstance(error, UnavailableError):
                await self._housekeeper.collect(also=[upload.sha256])
            raise
        finally:
            await asyncio.to_thread(upload.discard)

    async def list_attachments(self, conversation_id: str) -> list[Attachment]:
        return await self._look(conversation_id, attachments.all_in)

    async def get_attachment(self, conversation_id: str, attachment_id: str) -> Attachment:
        return await self._look(
            conversation_id, lambda tx, c: attachments.get(tx, c, attachment_id)
        )

    async def open_attachment(
        self, conversation_id: str, attachment_id: str
    ) -> tuple[Attachment, BinaryIO]:
        """The record, and its bytes as a file that the caller closes."""
        record = await self.get_attachment(conversation_id, attachment_id)
        return record, await asyncio.to_thread((await self._blobs()).open, record.sha256)

    async def delete_attachment(self, conversation_id: str, attachment_id: str) -> None:
        await self._edit(conversation_id, lambda d: uploads.delete(d, attachment_id))
        await self._housekeeper.collect()

    async def search(self, q: str, **query: Any) -> SearchPage:
        """Takes the fields of `SearchQuery`. It finds all that was finished before the call."""
        checked = parse({"q": q, **query}, SearchQuery)
        page = await self._read(lambda tx: None if indexing.is_behind(tx) else search(tx, checked))
        if page is None:
            await self._housekeeper.index()
            page = await self._read(lambda tx: search(tx, checked))
        return page

    async def usage(self, **query: Any) -> UsageReport:
        """Takes the fields of `UsageQuery`."""
        checked = parse(query, UsageQuery)
        return await self._read(lambda tx: reports.report(tx, checked))

    async def _blobs(self) -> Blobs:
        await self.start()
        return await self._database.blobs()

    async def _page(self, kind: type[T], as_json: Callable[[Transaction, bool], bytes]) -> T:
        """Read and decode a page. If a damaged row spoils it, read it again, checking each row."""

        def read(tx: Transaction) -> T:
            try:
                return lenient.decode(as_json(tx, False), kind)
            except lenient.ERRORS:
                return lenient.decode(as_json(tx, True), kind)

        return await self._read(read)

    async def _stage(self, upload: Upload) -> None:
        await self.start()
        await self._blob_keeper.stage(upload)

    async def _look(self, conversation_id: str, work: Callable[[Transaction, str], T]) -> T:
        def look(tx: Transaction) -> T:
            conversations.require(tx, conversation_id)
            return work(tx, conversation_id)

        return await self._read(look)

    async def _read(self, work: Callable[[Transaction], T]) -> T:
        await self.start()
        return await self._database.read(work)

    async def _write(self, work: Callable[[Transaction], T]) -> T:
        await self.start()
        return await self._database.write(work)

    async def _add(self, request: appending.Request) -> list[appending.Added]:
        return await self._write(BatchableWrite(appending.add_all, request))

    async def _edit(self, conversation_id: str, work: Callable[[ConversationEdit], T]) -> T:
        def apply(tx: Transaction) -> T:
            with conversations.editing(tx, conversation_id) as edit:
                return work(edit)

        return await self._write(apply)

    def _notify(self, changes: list[Change | Rating]) -> None:
        for change in changes:
            for observer in self._observers:
                observer(change)
