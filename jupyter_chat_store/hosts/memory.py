"""Jupyter AI 3: gives a persona its history, and corrects Jupyternaut's own memory.

Jupyternaut's memory is looked at on the first prompt after a chat is opened. From then on it is
left alone until a message is edited or deleted, or a turn breaks off.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from ..capture import LiveChat
from ..errors import ChatStoreError, NotFoundError
from ..formats import chat_file
from ..ids import fit_id
from ..providers.payload import Payload
from ..records import JsonObject, Message
from ..resume import history
from ..resume.context import in_openai_form, sendable
from ..resume.correction import corrected
from ..resume.last_look import Bookmark, LastLook, Past
from ..resume.trimming import within_budget
from ..resume.utterances import with_opening_prompt
from ..store import COPIED_FROM
from .adapter import Adapter, Server
from .chat_models import wrap
from .context_window import history_budget
from .jupyter_ai import JupyterAI
from .jupyterlab_chat import JupyterLabChat

# Capture is usually done in milliseconds. If it isn't, the live chat has the text.
_CATCH_UP = 1.0
# What Jupyternaut says in place of an answer. In a file, nothing else marks these.
_NO_MODEL = "No chat model is configured."
_NOTICES = ("Error: ", _NO_MODEL, "An error occurred while processing")


class Memory(Adapter):
    name = "memory"

    def __init__(self, server: Server, chats: JupyterLabChat, personas: JupyterAI) -> None:
        super().__init__(server)
        self._chats = chats
        personas.on_turn.append(self.guarded(self._on_turn))
        self._personas = personas
        self._last_looks: WeakKeyDictionary[Any, LastLook] = WeakKeyDictionary()

    def attach(self) -> None:
        self.require(self.server.resume.restore_memory, "`ChatResume.restore_memory` is false")
        self.require_adapter(self._personas)

    async def history(self, persona: Any, *, reasoning: bool = False) -> list[JsonObject]:
        """The persona's earlier exchanges, in OpenAI's chat form."""
        past, budget = await self._past(persona), self._budget(persona)

        def build() -> list[JsonObject]:
            exchanges = [sendable(exchange, reasoning=reasoning) for exchange in past.exchanges]
            said = [u for exchange in within_budget(exchanges, budget) for u in exchange]
            return in_openai_form(with_opening_prompt(said))

        return await asyncio.to_thread(build)

    def _budget(self, persona: Any) -> int:
        limit = self.server.resume.max_history_tokens
        return history_budget(persona) if limit is None else limit

    async def _past(self, persona: Any, fallback: Sequence[Message] = ()) -> Past:
        """`fallback` stands in for the stored messages if the store can't be read."""
        chat = self._chats.chat_of(persona.chat)
        is_foreign, stored, is_current, answered = False, fallback, False, False
        edits = chat.edits if chat else 0
        if chat:
            with suppress(ChatStoreError, TimeoutError):
                async with asyncio.timeout(self.server.resume.timeout):
                    is_foreign, stored, is_current = await self._stored(chat)
                answered = True
        live = wrap(persona.chat, None).messages()
        if not is_current:
            stored = self.capture.with_pending_outcomes(stored, live)
        writing = chat.written_now_by(persona.id) if chat else set()
        prompt_id = _prompt_id(persona)

        def select() -> Past:
            earlier = history.inherited(stored) if is_foreign else []
            merged = [_marked(message) for message in history.merge(live, stored, is_current)]
            own = history.exchanges_with(persona.id, merged, prompt_id, writing)
            heard = [exchange for exchange in own if _reached_the_model(exchange)]
            prompt = next((m for m in reversed(stored) if m.id == prompt_id), None)
            bookmark = None
            if is_current and prompt:
                bookmark = Bookmark(prompt.conversation_id, prompt.version - 1, edits)
            return Past(earlier + heard, {m.id: m.body for m in live}, answered, bookmark)

        return await asyncio.to_thread(select)

    async def _stored(self, chat: LiveChat) -> tuple[bool, list[Message], bool]:
        """Whether the conversation began elsewhere, its messages, and whether none is missing."""
        store, is_current = self.capture.store, False
        with suppress(ChatStoreError, TimeoutError):
            await asyncio.wait_for(self.capture.caught_up(chat.path), _CATCH_UP)
            is_current = not chat.is_excluded
        lineage = await chat.traced()
        try:
            conversation = await store.archive.get_even_if_damaged(lineage.conversation_id or "")
        except NotFoundError:
            return False, [], False
        stored = await store.all_messages(conversation.id, include_deleted=True)
        if lineage.is_copy:
            # These are the original's messages, whose edits and deletions are not this chat's.
            stored = [message for message in stored if not (message.edited or message.deleted)]
        # An exported file may have been made from a conversation of any source.
        is_foreign = conversation.source != chat_file.SOURCE or COPIED_FROM in chat.host.metadata()
        return is_foreign, stored, is_current and not lineage.is_copy

    def _on_turn(self, persona: Any) -> None:
        if hasattr(persona, "get_memory_store"):
            from . import jupyternaut

            jupyternaut.before_next_run(partial(self._remind, persona))

    async def _remind(self, persona: Any) -> None:
        from . import jupyternaut

        try:
            last = self._last_looks.pop(persona, None)
            has_limit = self.server.resume.max_history_tokens is not None
            if last and not has_limit and await self._moves_on(last, persona):
                self._last_looks[persona] = last
                return
            past = await self._past(persona, last.changed if last else ())
            look = LastLook.at(past, _prompt_id(persona))
            if has_limit or not (last and last.is_followed_by(past, look)):
                budget = self._budget(persona)
                await jupyternaut.correct(
                    persona,
                    lambda held: corrected(
                        held, past.exchanges, past.shown, budget, trims_held=has_limit
                    ),
                )
            self._last_looks[persona] = look
        except (AttributeError, ImportError, TypeError) as error:
            self.fail(error)
        except Exception as error:
            self.log.warning("Could not give %s its history: %r", persona.name, error)

    async def _moves_on(self, last: LastLook, persona: Any) -> bool:
        """Try to bring `last` up to date from the latest changes, not from the whole chat."""
        chat, mark = self._chats.chat_of(persona.chat), last.bookmark
        if not (chat and mark) or chat.is_excluded:
            return False
        try:
            async with asyncio.timeout(_CATCH_UP):
                await self.capture.caught_up(chat.path)
                page = await self.capture.store.list_messages(
                    mark.conversation_id, changed_since=mark.version
                )
        except (ChatStoreError, TimeoutError):
            return False
        if page.has_more or chat.conversation_id != mark.conversation_id or chat.edits > mark.edits:
            return False
        changes = [_marked(message) for message in page.messages]
        return last.move_on(changes, persona.id, _prompt_id(persona))


def _prompt_id(persona: Any) -> str | None:
    prompt = persona.processing_message
    return fit_id(prompt.id) if prompt else None


def _marked(message: Message) -> Message:
    """Give Jupyternaut's notice of a failure the status `error`, even if only a file has it."""
    info = message.metadata.get("generation_info")
    is_answer = info and "error" not in Payload(info)
    if message.role == "assistant" and not is_answer and message.body.startswith(_NOTICES):
        return replace(message, status="error")
    return message


def _reached_the_model(exchange: history.Exchange) -> bool:
    """False if the persona gave up before it called a model, and so never memorized the prompt."""
    replies = exchange[1:]
    return not replies or not all(
        reply.status == "error"
        and not reply.generations
        # `reply_to` means that we recorded this turn, so no generations means no model call.
        and (reply.reply_to or reply.body.startswith(_NO_MODEL))
        for reply in replies
    )
