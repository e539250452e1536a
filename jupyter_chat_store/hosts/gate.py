"""Delays a request to one of the host's routes until we have done something first.

Jupyter events can't do that, because they don't wait for their listeners. The host's routes and
classes are not changed. The request is served by a subclass of the host's handler, whose `prepare`
awaits our work.
"""

import logging
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.utils import url_path_join
from tornado.routing import PathMatches, Router, Rule

from ..errors import UnavailableError

Before = Callable[[JupyterHandler], Awaitable[None]]

_POLICY_VIOLATION = 1008  # On this close code the chat panel gives up, rather than try again.
_LONGEST_REASON = 123  # bytes, by the WebSocket protocol


class RefusedError(UnavailableError):
    """The host must not serve this request. The message is shown to the user."""

    reason = "repair_failed"


class Gate(Router):
    """Runs `before` ahead of requests to `route`, if the caller is logged in and authorized.

    `permission` is the action and the resource that Jupyter's authorizer is asked about.
    """

    def __init__(
        self, app: Any, route: str, permission: tuple[str, str], before: Before, log: logging.Logger
    ) -> None:
        self._app, self._permission, self._before, self._log = app, permission, before, log
        self._looking = False
        self._gated = cache(self._subclass)
        pattern = url_path_join(app.settings["base_url"], route)
        app.default_router.rules.insert(0, Rule(PathMatches(pattern), self))

    def find_handler(self, request: Any, **kwargs: Any) -> Any:
        """Ask the application for the host's own handler, and swap in our subclass of it."""
        if self._looking:
            return None
        self._looking = True
        try:
            found = self._app.find_handler(request)
        finally:
            self._looking = False
        if issubclass(getattr(found, "handler_class", object), JupyterHandler):
            found.handler_class = self._gated(found.handler_class)
        return found

    def _subclass(self, host: Any) -> type:
        async def prepare(handler: JupyterHandler) -> None:
            await ensure_async(host.prepare(handler))
            try:
                user = handler.current_user
                allowed = user and handler.authorizer.is_authorized(
                    handler, user, *self._permission
                )
                if await ensure_async(allowed):
                    await self._before(handler)
            except RefusedError as error:
                _refuse(handler, str(error))
            except Exception as error:
                self._log.warning("Could not prepare %s: %r", handler.request.path, error)

        return type(host.__name__, (host,), {"prepare": prepare})


def _refuse(handler: Any, reason: str) -> None:
    """Accept the WebSocket, and then close it with `reason`.

    If we refused the handshake instead, the panel would fall back on loading the damaged file
    itself.
    """
    reason = reason.encode()[:_LONGEST_REASON].decode(errors="ignore")
    handler.open = lambda *_: handler.close(_POLICY_VIOLATION, reason)
    handler.on_message = handler.on_close = lambda *_: None
