"""jupyterlab-chat's model of a `.chat` file, which rewrites the file at every change."""

import time
import uuid
from pathlib import Path

from jupyterlab_chat.models import Message, NewMessage
from jupyterlab_chat.websocket_model import WsChatModel

from ..corpus import Json
from .base import CHAT_FILE, Contender, as_json


class ChatFile(Contender):
    name = CHAT_FILE
    syncs = False

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._models: dict[str, WsChatModel] = {}

    async def create(self, conversation: str, messages: list[Json]) -> None:
        model = self._models[conversation] = WsChatModel(f"{conversation}.chat", self._folder)
        # It has no batch, and adding one at a time would rewrite the file for each.
        model.to_dict()["messages"].extend(
            {"id": str(uuid.uuid4()), "type": "msg", "time": time.time(), "sender": m["role"]}
            | {"body": m["body"], "metadata": m["metadata"]}
            for m in messages
        )
        model.save()
        model.load_from_file()

    async def append(self, conversation: str, message: Json) -> None:
        def add_metadata(added: Message, model: WsChatModel) -> None:
            added.metadata = message["metadata"]

        new = NewMessage(body=message["body"], sender=message["role"])
        self._models[conversation].add_message(new, [add_metadata])

    async def newest(self, conversation: str, count: int) -> bytes:
        model = WsChatModel(f"{conversation}.chat", self._folder)
        model.load_from_file()
        return as_json(model.to_dict()["messages"][-count:])

    async def begin_reply(self, conversation: str) -> None:
        self._reply = self._models[conversation].add_message(NewMessage(body="", sender="bot"))

    async def extend_reply(self, conversation: str, text: str) -> None:
        delta = Message(id=self._reply, body=text, time=time.time(), sender="bot")
        self._models[conversation].update_message(delta, append=True)

    async def close(self) -> None:
        self._models.clear()
