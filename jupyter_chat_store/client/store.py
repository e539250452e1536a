"""The store, as a notebook or a script sees it."""

import builtins
import ssl
from collections.abc import Callable
from datetime import date
from os import PathLike
from typing import Any, Generic, Literal, Self, TypeVar, overload

from msgspec import Struct

from ..errors import NotFoundError
from ..ids import new_id
from ..queries import SearchResult, Tags
from ..records import Conversation, JsonObject, Role
from . import discovery
from .chat import AsyncChat, Chat, named
from .connection import Connection, segment
from .modes import Awaited, operation
from .tables import Report

ChatT = TypeVar("ChatT", Chat, AsyncChat)

FLUSHERS: set[Callable[[], None]] = set()
"""Called before the notebook's conversation is read, to store calls that are still on their way."""


class Skipped(Struct):
    name: str | None = None
    reason: str = ""


class ImportReport(Struct):
    """Counts of conversations, and those that were left out."""

    imported: int = 0
    updated: int = 0
    unchanged: int = 0
    branches: int = 0
    skipped: list[Skipped] = []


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
        """Close its connections now, rather than when it is collected."""
        self._connection.close()

    @operation
    def create(self, /, title: str | None = None, **fields: Any) -> ChatT:
        """A new conversation or, with an `id` that exists, the stored one."""
        return self._open("POST", "/conversations", {"id": new_id(), "title": title, **fields})

    @operation
    def get(self, id: str) -> ChatT:
        return self._open("GET", f"/conversations/{segment(id)}")

    @operation
    def notebook(self) -> ChatT:
        """This notebook's conversation. It first waits a little for calls still being recorded."""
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
        """All the conversations that match, the most recently active first."""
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
        """Each tag in use, and how many conversations have it."""
        found = self._connection.call(Tags, "GET", "/tags").tags
        return {count.tag: count.conversations for count in found}

    @operation
    def search(
        self,
        q: str,
        *,
        limit: int | None = None,
        conversation_id: str | None = None,
        role: Role | None = None,
        model: str | None = None,
        tag: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
    ) -> builtins.list[SearchResult]:
        """All the matches, the best first."""
        found = self._connection.pages(
            SearchResult,
            "/search",
            "results",
            q=q,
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
    def usage(
        self,
        by: Literal["model", "provider", "day", "conversation"] = "model",
        *,
        then_by: Literal["model", "provider"] | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        tz: str | None = None,
    ) -> Report:
        """Sums of tokens, cost and feedback."""
        query = {"by": by, "then_by": then_by, "since": since, "until": until, "tz": tz}
        report = self._connection.call(Report, "GET", "/usage", **query)
        report.by, report.then_by = by, then_by
        return report

    @operation
    def import_file(
        self, file: str | PathLike[str] | bytes, *, name: str | None = None, branches: bool = False
    ) -> ImportReport:
        """Import a file, by its path or as bytes. `branches` adds hidden branches as forks."""
        upload, name = named(file, name)
        response = self._connection.request(
            "POST",
            "/import",
            query={"name": name, "branches": branches or None},
            upload=upload,
            content_type="application/octet-stream",
            patient=True,
        )
        return self._connection.read(ImportReport, response)

    @operation
    def status(self) -> JsonObject:
        return self._connection.call(JsonObject, "GET", "/status")

    @operation
    def openapi(self) -> JsonObject:
        return self._connection.call(JsonObject, "GET", "/openapi.json")

    def _open(self, method: str, route: str, body: object = None) -> ChatT:
        info = self._connection.call(Conversation, method, route, body)
        return self._chat(self._connection, info)


class Store(_Store[Chat]):
    """The conversations of one server. A failed call raises `ChatStoreError`."""


class AsyncStore(_Store[AsyncChat], Awaited):
    """A `Store` whose calls are awaited."""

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
    """A client of this kernel's own server, or of the one whose base URL is `url`."""
    if url is None:
        connection = discovery.own_server(token, timeout=timeout, verify=verify)
    else:
        own = discovery.token_for(url)
        is_own = own is not None
        connection = Connection(url, token or own, timeout=timeout, verify=verify, is_own=is_own)
    return AsyncStore(connection, AsyncChat) if asynchronous else Store(connection, Chat)
