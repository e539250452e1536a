"""The adapter for Jupyter AI 2, which has one chat in each server and keeps it only in memory.

With no file to go by, the chat's conversation is found again by its slot: a name made from the
server's root folder.
"""

import asyncio
import hashlib
import inspect
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from ..capture import LiveChat, Opening, Turn
from ..errors import ChatStoreError
from ..formats import jupyter_ai_2 as form
from ..ids import new_id
from ..listeners.calls import current_recorder
from ..listeners.registry import start_listening
from ..records import Author, JsonObject, Message
from .adapter import Adapter, Server
from .gate import Gate

_CLIENT_ID = "jupyter-chat-store"


class _Chat:
    """The chat from one `/clear` to the next, as a `HostChat`."""

    source = form.SOURCE

    def __init__(self, slot: str) -> None:
        self.host_id = new_id()
        self.slot: str | None = slot
        self.entries: dict[str, JsonObject] = {}

    def path(self) -> None:
        return None

    def metadata(self) -> JsonObject:
        return {}

    def messages(self) -> list[Message]:
        return [_to_message(entry) for entry in self.entries.values()]

    def opening(self) -> Opening:
        return Opening.of(self.messages())

    def write_back(self, message: Message, generation_info: JsonObject) -> None:
        """Do nothing. Version 2's messages have this metadata already, and no file."""

    def kept_open(self) -> AbstractContextManager[object]:
        return nullcontext()


class JupyterAI2(Adapter):
    name = "jupyter-ai-2"

    def __init__(self, server: Server) -> None:
        super().__init__(server)
        root = hashlib.sha256(self.capture.store.root.encode(errors="replace")).hexdigest()
        self._slot = f"{form.SOURCE}:{root[:16]}"
        self._restoring: asyncio.Task[None] | None = None
        if self.is_installed and self.capture.enabled:
            Gate(server.app, "api/ai/chats(?:/.*)?", ("execute", "events"), self._wait, self.log)

    @property
    def is_installed(self) -> bool:
        return "jai_root_chat_handlers" in self.settings

    def attach(self) -> None:
        self.require(self.is_installed, "Jupyter AI 2 is not installed or not enabled")
        from . import jupyter_ai_2_parts as parts

        clients = self.settings["jai_root_chat_handlers"]
        clients[_CLIENT_ID] = parts.Client(self.server.app, self.guarded(self._on_frame))
        self.undo.callback(clients.pop, _CLIENT_ID, None)
        start_listening(self.log, on_wire=self.capture.listen_on_wire)
        self._begin(is_new=False)
        self._restoring = asyncio.create_task(self._restore())
        self.undo.callback(self._restoring.cancel)

    async def _wait(self, handler: Any) -> None:
        """Hold a client's request until the stored chat has been put back."""
        self.start()
        if self._restoring:
            await asyncio.wait([self._restoring])

    async def _restore(self) -> None:
        """Put the stored chat back into the panel's history and the model's memory."""
        from . import jupyter_ai_2_parts as parts

        store = self.capture.store
        try:
            async with asyncio.timeout(self.server.resume.timeout):
                conversation_id = await self._live.stored_as()
                if conversation_id is None:
                    return
                stored = await store.all_messages(conversation_id)
            entries = parts.restore(self.settings, stored, self.server.resume.restore_memory)
            self._chat.entries = {entry["id"]: entry for entry in entries} | self._chat.entries
        except (ChatStoreError, TimeoutError) as error:
            self.log.warning("Could not restore Jupyter AI's chat: %s", str(error) or "timed out")
        except Exception as error:
            self.fail(error)

    def _begin(self, is_new: bool) -> None:
        self._chat = _Chat(self._slot)
        self._live: LiveChat = self.capture.open(self._chat, is_new=is_new)

    def _on_frame(self, frame: JsonObject) -> None:
        """Handle one of the frames that the host broadcasts to its clients."""
        entries, kind = self._chat.entries, frame["type"]
        if kind == "human" and frame["body"].strip() != "/clear":
            self._report(frame, is_new=True)
            self._begin_turn(frame["id"])
        elif kind in ("agent", "agent-stream") and entries:  # Not the greeting of a new chat.
            self._report(frame, is_new=True)
        elif kind == "agent-stream-chunk" and (entry := entries.get(frame["id"])):
            body = entry["body"] + frame["content"]
            self._report(entry | {"body": body, "metadata": frame["metadata"]}, is_new=False)
        elif kind == "clear" and frame["targets"]:
            for entry in list(entries.values()):
                if {entry["id"], entry.get("reply_to")} & set(frame["targets"]):
                    self._report(entry | {"body": "", "deleted": True}, is_new=False)
        elif kind == "clear":
            self._chat.slot = None
            self.capture.slot_vacated(self._slot)
            self.capture.close(self._live)
            self._begin(is_new=True)

    def _report(self, entry: JsonObject, is_new: bool) -> None:
        self._chat.entries[entry["id"]] = entry
        message, turn = _to_message(entry), current_recorder.get()
        if entry.get("metadata") and not (isinstance(turn, Turn) and turn.has_calls):
            message.metadata["generation_info"] = entry["metadata"]
        by_server = message.role == "assistant" and not message.deleted
        self._live.message_changed(message, is_new=is_new, by_server=by_server)

    def _begin_turn(self, prompt_id: str) -> None:
        """Begin a turn, and end it when the host's task for this prompt is done.

        The host announces a prompt and then starts that task from the same context, so the task
        inherits the turn.
        """
        name = self.settings["jai_config_manager"].persona.name
        turn = self._live.begin_turn(Author(id=form.SOURCE, name=name), prompt_id)

        def end_with_its_task() -> None:
            for task in asyncio.all_tasks():
                work: Any = task.get_coro()
                if getattr(work, "__qualname__", None) == "RootChatHandler._route":
                    prompt = inspect.getcoroutinelocals(work).get("message")
                    if prompt is not None and prompt.id == prompt_id:
                        task.add_done_callback(lambda _: turn.end())
                        return
            turn.end()  # An ended turn still follows its calls and messages, only less surely.

        asyncio.get_running_loop().call_soon(end_with_its_task)


def _to_message(entry: JsonObject) -> Message:
    message = form.to_message(entry)
    message.deleted = "deleted" in entry
    return message
