"""LangChain's `SQLChatMessageHistory`, in its blocking mode, which is the faster of its two."""

from pathlib import Path

from langchain_community.chat_message_histories.sql import SQLChatMessageHistory
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, messages_to_dict
from sqlalchemy import create_engine

from ..corpus import Json
from .base import Contender, as_json, new_database


class LangChain(Contender):
    name = "LangChain"

    def __init__(self, folder: Path) -> None:
        self._engine = create_engine(f"sqlite:///{new_database(folder)}")
        self._histories: dict[str, SQLChatMessageHistory] = {}

    async def create(self, conversation: str, messages: list[Json]) -> None:
        self._histories[conversation] = SQLChatMessageHistory(conversation, connection=self._engine)
        self._histories[conversation].add_messages([_message(message) for message in messages])

    async def append(self, conversation: str, message: Json) -> None:
        self._histories[conversation].add_message(_message(message))

    async def newest(self, conversation: str, count: int) -> bytes:
        return as_json(messages_to_dict(self._histories[conversation].messages[-count:]))

    async def close(self) -> None:
        self._engine.dispose()


def _message(message: Json) -> BaseMessage:
    kind = HumanMessage if message["role"] == "user" else AIMessage
    return kind(message["body"], response_metadata=message["metadata"])
