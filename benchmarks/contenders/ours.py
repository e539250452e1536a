"""Our store, through its public methods and with its default settings."""

from jupyter_chat_store.queries import ConversationQuery, MessageQuery
from jupyter_chat_store.store import ChatStore

from ..corpus import Json
from ..result import OURS
from ..stores import finish_indexing
from .base import Contender

_BATCH = 1000


class Ours(Contender):
    name = OURS

    def __init__(self, store: ChatStore) -> None:
        self.store = store
        self._deltas = 0

    async def create(self, conversation: str, messages: list[Json]) -> None:
        await self.store.create_conversation({"id": conversation})
        for start in range(0, len(messages), _BATCH):
            await self.store.add_messages(conversation, messages[start : start + _BATCH])
        await finish_indexing(self.store)

    async def append(self, conversation: str, message: Json) -> None:
        await self.store.add_message(conversation, message)

    async def newest(self, conversation: str, count: int) -> bytes:
        return await self.store.list_messages_json(conversation, MessageQuery(limit=count))

    async def conversations(self, count: int) -> bytes:
        return await self.store.list_conversations_json(ConversationQuery(limit=count))

    async def begin_reply(self, conversation: str) -> None:
        reply = {"id": "reply", "role": "assistant", "status": "streaming"}
        await self.store.add_message(conversation, reply)

    async def extend_reply(self, conversation: str, text: str) -> None:
        await self.store.append_delta(conversation, "reply", {"index": self._deltas, "text": text})
        self._deltas += 1

    async def close(self) -> None:
        await self.store.close()
