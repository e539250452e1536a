"""Attaches each listener to its library when, and only if, something else imports the library.

Importing LiteLLM takes seconds and fetches a price list, so it is never imported first here.
Neither LangChain nor LiteLLM can remove a listener, so each is attached once in a process and stays
idle while there is no recorder.
"""

import importlib
import logging
from collections.abc import Callable

import wrapt


class Listener:
    """Attaches one listener, by calling `attach()` in the module `listener`.

    That happens when the module `library` is imported. If it fails, `problem` says why.
    """

    def __init__(self, name: str, library: str, listener: str) -> None:
        self.name = name
        self.problem: str | None = None
        self._library = library
        self._listener = listener
        self._attach: Callable[[], None] | None = None
        self._log: logging.Logger | None = None

    @property
    def attached(self) -> bool:
        return self._attach is not None

    def watch(self, log: logging.Logger) -> None:
        """Attach when the library is imported, or now if it has been. Failures go to `log`."""
        first, self._log = self._log is None, log
        if first:
            wrapt.register_post_import_hook(self._on_import, self._library)

    def refresh(self) -> None:
        """Attach again, in case a persona or a cell has replaced the library's callbacks."""
        if self._attach:
            self._attach()

    def _on_import(self, _module: object) -> None:
        try:
            attach = importlib.import_module(self._listener, __package__).attach
            attach()
        except Exception as error:
            self.problem = f"its hooks have changed ({error!r})"
            assert self._log
            self._log.warning("Calls through %s are not captured: %s", self.name, self.problem)
        else:
            self._attach = attach


LISTENERS = (
    # LangChain imports this module just before it first looks for handlers.
    Listener("langchain", "langchain_core.tracers.context", ".langchain"),
    Listener("litellm", "litellm", ".litellm"),
)
