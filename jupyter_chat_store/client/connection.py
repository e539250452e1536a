"""Makes HTTP requests to one server, retries them, and turns failures into `ChatStoreError`.

Every request that the client makes carries its own ids or is idempotent, so any may be repeated.

Every server and recording kernel imports this module, and few of them connect. So `httpx2` is
imported only where it is used.
"""

from __future__ import annotations

import secrets
import ssl
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import parse_qs, unquote, urlsplit

import msgspec

from .. import errors
from ..errors import ChatStoreError, InvalidInputError, UnavailableError
from ..ids import ID_RULE, is_id
from ..jsonsafe import json_safe, safe_text
from ..queries import PREFIX, MessagePage
from ..records import Message
from ..spool.writer import WRITER
from .decoding import decode

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T")

# Items in one request. It is well under the server's limit, which an admin may have lowered.
PAGE = 100
BACKOFF = 0.05

_TEMPORARY_FAILURES = (429, 502, 503, 504)
_DELETED = ("DELETE", 404)
_ERRORS = {
    kind.status: kind
    for kind in (
        InvalidInputError,
        errors.NotFoundError,
        errors.ConflictError,
        errors.GoneError,
        errors.TooLargeError,
        UnavailableError,
    )
}


def is_local(url: str) -> bool:
    """Whether a URL names a Unix socket or the loopback address."""
    parts = urlsplit(url)
    return parts.scheme == "http+unix" or parts.hostname in ("localhost", "127.0.0.1", "::1")


def segment(id_: object) -> str:
    """An id, or a record's id, checked for use in a URL. Other text could name another route."""
    id_ = getattr(id_, "id", id_)
    if not isinstance(id_, str) or not is_id(id_):
        raise InvalidInputError(f"Invalid id {id_!r:.200}: expected {ID_RULE}.")
    return id_


def upload_and_name(
    file: str | PathLike[str] | bytes, name: str | None
) -> tuple[Path | bytes, str | None]:
    """What to upload for a caller's path or bytes, and its name: by default, the path's."""
    if isinstance(file, bytes):
        return file, name
    path = Path(file).expanduser()
    return path, name or path.name


class Connection:
    """The connection to one server, which a `Store` shares with its chats."""

    def __init__(
        self,
        url: str,
        token: str | None,
        *,
        timeout: float = 60,
        verify: bool | ssl.SSLContext = True,
        attempts: int = 4,
        is_own: bool = False,
    ) -> None:
        """Check the address and the token. No request is made yet.

        `is_own` says that this account runs the server on this machine, whatever host its URL
        names. Such a server is never reached through a proxy.
        """
        import httpx2

        try:
            parts = urlsplit(url)
            host, path = parts.netloc.rpartition("@")[2], parts.path.rstrip("/")
            socket = unquote(host) if parts.scheme == "http+unix" else None
            self.url = f"{parts.scheme}://{host}{path}"
            self._base = f"http://localhost{path}" if socket else self.url
            base = httpx2.URL(self._base)
        except (ValueError, httpx2.InvalidURL):
            base = httpx2.URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise InvalidInputError("Invalid `url`: expected one such as http://localhost:8888/.")
        token = (token or parse_qs(parts.query).get("token", [""])[0]).strip()
        if not (token.isascii() and token.isprintable()):
            raise InvalidInputError("Invalid `token`: expected printable ASCII.")
        # A server without a login still wants its XSRF cookie echoed.
        xsrf = secrets.token_hex(16)
        anonymous = {"Cookie": f"_xsrf={xsrf}", "X-XSRFToken": xsrf}
        self._attempts = attempts
        # A proxy can't reach this machine, and must not see the token.
        is_direct = is_own or is_local(url)
        self._http = httpx2.Client(
            headers={"Authorization": f"token {token}"} if token else anonymous,
            timeout=timeout,
            verify=verify,
            transport=httpx2.HTTPTransport(verify=verify, uds=socket) if is_direct else None,
        )
        self._shares_spool = is_direct
        self._spool_news: object = None
        self.close = weakref.finalize(self, self._http.close)
        # Stay open at exit, for the user's own exit handlers.
        self.close.atexit = False

    def call(self, kind: type[T], method: str, route: str, body: object = None, **query: Any) -> T:
        """Make a request, and decode the answer as a `kind`."""
        return self.read(kind, self.request(method, route, body, query=query))

    def read(self, kind: type[T], response: httpx2.Response) -> T:
        """Decode an answer as a `kind`. An answer that is not JSON did not come from a store."""
        try:
            return decode(response.json(), kind)
        except ValueError:
            raise self._no_store() from None

    def pages(self, kind: type[T], route: str, key: str, **query: Any) -> Iterator[T]:
        """Yield all the items of a route that pages by cursor, or the first `limit` of them.

        `key` is the field of each page that holds the items.
        """
        left, cursor = query.pop("limit", None), None
        while left != 0:
            size = min(left, PAGE) if isinstance(left, int) else left or PAGE
            page = self.call(dict[str, Any], "GET", route, limit=size, cursor=cursor, **query)
            yield from (decode(item, kind) for item in page[key])
            left = left and left - len(page[key])
            if not (cursor := page["next_cursor"]):
                return

    def messages(
        self, conversation_id: str, last: int | None = None, **query: Any
    ) -> list[Message]:
        """All of a conversation's messages, or the `last` few, oldest first."""
        found: list[Message] = []
        while len(found) != last:
            size = PAGE if last is None else min(last - len(found), PAGE)
            before = found[0].seq if found else None
            page = self._page(conversation_id, limit=size, before=before, **query)
            found[:0] = page.messages
            if not page.has_more:
                break
        return found

    def changes(self, conversation_id: str, since: int) -> list[Message]:
        """All the messages that changed after the conversation's version `since`."""
        found: list[Message] = []
        while True:
            page = self._page(conversation_id, limit=PAGE, changed_since=since)
            found += page.messages
            if not page.has_more:
                return found
            since = found[-1].version

    def request(
        self,
        method: str,
        route: str,
        body: object = None,
        *,
        query: Mapping[str, Any] | None = None,
        upload: Path | bytes | None = None,
        content_type: str = "application/json",
        prefix: str = PREFIX,
        patient: bool = False,
    ) -> httpx2.Response:
        """Make a request, and try it again if it gets no answer or the server is busy.

        `body` is sent as JSON, and `upload` as it is. With `patient`, there is no timeout on the
        answer. A failure raises `ChatStoreError`.
        """
        import httpx2

        if self._http.is_closed:
            raise InvalidInputError("This client has been closed: call connect() again.")
        if self._shares_spool and prefix == PREFIX:
            self._deliver_spool()
        content = upload if body is None else msgspec.json.encode(json_safe(body))
        params = {k: _parameter(v) for k, v in (query or {}).items() if v is not None}
        timeout = httpx2.Timeout(self._http.timeout.connect)
        timeout.read = None if patient else timeout.read
        for attempt in range(self._attempts):
            time.sleep(attempt and BACKOFF * 3**attempt)
            try:
                with _opened(content) as data:
                    response = self._http.request(
                        method,
                        self._base + prefix + route,
                        params=params,
                        content=data,
                        headers={"Content-Type": content_type},
                        timeout=timeout,
                    )
            except httpx2.RequestError as cause:
                error: ChatStoreError = UnavailableError(
                    f"The server at {self.url} did not answer ({type(cause).__name__}: {cause}).",
                    "server_unreachable",
                )
                continue
            # A 404 to a repeated DELETE is a success: an earlier attempt may have deleted it.
            if response.is_success or (attempt and (method, response.status_code) == _DELETED):
                return response
            error = self._error(response)
            if response.status_code not in _TEMPORARY_FAILURES:
                break
        raise error

    def _deliver_spool(self) -> None:
        """Have the server store any newly spooled calls, so that the next request sees them."""
        import httpx2

        news = WRITER.news()
        if news is not None and news != self._spool_news:
            # If this fails, the server stores the calls later by itself.
            with suppress(httpx2.RequestError):
                self._http.post(f"{self._base}{PREFIX}/spool")
                self._spool_news = news

    def _page(self, conversation_id: str, **query: Any) -> MessagePage:
        return self.call(MessagePage, "GET", f"/conversations/{conversation_id}/messages", **query)

    def _error(self, response: httpx2.Response) -> ChatStoreError:
        """The exception for an answer that reports a failure."""
        status = response.status_code
        try:
            answer = response.json()
            message, reason = answer["message"], answer["reason"]
        except (ValueError, KeyError, TypeError):
            message = reason = None
        if status == 404 and not reason:
            return self._no_store()
        message = message or f"The server at {self.url} answered {status}."
        if status in (302, 401, 403):
            message += " Pass a token that it accepts: connect(url, token=...)."
        error = _ERRORS.get(status, ChatStoreError)(message, reason or "http_error")
        error.status = status
        return error

    def _no_store(self) -> ChatStoreError:
        return errors.NotFoundError(
            f"There is no chat store at {self.url}. Pass the server's base URL, without /lab, "
            "and check that `jupyter server extension list` shows jupyter_chat_store.",
            "store_not_found",
        )


def _opened(content: Path | bytes | None) -> AbstractContextManager[Any]:
    return content.open("rb") if isinstance(content, Path) else nullcontext(content)


def _parameter(value: Any) -> Any:
    """A value as it is written in a URL's query. A time without a zone is taken as local time."""
    if isinstance(value, datetime):
        value = value.astimezone()
    if isinstance(value, date):
        return value.isoformat()
    return safe_text(value) if isinstance(value, str) else value
