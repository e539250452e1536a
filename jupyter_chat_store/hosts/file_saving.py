"""The adapter that gives each open chat a `FileSaver`, if we know how its host saves."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from jupyter_server.services.contents.manager import ContentsManager

from ..capture import LiveChat
from ..formats import chat_file
from ..resume.file_writing import draft_of
from ..store import location
from . import versions
from .adapter import Adapter, Event, Server
from .chat_models import ModelChat
from .file_saver import FileSaver
from .jupyter_ai import JupyterAI
from .jupyterlab_chat import JupyterLabChat

_KNOWN_MODEL = ("jupyterlab_chat.websocket_model", "WsChatModel")


class FileSaving(Adapter):
    name = "saving"

    def __init__(self, server: Server, chats: JupyterLabChat, personas: JupyterAI) -> None:
        super().__init__(server)
        self._chats = chats
        self._savers: dict[ModelChat, FileSaver] = {}
        chats.on_open.append(self.guarded(self._take_over))
        chats.on_close.append(self._give_back)
        personas.after_turn.append(self.flush)

    def attach(self) -> None:
        self.require(self.server.resume.save_files, "`ChatResume.save_files` is false")
        self.require_adapter(self._chats)
        host = versions.JUPYTERLAB_CHAT
        self.require(versions.is_tested(host), f"it needs {host.package} {host.works}")
        self.on_event(ContentsManager.event_schema_id, self._on_file)
        self.undo.callback(self._give_all_back)
        for model_chat, chat in self._chats.open_chats():
            self._take_over(model_chat, chat)

    def _take_over(self, host: ModelChat, chat: LiveChat) -> None:
        if _saves_as_we_expect(host.model):
            self._savers[host] = FileSaver(host.model, lambda: chat.is_replying, self.log)
            chat.is_saved = self._savers[host].is_saved

    def _give_back(self, host: ModelChat) -> None:
        if saver := self._savers.pop(host, None):
            saver.detach()

    def _give_all_back(self) -> None:
        for host in list(self._savers):
            self._give_back(host)

    def flush(self) -> None:
        """Save the waiting chunks of every chat."""
        for saver in self._savers.values():
            saver.flush()

    def _on_file(self, event: Event) -> None:
        """A crash can leave a draft behind, whose text must not outlive its chat's file."""
        path = event.get("source_path") or event["path"]
        if event["action"] in ("delete", "rename") and path.endswith(chat_file.SUFFIX):
            with suppress(OSError):
                draft_of(Path(location(self.capture.store.root, path.strip("/")))).unlink()


def _saves_as_we_expect(model: Any) -> bool:
    """False under real-time collaboration, and if another extension has changed the model."""
    kind = type(model)
    is_changed = vars(model).keys() & {"save", "update_message"}
    return (kind.__module__, kind.__name__) == _KNOWN_MODEL and not is_changed
