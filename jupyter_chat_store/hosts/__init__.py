"""Adapters for the chat hosts: the programs, such as Jupyter AI, that hold live chats.

An adapter hooks into one part of a host and reports to capture or resume. No other package knows a
host's internals.
"""

import asyncio
import atexit
from contextlib import suppress
from typing import Any

from ..capture import ChatCapture
from ..listeners.registry import LISTENERS
from ..recall import ChatRecall
from ..resume import ChatResume
from ..resume.restore import path_here, restore
from . import versions
from .adapter import Adapter, AdapterState, Server
from .deleted_chats import DeletedChats
from .file_repair import FileRepair
from .file_saving import FileSaving
from .files import Files
from .jupyter_ai import JupyterAI
from .jupyter_ai_2 import JupyterAI2
from .jupyterlab_chat import JupyterLabChat
from .memory import Memory
from .notebook_intelligence import NotebookIntelligence
from .notebooks import Notebooks
from .persona_magic import relay_generations
from .recall import Recall

__all__ = ["AdapterState", "Hosts"]


class Hosts:
    """Creates, starts and stops all the adapters of one server."""

    def __init__(
        self, app: Any, capture: ChatCapture, resume: ChatResume, recall: ChatRecall | None = None
    ) -> None:
        self.capture = capture
        self._server = server = Server(app, capture, resume)
        self._files = Files(server)
        self.notebooks = Notebooks(server, self._files)
        chats = JupyterLabChat(server)
        self._personas, self._version_2 = JupyterAI(server, chats), JupyterAI2(server)
        self._deleted = DeletedChats(server, chats)
        self._repair = FileRepair(server, chats)
        self._saving = FileSaving(server, chats, self._personas)
        self.memory = Memory(server, chats, self._personas)
        self.recall = Recall(server, recall or ChatRecall(), chats, self._personas)
        self._capturing: list[Adapter] = [chats, self._personas]
        self._resuming: list[Adapter] = [self._repair, self._saving, self.memory]
        self._hosts = {chats: versions.JUPYTERLAB_CHAT, self._personas: versions.JUPYTER_AI}
        if self._version_2.is_installed:
            self._hosts = {self._version_2: versions.JUPYTER_AI_2}
            self._capturing = [chats, self._version_2]
            self._resuming = [self._repair]
        self._intelligence = NotebookIntelligence(server)
        if self._intelligence.is_installed:
            self._capturing.append(self._intelligence)
        self._restoring = asyncio.Lock()

    def start(self) -> None:
        """Attach the adapters. Call this once every server extension has loaded."""
        for adapter in (self._files, *self._capturing, self._deleted, *self._resuming, self.recall):
            adapter.start()
        if self._personas.is_on:
            relay_generations(self._server.app, self.capture.log)
        self.capture.start()
        if off := [f"{a.name} ({a.state.reason})" for a in self._capturing if not a.is_on]:
            self.capture.log.info("Chat capture is off for %s.", " and ".join(off))
        for warning in self.warnings():
            self.capture.log.warning("%s", warning)

    async def stop(self) -> None:
        """Store what is queued, and detach the adapters unless a reply is still streaming."""
        is_replying = self.capture.is_replying
        self._saving.flush()
        await self.capture.stop()
        if is_replying:
            # The reply goes on streaming into its chat until the process ends, so keep listening.
            atexit.register(self.capture.save_unstored)
        else:
            self.detach()

    def detach(self) -> None:
        capturing = (self._deleted, *reversed(self._capturing), self._files)
        for adapter in (self.recall, *self._resuming, *capturing):
            adapter.stop()

    def warnings(self) -> list[str]:
        """A sentence on any chat host that is running but is not being recorded."""
        serverapp = self._server.app.settings["serverapp"]
        unrecorded = [
            host
            for adapter, host in self._hosts.items()
            if adapter.state.state == "off" and versions.is_enabled(host, serverapp)
        ]
        # Upgrading Jupyter AI, which comes last, upgrades its jupyterlab-chat too.
        unrecorded = unrecorded[-1:]
        if self._intelligence.state.state == "off":
            unrecorded.append(versions.NOTEBOOK_INTELLIGENCE)
        return [versions.not_recorded(host) for host in unrecorded if self.capture.enabled]

    def capture_states(self) -> dict[str, AdapterState]:
        """The state of each adapter and library listener that records, by its name."""
        states = {adapter.name: adapter.state for adapter in self._capturing}
        for listener in LISTENERS:
            if listener.is_wire and not (listener.attached or listener.problem):
                continue  # Most servers never import some of the HTTP clients.
            if not (self._personas.is_on or self._version_2.is_on or self._intelligence.is_on):
                state = AdapterState("off", "Jupyter AI is not being captured")
            elif listener.problem:
                state = AdapterState("off", listener.problem)
            elif listener.attached:
                state = AdapterState("on")
            else:
                state = AdapterState("waiting", "no persona has imported it")
            states[listener.name] = state
        return states

    def resume_states(self) -> dict[str, AdapterState]:
        """The state of each adapter that puts things back, by its name."""
        return {adapter.name: adapter.state for adapter in self._resuming}

    async def restore(self, conversation_id: str) -> str:
        """Give the path of the conversation's chat file, writing the file if there is none."""
        capture, contents = self.capture, self._server.app.settings["contents_manager"]
        async with self._restoring:
            with suppress(TimeoutError):
                await asyncio.wait_for(capture.caught_up(None), self._server.resume.timeout)
            conversation = await capture.store.archive.get_even_if_damaged(conversation_id)
            if path := path_here(conversation, capture.store.root):
                await self._repair.repair(path)
            return await restore(capture.store, contents, conversation.id, capture.open_chats())
