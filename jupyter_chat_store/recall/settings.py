"""Whether Jupyter's assistants get the tools: the admin's settings, and the user's own choice."""

import asyncio
from collections.abc import Callable
from typing import Any

import msgspec
from traitlets import Bool
from traitlets.config import LoggingConfigurable

from ..errors import ConflictError, UnavailableError
from ..ids import new_id
from ..store import local_folder


class Choice(msgspec.Struct):
    """Whether the user wants recall on."""

    enabled: bool
    """Whether assistants may search and read earlier conversations."""


class ChatRecall(LoggingConfigurable):
    """The recall settings. The user's choice is kept in a file, and overrides `enabled`."""

    enabled = Bool(
        False,
        help="""Let Jupyternaut and ACP agents search and read earlier conversations, which sends
        those to the assistant's provider. A user's choice in the history panel overrides this.""",
    ).tag(config=True)
    allowed = Bool(
        True, help="If false, recall is off, whatever `enabled` says and whatever the user chose."
    ).tag(config=True)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.on_switch: list[Callable[[], None]] = []
        """Called after `is_on` has changed."""
        self._file = local_folder() / "recall.json"
        self._using_file = asyncio.Lock()
        self._wanted = self._read()

    @property
    def is_on(self) -> bool:
        return self.allowed and self._wanted

    async def refresh(self) -> None:
        """Read the user's choice again, since another of the user's servers may have changed it."""
        async with self._using_file:
            self._switch(await asyncio.to_thread(self._read))

    async def choose(self, *, enabled: bool) -> None:
        """Switch recall on or off, and keep the choice for later servers.

        Raises:
            ConflictError: `enabled` is true, but the admin doesn't allow recall.
            UnavailableError: The choice could not be written, so nothing has changed.
        """
        if enabled and not self.allowed:
            raise ConflictError("`ChatRecall.allowed` is false.", "recall_not_allowed")
        async with self._using_file:
            try:
                await asyncio.to_thread(self._write, Choice(enabled))
            except OSError as error:
                message = f"The choice could not be saved, so recall has not changed: {error}."
                raise UnavailableError(message, "choice_not_saved") from None
            self._switch(enabled)

    def _switch(self, wanted: bool) -> None:
        was_on, self._wanted = self.is_on, wanted
        if self.is_on != was_on:
            for callback in self.on_switch:
                callback()

    def _read(self) -> bool:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=Choice).enabled
        except (FileNotFoundError, NotADirectoryError):
            return self.enabled
        except (OSError, ValueError) as error:
            self.log.warning("Recall is off, because %s can't be read: %s", self._file, error)
            return False

    def _write(self, choice: Choice) -> None:
        self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
        draft = self._file.with_suffix(f".{new_id()}")
        try:
            draft.write_bytes(msgspec.json.encode(choice))
            draft.replace(self._file)
        finally:
            draft.unlink(missing_ok=True)
