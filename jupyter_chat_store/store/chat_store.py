"""`ChatStore`, the store's public class.

Each method hands a plain function of a `Transaction` to `engine.database.Database`, which runs it
off the event loop. Those functions are in the package for their subject, such as `conversations`.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO, Literal, Never, TypeVar

from .. import tag_limit
from ..errors import ChatStoreError, UnavailableError
from ..queries import (
    ConversationPage,
    ConversationQuery,
    GroupingName,
    Match,
    MessagePage,
    MessageQuery,
    ReplyPage,
    ReplyQuery,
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
    FinishReason,
    Fork,
    Message,
    Revision,
    Role,
    Status,
)
from ..validation import parse
from .admin import full_disk, indexer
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
from .replies import pages as reply_pages
from .search.query import search
from .served_pages import ServedPages
from .settings import StoreSettings
from .usage import reports

T = TypeVar("T")
Fields = Mapping[str, Any]


class ChatStore(StoreSettings):
    """Keeps conversations, their messages and their attachments, in SQLite or PostgreSQL.

    Wherever a method takes a record, such as a `Message`, it also takes a mapping of that record's
    fields. A write that returns is on disk. A write that raises has changed nothing. The methods
    may be called from any event loop, and from several at once.

    Errors are subclasses of `ChatStoreError`. Beside those that a method lists, it raises
    `UnavailableError` if the database can't be used now or the store is closed, and `DamagedError`
    if the one record that it was asked for can't be decoded. Lists leave damaged records out.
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
        """Set up a store. The database is opened, or created, at first use.

        Args:
            root: The folder that conversations' paths are relative to.
            url: Where the REST routes are served. Attachments' URLs begin with it.
            expires: Whether to delete expired conversations in the background.
            housekeeping: Whether to do any work in the background. If false, the text that this
                store deletes is cleared out of the database's files at `close`.
            **kwargs: Values for the traits, such as `db_url` and `attachments_url`, or a traitlets
                `config` or `parent`.

        Raises:
            TraitError: A trait has a value that can't be right.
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
        damage, collect = self._database.connector.damage, self._housekeeper.collect
        self.archive = Archive(self._read, self._write, self._stage, collect, damage)
        self.live_chats = LiveChats(self.root, self._read, self._write)
        self.served_pages = ServedPages(self.root, self._read, self._catalogue_replies)
        self.commits = self._database.commits

    async def start(self) -> None:
        """Start the background work, which opens the database now rather than at first use.

        Calling this is optional. If the database can't be opened, later calls report that.

        Raises:
            UnavailableError: The store has been closed.
        """
        if self._closed:
            raise closed()
        await self._housekeeper.start()

    async def close(self) -> None:
        """Finish the writes that are waiting, stop the background work and close the database.

        Messages that this store was still streaming become `interrupted`. The store can't be used
        afterwards. Closing it again does nothing.
        """
        if not self._closed:
            self._closed = True
            await self._housekeeper.stop()
            await asyncio.to_thread(self._database.close)
            self._blob_keeper.close()

    async def check(self) -> None:
        """Check that the database works.

        Raises:
            UnavailableError: The database can't be read, or the last write failed and writing still
                fails. The message gives the cause.
        """
        await self.start()
        await self._housekeeper.check()

    def on_change(self, callback: Callable[[Change | Rating], None]) -> None:
        """Register a function to call after each of this store's commits.

        Args:
            callback: Called with a `Change` for each conversation that a commit changed, and with a
                `Rating` for each piece of feedback. Calls come on the event loop that started the
                store, for as long as that loop runs.
        """
        self._observers.append(callback)

    async def create_conversation(
        self, conversation: Conversation | Fields | None = None
    ) -> tuple[Conversation, bool]:
        """Create a conversation, unless one with its id exists.

        Args:
            conversation: Its fields, such as `id`, `title`, `tags` and `metadata`. All are
                optional.

        Returns:
            The stored conversation, and whether this call created it. An existing conversation is
            returned unchanged.

        Raises:
            InvalidInputError: A field is unknown or has a wrong value, or there are too many tags.
        """
        fields = conversation or {}
        tag_limit.check(tag_limit.longest_list(fields), self.max_tags)
        return await self._write(
            lambda tx: conversations.create(tx, parse(fields, Conversation), self.root)
        )

    async def get_conversation(self, conversation_id: str) -> Conversation:
        """Read a conversation's record, without its messages.

        Args:
            conversation_id: The conversation's id.

        Returns:
            The conversation, with its title, message count and total usage.

        Raises:
            NotFoundError: There is no such conversation.
        """
        return await self._read(lambda tx: conversations.get_undamaged(tx, conversation_id))

    async def list_conversations(
        self,
        *,
        limit: int = 50,
        cursor: str | None = None,
        tag: str | None = None,
        source: str | None = None,
        host_id: str | None = None,
        path: str | None = None,
        pinned: bool | None = None,
        archived: bool = False,
        **unknown: Never,
    ) -> ConversationPage:
        """List conversations, the most recently active first.

        Args:
            limit: The most conversations to return.
            cursor: The `next_cursor` of the previous page.
            tag: Only conversations with this tag.
            source: Only conversations with this `source`, such as `api`.
            host_id: Only conversations that have this id in the program that they came from.
            path: Only conversations of the file at this path, relative to the store's `root`.
            pinned: Only pinned conversations if true, and only the others if false.
            archived: If true, list the archived conversations instead of the others.
            **unknown: Any other keyword is refused with `InvalidInputError`.

        Returns:
            A page of `conversations`. Its `next_cursor` is None on the last page.

        Raises:
            InvalidInputError: An argument is unknown or has a wrong value.
        """
        filters = _given(tag=tag, source=source, host_id=host_id, path=path, pinned=pinned)
        query = {"limit": limit, "cursor": cursor, **filters, "archived": archived, **unknown}
        checked = parse(query, ConversationQuery)
        return await self._page(
            ConversationPage, lambda tx, check: listing.as_json(tx, checked, self.root, check)
        )

    async def list_conversations_json(self, query: ConversationQuery) -> bytes:
        """Like `list_conversations`, but return the page as JSON, which saves decoding it.

        Args:
            query: The arguments of `list_conversations`. Their types and ranges are not checked.

        Returns:
            A `ConversationPage` as UTF-8 JSON.

        Raises:
            InvalidInputError: The cursor is not one that the store gave.
        """
        return await self._read(lambda tx: listing.as_json(tx, query, self.root))

    async def list_tags(self) -> list[TagCount]:
        """List the tags in use, including those of archived conversations.

        Returns:
            Each tag with its number of conversations, sorted by code point.
        """
        return await self._read(listing.tag_counts)

    async def update_conversation(self, conversation_id: str, changes: Fields) -> Conversation:
        """Change some of a conversation's fields.

        Args:
            conversation_id: The conversation's id.
            changes: The new values by field name. Each replaces the whole field. `id` and read-only
                fields are ignored. An empty `title` brings back the default, which is the start of
                the first user message. `add_tags` and `remove_tags` are lists that change only
                those tags, so that two writers don't undo each other's changes.

        Returns:
            The changed conversation.

        Raises:
            InvalidInputError: A field is unknown or has a wrong value.
            NotFoundError: There is no such conversation.
        """

        def update(edit: ConversationEdit) -> Conversation:
            new = conversations.changed(edit.tx, edit.record, changes)
            conversations.update(edit, new, self.root)
            if edit.record.title is None:
                totals.retitle(edit)
            return edit.record

        if len(tag_limit.longest_list(changes)) > self.max_tags:
            # Try the change on a reader first, so that refusing it keeps no write waiting.
            await self._read(
                lambda tx: conversations.changed(
                    tx, conversations.get(tx, conversation_id), changes
                )
            )
        return await self._edit(conversation_id, update)

    async def delete_conversation(self, conversation_id: str) -> None:
        """Delete a conversation with its messages and attachments.

        Its forks stay, and its model calls still count in `usage`.

        Args:
            conversation_id: The conversation's id.

        Raises:
            NotFoundError: There is no such conversation.
        """
        await self.start()
        await full_disk.delete_conversation(
            self._database, conversation_id, lambda tx: conversations.delete(tx, conversation_id)
        )
        await self._housekeeper.collect()

    async def fork(
        self, conversation_id: str, request: Fork | Fields | None = None
    ) -> tuple[Conversation, bool]:
        """Copy a conversation, up to one of its messages, into a new conversation.

        Revisions and attachments are copied. Feedback is not, and no model call counts twice in
        `usage`.

        Args:
            conversation_id: The id of the conversation to copy.
            request: Any of `through` (the id of the last message to copy, by default the last of
                all) or `before` (the id of the first message to leave out), and the fork's `id` and
                `title`. With an `id`, the call is safe to repeat.

        Returns:
            The fork, and whether this call created it.

        Raises:
            InvalidInputError: A field is unknown or has a wrong value.
            NotFoundError: There is no such conversation, or `through` is none of its messages.
            ConflictError: The `id` belongs to another conversation.
        """
        fields = request or {}
        return await self._write(lambda tx: forks.fork(tx, conversation_id, parse(fields, Fork)))

    async def add_message(
        self, conversation_id: str, message: Message | Fields
    ) -> tuple[Message, bool]:
        """Add a message to the end of a conversation.

        Args:
            conversation_id: The conversation's id.
            message: Its fields, such as `{"role": "user", "body": "Hello"}`. Only `role` is
                required. With an `id`, the call is safe to repeat: it adds no second copy.

        Returns:
            The stored message, and whether this call added it.

        Raises:
            InvalidInputError: A field is unknown or has a wrong value, or an attachment has not
                been uploaded.
            NotFoundError: There is no such conversation.
            ConflictError: The `id` belongs to a message with other content.
            GoneError: The `id` belongs to a deleted message.
        """
        return (await self._add(appending.Request(conversation_id, [message], False)))[0]

    async def add_messages(
        self, conversation_id: str, batch: Sequence[Message | Fields]
    ) -> tuple[list[Message], bool]:
        """Add several messages to the end of a conversation: all of them, or none.

        Args:
            conversation_id: The conversation's id.
            batch: The messages in order, each as for `add_message`.

        Returns:
            The stored messages, and whether this call added any of them.

        Raises:
            InvalidInputError: A message is not valid.
            NotFoundError: There is no such conversation.
            ConflictError: An `id` belongs to a message with other content.
            GoneError: An `id` belongs to a deleted message.
        """
        added = await self._add(appending.Request(conversation_id, batch, True))
        return [message for message, _ in added], any(is_new for _, is_new in added)

    async def get_message(
        self, conversation_id: str, message_id: str, *, include_deleted: bool = False
    ) -> Message:
        """Read one message.

        Args:
            conversation_id: The conversation's id.
            message_id: The message's id.
            include_deleted: If the message was deleted, return its tombstone, which has its id and
                position but no content.

        Returns:
            The message.

        Raises:
            NotFoundError: There is no such conversation or message, or the message was deleted and
                `include_deleted` is false.
        """
        return await self._read(
            lambda tx: messages.get(tx, conversation_id, message_id, include_deleted)
        )

    async def list_messages(
        self,
        conversation_id: str,
        *,
        limit: int = 50,
        before: int | None = None,
        after: int | None = None,
        changed_since: int | None = None,
        include_deleted: bool = False,
        **unknown: Never,
    ) -> MessagePage:
        """Read a page of a conversation's messages, by default the newest.

        Args:
            conversation_id: The conversation's id.
            limit: The most messages to return.
            before: Read the messages just before this `seq`.
            after: Read the messages just after this `seq`. Pass 0 to read from the start.
            changed_since: Read the messages that were added, changed or deleted after this
                `version` of the conversation, in order of version. It can't be combined with
                `before` or `after`.
            include_deleted: Include the tombstones of deleted messages.
            **unknown: Any other keyword is refused with `InvalidInputError`.

        Returns:
            A page of `messages`, the oldest first. Its `has_more` says whether there are more in
            the direction of reading: forwards with `after` or `changed_since`, and otherwise
            backwards.

        Raises:
            InvalidInputError: An argument is unknown or has a wrong value.
            NotFoundError: There is no such conversation.
        """
        bounds = _given(before=before, after=after, changed_since=changed_since)
        query = {"limit": limit, **bounds, "include_deleted": include_deleted, **unknown}
        checked = parse(query, MessageQuery)
        return await self._page(
            MessagePage, lambda tx, check: pages.as_json(tx, conversation_id, checked, check)
        )

    async def all_messages(
        self, conversation_id: str, *, include_deleted: bool = False
    ) -> list[Message]:
        """Read all of a conversation's messages.

        Args:
            conversation_id: The conversation's id.
            include_deleted: Include the tombstones of deleted messages.

        Returns:
            The messages, the oldest first.

        Raises:
            NotFoundError: There is no such conversation.
        """
        page = await self.list_messages(
            conversation_id, limit=MAX_COUNT, include_deleted=include_deleted
        )
        return page.messages

    async def list_messages_json(self, conversation_id: str, query: MessageQuery) -> bytes:
        """Like `list_messages`, but return the page as JSON, which saves decoding it.

        Args:
            conversation_id: The conversation's id.
            query: The arguments of `list_messages`. Their types and ranges are not checked.

        Returns:
            A `MessagePage` as UTF-8 JSON.

        Raises:
            InvalidInputError: `changed_since` is combined with `before` or `after`.
            NotFoundError: There is no such conversation.
        """
        return await self._read(lambda tx: pages.as_json(tx, conversation_id, query))

    async def update_message(
        self, conversation_id: str, message_id: str, changes: Fields
    ) -> Message:
        """Change some of a message's fields.

        If the body changes and the message was not streaming, the old body is kept as a revision
        and the message is marked `edited`.

        Args:
            conversation_id: The conversation's id.
            message_id: The message's id.
            changes: The new values by field name. Each replaces the whole field. `id` and read-only
                fields are ignored. To end a stream, pass `{"status": "complete"}`.

        Returns:
            The changed message.

        Raises:
            InvalidInputError: A field is unknown or has a wrong value.
            NotFoundError: There is no such conversation or message.
            GoneError: The message was deleted.
        """
        return await self._edit(
            conversation_id, lambda edit: messages.update(edit, message_id, changes)
        )

    async def append_delta(
        self, conversation_id: str, message_id: str, delta: Delta | Fields
    ) -> Message:
        """Add text to the body of a message whose status is `streaming` or `interrupted`.

        Args:
            conversation_id: The conversation's id.
            message_id: The message's id.
            delta: The `text` to add, and its `index`, which counts the message's deltas from 0. A
                delta whose index has been stored is ignored, so the call is safe to repeat.

        Returns:
            The message with its body so far.

        Raises:
            InvalidInputError: A field is unknown or has a wrong value.
            NotFoundError: There is no such conversation or message.
            ConflictError: The message is finished, or the index would leave a gap.
            GoneError: The message was deleted.
        """
        return await self._edit(
            conversation_id, lambda edit: messages.extend(edit, message_id, parse(delta, Delta))
        )

    async def delete_message(self, conversation_id: str, message_id: str) -> None:
        """Delete a message with its revisions and attachments.

        A tombstone without content keeps its place, and its model calls still count in `usage`.
        Deleting it again does nothing.

        Args:
            conversation_id: The conversation's id.
            message_id: The message's id.

        Raises:
            NotFoundError: There is no such conversation or message.
        """
        await self._delete_in(conversation_id, lambda edit: messages.delete(edit, message_id))
        await self._housekeeper.collect()

    async def list_revisions(self, conversation_id: str, message_id: str) -> list[Revision]:
        """List the bodies that a message had before it was edited.

        Args:
            conversation_id: The conversation's id.
            message_id: The message's id.

        Returns:
            The revisions, the oldest first.

        Raises:
            NotFoundError: There is no such conversation or message, or the message was deleted.
        """
        return await self._read(lambda tx: messages.revisions_of(tx, conversation_id, message_id))

    async def set_feedback(
        self, conversation_id: str, message_id: str, feedback: Feedback | Fields | None
    ) -> Feedback | None:
        """Rate a message, replacing any earlier feedback.

        Args:
            conversation_id: The conversation's id.
            message_id: The message's id.
            feedback: A `rating` of 1 or -1, and optionally a `comment`. None removes the feedback.

        Returns:
            The stored feedback, or None if it was removed.

        Raises:
            InvalidInputError: A field is unknown or has a wrong value.
            NotFoundError: There is no such conversation or message.
            GoneError: The message was deleted.
        """
        checked = None if feedback is None else parse(feedback, Feedback)
        return await self._edit(
            conversation_id, lambda edit: messages.rate(edit, message_id, checked)
        )

    async def begin_upload(self) -> Upload:
        """Begin an attachment that is too large to hold in memory.

        Returns:
            An upload. Call its `write` with each piece, and then either pass it to `add_attachment`
            or call its `discard`. Its methods block.

        Raises:
            UnavailableError: The database or the attachments' folder can't be used now.
        """
        return await asyncio.to_thread((await self._blobs()).begin)

    async def add_attachment(
        self, conversation_id: str, content: bytes | Upload, fields: Attachment | Fields
    ) -> tuple[Attachment, bool]:
        """Store a file with a conversation.

        Args:
            conversation_id: The conversation's id.
            content: The file's bytes, or an upload from `begin_upload`, which this call uses up.
            fields: Any of `id`, `name`, `mime_type`, `metadata`, and the `message_id` of the
                message to attach it to. With an `id`, the call is safe to repeat.

        Returns:
            The stored record, and whether this call added it.

        Raises:
            InvalidInputError: A field is unknown or has a wrong value.
            NotFoundError: There is no such conversation or message.
            ConflictError: The `id` belongs to an attachment with other bytes.
            GoneError: The message was deleted.
            UnavailableError: The database or the attachments' storage can't be used now.
        """
        upload = content if isinstance(content, Upload) else await self.begin_upload()
        try:
            if isinstance(content, bytes):
                await asyncio.to_thread(upload.write, content)
            await asyncio.to_thread(upload.finish)
            record = parse(fields, Attachment)
            await self._stage(upload)
            return await self._edit(conversation_id, lambda edit: uploads.add(edit, record, upload))
        except ChatStoreError as error:
            if not isinstance(error, UnavailableError):
                await self._housekeeper.collect(also=[upload.sha256])
            raise
        finally:
            await asyncio.to_thread(upload.discard)

    async def list_attachments(self, conversation_id: str) -> list[Attachment]:
        """List a conversation's attachments, including those that belong to no message.

        Args:
            conversation_id: The conversation's id.

        Returns:
            Their records, in the order in which they were added.

        Raises:
            NotFoundError: There is no such conversation.
        """
        return await self._read_in(conversation_id, attachments.all_in)

    async def get_attachment(self, conversation_id: str, attachment_id: str) -> Attachment:
        """Read an attachment's record, without its bytes.

        Args:
            conversation_id: The conversation's id.
            attachment_id: The attachment's id.

        Returns:
            The record, with the file's name, type and size.

        Raises:
            NotFoundError: There is no such conversation or attachment.
        """
        return await self._read_in(
            conversation_id, lambda tx, c: attachments.get(tx, c, attachment_id)
        )

    async def open_attachment(
        self, conversation_id: str, attachment_id: str
    ) -> tuple[Attachment, BinaryIO]:
        """Open an attachment's bytes for reading.

        Args:
            conversation_id: The conversation's id.
            attachment_id: The attachment's id.

        Returns:
            The record, and a binary file that the caller must close. Reading the file blocks.

        Raises:
            NotFoundError: There is no such conversation or attachment.
            UnavailableError: The bytes are missing, or their storage can't be reached.
        """
        record = await self.get_attachment(conversation_id, attachment_id)
        return record, await asyncio.to_thread((await self._blobs()).open, record.sha256)

    async def delete_attachment(self, conversation_id: str, attachment_id: str) -> None:
        """Delete an attachment, and take it off its message.

        Its bytes are removed too, unless another attachment has the same bytes.

        Args:
            conversation_id: The conversation's id.
            attachment_id: The attachment's id.

        Raises:
            NotFoundError: There is no such conversation or attachment.
        """
        await self._delete_in(conversation_id, lambda edit: uploads.delete(edit, attachment_id))
        await self._housekeeper.collect()

    async def search(
        self,
        q: str,
        *,
        match: Match = "all",
        conversation_id: str | None = None,
        role: Role | None = None,
        model: str | None = None,
        tag: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        limit: int = 20,
        cursor: str | None = None,
        **unknown: Never,
    ) -> SearchPage:
        """Search messages and titles. Everything that was finished before the call can be found.

        Args:
            q: The words to find, in any case and with or without accents. Words in double quotes
                are a phrase. The last word may be just the start of a word.
            match: With "all", a result has every word and phrase. With "best", it has any of the
                words or their stems, and paths and attachments are searched too.
            conversation_id: Only matches in this conversation.
            role: Only messages with this role.
            model: Only messages from this model.
            tag: Only matches in conversations with this tag.
            since: Only messages from this moment on. It is a date, a time with a zone, or either as
                text such as `2026-01-31T09:00:00Z`. A date means its first moment in UTC.
            until: Only messages from before this moment, given as for `since`.
            limit: The most results to return.
            cursor: The `next_cursor` of the previous page.
            **unknown: Any other keyword is refused with `InvalidInputError`.

        Returns:
            A page of `results`, the best first, each with a snippet. Its `next_cursor` is None on
            the last page.

        Raises:
            InvalidInputError: An argument is unknown or has a wrong value.
        """
        filters = _given(conversation_id=conversation_id, role=role, model=model, tag=tag)
        period = _given(since=since, until=until)
        query = {"q": q, **filters, **period, "limit": limit, "cursor": cursor, **unknown}
        checked = parse(query | {"match": match}, SearchQuery)
        uses_stems = match == "best"
        if uses_stems:
            await self.start()
            await self._housekeeper.reindex_briefly()
        page = await self._read(
            lambda tx: None if indexer.is_behind(tx, uses_stems) else search(tx, checked)
        )
        if page is None:
            await self._housekeeper.index(uses_stems)
            page = await self._read(lambda tx: search(tx, checked))
        return page

    async def replies(
        self,
        *,
        rating: Literal[1, -1] | None = None,
        model: str | None = None,
        provider: str | None = None,
        finish_reason: FinishReason | None = None,
        status: Status | None = None,
        tag: str | None = None,
        source: str | None = None,
        path: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        limit: int = 50,
        cursor: str | None = None,
        **unknown: Never,
    ) -> ReplyPage:
        """List the assistants' replies in all conversations. A reply that forks share is one row.

        Args:
            rating: Only replies that were rated up (1) or down (-1).
            model: Only replies from this model.
            provider: Only replies from this provider.
            finish_reason: Only replies whose last model call ended this way, such as `length`.
            status: Only replies with this status, such as `error`.
            tag: Only replies in conversations with this tag.
            source: Only replies in conversations with this `source`.
            path: Only replies in conversations of this file, relative to the store's `root`.
            since: Only replies from this moment on. It is a date, a time with a zone, or either as
                text such as `2026-01-31T09:00:00Z`. A date means its first moment in UTC.
            until: Only replies from before this moment, given as for `since`.
            limit: The most replies to return.
            cursor: The `next_cursor` of the previous page.
            **unknown: Any other keyword is refused with `InvalidInputError`.

        Returns:
            A page of `replies`, the newest first, each with its prompt. Its `next_cursor` is None
            on the last page.

        Raises:
            InvalidInputError: An argument is unknown or has a wrong value.
        """
        query = _given(rating=rating, model=model, provider=provider, status=status)
        query |= _given(finish_reason=finish_reason, tag=tag, source=source, path=path)
        query |= _given(since=since, until=until, limit=limit, cursor=cursor)
        checked = parse({**query, **unknown}, ReplyQuery)
        await self._catalogue_replies()
        return await self._read(lambda tx: reply_pages.page(tx, checked, self.root))

    async def usage(
        self,
        *,
        by: GroupingName = "model",
        then_by: Literal["model", "provider"] | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        tz: str = "UTC",
        tag: str | None = None,
        model: str | None = None,
        provider: str | None = None,
        source: str | None = None,
        **unknown: Never,
    ) -> UsageReport:
        """Sum the tokens, cost and feedback of model calls. Deleted conversations' calls count.

        Args:
            by: What each row of the report stands for.
            then_by: Split each row further, by model or by provider.
            since: Only calls from this moment on. It is a date, a time with a zone, or either as
                text such as `2026-01-31T09:00:00Z`. A date means its first moment in `tz`.
            until: Only calls from before this moment, given as for `since`.
            tz: The time zone in which days begin, such as `Europe/Oslo`.
            tag: Only calls in conversations with this tag.
            model: Only calls to this model.
            provider: Only calls to this provider.
            source: Only calls in conversations with this `source`.
            **unknown: Any other keyword is refused with `InvalidInputError`.

        Returns:
            The `rows`, sorted by their `key`, and their `total`. An unknown figure is None.

        Raises:
            InvalidInputError: An argument is unknown or has a wrong value.
        """
        query = {"by": by, "then_by": then_by, "since": since, "until": until, "tz": tz, **unknown}
        filters = _given(tag=tag, model=model, provider=provider, source=source)
        checked = parse(query | filters, UsageQuery)
        await self.start()
        if checked.by == "author":  # The table of replies says who asked for each.
            await self._catalogue_replies()
        return await self._database.read_long(lambda tx: reports.report(tx, checked))

    async def _blobs(self) -> Blobs:
        await self.start()
        return await self._database.blobs()

    async def _catalogue_replies(self) -> None:
        await self.start()
        await self._housekeeper.catalogue_replies()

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

    async def _read_in(self, conversation_id: str, work: Callable[[Transaction, str], T]) -> T:
        """Run a read in a conversation, after checking that the conversation exists."""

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
        """Run a write that changes a conversation, which is loaded before and saved afterwards."""

        def apply(tx: Transaction) -> T:
            with conversations.editing(tx, conversation_id) as edit:
                return work(edit)

        return await self._write(apply)

    async def _delete_in(
        self, conversation_id: str, work: Callable[[ConversationEdit], object]
    ) -> None:
        """Like `_edit`, for a deletion, which must work on a full disk too."""

        def apply(tx: Transaction) -> None:
            with conversations.editing(tx, conversation_id) as edit:
                work(edit)

        await self.start()
        await full_disk.delete(self._database, apply)

    def _notify(self, changes: list[Change | Rating]) -> None:
        for change in changes:
            for observer in self._observers:
                observer(change)


def _given(**optional: object) -> dict[str, object]:
    """The arguments that are not None. Validating the others would only slow a read down."""
    return {name: value for name, value in optional.items() if value is not None}
