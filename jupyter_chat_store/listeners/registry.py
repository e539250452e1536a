"""Attaches each listener to its library when, and only if, something else imports the library.

Importing LiteLLM takes seconds and fetches a price list, so it is never imported first here.
"""

import importlib
import logging
from types import ModuleType

import wrapt


class Listener:
    """Attaches one listener, by calling `attach(library)` in the module `listener`.

    That happens when the module `library` is imported. If it fails, `problem` says why.
    """

    def __init__(self, name: str, library: str, listener: str) -> None:
        self.name = name
        self.problem: str | None = None
        self.attached = False
        self._library_name = library
        self._listener_name = listener
        self._library: ModuleType | None = None
        self._log: logging.Logger | None = None
        self._is_wanted = False

    @property
    def is_wire(self) -> bool:
        """Whether it listens in an HTTP client, rather than through a library's callbacks."""
        return self._listener_name.startswith(".wire.")

    def watch(self, log: logging.Logger) -> None:
        """Attach when the library is imported, or now if it has been. Failures go to `log`."""
        is_first, self._log, self._is_wanted = self._log is None, log, True
        if is_first:
            wrapt.register_post_import_hook(self._on_import, self._library_name)
        else:
            self.refresh()

    def refresh(self) -> None:
        """Attach again, in case a persona or a cell has replaced the library's callbacks."""
        if not (self._is_wanted and self._library):
            return
        try:
            self._listener().attach(self._library)
        except Exception as error:
            is_news, self.problem = not self.problem, f"its hooks have changed ({error!r})"
            if is_news and self._log:
                self._log.warning("Calls through %s are not captured: %s", self.name, self.problem)
        else:
            self.attached, self.problem = True, None

    def stop(self) -> None:
        """Take out the listener's wrappers, by calling its `detach()` if it has any.

        LangChain and LiteLLM can't remove a callback. Theirs stay, and idle without a recorder.
        """
        self._is_wanted = False
        if self.attached and (detach := getattr(self._listener(), "detach", None)):
            detach()
        self.attached = False

    def _on_import(self, library: ModuleType) -> None:
        self._library = library
        self.refresh()

    def _listener(self) -> ModuleType:
        return importlib.import_module(self._listener_name, __package__)


LISTENERS = (
    # LangChain imports this module just before it first looks for handlers.
    Listener("langchain", "langchain_core.tracers.context", ".langchain"),
    Listener("litellm", "litellm", ".litellm"),
    Listener("httpx", "httpx", ".wire.httpx"),
    Listener("httpx2", "httpx2", ".wire.httpx"),
    Listener("urllib3", "urllib3", ".wire.urllib3"),
    Listener("aiohttp", "aiohttp", ".wire.aiohttp"),
    Listener("dspy", "dspy._vendor.lm15.transports", ".wire.dspy"),
)


def start_listening(log: logging.Logger, *, on_wire: bool = True) -> None:
    """Attach each listener once its library is imported. Without `on_wire`, none wraps a client."""
    for listener in LISTENERS:
        if on_wire or not listener.is_wire:
            listener.watch(log)


def refresh_listeners() -> None:
    for listener in LISTENERS:
        listener.refresh()


def stop_listening() -> None:
    for listener in LISTENERS:
        listener.stop()
