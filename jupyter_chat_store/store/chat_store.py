"""The store as its callers see it: one object for all conversations, every method async."""

import asyncio
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from jupyter_core.paths import jupyter_data_dir
from sqlalchemy import URL
from traitlets import Float, Unicode, default
from traitlets.config import LoggingConfigurable

from ..errors import UnavailableError
from ..records import (
    Conversation,
    ConversationPage,
    ConversationQuery,
    Delta,
    Message,
    MessageBatch,
    MessagePage,
    MessageQuery,
    Revision,
)
from ..validation import parse, patched
from . import conversations, messages, rows
from .conversations import Draft
from .database import Database
from .housekeeping import Housekeeper
from .live_chats import LiveChats
from .transaction import Change, Transaction

T = TypeVar("T")
Fields = Mapping[str, Any]


class ChatStore(LoggingConfigurable):
    """Conversations and their messages.

    Wherever a method takes a record, it also takes a mapping of that record's fields. A write
    that returns is on disk. One that raises has changed nothing, and its `ChatStoreError` says
    why: bad input, an unknown or deleted id, a conflict, or a database that is unavailable.
    """

    db_url = Unicode(
        help="""The database's SQLAlchemy URL. The default is the environment variable
        JUPYTER_CHAT_STORE_DB_URL, else chat_store/chat.sqlite in Jupyter's data directory."""
    ).tag(config=True)
    owner = Unicode("local", help="The account whose history this server keeps.").tag(config=True)
    timeout = Float(5.0, min=0, help="Seconds to wait for a database that is locked.").tag(
        config=True
    )

    @default("db_url")
    def _default_db_url(self) -> str:
        file = Path(jupyter_data_dir(), "chat_store", "chat.sqlite")
        fallback = URL.create("sqlite", database=str(file)).render_as_string()
        return os.environ.get("JUPYTER_CHAT_STORE_DB_URL") or fallback

    def __init__(self, root: str = ".", **kwargs: Any) -> None:
        """`root` is the folder that conversations' paths are relative to."""
        super().__init__(**kwargs)
        self.root = str(Path(root).expanduser().resolve())
        self._observers: list[Callable[[Change], None]] = []
        self._database = Database(self.db_url, self.owner, self.timeout, self.log, self._committed)
        self._housekeeper = Housekeeper(self._database, self.log)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._closed = False
        self.live_chats = LiveChats(self.root, self._read, self._write)

    async def start(self) -> None:
        """Open the database now rather than at first use. A failure is left for calls to report."""
        if self._closed:
            raise UnavailableError("The store has been closed.")
        self._loop = asyncio.get_running_loop()
        await self._housekeeper.start()

    async def close(self) -> None:
        if not self._closed:
            self._closed = True
            await self._housekeeper.stop()
            await asyncio.to_thread(self._database.close)

    async def check(self) -> None:
        """Raise `UnavailableError` if the database can't be read, or still can't be written."""
        await self.start()
        await self._housekeeper.check()

    def on_change(self, callback: Callable[[Change], None]) -> None:
        """Call back on the event loop after each commit, for each conversation that it changed."""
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
        return await self._read(lambda tx: conversations.get(tx, conversation_id))

    async def list_conversations(self, **query: Any) -> ConversationPage:
        """Takes the fields of `ConversationQuery`."""
        page = await self.list_conversations_json(parse(query, ConversationQuery))
        return await asyncio.to_thread(msgspec.json.decode, page, type=ConversationPage)

    async def list_conversations_json(self, query: ConversationQuery) -> bytes:
        return await self._read(lambda tx: conversations.page_json(tx, query, self.root))

    async def update_conversation(self, conversation_id: str, changes: Fields) -> Conversation:
        """Replace the fields that `changes` names. An empty title brings back the default one."""

        def update(draft: Draft) -> Conversation:
            conversations.update(draft, patched(draft.record, changes), self.root)
            if draft.record.title is None:
                rows.retitle(draft)
            return draft.record

        return await self._edit(conversation_id, update)

    async def delete_conversation(self, conversation_id: str) -> None:
        await self._write(lambda tx: conversations.delete(tx, conversation_id))

    async def add_message(
        self, conversation_id: str, message: Message | Fields
    ) -> tuple[Message, bool]:
        """The stored message, and whether it is new. Repeating a call with an id adds no copy."""
        return await self._edit(conversation_id, lambda d: messages.add(d, parse(message, Message)))

    async def add_messages(
        self, conversation_id: str, batch: Sequence[Message | Fields]
    ) -> tuple[list[Message], bool]:
        """Add all or none. Gives the stored messages, and whether any is new."""

        def add(draft: Draft) -> tuple[list[Message], bool]:
            checked = parse({"messages": batch}, MessageBatch).messages
            added = [messages.add(draft, message) for message in checked]
            return [message for message, _ in added], any(is_new for _, is_new in added)

        return await self._edit(conversation_id, add)

    async def get_message(
        self, conversation_id: str, message_id: str, *, include_deleted: bool = False
    ) -> Message:
        return await self._read(
            lambda tx: messages.get(tx, conversation_id, message_id, include_deleted)
        )

    async def list_messages(self, conversation_id: str, **query: Any) -> MessagePage:
        """Takes the fields of `MessageQuery`."""
        page = await self.list_messages_json(conversation_id, parse(query, MessageQuery))
        return await asyncio.to_thread(msgspec.json.decode, page, type=MessagePage)

    async def list_messages_json(self, conversation_id: str, query: MessageQuery) -> bytes:
        return await self._read(lambda tx: messages.page_json(tx, conversation_id, query))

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

    async def list_revisions(self, conversation_id: str, message_id: str) -> list[Revision]:
        return await self._read(lambda tx: messages.revisions_of(tx, conversation_id, message_id))

    async def _read(self, work: Callable[[Transaction], T]) -> T:
        await self.start()
        return await self._database.read(work)

    async def _write(self, work: Callable[[Transaction], T]) -> T:
        await self.start()
        return await self._database.write(work)

    async def _edit(self, conversation_id: str, work: Callable[[Draft], T]) -> T:
        def edit(tx: Transaction) -> T:
            with conversations.editing(tx, conversation_id) as draft:
                return work(draft)

        return await self._write(edit)

    def _committed(self, changes: list[Change]) -> None:
        """Called on the writer's thread."""
        if changes and self._observers and self._loop:
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(self._notify, changes)

    def _notify(self, changes: list[Change]) -> None:
        for change in changes:
            for observer in self._observers:
                observer(change)
