"""Follows the files of chats and notebooks as Jupyter renames, deletes and saves them."""

from collections import deque
from pathlib import Path, PurePosixPath
from typing import Any

from jupyter_server.services.contents.manager import ContentsManager

from ..formats import chat_file
from ..store import location
from .adapter import Adapter, Event, Server


class Files(Adapter):
    name = "files"

    def __init__(self, server: Server) -> None:
        super().__init__(server)
        self._renames: deque[tuple[str, str]] = deque(maxlen=1000)
        self._being_overwritten: set[str] = set()

    def attach(self) -> None:
        self.on_event(ContentsManager.event_schema_id, self._on_file)
        self.settings["contents_manager"].register_pre_save_hook(self.guarded(self._before_save))

    def followed(self, path: str) -> str:
        """The current path of the file that was last known to be at `path`."""
        place = origin = PurePosixPath(path)
        for old, new in self._renames:
            if origin.is_relative_to(old):
                place = new / origin.relative_to(old)
            elif place.is_relative_to(old):
                place = new / place.relative_to(old)
        return str(place)

    def _before_save(self, path: str, **_: Any) -> None:
        """Note whether a chat file exists before it is saved. The later event doesn't say."""
        path = path.strip("/")
        if (
            path.endswith(chat_file.SUFFIX)
            and Path(location(self.capture.store.root, path)).exists()
        ):
            self._being_overwritten.add(path)
        else:
            self._being_overwritten.discard(path)

    def _on_file(self, event: Event) -> None:
        path = event["path"].strip("/")
        if event["action"] == "rename":
            old = event["source_path"].strip("/")
            self._renames.append((old, path))
            self.capture.file_renamed(old, path)
        elif event["action"] == "delete":
            self.capture.file_deleted(path)
        elif event["action"] in ("save", "copy") and path.endswith(chat_file.SUFFIX):
            self.capture.file_written(path, is_new_file=path not in self._being_overwritten)
            self._being_overwritten.discard(path)
