"""`connect`, and the `Store` and `AsyncStore` that it returns."""

# Keeps the signatures short in `help()` and in a notebook.
from __future__ import annotations

import builtins
import ssl
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from typing import Any, Generic, Literal, Self, TypeVar, overload

from ..errors import NotFoundError
from ..ids import new_id
from ..queries import GroupingName, Match, Reply, SearchResult, Tags
from ..records import Conversation, FinishReason, JsonObject, Role, Status
from . import discovery
from .chat import AsyncChat, Chat
from .connection import Connection, segment, upload_and_name
from .fields import UNSET, given_fields
from .imports import ImportRecord, ImportReport, Imports, UndoReport
from .imports import Skipped as Skipped  # Release 0.1.0 defined it here.
from .modes import Awaited, operation
from .tables import Replies, Report

ChatT = TypeVar("ChatT", Chat, AsyncChat)

FLUSHERS: set[Callable[[], None]] = set()
"""Functions to call before reading recorded calls. The recorder adds one that stores its own."""


class _Store(Generic[ChatT]):
    def __init__(self, connection: Connection, chat: type[ChatT]) -> None:
        self._connection = connection
        self._chat: type[ChatT] = chat

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._connection.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self._connection.close()

    @operation
    def close(self) -> None:
        """Close the network connections now, rather than when the client is garbage collected.

        Neither the client nor its conversations can be used afterwards.
        """
        self._connection.close()

    @operation
    def create(
        self,
        /,
        title: str | None = None,
        *,
        id: str = UNSET,
        tags: Sequence[str] = UNSET,
        pinned: bool = UNSET,
        archived: bool = UNSET,
        metadata: Mapping[str, Any] = UNSET,
        source: str = UNSET,
        host_id: str | None = UNSET,
        path: str | None = UNSET,
        root: str | None = UNSET,
        created_at: datetime | str = UNSET,
        expires_at: datetime | str | None = UNSET,
        **other_fields: object,
    ) -> ChatT:
        """Start a conversation. If its `id` exists already, get the stored one, unchanged.

        Args:
            title: The title. By default, it is the start of the first user message.
            id: The conversation's id: 1 to 200 of the characters `A-Za-z0-9._:@-`, starting with a
                letter or digit. By default it gets a new one.
            tags: Labels to filter by in `list()` and `search()`.
            pinned: Whether it is pinned, which spares it from `ChatStore.retention_days`.
            archived: Whether `list()` leaves it out by default.
            metadata: Any JSON of your own.
            source: The program that it came from, such as "api" or "chatgpt".
            host_id: The id that the conversation has in that program.
            path: The path of its chat file or notebook, under `root`.
            root: The folder that `path` is in. By default, the server's root.
            created_at: When it began, with a time zone.
            expires_at: When to delete it, with a time zone.
            **other_fields: Read-only fields such as `version`, which are ignored, so that the
                fields of a record that was read can be passed back.

        Returns:
            The conversation: a `Chat`, or an `AsyncChat` on the async client.

        Raises:
            InvalidInputError: A field is unknown, or has a wrong value.
        """
        fields = given_fields(locals())
        return self._open("POST", "/conversations", {"id": new_id(), **fields})

    @operation
    def get(self, id: str) -> ChatT:
        """Get a conversation by its id.

        Args:
            id: The conversation's id.

        Returns:
            The conversation: a `Chat`, or an `AsyncChat` on the async client.

        Raises:
            InvalidInputError: `id` is not a valid id.
            NotFoundError: There is no such conversation.
        """
        return self._open("GET", f"/conversations/{segment(id)}")

    @operation
    def notebook(self) -> ChatT:
        """Get this notebook's conversation, where `%load_ext jupyter_chat_store` records calls.

        The conversation is made if the notebook has none. This first waits a few seconds for any
        calls that are still being stored.

        Returns:
            The conversation: a `Chat`, or an `AsyncChat` on the async client.

        Raises:
            NotFoundError: This code is not running in a notebook's kernel on this server.
            ConflictError: The server is set not to record this notebook.
        """
        kernel = discovery.kernel_id()
        if kernel is None:
            raise NotFoundError("This is not a notebook's kernel.", "notebook_not_found")
        for flush in FLUSHERS:
            flush()
        return self._open("POST", "/notebook", {"kernel_id": kernel})

    @operation
    def list(
        self,
        *,
        limit: int | None = None,
        tag: str | None = None,
        source: str | None = None,
        host_id: str | None = None,
        path: str | None = None,
        pinned: bool | None = None,
        archived: bool = False,
    ) -> builtins.list[ChatT]:
        """List the conversations that match all the filters that you give.

        Args:
            limit: The most to return. By default, all are returned.
            tag: Only those with this tag.
            source: Only those from this program, such as "jupyter-chat", "kernel" or "api".
            host_id: Only those that have this id in the program that they came from.
            path: Only those of this chat file or notebook, under the server's root.
            pinned: Only pinned ones if true, and only the others if false.
            archived: Whether to list the archived conversations instead of the others.

        Returns:
            The conversations, the most recently active first. Each is a `Chat`, or an
            `AsyncChat` on the async client.

        Raises:
            InvalidInputError: A filter has a wrong value.
        """
        found = self._connection.pages(
            Conversation,
            "/conversations",
            "conversations",
            limit=limit,
            tag=tag,
            source=source,
            host_id=host_id,
            path=path,
            pinned=pinned,
            archived=archived,
        )
        return [self._chat(self._connection, info) for info in found]

    @operation
    def tags(self) -> dict[str, int]:
        """Count the conversations that have each tag, archived ones included.

        Returns:
            The number of conversations, by tag.
        """
        found = self._connection.call(Tags, "GET", "/tags").tags
        return {count.tag: count.conversations for count in found}

    @operation
    def search(
        self,
        q: str,
        *,
        match: Match = "all",
        limit: int | None = None,
        conversation_id: str | None = None,
        role: Role | None = None,
        model: str | None = None,
        tag: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
    ) -> builtins.list[SearchResult]:
        """Search the messages' bodies and tool calls, and the conversations' titles.

        Args:
            q: The words to find, in any order and any case. Put a phrase in double quotes.
            match: With "all", a result has every word. With "best", it has any of the words or
                their stems, and paths and attachments are searched too. Use "best" for a question
                in plain words, and give a `limit`, as most messages have one of its words.
            limit: The most results to return. By default, all are returned.
            conversation_id: Only in this conversation.
            role: Only in messages with this role.
            model: Only in replies from this model.
            tag: Only in conversations with this tag.
            since: Only from this time on. A date means its midnight in UTC.
            until: Only before this time. A date means its midnight in UTC.

        Returns:
            The matches, the best first. Each has a `conversation_id`, a `message_id` and a
            `snippet`. For a match in a title or a path, `message_id` is `None`.

        Raises:
            InvalidInputError: `q` is too long, or a filter has a wrong value.
        """
        found = self._connection.pages(
            SearchResult,
            "/search",
            "results",
            q=q,
            match=None if match == "all" else match,  # Release 0.1.0's server doesn't know `match`.
            limit=limit,
            conversation_id=conversation_id,
            role=role,
            model=model,
            tag=tag,
            since=since,
            until=until,
        )
        return builtins.list(found)

    @operation
    def replies(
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
        limit: int | None = None,
    ) -> Replies:
        """List the assistants' replies in all conversations. A reply that forks share is one row.

        Args:
            rating: Only replies that were rated up (1) or down (-1).
            model: Only replies from this model.
            provider: Only replies from this provider.
            finish_reason: Only replies whose last model call ended this way, such as "length".
            status: Only replies with this status, such as "error".
            tag: Only in conversations with this tag.
            source: Only in conversations with this `source`, such as "kernel" for notebooks.
            path: Only in conversations of the file at this path, under the server's root.
            since: Only from this time on. A date means its midnight in UTC.
            until: Only before this time. A date means its midnight in UTC.
            limit: The most replies to return. By default, all are returned.

        Returns:
            A list that has `to_dataframe()`, the newest reply first. Each item has the `message`,
            the text of its `prompt`, and its `conversation_id`, `title` and `tags`.

        Raises:
            InvalidInputError: A filter has a wrong value.
        """
        for flush in FLUSHERS:
            flush()
        query: dict[str, Any] = {"rating": rating, "model": model, "provider": provider}
        query |= {"finish_reason": finish_reason, "status": status, "tag": tag, "source": source}
        query |= {"path": path, "since": since, "until": until, "limit": limit}
        return Replies(self._connection.pages(Reply, "/replies", "replies", **query))

    @operation
    def usage(
        self,
        by: GroupingName = "model",
        *,
        then_by: Literal["model", "provider"] | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        tz: str | None = None,
        tag: str | None = None,
        model: str | None = None,
        provider: str | None = None,
        source: str | None = None,
    ) -> Report:
        """Sum the tokens, cost and feedback of model calls.

        Calls still count after their conversation has been deleted.

        Args:
            by: What each row stands for: "model", "provider", "day", "month", "conversation",
                "tag", "path", "source", or the "author" of the prompt.
            then_by: Split each row further, by "model" or "provider".
            since: Only from this time on. A date means its midnight in `tz`.
            until: Only before this time. A date means its midnight in `tz`.
            tz: The time zone in which a day begins, such as "Europe/Oslo". By default, UTC.
            tag: Only in conversations with this tag.
            model: Only calls to this model.
            provider: Only calls to this provider.
            source: Only in conversations with this `source`, such as "kernel" for notebooks.

        Returns:
            A `Report`, with `rows`, their `total`, and `to_dataframe()`.

        Raises:
            InvalidInputError: A grouping, a time or the time zone is not valid.
        """
        for flush in FLUSHERS:
            flush()
        query = {"by": by, "then_by": then_by, "since": since, "until": until, "tz": tz}
        query |= {"tag": tag, "model": model, "provider": provider, "source": source}
        report = self._connection.call(Report, "GET", "/usage", **query)
        report.by, report.then_by = by, then_by
        return report

    @operation
    def import_file(
        self,
        file: str | PathLike[str] | bytes,
        *,
        name: str | None = None,
        branches: bool = False,
        dry_run: bool = False,
    ) -> ImportReport:
        """Import the conversations in a file. Importing it again adds only what is new.

        The file may be an export from ChatGPT, Claude or this store, a `.chat` file, Jupyter AI 2's
        history, a list of OpenAI or LangChain messages, or a zip of such files. The call waits
        until the import ends, whatever the client's timeout.

        Args:
            file: The file's path, or its bytes.
            name: What to call the file in the report. By default, the name in the path.
            branches: Whether to import hidden branches too, such as regenerated replies, as
                forks.
            dry_run: Write nothing, and report what the import would do.

        Returns:
            An `ImportReport`, with the import's `id`, its counts, and what was skipped.

        Raises:
            InvalidInputError: No conversation could be read, or the archive is damaged.
            TooLargeError: The file is over `ChatStoreLimits.max_import_bytes`.
            OSError: The file can't be read.
        """
        upload, name = upload_and_name(file, name)
        # A `.chat` file under the server's root keeps its path, if the server is told where it is.
        path = None
        if isinstance(upload, Path) and upload.suffix == ".chat":
            path = str(upload.absolute())
        flags = {"branches": branches or None, "dry_run": dry_run or None}
        response = self._connection.request(
            "POST",
            "/import",
            query={"name": name, "path": path, **flags},
            upload=upload,
            content_type="application/octet-stream",
            patient=True,
        )
        return self._connection.read(ImportReport, response)

    @operation
    def import_discovered(self, *, dry_run: bool = False) -> ImportReport:
        """Import the `.chat` files under the server's root that the store doesn't have.

        Hidden, excluded and environment folders are passed over, and so are deleted chats.

        Args:
            dry_run: Write nothing, and report what the import would do.

        Returns:
            An `ImportReport`. If its `timed_out` is true, there may be more files.
        """
        query = {"dry_run": dry_run or None}
        response = self._connection.request("POST", "/import/discover", query=query, patient=True)
        return self._connection.read(ImportReport, response)

    @operation
    def imports(self, *, limit: int = 50) -> builtins.list[ImportRecord]:
        """List the imports that have not been undone.

        Args:
            limit: The most imports to return.

        Returns:
            The imports with their ids, the newest first.
        """
        return self._connection.call(Imports, "GET", "/imports", limit=limit).imports

    @operation
    def undo_import(self, import_id: str) -> UndoReport:
        """Remove what an import added, except from conversations that have gone on since.

        Args:
            import_id: The `id` from the import's report, or from `imports()`.

        Returns:
            An `UndoReport`, which counts the conversations and lists those that were kept.

        Raises:
            NotFoundError: There is no such import, or it has been undone.
        """
        route = f"/imports/{segment(import_id)}/undo"
        response = self._connection.request("POST", route, patient=True)
        return self._connection.read(UndoReport, response)

    @operation
    def status(self) -> JsonObject:
        """Ask the server how it is doing. This works even while the database is down.

        Returns:
            The extension's `version`, and the state of the database and of recording.
        """
        return self._connection.call(JsonObject, "GET", "/status")

    @operation
    def openapi(self) -> JsonObject:
        """Get the description of the server's REST API.

        Returns:
            An OpenAPI document.
        """
        return self._connection.call(JsonObject, "GET", "/openapi.json")

    def _open(self, method: str, route: str, body: object = None) -> ChatT:
        """Call a route that answers with a conversation's record, and wrap that as a chat."""
        info = self._connection.call(Conversation, method, route, body)
        return self._chat(self._connection, info)


class Store(_Store[Chat]):
    """The conversations of one Jupyter server. Get it from `connect()`.

    A request that gets no answer is tried four times, and never takes effect twice. A method that
    fails raises a `ChatStoreError`, which has the HTTP `status` and a stable `reason`. Its
    subclasses are in `jupyter_chat_store.errors`. Besides the errors that it lists, each method
    raises `UnavailableError` if the server or its database can't be reached, and `ChatStoreError`
    itself if the server refuses the token.

    In a `with` block, the client is closed when the block ends.
    """


class AsyncStore(_Store[AsyncChat], Awaited):
    """A `Store` whose methods are awaited. Get it from `connect(asynchronous=True)`.

    Each call runs on a thread, so a call that is cancelled may still take effect. In an `async
    with` block, the client is closed when the block ends.
    """

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc: object) -> None:
        await self.close()


@overload
def connect(
    url: str | None = None,
    token: str | None = None,
    *,
    asynchronous: Literal[False] = False,
    timeout: float = 60,
    verify: bool | ssl.SSLContext = True,
) -> Store: ...
@overload
def connect(
    url: str | None = None,
    token: str | None = None,
    *,
    asynchronous: Literal[True],
    timeout: float = 60,
    verify: bool | ssl.SSLContext = True,
) -> AsyncStore: ...
def connect(
    url: str | None = None,
    token: str | None = None,
    *,
    asynchronous: bool = False,
    timeout: float = 60,
    verify: bool | ssl.SSLContext = True,
) -> Store | AsyncStore:
    """Get a client of a Jupyter server's chat store.

    In a notebook, no argument is needed::

        store = connect()
        chat = store.create("Penguins")
        chat.add("user", "How many species?")

    Args:
        url: The server's base URL, such as "http://localhost:8888/". By default, the server
            that started this kernel.
        token: The server's token. By default it is taken from the URL, or looked up among
            your own running servers.
        asynchronous: Whether the client's methods are awaited.
        timeout: How many seconds to wait for each answer.
        verify: Whether to check the server's TLS certificate, or an `ssl.SSLContext` to check
            it with.

    Returns:
        A `Store`, or an `AsyncStore` if `asynchronous` is true. A wrong address or token is
        only noticed by its first call.

    Raises:
        InvalidInputError: `url` or `token` is malformed.
        UnavailableError: No `url` was given, and no server was found.
    """
    if url is None:
        connection = discovery.own_server(token, timeout=timeout, verify=verify)
    else:
        own = discovery.token_for(url)
        is_own = own is not None
        connection = Connection(url, token or own, timeout=timeout, verify=verify, is_own=is_own)
    return AsyncStore(connection, AsyncChat) if asynchronous else Store(connection, Chat)
