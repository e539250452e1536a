"""The adapter that adds our MCP server to each chat's persona manager while recall is on."""

import asyncio
import secrets
from typing import Any
from weakref import WeakKeyDictionary

from ...recall import AgentPort, ChatRecall, Scope
from ...records import JsonObject
from ..adapter import Adapter, Server
from ..jupyter_ai import JupyterAI
from ..jupyterlab_chat import JupyterLabChat
from . import acp_sessions

SERVER_NAME = "chat-store-recall"


class Recall(Adapter):
    """Gives each chat a secret of its own, which tells the tools which chat is asking."""

    name = "recall"

    def __init__(
        self, server: Server, switch: ChatRecall, chats: JupyterLabChat, personas: JupyterAI
    ) -> None:
        super().__init__(server)
        self.switch = switch
        self._chats, self._personas = chats, personas
        self._port: AgentPort | None = None
        self._secrets: dict[str, str] = {}
        """By chat id. An agent may keep its secret while its chat is closed and opened again."""
        self._given: WeakKeyDictionary[Any, JsonObject | None] = WeakKeyDictionary()
        """For an ACP persona whose session began before a switch, the entry that it was given."""

    def attach(self) -> None:
        self.require(self.switch.allowed, "`ChatRecall.allowed` is false")
        self.require_adapter(self._personas)
        self._managers = self.settings["jupyter-ai"]["persona-managers"]
        update_all = self.guarded(self._update_all)

        def on_chat_init(chat_id: str, chat: Any) -> None:
            # The chat's manager is made by another observer, which may run after this one.
            asyncio.get_running_loop().call_soon(update_all)

        self.settings["jupyter-ai"]["router"].observe_chat_init(on_chat_init)
        self.switch.on_switch.append(update_all)
        self._personas.on_turn.append(self.guarded(self._on_turn))
        self._update_all()

    def _update_all(self) -> None:
        if not self.switch.is_on:
            self._secrets.clear()
        for chat_id, manager in self._managers.items():
            old, new = _entry_in(manager), self._entry_for(chat_id)
            if new != old:
                # A new list, because the present one may belong to the user's configuration.
                others = [entry for entry in manager.builtin_mcp_servers or () if entry != old]
                manager.builtin_mcp_servers = [*others, new] if new else others
                for persona in filter(acp_sessions.has_session, manager.personas.values()):
                    self._given.setdefault(persona, old)

    def _entry_for(self, chat_id: str) -> JsonObject | None:
        """The entry that the chat's list of MCP servers should have for us, if any."""
        if not self.switch.is_on:
            return None
        if self._port is None:
            # It stays open if recall is switched off, so that no other program can take its place.
            self._port = AgentPort(self._scope_of)
            self.undo.callback(self._port.close)
        secret = self._secrets.setdefault(chat_id, secrets.token_urlsafe())
        return {"name": SERVER_NAME, **self._port.command(secret)}

    def _on_turn(self, persona: Any) -> None:
        """Jupyternaut reads the list for each prompt, but an ACP agent only for each session."""
        if persona in self._given:
            entry = _entry_in(persona.parent)
            if self._given.pop(persona) != entry:
                acp_sessions.renew(persona, self.log, may_replace=entry is not None)

    async def _scope_of(self, secret: bytes) -> Scope | None:
        """What the holder of `secret` may see. It is valid only while its chat is open."""
        known = self._secrets.items()
        chat_ids = [id_ for id_, own in known if secrets.compare_digest(own.encode(), secret)]
        if not chat_ids:
            return None
        await self.switch.refresh()
        manager = self._managers.get(chat_ids[0])
        chat = manager and self._chats.chat_of(manager.chat)
        return Scope(self.capture, chat) if chat and self.is_on and self.switch.is_on else None


def _entry_in(manager: Any) -> JsonObject | None:
    entries = (entry for entry in manager.builtin_mcp_servers or () if isinstance(entry, dict))
    return next((entry for entry in entries if entry.get("name") == SERVER_NAME), None)
