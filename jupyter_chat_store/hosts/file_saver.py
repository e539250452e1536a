"""Saves one open chat's file in place of jupyterlab-chat, with the bytes that it would write.

The host rewrites the whole file for each streamed chunk. Here chunks are gathered for a second, and
saved on a thread. Any other change is in the file before a panel shows it, as it is without us.
"""

import asyncio
import contextvars
import json
import logging
import threading
from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import Any

import msgspec

from ..records import JsonObject
from ..resume.file_writing import replace_whole

SAVE_INTERVAL = 1.0


class FileSaver:
    """Takes over the saving of a `WsChatModel` until `detach` is called."""

    def __init__(self, model: Any, is_replying: Callable[[], bool], log: logging.Logger) -> None:
        self._model, self._is_replying, self._log = model, is_replying, log
        self._host_save, self._host_update = model.save, model.update_message
        self._may_wait = False
        self._is_failing = False
        """Whether chunks could not be saved, and nothing has been saved since."""
        self._later: asyncio.Task[None] | None = None
        # Changes are numbered, so that a slow thread never puts an older chat over a newer one.
        self._last_change = self._last_chunk = self._last_saved = 0
        self._vanished: Path | None = None
        """Where the file was, if it was gone when chunks were to be saved."""
        self._writing = threading.Lock()
        model.save, model.update_message = self._save, self._update_message

    def is_saved(self) -> bool:
        """Whether the file has every chunk so far."""
        return self._last_chunk <= self._last_saved

    def flush(self) -> None:
        """Save any waiting chunks now. This blocks, as the host's own save does.

        If their file has vanished, they follow a rename, but never replace a new file of its name.
        """
        if self._later:
            self._later.cancel()
            self._later = None
        if not self.is_saved() and self._file() != self._vanished:
            self._write_waiting(self._model.to_dict(), self._last_change)

    def detach(self) -> None:
        self.flush()
        del self._model.save, self._model.update_message

    def _update_message(self, *args: Any, **kwargs: Any) -> Any:
        """Only the server's own code calls this. A person's edit goes straight to `save`."""
        # The write-back that follows an unsaved reply must still reach the panel and the store.
        self._may_wait = self._is_replying() or self._is_failing
        try:
            return self._host_update(*args, **kwargs)
        finally:
            self._may_wait = False

    def _save(self) -> None:
        may_wait, self._may_wait = self._may_wait, False
        self._last_change += 1
        if not self._file().exists():
            with self._writing:
                self._host_save()  # There is nothing to protect, and the host makes the file.
                self._last_saved, self._is_failing = self._last_change, False
        elif may_wait and _is_on_event_loop():
            self._last_chunk, self._vanished = self._last_change, None
            if self._later is None:
                # With an empty context, the task doesn't keep the persona's turn in memory.
                self._later = asyncio.create_task(self._save_later(), context=contextvars.Context())
        else:
            self._write(self._file(), self._model.to_dict(), self._last_change)

    async def _save_later(self) -> None:
        """Save after an interval, and again if more chunks came during that save."""
        change = None
        while change != self._last_change:
            await asyncio.sleep(SAVE_INTERVAL)
            chat, change = _snapshot(self._model.to_dict()), self._last_change
            await asyncio.to_thread(self._write_waiting, chat, change)
        self._later = None

    def _write_waiting(self, chat: JsonObject, change: int) -> None:
        """Nobody is waiting for this save, so a failure is logged. The next save tries again."""
        file = self._file()
        try:
            self._write(file, chat, change)
        except FileNotFoundError:
            self._vanished = file  # It was deleted, or renamed and the host has yet to hear of it.
        except Exception as error:
            if not self._is_failing:
                self._log.warning("Could not save the chat %r: %s", self._model.get_path(), error)
            self._is_failing = True

    def _write(self, file: Path, chat: JsonObject, change: int) -> None:
        with self._writing:
            if change > self._last_saved:
                replace_whole(file, _indented(chat))
                self._last_saved, self._is_failing = change, False

    def _file(self) -> Path:
        return Path(self._model.root_dir, self._model.get_path())


def _indented(chat: JsonObject) -> str:
    """The text of `json.dumps(chat, indent=2)`, which by itself runs in slow Python code."""
    try:
        return msgspec.json.format(json.dumps(chat), indent=2)
    except msgspec.DecodeError:  # The chat holds `NaN`, or half a surrogate pair.
        return json.dumps(chat, indent=2)


def _snapshot(chat: JsonObject) -> JsonObject:
    """A copy for another thread. The host replaces a message's values, and never alters one."""
    sections = {name: copy(section) for name, section in chat.items()}
    return sections | {"messages": [copy(message) for message in chat["messages"]]}


def _is_on_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
