"""`Attempt`: one HTTP request to a model. A call has several attempts if it is retried."""

import logging
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, wraps
from typing import Any, Concatenate, ParamSpec
from urllib.parse import parse_qsl, urlsplit

from ...jsonsafe import as_text
from ...providers.payload import Payload
from ...providers.requests.apis import Request, recognise
from ...providers.requests.parameters import parameters_of
from ...providers.requests.sellers import seller_at
from ...providers.shapes import shape_of
from ...records import JsonObject
from .. import heard, nesting, retries
from ..calls import Call, ProviderError, Recorder, active_recorder
from .body import Body
from .framing import decode

Headers = Iterable[tuple[str, str]]

_CREDENTIAL = re.compile("key|token|auth|secret|cookie|password", re.IGNORECASE)
_REQUEST_IDS = ("x-request-id", "request-id", "x-amzn-requestid", "apim-request-id")
_P = ParamSpec("_P")
_log = logging.getLogger("jupyter_chat_store")


def begin(
    url: Callable[[], str], headers: Callable[[], Headers], body: Callable[[], Any]
) -> "Attempt | None":
    """Start following a POST, if it goes to a model and something is recording.

    The URL is asked for only while recording, and the rest only if the URL is a model API's.
    """
    try:
        if (recorder := active_recorder()) is None:
            return None
        body = cache(body)
        request = recognise(urlsplit(url()).path, lambda: _json_in(body()))
        return Attempt(recorder, request, url(), headers(), hash(body())) if request else None
    except Exception as error:
        _log.warning("A model call was not recorded (%s).", type(error).__name__)
        return None


def _json_in(body: Any) -> Any:
    try:
        return decode(body) if isinstance(body, bytes | str) else None
    except ValueError:
        return None


def _harmless(
    method: Callable[Concatenate["Attempt", _P], None],
) -> Callable[Concatenate["Attempt", _P], None]:
    """Make a method do nothing once the attempt is over, and keep its faults from the caller."""

    @wraps(method)
    def guarded(self: "Attempt", /, *args: _P.args, **kwargs: _P.kwargs) -> None:
        if self.is_over:
            return
        try:
            method(self, *args, **kwargs)
        except Exception as error:
            self.give_up(error)

    return guarded


class Attempt:
    """Is told what happens to a request, and fills in its `Call`.

    If LangChain or LiteLLM made the request, their listener has started the call already. The
    attempt then adds the provider's own ids and counts to that call.
    """

    def __init__(
        self, recorder: Recorder, request: Request, url: str, headers: Headers, body_hash: int
    ) -> None:
        self.is_over = False
        self.is_reading = False
        """Whether the caller is waiting for the response's next bytes."""
        address, sent = urlsplit(url), {name.lower(): _text(value) for name, value in headers}
        self._seller = seller_at(address.hostname or "")
        self._provider = self._seller or request.api.provider
        self._model = request.model
        self._body: Body | None = None
        self._status = 0
        self._request_id: str | None = None
        self._retry_key = (url, body_hash)
        outer = _enclosing(request)
        self._is_inner = outer is not None
        # The official SDKs number their attempts.
        is_first = sent.get("x-stainless-retry-count") == "0"
        call = outer or (None if is_first else retries.resume(self._retry_key, recorder))
        secrets = _credentials([*sent.items(), *parse_qsl(address.query)])
        self._call = call = call or self._start_call(recorder, request)
        call.secrets += [secret for secret in secrets if secret not in call.secrets]
        call.parameters = parameters_of(request.body)
        call.is_on_the_wire = True
        call.catch_up = self._catch_up

    def _start_call(self, recorder: Recorder, request: Request) -> Call:
        for parsed in request.prompt if recorder.wants_tool_results else ():
            if parsed.message.tool_call_id:
                recorder.tool_returned(parsed.message.tool_call_id, parsed.message.body)
        call = Call(recorder, request.api.source, self._provider, request.model, request)
        call.is_embedding = request.is_embedding
        return call

    @_harmless
    def responded(self, status: int, headers: Headers) -> None:
        """The response's status and headers have arrived."""
        received = Payload({name.lower(): value for name, value in headers})
        self._status, self._request_id = status, received.text(*_REQUEST_IDS)
        content_type = received.text("content-type") if status < 300 else None
        self._body = Body(content_type or "", self._call.is_embedding)

    @_harmless
    def feed(self, data: bytes) -> None:
        """The caller is about to get these bytes of the response's body."""
        body, call = self._body, self._call
        if body is None or not data:
            return
        body.feed(data)
        if stream := body.stream:
            call.stream_ended = stream.is_whole
            if call.first_token_ms is None and stream.has_output:
                call.first_token_ms = call.elapsed_ms()
                heard.remember_stream(stream, call.shared_id or call.asked.id)
        if body.is_over:  # The SDKs stop reading here.
            self.end()

    @_harmless
    def end(self, error: BaseException | None = None) -> None:
        """The body has ended, or `error` stopped the request or the reading of its response."""
        body = self._body
        if body and self._status >= 300:
            self._finish(None, self._provider_error(body.error_body()))
            return
        if body:
            body.finish()
        response = body.response() if body else None
        if body and body.error:
            error = self._provider_error(body.error)
        elif body and body.stream:
            is_whole = body.is_over or body.stream.is_whole
            error = None if is_whole else error or GeneratorExit()
        elif response and shape_of(Payload(response)):
            error = None
        elif response and response.get("error"):  # OpenRouter sends some errors with status 200.
            response, error = None, self._provider_error(response)
        else:
            response, error = None, error or self._provider_error("The response can't be read.")
        self._finish(response, error)

    def closed(self) -> None:
        """The response was closed. The clients also do that themselves, while they read its end."""
        if not self.is_reading:
            self.end(GeneratorExit())

    def give_up(self, fault: Exception) -> None:
        """End the attempt because of a fault of our own, such as an event of an unexpected form."""
        self.is_over = True
        problem = f"The response can't be read ({type(fault).__name__})."
        _log.warning("A model call was not recorded in full. %s", problem)
        with suppress(Exception):
            self._catch_up()
        with suppress(Exception):
            self._call.catch_up = None
            if not self._is_inner:
                self._call.finish(self._provider_error(problem))

    def _catch_up(self) -> None:
        """Put what has arrived of a stream into the call."""
        if self._body and self._body.stream:
            self._take(self._body.stream.response())

    def _take(self, response: JsonObject) -> None:
        """Put the response into the call, with what only the request and the headers can tell."""
        if self._request_id:
            response["_request_id"] = self._request_id
        if self._seller or self._provider not in ("openai", "anthropic"):
            response["_provider"] = self._provider
        if "stopReason" in response:  # Bedrock's responses name neither their model nor themselves.
            response["modelId"] = self._model
            response["ResponseMetadata"] = {"RequestId": self._request_id}
        self._call.hear(response)

    def _finish(self, response: JsonObject | None, error: BaseException | None) -> None:
        self.is_over = True
        call = self._call
        call.catch_up = None
        if response:
            self._take(response)
        has_output = call.first_token_ms is not None
        if isinstance(error, Exception) and not has_output:
            call.is_on_the_wire = False  # The next attempt may belong to this call too.
        if call.ending:  # The library stopped reading before the stream's last bytes.
            call.changed()
            return
        # A library ends its call itself. But LiteLLM reports a reply only after its caller has gone
        # on, and never reports an abandoned stream.
        if self._is_inner and (isinstance(error, Exception) or call.source != "litellm"):
            return
        call.duration_ms = call.elapsed_ms()
        call.awaits_litellm = self._is_inner and error is None
        may_pass = retries.may_pass(self._status or None) and not has_output
        if isinstance(error, Exception) and may_pass:
            retries.expect(self._retry_key, call)
        call.finish(error)
        if error is None:
            heard.remember(call.generation(), call.text, call.shared_id)

    def _provider_error(self, body: Any) -> ProviderError:
        """The error that a response reports, in any provider's layout."""
        found = Payload(body[0] if isinstance(body, list) and body else body)
        message = found.text("error.message", "error", "message", "Message", "detail")
        message = message or (as_text(body) if body else f"HTTP status {self._status}")
        status = self._status if self._status >= 300 else None
        return ProviderError(message, status, self._request_id)


def _enclosing(request: Request) -> Call | None:
    """The call in LangChain or LiteLLM that is waiting to send this request, if there is one."""

    def has_room(call: Call) -> bool:
        if not call.awaits_request or call.is_embedding != request.is_embedding:
            return False
        # The user's own requests can come while LiteLLM's call waits. It sends some streams only
        # when they are first read, and reports a mock response after it has returned it.
        return call.source != "litellm" or nesting.is_inside_litellm()

    def last_text() -> str | None:
        return request.prompt[-1].message.body if request.prompt else None

    return nesting.enclosing(has_room, last_text, request.model)


def _text(header: str | bytes) -> str:
    return header.decode("latin-1") if isinstance(header, bytes) else str(header)


def _credentials(fields: Iterable[tuple[str, str]]) -> list[str]:
    """The keys in a request's headers and query. An error's message may quote them."""
    return [value.removeprefix("Bearer ") for name, value in fields if _CREDENTIAL.search(name)]
