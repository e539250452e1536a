"""What every route shares: authorization, the size limit, parsing and the form of errors."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus
from typing import IO, Any, Literal, TypeVar, cast

import msgspec
from jupyter_core.utils import ensure_async
from jupyter_server.auth.utils import HTTP_METHOD_TO_AUTH_ACTION
from jupyter_server.base.handlers import APIHandler
from tornado import web
from tornado.iostream import StreamClosedError

from ..errors import ChatStoreError, NotFoundError, TooLargeError
from ..hosts import Hosts
from ..jsonsafe import safe_text
from ..queries import PREFIX
from ..records import JsonObject
from ..store import ChatStore, PageBuffer
from ..validation import parse
from . import allocator
from .json_body import JsonBody
from .limits import ChatStoreLimits

Verb = TypeVar("Verb", bound=Callable[..., Any])

_CHUNK = 2**20
# Jupyter's own parameters. JupyterLab also adds the time, as a bare number, to defeat caches.
_JUPYTERS_PARAMETERS = ("token", "_xsrf", "no_track_activity", "")


class NoQuery(msgspec.Struct):
    pass


class Error(msgspec.Struct):
    """Why a request failed."""

    message: str
    """A sentence for people, which names the cause."""
    reason: str
    """A stable code for programs, such as `conversation_not_found`."""


@dataclass(frozen=True)
class Operation:
    """Describes a verb, for the OpenAPI document and for parsing its query."""

    answers: dict[int, Any]
    """The type of the response for each status: a tuple for any of several, or None for none."""
    query: type[msgspec.Struct] = NoQuery
    body: Any = None
    action: str | None = None
    """What the caller must be authorized to do. By default, Jupyter's action for the verb."""
    meanings: dict[int | Literal["body"], str] = field(default_factory=dict)
    """What a status, or the request's body, means. By default, its record's docstring says."""

    def __call__(self, verb: Verb) -> Verb:
        verb.operation = self  # type: ignore[attr-defined]
        # `prepare` has already checked the login. Jupyter looks for this decorator on every verb,
        # and warns if it is missing.
        return cast(Verb, web.authenticated(verb))


@web.stream_request_body
class ApiHandler(APIHandler):
    """The base of all our handlers.

    It checks the caller in `prepare`, so the check is the same for every verb, and comes before any
    of the request's body is kept.
    """

    auth_resource = "chat-store"
    size_limit = "max_request_bytes"
    _passed_jupyters_checks = False

    query: Any
    """The request's query, as the type that the verb's `Operation` names."""

    @property
    def store(self) -> ChatStore:
        store: ChatStore = self.settings["chat_store"]
        return store

    @property
    def hosts(self) -> Hosts:
        hosts: Hosts = self.settings["chat_store_hosts"]
        return hosts

    @property
    def limits(self) -> ChatStoreLimits:
        limits: ChatStoreLimits = self.settings["chat_store_limits"]
        return limits

    @cached_property
    def _json(self) -> JsonBody:
        return JsonBody(self.limits)

    async def prepare(self) -> None:  # type: ignore[override]
        self._takes_body = False
        self._received = 0
        await super().prepare()
        self._passed_jupyters_checks = True
        if self.request.method != "OPTIONS":
            method = self.request.method or ""
            operation = getattr(getattr(self, method.lower()), "operation", None)
            action = (operation and operation.action) or HTTP_METHOD_TO_AUTH_ACTION[method]
            await self.authorize(action, self.auth_resource)
            if operation:
                await self._expect(operation)

    async def authorize(self, action: str, resource: str) -> None:
        user = self.current_user
        if not user:
            raise web.HTTPError(403)
        if not await ensure_async(self.authorizer.is_authorized(self, user, action, resource)):
            raise web.HTTPError(403, f"You are not authorized to {action} on resource: {resource}.")

    async def _expect(self, operation: Operation) -> None:
        if operation.body is None:
            self.query = self._parse_query(operation.query)
            return
        self._takes_body = True
        # We enforce the limit ourselves, because Tornado would answer with an empty 400.
        self.request.connection.set_max_body_size(sys.maxsize)  # type: ignore[union-attr]
        length = self.request.headers.get("Content-Length", "")
        try:
            self.query = self._parse_query(operation.query)
            self._check_size(float(length) if length.isdecimal() else 0)
            await self.begin_body()
        except ChatStoreError as error:
            if self.request.headers.get("Expect") == "100-continue":
                raise
            self._refuse_body(error)

    async def data_received(self, chunk: bytes) -> None:
        if self._takes_body:
            self._received += len(chunk)
            try:
                self._check_size(self._received)
                await self.keep_chunk(chunk)
            except ChatStoreError as error:
                self._refuse_body(error)

    async def begin_body(self) -> None:
        """Get ready for the request's body.

        A handler that streams its body overrides this, `keep_chunk` and `drop_body`.
        """

    async def keep_chunk(self, chunk: bytes) -> None:
        allocator.note_size(self._received)
        self._json.add(chunk)

    def drop_body(self) -> None:
        self._json.drop()

    def on_connection_close(self) -> None:
        self._takes_body = False
        self.drop_body()
        super().on_connection_close()

    def _check_size(self, size: float) -> None:
        if size > getattr(self.limits, self.size_limit):
            raise TooLargeError(f"The body's size is over {self.limits.describe(self.size_limit)}.")

    def _refuse_body(self, error: ChatStoreError) -> None:
        """Send the error at once, but keep reading and discarding the body.

        If we closed the connection, a client that is still sending would see a reset and not our
        answer.
        """
        self._takes_body = False
        self.drop_body()
        reply = msgspec.json.encode(Error(safe_text(str(error)), error.reason))
        self.set_status(error.status)
        self.set_header("Content-Type", "application/json")
        self.set_header("Content-Length", len(reply))
        self.write(reply)
        self.flush()

    def require_body(self) -> None:
        if not self._takes_body:
            raise web.Finish  # The body was refused, and the error has been sent.

    async def body(self) -> JsonObject:
        self.require_body()
        return await self._json.read()

    def finish(self, *args: Any, **kwargs: Any) -> "asyncio.Future[Any]":
        sent = super().finish(*args, **kwargs)
        if self.request.method != "GET":
            # The request counts toward the memory limit until its answer has been sent, because the
            # answer is as large as the body and stays in memory until the client reads it.
            sent.add_done_callback(lambda _: self._json.release())
        return sent

    def answer(self, record: object = None, *, created: bool = False) -> None:
        """Send a record, or JSON that is already encoded, or no content."""
        if record is None:
            self.set_status(204)
            self.finish()
        else:
            self.set_status(201 if created else 200)
            encoded = record if isinstance(record, bytes) else msgspec.json.encode(record)
            allocator.note_size(len(encoded))
            self.finish(encoded)

    async def send_page(self, page: PageBuffer) -> None:
        """Send a page and close it. A page that is in memory takes a single write."""
        with closing(page):
            if page.is_in_memory:
                self.answer(page.as_bytes())
            else:
                allocator.note_size(page.size)
                await self.send_in_pieces(page.file, range(page.size), "application/json")

    async def send_in_pieces(self, file: IO[bytes], span: range, mime_type: str) -> None:
        """Send the bytes of `file` at the positions in `span`, as fast as the client takes them."""
        self.set_header("Content-Type", mime_type)
        self.set_header("Content-Length", len(span))
        file.seek(span.start)
        with suppress(StreamClosedError):
            for position in span[::_CHUNK]:
                self.write(await asyncio.to_thread(file.read, min(_CHUNK, span.stop - position)))
                await self.flush()
            self.finish(set_content_type=mime_type)

    def _parse_query(self, kind: type[msgspec.Struct]) -> Any:
        given = {
            name: self.decode_argument(values[-1])
            for name, values in self.request.query_arguments.items()
            if name not in _JUPYTERS_PARAMETERS and not name.isdecimal()
        }
        query: Any = parse(given, kind, from_text=True)
        if "limit" in given:
            self.limits.check_batch("limit", query.limit)
        return query

    def decode_argument(self, value: bytes, name: str | None = None) -> str:
        return value.decode(errors="replace")

    def compute_etag(self) -> None:
        """Send no ETag. Hashing every page would cost more than the rare 304 would save."""

    def log_exception(self, typ: Any, value: BaseException | None, tb: Any) -> None:
        if not isinstance(value, ChatStoreError):
            super().log_exception(typ, value, tb)

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        if self._passed_jupyters_checks:
            # Tornado has cleared the headers that let a page from another origin read the answer.
            self.set_cors_headers()
        error = kwargs["exc_info"][1] if "exc_info" in kwargs else None
        if isinstance(error, ChatStoreError):
            self.set_status(error.status)
            reply = Error(safe_text(str(error)), error.reason)
        else:
            status = HTTPStatus(status_code)
            message = error.log_message if isinstance(error, web.HTTPError) else None
            reply = Error(message or f"{status.phrase}.", status.name.lower())
        self.finish(msgspec.json.encode(reply))


class UnknownRouteHandler(ApiHandler):
    @web.authenticated
    def get(self) -> None:
        raise NotFoundError(f"There is no such route. {PREFIX}/openapi.json lists them all.")

    post = put = patch = delete = get
