"""Jupyter AI 3: gives a persona its history, and puts it into Jupyternaut's own memory."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from ..capture import LiveChat
from ..errors import ChatStoreError
from ..formats import chat_file
from ..ids import fit_id
from ..records import JsonObject, Message
from ..resume import history
from .adapter import Adapter, Server
from .chat_models import wrap
from .jupyter_ai import JupyterAI
from .jupyterlab_chat import JupyterLabChat

# Capture is usually done in milliseconds. If it isn't, the live chat has the text.
_CATCH_UP = 1.0
# What Jupyternaut says in place of an answer. In a file, nothing else marks these.
_NOTICES = ("Error: ", "No chat model is configured.", "An error occurred while processing")


class Memory(Adapter):
    name = "memory"

    def __init__(self, server: Server, chats: JupyterLabChat, personas: JupyterAI) -> None:
        super().__init__(server)
        self._chats = chats
        personas.on_turn.append(self.guarded(self._on_turn))
        self._personas = personas

    def attach(self) -> None:
        self.require(self.server.resume.restore_memory, "`ChatResume.restore_memory` is false")
        self.require_adapter(self._personas)

    async def history(self, persona: Any) -> list[JsonObject]:
        chat = self._chats.chat_of(persona.chat)
        prompt = persona.processing_message
        stored: list[Message] = []
        source, is_current = chat_file.SOURCE, False
        if chat:
            with suppress(ChatStoreError, TimeoutError):
                async with asyncio.timeout(self.server.resume.timeout):
                    source, stored, is_current = await self._stored(chat)
        live = wrap(persona.chat, None).messages()
        writing = chat.written_now_by(persona.id) if chat else set()

        def select() -> list[JsonObject]:
            earlier = [] if source == chat_file.SOURCE else history.inherited(stored)
            merged = [_marked(message) for message in history.merge(live, stored, is_current)]
            own = history.exchanges_with(persona.id, merged, prompt and fit_id(prompt.id), writing)
            exchanges = [*history.by_prompt(earlier), *own]
            return history.within_budget(exchanges, self.server.resume.max_history_tokens)

        return await asyncio.to_thread(select)

    async def _stored(self, chat: LiveChat) -> tuple[str, list[Message], bool]:
        store, is_current = self.capture.store, False
        with suppress(ChatStoreError, TimeoutError):
            await asyncio.wait_for(self.capture.caught_up(chat.path), _CATCH_UP)
            is_current = not chat.is_excluded
        conversation = await store.get_conversation(await chat.stored_as() or "")
        stored = await store.all_messages(conversation.id, include_deleted=True)
        return conversation.source, stored, is_current

    def _on_turn(self, persona: Any) -> None:
        if hasattr(persona, "get_memory_store"):
            from . import jupyternaut

            jupyternaut.before_next_run(partial(self._remind, persona))

    async def _remind(self, persona: Any) -> None:
        from . import jupyternaut

        try:
            await jupyternaut.remember(
                persona, await self.history(persona), self.server.resume.max_history_tokens
            )
        except (AttributeError, ImportError, TypeError) as error:
            self.fail(error)
        except Exception as error:
            self.log.warning("Could not give %s its history: %r", persona.name, error)


def _marked(message: Message) -> Message:
    has_model = "generation_info" in message.metadata
    if message.role == "assistant" and not has_model and message.body.startswith(_NOTICES):
        return replace(message, notice=True)
    return message
